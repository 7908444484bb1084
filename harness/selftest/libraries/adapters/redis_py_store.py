"""redis-py's Lock."""

from __future__ import annotations

from cachetest_bridge import Space, Traits, serve, timeout

from typing import Any

from redis import Redis
from redis.exceptions import LockNotOwnedError

from lifetimes import seconds_until


def lifetime(expires: int) -> float:
    """Lock drops a fraction of a millisecond, and takes 0 for forever."""
    return max(seconds_until(expires), 0) + 0.0015


class Store:
    def __init__(self, space: Space) -> None:
        self.target = space.target
        self.prefix = space.name.encode() + b":"
        self.clients: dict[float | None, Any] = {}

    @property
    def redis(self) -> Any:
        """A timeout belongs to a client, and the kit gives each call its own."""
        if timeout() not in self.clients:
            client = Redis.from_url(self.target, socket_timeout=timeout())
            self.clients.setdefault(timeout(), client)
        return self.clients[timeout()]

    def restore(self, key: bytes, owner: bytes) -> Any:
        """The Lock as its owner has it, who may have taken it in another process."""
        lock = self.redis.lock(self.prefix + key, timeout=1)
        lock.local.token = owner
        return lock

    def add(self, key: bytes, value: bytes, expires: int, now: int) -> Any:
        lock = self.redis.lock(self.prefix + key, timeout=lifetime(expires))
        return lock.acquire(blocking=False, token=value)

    def delete_if(self, key: bytes, value: bytes) -> bool:
        try:
            self.restore(key, value).release()
        except LockNotOwnedError:
            return False
        return True

    def extend(self, key: bytes, value: bytes, expires: int, now: int) -> Any:
        try:
            return self.restore(key, value).extend(lifetime(expires), replace_ttl=True)
        except LockNotOwnedError:
            return False

    def close(self) -> None:
        for client in self.clients.values():
            client.connection_pool.disconnect()


if __name__ == "__main__":
    serve(Store, Traits(shared=True, own_clock=True, clock_grain_ms=5), name="redis-py")
