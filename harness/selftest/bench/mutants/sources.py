"""Joins a store's files into one text, so that its logic is mutated wherever it lives."""

import re
from pathlib import Path

OWN_INCLUDE = re.compile(r'^#include "([^"]+)"$', re.M)


def with_own_headers(path: Path) -> str:
    """Each header is pasted once: a second copy would be dead code, behind its include guard."""
    pasted: set[Path] = set()

    def paste(file: Path) -> str:
        if file in pasted:
            return ""
        pasted.add(file)
        return OWN_INCLUDE.sub(lambda found: paste((file.parent / found[1]).resolve()),
                               file.read_text())

    return paste(path.resolve())
