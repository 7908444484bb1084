"""cachelib's SimpleCache, which is Flask-Caching's too."""

from __future__ import annotations

from cachetest_bridge import Space, Traits, serve

import math
from typing import Any

from cachelib import SimpleCache

from lifetimes import seconds_until


def timeout(expires: int | None) -> int:
    """0 is forever, and a row with less than that is dead."""
    return 0 if expires is None else math.ceil(seconds_until(expires)) or -1


class Store:
    def __init__(self, space: Space) -> None:
        self.cache = SimpleCache()

    def get(self, key: str, now: int) -> Any:
        return self.cache.get(key)

    def set(self, key: str, value: bytes, expires: int | None) -> None:
        self.cache.set(key, value, timeout(expires))

    def add(self, key: str, value: bytes, expires: int | None, now: int) -> Any:
        return self.cache.add(key, value, timeout(expires))

    def delete(self, key: str) -> None:
        self.cache.delete(key)

    def clear(self) -> None:
        self.cache.clear()


if __name__ == "__main__":
    traits = Traits(evicts=True, own_clock=True, clock_grain_ms=1000, forever=True, text_keys=True)
    serve(Store, traits, name="cachelib")
