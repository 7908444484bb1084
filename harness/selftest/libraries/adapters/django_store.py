"""Django's caches, with their default options: python3 django_store.py locmem|file|database"""

from __future__ import annotations

from cachetest_bridge import Space, Traits, serve

import fcntl
import itertools
import os
import sys
from typing import Any

import django
from django.conf import settings
from django.core.cache.backends.db import DatabaseCache
from django.core.cache.backends.filebased import FileBasedCache
from django.core.cache.backends.locmem import LocMemCache
from django.core.management import call_command
from django.db import connections

from lifetimes import seconds_until


class Store:
    """Django has nothing to build delete_if from."""

    cache: Any

    def call(self, method: str, key: bytes, *arguments: object) -> Any:
        return getattr(self.cache, method)(key.hex(), *arguments)

    def get(self, key: bytes, now: int) -> Any:
        return self.call("get", key)

    def set(self, key: bytes, value: bytes, expires: int) -> None:
        self.call("set", key, value, seconds_until(expires))

    def add(self, key: bytes, value: bytes, expires: int, now: int) -> Any:
        return self.call("add", key, value, seconds_until(expires))

    def delete(self, key: bytes) -> None:
        self.call("delete", key)

    def touch(self, key: bytes, expires: int, now: int) -> Any:
        return self.call("touch", key, seconds_until(expires))


class LocalMemory(Store):
    traits = Traits(evicts=True, own_clock=True, clock_grain_ms=1)

    def __init__(self, space: Space) -> None:
        self.cache = LocMemCache(space.name, {})

    def close(self) -> None:
        # Django keeps each named cache for the life of the process.
        self.cache.clear()


class Files(Store):
    traits = Traits(shared=True, durable=True, evicts=True, own_clock=True, clock_grain_ms=1)

    def __init__(self, space: Space) -> None:
        self.cache = FileBasedCache(space.dir, {})


class Database(Store):
    """On SQLite, in a database of the space's own."""

    # The table holds whole seconds.
    traits = Traits(shared=True, durable=True, evicts=True, own_clock=True, clock_grain_ms=1000)
    handles = itertools.count()

    def __init__(self, space: Space) -> None:
        self.alias = f"{space.name}_{next(self.handles)}"
        self.cache = DatabaseCache(space.name, {})
        self.cache.cache_model_class.alias = self.alias
        self.connections: set[Any] = set()
        connections.databases[self.alias] = {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": os.path.join(space.dir, "cache.sqlite3"),
            "OPTIONS": {"timeout": 60},
        }
        self.connect()
        # Making the table is a step of deployment, which nobody runs twice at once.
        with open(os.path.join(space.dir, "deploying"), "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            call_command("createcachetable", space.name, database=self.alias)

    def connect(self) -> None:
        """Django has a connection for each thread, and close has to reach them all."""
        connection = connections[self.alias]
        if connection not in self.connections:
            connection.inc_thread_sharing()
            self.connections.add(connection)

    def call(self, method: str, key: bytes, *arguments: object) -> Any:
        self.connect()
        return super().call(method, key, *arguments)

    def close(self) -> None:
        for connection in self.connections:
            connection.close()


class Router:
    """Sends each handle through connections of its own."""

    def db_for_read(self, model: Any) -> Any:
        return model.alias

    db_for_write = db_for_read


if __name__ == "__main__":
    settings.configure(USE_TZ=True, TIME_ZONE="UTC", DATABASE_ROUTERS=[Router()])
    django.setup()
    kinds: dict[str, Any] = {"locmem": LocalMemory, "file": Files, "database": Database}
    kind = kinds[sys.argv[1]]
    serve(kind, kind.traits, name=f"Django {django.__version__} {sys.argv[1]}")
