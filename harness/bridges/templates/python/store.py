"""A store that keeps every promise: a dict behind one lock. Replace its insides with yours."""

from __future__ import annotations

from cachetest_bridge import Space, Traits, serve

import threading


class Store:
    """Times are Unix milliseconds."""

    def __init__(self, space: Space) -> None:
        # A store on a disk or a server keeps each space apart from all others.
        self.lock = threading.Lock()
        self.rows: dict[bytes, tuple[bytes, int]] = {}

    def get(self, key: bytes, now: int) -> bytes | None:
        with self.lock:
            return self._live_value(key, now)

    def set(self, key: bytes, value: bytes, expires: int) -> None:
        with self.lock:
            self.rows[key] = (value, expires)

    def add(self, key: bytes, value: bytes, expires: int, now: int) -> bool:
        # The check and the write are one step, or two callers could both take the lock.
        with self.lock:
            if self._live_value(key, now) is not None:
                return False
            self.rows[key] = (value, expires)
            return True

    def delete(self, key: bytes) -> None:
        with self.lock:
            self.rows.pop(key, None)

    def delete_if(self, key: bytes, value: bytes) -> bool:
        with self.lock:
            if key not in self.rows or self.rows[key][0] != value:
                return False
            del self.rows[key]
            return True

    def _live_value(self, key: bytes, now: int) -> bytes | None:
        value, expires = self.rows.get(key, (None, 0))
        return value if now < expires else None


if __name__ == "__main__":
    # Fill in the traits when there is more to claim, such as shared=True or durable=True.
    serve(Store, Traits(), name="@NAME@")
