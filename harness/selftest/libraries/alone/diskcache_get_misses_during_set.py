"""diskcache: get misses a large value that is being replaced."""

import sys
import tempfile

import diskcache

folder = tempfile.TemporaryDirectory()
cache = diskcache.Cache(folder.name)
cache.set("k", b"a" * 70000)
other = diskcache.Cache(folder.name)
waiting = True


def rival(event: str, arguments: object) -> None:
    """Another process, which runs just before get opens the value's file."""
    global waiting
    if event == "open" and waiting:
        waiting = False
        other.set("k", b"b" * 70000)


sys.addaudithook(rival)
assert cache.get("k") is None  # expected either value
