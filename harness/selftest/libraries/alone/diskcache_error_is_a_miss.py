"""diskcache: get misses a large value whose file cannot be opened."""

import resource
import tempfile

import diskcache

folder = tempfile.TemporaryDirectory()
cache = diskcache.Cache(folder.name)
cache.set("k", b"a" * 70000)
limits = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
assert cache.get("k") is None  # expected OSError
resource.setrlimit(resource.RLIMIT_NOFILE, limits)
assert cache.get("k")
