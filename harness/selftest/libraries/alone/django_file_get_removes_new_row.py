"""Django's FileBasedCache: a get of an expired row removes the row that has just replaced it."""

import sys
import tempfile

from django.core.cache.backends.filebased import FileBasedCache

folder = tempfile.TemporaryDirectory()
cache = FileBasedCache(folder.name, {})
cache.set("k", "old", 0)
waiting = True


def rival(event: str, arguments: object) -> None:
    """Another process, which runs just before get removes the expired file."""
    global waiting
    if event == "os.remove" and waiting:
        waiting = False
        cache.set("k", "new")


sys.addaudithook(rival)
cache.get("k")
assert not waiting and cache.get("k") is None  # expected "new"
