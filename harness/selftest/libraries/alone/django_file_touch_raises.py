"""Django's FileBasedCache: touch of an expired row raises ValueError."""

import tempfile
from unittest import TestCase

from django.core.cache.backends.filebased import FileBasedCache

folder = tempfile.TemporaryDirectory()
cache = FileBasedCache(folder.name, {})
cache.set("k", "old", 0)
with TestCase().assertRaisesRegex(ValueError, "closed file"):
    cache.touch("k", 60)  # expected False
