"""Django's FileBasedCache: when stat fails, delete leaves the row and raises nothing."""

import errno
import tempfile
from unittest import mock

from django.core.cache.backends.filebased import FileBasedCache

folder = tempfile.TemporaryDirectory()
cache = FileBasedCache(folder.name, {})
cache.set("k", "old")
with mock.patch("os.stat", side_effect=OSError(errno.EIO, "I/O error")):
    cache.delete("k")  # expected OSError
    assert not cache.has_key("k")  # which is all that add asks
assert cache.get("k") == "old"
