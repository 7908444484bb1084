"""Builds a store's source as a plug-in, and runs the kit on it in a sandbox."""

import hashlib
import json
import subprocess
from collections.abc import MutableMapping
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[4]
MIB = 1 << 20
SHORT_TIMEOUT = ["--timeout", "2"]
PASSED = ""
UNDECIDED = "undecided: it exhausts the sandbox"


class Trial(NamedTuple):
    depth: str
    target: str = ""
    only: str = ""

    def options(self) -> list[str]:
        return [f"--{name}={value}" for name, value in self._asdict().items() if value]


class Plugin(NamedTuple):
    path: Path
    digest: str


class Lab:
    def __init__(self, build: Path, scratch: Path, memo: MutableMapping[str, str]) -> None:
        self.kit = build.resolve() / "bin/cachetest"
        self.scratch = scratch.resolve()
        self.memo = memo

    def compile(self, source: str) -> Plugin | None:
        """Plug-ins with the same object code have the same digest."""
        key = "source " + hashlib.sha256(source.encode()).hexdigest()
        if key not in self.memo:
            output = self.scratch / "new.so"
            done = subprocess.run(
                ["cc", "-O2", "-std=c11", "-D_GNU_SOURCE", "-w", "-s", "-shared", "-fPIC",
                 "-fvisibility=hidden", f"-I{ROOT}/cachetest/include",
                 f"-I{ROOT}/reference/include", "-o", str(output), "-xc", "-",
                 "-Wl,--as-needed", "-lsqlite3"], input=source.encode(), capture_output=True)
            digest = "" if done.returncode else hashlib.sha256(output.read_bytes()).hexdigest()
            if digest:
                output.rename(self.scratch / f"{digest}.so")
            self.memo[key] = digest
        digest = self.memo[key]
        return Plugin(self.scratch / f"{digest}.so", digest) if digest else None

    def sandbox(self, plugin: Plugin) -> list[str]:
        """A mutant may unlink any path or allocate without end, so it gets a small world."""
        return ["prlimit", f"--data={6144 * MIB}", "--core=0",
                "bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL",
                "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc",
                "--size", str(512 * MIB), "--tmpfs", "/tmp", "--chdir", "/tmp",
                "--setenv", "TMPDIR", "/tmp", "--ro-bind", str(self.kit), "/tmp/cachetest",
                "--ro-bind", str(plugin.path), "/tmp/store.so"]

    def failure(self, plugin: Plugin, options: list[str]) -> str:
        """The first case that fails and its message, or PASSED."""
        done = subprocess.run(
            [*self.sandbox(plugin), "/tmp/cachetest", "run", "/tmp/store.so", "--fail-fast",
             "--no-shrink", "--seed", "1", "--format", "json", *options],
            stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        gave_up_its_claim = done.returncode == 2 and "nothing was judged" in done.stderr
        if done.returncode == 0 or gave_up_its_claim:
            return PASSED
        if done.returncode == 1 and done.stdout:
            case = next(c for c in json.loads(done.stdout)["cases"] if c["status"] == "fail")
            return f"{case['id']} {case['message']}"
        if done.returncode == 3:
            return UNDECIDED
        if done.returncode == 2 and "/tmp/store.so: " in done.stderr:
            return "refused " + done.stderr.strip()
        raise RuntimeError(f"no verdict on {plugin.path}: exit {done.returncode} {done.stderr}")

    def patient_failure(self, plugin: Plugin, original: Plugin, trial: Trial) -> str:
        """A short hang counts only if it repeats, in a case that the original then passes."""
        found = self.failure(plugin, trial.options() + SHORT_TIMEOUT)
        if "hung" not in found:
            return found
        if not found.startswith("refused"):
            again = trial.options() + SHORT_TIMEOUT + ["--only", found.split()[0]]
            if self.failure(plugin, again) and not self.failure(original, again):
                return found
        return self.failure(plugin, trial.options())

    def judge(self, plugin: Plugin, original: Plugin, trial: Trial, afresh: bool) -> str:
        key = " ".join([plugin.digest, *trial])
        if afresh or key not in self.memo:
            self.memo[key] = self.patient_failure(plugin, original, trial)
        return self.memo[key]
