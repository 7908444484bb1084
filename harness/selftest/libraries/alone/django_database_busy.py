"""Django's DatabaseCache on SQLite: set and add give up in silence while another writes."""

import sqlite3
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

cache.set("live", "old")
cache.set("expired", "old", -3600)
other = sqlite3.connect(file.name)
other.execute("BEGIN IMMEDIATE")
cache.set("live", "new")
cache.set("free", "new")
assert not cache.add("expired", "new")  # expected True, or an error
other.close()
assert cache.get("live") == "old" and cache.get("free") is None  # expected "new" for both
