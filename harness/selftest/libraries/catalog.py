"""The libraries of libraries.toml, and the two things to do with one: run the kit, run a script."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
import tomllib
from dataclasses import dataclass, field
from typing import Sequence

from runtimes import HERE, Runtimes, server


@dataclass
class Fault:
    """One cause in a library, which may be behind several of the kit's findings."""

    script: str
    what: str
    why: str
    findings: list[str] = field(default_factory=list)
    case: str = ""
    brief: str = ""


@dataclass
class Library:
    name: str
    title: str
    language: str
    package: str
    adapter: str
    promises: str = ""
    adapted: str = ""
    server: str | None = None
    faults: list[Fault] = field(default_factory=list)

    def store(self, runtimes: Runtimes) -> list[str]:
        file, *arguments = self.adapter.split()
        if file.endswith(".c"):
            return [str(runtimes.built / f"{self.name}.so")]
        command = runtimes.adapter(HERE / "adapters" / file) + arguments
        return ["--exec", f"exec {shlex.join(command)}"]

    def run_kit(self, runtimes: Runtimes, options: Sequence[str]) -> int:
        command = [str(runtimes.build / "bin/cachetest"), "run", "--partial", *self.store(runtimes)]
        with server(self.server) as target:
            return subprocess.call([*command, *(["--target", target] if target else []), *options])

    def shows_fault(self, runtimes: Runtimes, script: str) -> bool:
        command = runtimes.script(HERE / "alone" / script)
        with server(self.server) as target:
            return subprocess.call(command, env={**os.environ, "TARGET": target}) == 0


def load(names: Sequence[str] = ()) -> list[Library]:
    """Those that are named, or all."""
    entries = tomllib.loads((HERE / "libraries.toml").read_text())
    for name in names:
        if name not in entries:
            print(f"No library is called {name}. There are: {', '.join(entries)}", file=sys.stderr)
            sys.exit(2)
    for entry in entries.values():
        entry["faults"] = [Fault(**fault) for fault in entry.get("faults", [])]
    return [Library(name, **entries[name]) for name in names or entries]
