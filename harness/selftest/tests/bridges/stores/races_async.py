"""The same as races.py, with tasks in the place of threads."""

from cachetest_bridge import serve

import asyncio
import sys
import time

VARIANT = sys.argv[1]


class Store:
    def __init__(self):
        self.lock = asyncio.Lock()
        self.rows = {}
        self.latest = 0
        self.sweeper = asyncio.create_task(self.sweep_until_closed())

    async def close(self):
        if VARIANT != "left-running":
            self.sweeper.cancel()

    async def look(self, key, now):
        self.latest = max(self.latest, now)
        row = self.rows.get(key)
        if VARIANT == "lawful-queueing":
            async with self.lock:
                await asyncio.wait_for(asyncio.sleep(0), 10)
        await asyncio.sleep(0)
        return row

    def swap(self, key, seen, row, careless):
        if not careless and self.rows.get(key) is not seen:
            return False
        self.rows.pop(key, None)
        if row:
            self.rows[key] = row
        return True

    async def clear_row(self, key):
        self.swap(key, None, None, True)

    async def sweep_until_closed(self):
        while True:
            await asyncio.sleep(60 if VARIANT == "left-running" else 0.005)
            now = time.time() * 1000 if VARIANT == "wall-sweeper" else self.latest
            for key, row in [(key, row) for key, row in self.rows.items() if row[1] <= now]:
                await asyncio.sleep(0)
                self.swap(key, row, None, VARIANT.endswith("sweeper"))

    async def get(self, key, now):
        row = await self.look(key, now)
        if not row or now < row[1]:
            return row and row[0]
        if VARIANT == "get-clears-later":
            self.clearing = asyncio.create_task(self.clear_row(key))
        else:
            self.swap(key, row, None, VARIANT == "get-clears")

    async def set(self, key, value, expires):
        self.swap(key, None, (value, expires), True)

    async def add(self, key, value, expires, now):
        while True:
            row = await self.look(key, now)
            if row and now < row[1]:
                return False
            if self.swap(key, row, (value, expires), VARIANT == ("takeover" if row else "add")):
                return True

    async def delete(self, key):
        self.swap(key, None, None, True)

    async def delete_if(self, key, value):
        while True:
            row = await self.look(key, 0)
            if not row or row[0] != value:
                return False
            if self.swap(key, row, None, VARIANT == "delete-if"):
                return True


async def open_space(space) -> Store:
    return Store()


serve(open_space)
