"""diskcache, told not to evict so that it can hold locks."""

from __future__ import annotations

from cachetest_bridge import Space, Traits, serve, timeout

from typing import Any

import diskcache

from lifetimes import seconds_until


class Store:
    def __init__(self, space: Space) -> None:
        self.cache = diskcache.Cache(space.dir, timeout=timeout() or 60, eviction_policy="none")

    def get(self, key: bytes, now: int) -> Any:
        return self.cache.get(key)

    def set(self, key: bytes, value: bytes, expires: int) -> None:
        self.cache.set(key, value, seconds_until(expires))

    def add(self, key: bytes, value: bytes, expires: int, now: int) -> Any:
        return self.cache.add(key, value, seconds_until(expires))

    def delete(self, key: bytes) -> None:
        self.cache.delete(key)

    def delete_if(self, key: bytes, value: bytes) -> Any:
        with self.cache.transact():
            return self.cache.get(key) == value and self.cache.delete(key)

    def touch(self, key: bytes, expires: int, now: int) -> Any:
        return self.cache.touch(key, seconds_until(expires))

    def close(self) -> None:
        self.cache.close()


if __name__ == "__main__":
    traits = Traits(shared=True, durable=True, own_clock=True, clock_grain_ms=1)
    serve(Store, traits, name=f"diskcache {diskcache.__version__}")
