"""Plays another process, which gets its turn just before a chosen step of ours."""

from __future__ import annotations

import contextlib
import sys
from typing import Callable, Iterator


@contextlib.contextmanager
def before(event: str, rival: Callable[[], object]) -> Iterator[None]:
    """Calls the rival once, at the next audit event of that name, such as open or os.remove."""
    waiting = [rival]

    def hook(name: str, arguments: object) -> None:
        if name == event and waiting:
            waiting.pop()()

    sys.addaudithook(hook)
    yield
    assert not waiting, f"there was no {event}"
