"""Django's DatabaseCache: on a full disk set raises nothing, and add returns False."""

import tempfile

import django
from django.conf import settings
from django.core.cache.backends.db import DatabaseCache
from django.core.management import call_command
from django.db import connection

file = tempfile.NamedTemporaryFile()
database = {"ENGINE": "django.db.backends.sqlite3", "NAME": file.name}
settings.configure(USE_TZ=True, DATABASES={"default": database})
django.setup()
call_command("createcachetable", "cache")
cache = DatabaseCache("cache", {})

cache.set("k", "old")
connection.cursor().execute("PRAGMA max_page_count = 1")
cache.set("k", "a" * 100000)  # expected an error
assert cache.get("k") == "old"
assert not cache.add("free", "a" * 100000)  # expected an error
