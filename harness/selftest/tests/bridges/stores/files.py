"""A shared store with a file for each row, lawful but for the flaw that its argument names."""

from cachetest_bridge import Traits, serve

import contextlib
import fcntl
import os
import sys

FLAW = sys.argv[1]


class Files:
    def __init__(self, space):
        self.folder = space.dir

    def path(self, key):
        return os.path.join(self.folder, key.hex())

    @contextlib.contextmanager
    def lock(self):
        with open(os.path.join(self.folder, "lock"), "w") as file:
            if FLAW != "no-lock":
                fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def read(self, key, now):
        try:
            with open(self.path(key), "rb") as file:
                row = file.read()
        except OSError if FLAW == "hides-errors" else FileNotFoundError:
            return None
        return row[8:] if now < int.from_bytes(row[:8], "big") else None

    def write(self, key, value, expires):
        draft = self.path(key) + ("" if FLAW == "in-place" else ".new")
        with open(draft, "wb") as file:
            file.write(expires.to_bytes(8, "big") + value)
        os.rename(draft, self.path(key))

    def get(self, key, now):
        with self.lock():
            return self.read(key, now)

    def set(self, key, value, expires):
        with self.lock():
            self.write(key, value, expires)

    def add(self, key, value, expires, now):
        with self.lock():
            free = self.read(key, now) is None
            if free:
                self.write(key, value, expires)
            return free

    def delete(self, key):
        with self.lock(), contextlib.suppress(FileNotFoundError):
            os.remove(self.path(key))

    def delete_if(self, key, value):
        with self.lock():
            holds = self.read(key, 0) == value
            if holds:
                os.remove(self.path(key))
            return holds


serve(Files, Traits(shared=True, durable=True))
