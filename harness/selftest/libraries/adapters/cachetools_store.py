"""cachetools' TLRUCache, which leaves locking to its caller."""

from __future__ import annotations

from cachetest_bridge import Space, Traits, serve

import time
from typing import Any

from cachetools import TLRUCache

CAPACITY = 500


class Store:
    def __init__(self, space: Space) -> None:
        self.cache = TLRUCache(CAPACITY, ttu=lambda key, row, now: row[1] / 1000, timer=time.time)

    def get(self, key: bytes, now: int) -> Any:
        row = self.cache.get(key)
        return row and row[0]

    def set(self, key: bytes, value: bytes, expires: int) -> None:
        self.cache[key] = (value, expires)

    def delete(self, key: bytes) -> None:
        self.cache.pop(key, None)

    def clear(self) -> None:
        self.cache.clear()


if __name__ == "__main__":
    traits = Traits(evicts=True, capacity=CAPACITY, own_clock=True, clock_grain_ms=1)
    serve(Store, traits, name="cachetools", concurrent=False)
