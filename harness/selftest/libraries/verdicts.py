"""What a standard run said of each library, boiled down and kept in verdicts.json."""

from __future__ import annotations

import json
import re
from typing import Any, TypedDict

from catalog import Library
from runtimes import HERE, output

FILE = HERE / "verdicts.json"


class Sighting(TypedDict):
    case: str
    deviations: list[str]


class Verdict(TypedDict):
    version: str
    fit_for: list[str]
    passed: int
    failed: int
    faults: dict[str, Sighting]  # by script


class Unconfirmed(Exception):
    pass


def load() -> dict[str, Verdict]:
    verdicts: dict[str, Verdict] = json.loads(FILE.read_text())
    return verdicts


def save(verdicts: dict[str, Verdict]) -> None:
    FILE.write_text(json.dumps(dict(sorted(verdicts.items())), indent=1) + "\n")


def version_of(library: Library) -> str:
    if library.language == "Node":
        return str(json.loads((HERE / "package.json").read_text())["dependencies"][library.package])
    version = output("dpkg-query", "-W", "-f", "${source:Upstream-Version}", library.package)
    return re.sub(r"[+~].*", "", version)


def from_report(library: Library, report: dict[str, Any]) -> Verdict:
    """Puts each of the report's findings down to a fault that has a script, or raises."""
    statuses = [case["status"] for case in report["cases"]]
    if "undecided" in statuses:
        raise Unconfirmed("a case is undecided")
    failed = [case["id"] for case in report["cases"] if case["status"] == "fail"]
    strays = {finding["name"] for finding in report["findings"]}
    faults = {}
    for fault in library.faults:
        findings = [finding for finding in report["findings"] if finding["name"] in fault.findings]
        strays -= set(fault.findings)
        cases = [fault.case] if fault.case in failed else [each["cases"][0] for each in findings]
        if cases:
            deviations = sorted(each["deviation"] for each in findings if each["deviation"])
            faults[fault.script] = Sighting(case=cases[0], deviations=deviations)
    if strays:
        raise Unconfirmed(f"no fault in libraries.toml lists {', '.join(sorted(strays))}")
    return Verdict(
        version=version_of(library),
        fit_for=[use for use, fit in report["fit_for"].items() if fit["answer"] == "yes"],
        passed=statuses.count("pass"),
        failed=len(failed),
        faults=faults,
    )
