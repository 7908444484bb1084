"""How to start an adapter or a script in each language, and what to build first."""

from __future__ import annotations

import contextlib
import os
import subprocess
from pathlib import Path
from typing import Iterator

HERE = Path(__file__).resolve().parent
HARNESS = HERE.parents[1]
JARS = ":".join(
    f"/usr/share/java/{jar}.jar" for jar in ("caffeine", "ehcache", "slf4j-api", "slf4j-nop")
)
JAVA = ["java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(FileExistsError):
        path.symlink_to(target)


@contextlib.contextmanager
def server(kind: str | None) -> Iterator[str]:
    """Gives the target of a throwaway server, which is empty if there is no kind."""
    if not kind:
        yield ""
        return
    target = output(HARNESS / "servers", "start", kind)
    try:
        yield target
    finally:
        output(HARNESS / "servers", "stop", target)


class Runtimes:
    def __init__(self, build: Path) -> None:
        self.build = build.resolve()
        self.built = self.build / "libraries"
        # Debian's Go libraries are a GOPATH.
        os.environ.update(GO111MODULE="off", GOPATH=f"{self.built}/gopath:/usr/share/gocode")

    def node_modules(self) -> Path:
        return Path(output(HERE / "install-node-modules", self.build))

    def script(self, path: Path) -> list[str]:
        """The command for a file that needs no build of ours."""
        if path.suffix in (".cjs", ".mjs"):
            return self.node(path)
        return {
            # Debian's Python packages are for Debian's interpreter.
            ".py": ["/usr/bin/python3", "-B"],
            ".rb": ["ruby"],
            ".php": ["php"],
            ".go": ["go", "run"],
            ".java": [*JAVA, "-cp", JARS],
        }[path.suffix] + [str(path)]

    def adapter(self, path: Path) -> list[str]:
        if path.is_dir():
            return self.go_adapter(path)
        if path.suffix == ".java":
            return self.java_adapter(path)
        if path.suffix == ".py":
            return ["env", f"PYTHONPATH={HARNESS}/bridges/python", *self.script(path)]
        return self.script(path)

    def node(self, path: Path) -> list[str]:
        """An ES module finds packages only above itself, so it is reached through a link."""
        beside_packages = self.node_modules().parent / "harness"
        link(beside_packages, HARNESS)
        linked = beside_packages / path.relative_to(HARNESS)
        return ["node", "--preserve-symlinks-main", str(linked)]

    def go_adapter(self, folder: Path) -> list[str]:
        link(self.built / "gopath/src/cachetest", HARNESS / "bridges/go")
        program = self.built / "go_stores"
        output("go", "run", "cachetest/build", "-o", program, *sorted(folder.glob("*.go")))
        return [str(program)]

    def java_adapter(self, path: Path) -> list[str]:
        bridge, classes = HARNESS / "bridges/java", self.built / path.stem
        output(
            "javac", "-J-XX:TieredStopAtLevel=1", "-XDstringConcat=inline", "-g",
            "-Xlint:all,-path,-classfile", "-Werror", "-cp", JARS, "-d", classes,
            "--add-exports", "java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED",
            path, *bridge.rglob("*.java"),
        )
        agent = classes / "agent.jar"
        output("jar", "--create", "--file", agent, "--manifest", bridge / "agent/manifest.txt")
        return [*JAVA, f"-javaagent:{agent}", "-cp", f"{classes}:{JARS}", path.stem]
