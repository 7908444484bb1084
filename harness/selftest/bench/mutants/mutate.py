"""Makes every mutant of a C file that a few rules allow. They count on clang-format's layout."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

COMMENT_OR_STRING = re.compile(r'/\*.*?\*/|"(?:\\.|[^"\\])*"|^#[^\n]*', re.S | re.M)
FUNCTION = re.compile(r"^(?:__attribute__\S+ )?\w[^\n(;=]*?(\w+)\([^{;]*\)\n\{$.*?^\}$"
                      r"|^(enum) \{$.*?^\}", re.S | re.M)
STATEMENT = re.compile(r"^ +([\w*][^;{]*(?:\{[^;\n]*\}[^;{]*)?;)", re.M)
DECLARATION = re.compile(r"(?!return|else|do\b)\w+ +\**\w")
CONTROL = re.compile(r"(if|for|while|else|do)\b")
LOCK_CALL = re.compile(r"^ +((?:pthread_mutex_)?(?:un)?lock(\w*)\(.*\);)", re.M)
SQL_CONDITION = r"\w+ (?:=|<=|>=|<|>) \?\d"

FLIPS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "==",
         "&&": "||", "||": "&&", "true": "false", "false": "true"}
SQL_FLIPS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "=": "<>", "AND": "OR"}


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Mutant(NamedTuple):
    name: str  # the function and the changed line, but no line number
    source: str


Change = list[Edit]


def blanked(text: str) -> str:
    """The code alone, with everything where it was."""
    return COMMENT_OR_STRING.sub(lambda found: re.sub(r".", " ", found[0]), text)


def closing_parenthesis(code: str, inside: int) -> int:
    depth = 1
    while depth:
        depth += {"(": 1, ")": -1}.get(code[inside], 0)
        inside += 1
    return inside - 1


def flip_operators(text: str) -> Iterator[Change]:
    for found in re.finditer(r"(?<= )([<>]=?|[=!]=|&&|\|\|)(?=\s)|\b(true|false)\b", blanked(text)):
        yield [Edit(*found.span(), FLIPS[found[0]])]


def negate_conditions(text: str) -> Iterator[Change]:
    code = blanked(text)
    for found in re.finditer(r"\bif \(", code):
        end = closing_parenthesis(code, found.end())
        yield [Edit(found.end(), found.end(), "!("), Edit(end, end, ")")]


def drop_statements(text: str) -> Iterator[Change]:
    """All but declarations, and the return that ends a function."""
    code = blanked(text)
    for line in re.finditer(r"^ +", code, re.M):
        found = STATEMENT.match(code, line.start())
        follows_one = re.search(r"([;{})]|\belse|\bdo)\s*\Z", code[:line.start()])
        if not found or not follows_one or CONTROL.match(found[1]) or DECLARATION.match(found[1]):
            continue
        if not (found[1].startswith("return") and code[found.end():].strip() == "}"):
            yield [Edit(*found.span(1), ";")]


def drop_lock_pairs(text: str) -> Iterator[Change]:
    calls: dict[str, Change] = {}
    for found in LOCK_CALL.finditer(blanked(text)):
        calls.setdefault(found[2], []).append(Edit(*found.span(1), "(void)0;"))
    yield from (pair for pair in calls.values() if len(pair) > 1)


def shift_constants(text: str) -> Iterator[Change]:
    for found in re.finditer(r"\b\d+\b", blanked(text)):
        yield [Edit(*found.span(), str(int(found[0]) + 1))]


def change_sql(text: str) -> Iterator[Change]:
    for test in re.finditer(rf"(?:WHERE |AND |iif\()({SQL_CONDITION})", text):
        for operator in re.compile(r"[<>]=?|=|AND").finditer(text, *test.span()):
            yield [Edit(*operator.span(), SQL_FLIPS[operator[0]])]
        yield [Edit(*test.span(1), "TRUE")]
    for part in (rf"{SQL_CONDITION}, ", rf", {SQL_CONDITION}", r"PRAGMA [^;%]*(?:%d)?;"):
        yield from ([Edit(*found.span(), "")] for found in re.finditer(part, text))


RULES = [flip_operators, negate_conditions, drop_statements, drop_lock_pairs, shift_constants,
         change_sql]


def apply(text: str, change: Change) -> str:
    for edit in reversed(change):
        text = text[:edit.start] + edit.text + text[edit.end:]
    return text


def describe(text: str, change: Change) -> str:
    """The first line that changes, as in `if (now [< => <=] soonest)`."""
    first = change[0]
    marked = apply(text, [first._replace(text=f"[{text[first.start:first.end]} => {first.text}]")])
    start = marked.rfind("\n", 0, first.start) + 1
    return " ".join(marked[start:marked.index("\n", first.start)].split())


def mutants_of(source: str) -> Iterator[Mutant]:
    seen: Counter[str] = Counter()
    for function in FUNCTION.finditer(source):
        text = function[0]
        for change in (change for rule in RULES for change in rule(text)):
            name = f"{function[1] or function[2]}: {describe(text, change)}"
            seen[name] += 1
            yield Mutant(name if seen[name] == 1 else f"{name} #{seen[name]}",
                         apply(source, [Edit(*function.span(), apply(text, change))]))
