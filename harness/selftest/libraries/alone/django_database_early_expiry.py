"""Django's DatabaseCache: a row dies up to a second early."""

import tempfile
import time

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

time.sleep(1.7 - time.time() % 1)
start = time.time()
cache.set("k", "a", 1)
time.sleep(0.35)
assert cache.get("k") is None and time.time() < start + 1  # expected "a"
