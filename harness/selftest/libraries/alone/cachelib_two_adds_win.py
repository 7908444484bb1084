"""cachelib's SimpleCache: two adds of one key both return True."""

import sys

from cachelib import SimpleCache

cache = SimpleCache()
answers: list[bool] = []


def rival(frame: object, event: str, function: object) -> None:
    """Another thread, which runs just before the first add writes."""
    if event == "c_call" and getattr(function, "__name__", "") == "setdefault":
        sys.setprofile(None)
        answers.append(cache.add("k", "b"))


sys.setprofile(rival)
answers.append(cache.add("k", "a"))
assert answers == [True, True]  # expected one False
