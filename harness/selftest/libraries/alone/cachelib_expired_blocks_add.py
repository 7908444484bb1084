"""cachelib's SimpleCache: add refuses a key whose row has expired."""

import time

from cachelib import SimpleCache

cache = SimpleCache()
cache.set("k", "old", 1)
time.sleep(1.1)
assert cache.get("k") is None
assert not cache.add("k", "new")  # expected True
