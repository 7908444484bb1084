"""Django's FileBasedCache: two adds of one key both return True."""

import sys
import tempfile

from django.core.cache.backends.filebased import FileBasedCache

folder = tempfile.TemporaryDirectory()
cache = FileBasedCache(folder.name, {})
answers: list[bool] = []
waiting = True


def rival(event: str, arguments: object) -> None:
    """Another process, which runs just before the first add puts its file in place."""
    global waiting
    if event == "os.rename" and waiting:
        waiting = False
        answers.append(cache.add("k", "b"))


sys.addaudithook(rival)
answers.append(cache.add("k", "a"))
assert answers == [True, True]  # expected one False
