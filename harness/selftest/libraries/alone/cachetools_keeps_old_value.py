"""cachetools' TLRUCache: assigning a value that has already expired leaves the old one."""

from cachetools import TLRUCache

lifetimes = {"old": 3600, "new": 0}
cache = TLRUCache(10, ttu=lambda key, value, now: now + lifetimes[value])
cache["k"] = "old"
cache["k"] = "new"
assert cache.get("k") == "old"  # expected None
