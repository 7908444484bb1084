"""Django's DatabaseCache: touch brings an expired row back."""

import tempfile

import django
from django.conf import settings
from django.core.cache.backends.db import DatabaseCache
from django.core.management import call_command

file = tempfile.NamedTemporaryFile()
database = {"ENGINE": "django.db.backends.sqlite3", "NAME": file.name}
settings.configure(USE_TZ=True, DATABASES={"default": database})
django.setup()
call_command("createcachetable", "cache")
cache = DatabaseCache("cache", {})

cache.set("k", "old", -3600)
assert cache.touch("k", 60)  # expected False
assert cache.get("k") == "old"  # expected None
