"""The parts of the README and the manual that are written from the verdicts."""

from __future__ import annotations

import re
import textwrap
from pathlib import Path
from typing import Iterable

import catalog
import verdicts
from catalog import Fault, Library
from runtimes import HARNESS
from verdicts import Verdict

GENERATED = re.compile(r"(<!-- Written by \S+ -->\n).*?(<!-- End -->)", re.DOTALL)
USES = {
    "cache": "a cache",
    "locks-in-one-process": "locks in one process",
    "locks-across-instances": "locks across instances",
    "sessions": "sessions",
}


def table(heads: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in [heads, *rows]]
    return "\n".join([lines[0], "|---" * len(heads) + "|", *lines[1:]])


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def faults_seen(library: Library, verdict: Verdict) -> list[Fault]:
    return [fault for fault in library.faults if fault.script in verdict["faults"]]


def summary(library: Library, verdict: Verdict) -> list[str]:
    deviations = {name for seen in verdict["faults"].values() for name in seen["deviations"]}
    name, comma, part = library.title.partition(",")
    return [
        f"{name} {verdict['version']}{comma}{part}",
        library.language,
        ", ".join(USES[use] for use in verdict["fit_for"]) or "none",
        code(sorted(deviations)),
        "; ".join(fault.brief for fault in faults_seen(library, verdict) if fault.brief),
    ]


def section(library: Library, verdict: Verdict) -> str:
    rows = [
        [
            f"[{fault.what}](../harness/selftest/libraries/alone/{fault.script})",
            fault.why,
            code(verdict["faults"][fault.script]["deviations"]),
            code([verdict["faults"][fault.script]["case"]]),
        ]
        for fault in faults_seen(library, verdict)
    ]
    counts = f"{verdict['passed']} cases passed, and {verdict['failed'] or 'none'} failed."
    prose = [f"**It promises:** {library.promises}", f"**As tested:** {library.adapted} {counts}"]
    parts = [f"### {library.name}", *(textwrap.fill(text, 116) for text in prose)]
    if rows:
        parts.append(table(["finding, and its script", "cause", "deviation", "case"], rows))
    return "\n\n".join(parts)


def fill(page: Path, *parts: str) -> str:
    """The page, with these parts in place of its generated ones."""
    rest = iter(parts)
    return GENERATED.sub(lambda old: f"{old[1]}\n{next(rest)}\n\n{old[2]}", page.read_text())


def render() -> dict[Path, str]:
    known = verdicts.load()
    judged = [(library, known[library.name]) for library in catalog.load() if library.name in known]
    heads = ["library", "in", "fit for", "deviations", "other findings"]
    plain = [summary(*each) for each in judged]
    linked = [[f"[{row[0]}](#{each.name})", *row[1:]] for (each, _), row in zip(judged, plain)]
    sections = "\n\n".join(section(*each) for each in judged)
    readme, manual = HARNESS.parent / "README.md", HARNESS.parent / "docs/real-libraries.md"
    return {
        readme: fill(readme, table(heads, plain)),
        manual: fill(manual, table(heads, linked), sections),
    }
