"""A noisy store that is lawful but for the flaw that its argument names."""

from cachetest_bridge import Full, Traits, serve, timeout

import asyncio
import os
import sys
import threading

FLAW = sys.argv[1]
ECHO = FLAW == "echo"


class Cache:
    def __init__(self, space):
        os.write(1, f"opening {space.name}\n".encode())
        if space.target:
            raise OSError(f"no route to {space.target}")
        self.lock = threading.RLock()
        self.rows = {}

    def get(self, key, now):
        if FLAW == "crashes":
            sys.exit("lost my marbles")
        with self.lock:
            value, expires = self.rows.get(key, (None, 0))
        return value if now < expires else None

    def set(self, key, value, expires):
        if FLAW == "fails":
            raise OSError(f"disk on fire, with {timeout() / 60:.0f}m0s to go")
        if FLAW == "full":
            raise Full
        with self.lock:
            self.rows[key] = (value, expires)

    def delete(self, key):
        with self.lock:
            self.rows.pop(key, None)

    def close(self):
        print("closing")


class Store(Cache):
    def add(self, key, value, expires, now):
        with threading.Lock() if FLAW == "races" else self.lock:
            if Cache.get(self, key, now) is not None:
                return False
            Cache.set(self, key, value, expires)
            return True

    def delete_if(self, key, value):
        with self.lock:
            holds = key in self.rows and (self.rows[key][0] == value or FLAW == "any-owner")
            if holds:
                del self.rows[key]
            return holds

    def prune(self, now):
        with self.lock:
            self.rows = {key: row for key, row in self.rows.items() if now < row[1]}


class AsyncStore(Store):
    async def get(self, key, now):
        await asyncio.sleep(0)
        return super().get(key, now)

    async def set(self, key, value, expires):
        super().set(key, value, expires)


class Partial(Cache):
    def touch(self, key):
        raise AssertionError("this is not the kit's touch")


class Lock:
    def __init__(self, space):
        pass

    def add(self, *arguments):
        pass

    delete_if = extend = add


class Echo(Cache):
    def extend(self, key, value, expires, now):
        raise OSError(f"extend {key} {value.decode()} {expires} {now}")

    def touch(self, key, expires, now):
        return expires is None

    def increment(self, key, by, expires, now):
        return by + expires - now

    def clear(self):
        raise OSError("clear")


async def open_async(space) -> AsyncStore:
    return AsyncStore(space)


print("starting", flush=True)
serve(
    {"partial": Partial, "lock": Lock, "echo": Echo, "async": open_async}.get(FLAW, Store),
    Traits(max_value_size=70000, synced=ECHO, forever=ECHO, text_keys=ECHO),
    name="noisy",
    drop=lambda space: print("dropping", os.path.join(space.dir, space.name)),
)
