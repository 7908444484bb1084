"""A store with a sweeper, and with the race or the lawful habit that its argument names."""

from cachetest_bridge import serve

import sys
import threading
import time

VARIANT = sys.argv[1]


class SpinLock:
    def __init__(self):
        self.lock = threading.Lock()

    def __enter__(self):
        while not self.lock.acquire(blocking=False):
            time.sleep(0)

    def __exit__(self, *error):
        self.lock.release()


LOCKS = {"lawful-spinning": SpinLock, "lawful-queueing": threading.Semaphore}


class Store:
    def __init__(self, space):
        self.lock = LOCKS.get(VARIANT, threading.Lock)()
        self.rows = {}
        self.latest = 0
        self.closed = threading.Event()
        threading.Thread(target=self.sweep_until_closed, daemon=True).start()

    def close(self):
        if VARIANT != "left-running":
            self.closed.set()

    def look(self, key, now):
        with self.lock:
            self.latest = max(self.latest, now)
            return self.rows.get(key)

    def swap(self, key, seen, row, careless):
        """Changes the row only if it is still the one that was seen, unless it is careless."""
        with self.lock:
            if not careless and self.rows.get(key) is not seen:
                return False
            self.rows.pop(key, None)
            if row:
                self.rows[key] = row
            return True

    def sweep_until_closed(self):
        while not self.closed.wait(60 if VARIANT == "left-running" else 0.005):
            with self.lock:
                now = time.time() * 1000 if VARIANT == "wall-sweeper" else self.latest
                expired = [(key, row) for key, row in self.rows.items() if row[1] <= now]
            for key, row in expired:
                self.swap(key, row, None, VARIANT.endswith("sweeper"))

    def get(self, key, now):
        row = self.rows.get(key) if VARIANT == "unlocked-read" else self.look(key, now)
        if not row or now < row[1]:
            return row and row[0]
        if VARIANT == "get-clears-later":
            threading.Thread(target=self.swap, args=(key, row, None, True)).start()
        else:
            self.swap(key, row, None, VARIANT == "get-clears")

    def set(self, key, value, expires):
        self.swap(key, None, (value, expires), True)

    def add(self, key, value, expires, now):
        while True:
            row = self.look(key, now)
            if row and now < row[1]:
                return False
            if self.swap(key, row, (value, expires), VARIANT == ("takeover" if row else "add")):
                return True

    def delete(self, key):
        self.swap(key, None, None, True)

    def delete_if(self, key, value):
        while True:
            row = self.look(key, 0)
            if not row or row[0] != value:
                return False
            if self.swap(key, row, None, VARIANT == "delete-if"):
                return True


serve(Store)
