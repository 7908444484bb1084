"""cachelib's SimpleCache: a row dies up to a second early."""

import time

from cachelib import SimpleCache

cache = SimpleCache()
time.sleep(1.7 - time.time() % 1)
start = time.time()
cache.set("k", "a", 1)
time.sleep(0.35)
assert cache.get("k") is None and time.time() < start + 1  # expected "a"
