"""The user's line and the first cause, from Numba's pages of nested reports."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from gym_bandits.compiler.interpreted import cannot_assign
from gym_bandits.compiler.layout import Layout
from gym_bandits.compiler.reads import lines_naming

LIBRARIES = {"gym_bandits", "numba", "numpy"}
PLACE = re.compile(r'File "(.+?)", line (\d+)|(?: at|Raised from) (\S.*?) \((\d+)[:)]')

# Numba's words for the usual slips, and ours.
PLAINER = {
    r"module 'random' has no attribute '__call__'": "this function ignores the seed",
    r"module 'random' has no attribute '(\w+)'": r"'\1' ignores the seed",
    r"The use of yield in a closure is unsupported": "put the generator in brackets: sum([... for ...])",
    r"Cannot resolve setattr: \(Self_\w+\)\.(\w+) = .*": cannot_assign(r"\1"),
    r"Unknown attribute ('\w+') of type Self_\w+": r"self has no number, text, array, memory or method \1",
    r"Unknown attribute ('\w+') of type Module\(<module ('.+?').*": r"no compiled form of \1 from \2",
}


class Advice(NamedTuple):
    """What only the compiler's caller can tell a user."""

    package: str  # the caller's own, whose lines are not the user's
    remedies: Mapping[str, str]  # {a pattern in the cause: what to do, which may use the pattern's groups}
    way_out: str  # ends every message


def explain(layout: Layout, report: str, advice: Advice) -> str:
    report = re.sub(r"\x1b\[\d+m", "", report)
    cause = _cause(report, layout.name)
    places = list(_places(layout, report, cause))
    users = (place for place in places if {*LIBRARIES, advice.package}.isdisjoint(Path(place[0]).parts))
    file, line = next(users, places[-1] if places else ("<unknown>", 0))
    path = file if file.startswith("<") else Path(file).resolve()  # Numba's are relative
    for pattern, remedy in advice.remedies.items():
        if found := re.search(pattern, cause):
            cause += f"; {found.expand(remedy)}"
    return f'{layout.name} cannot be compiled: File "{path}", line {line}: {cause}. {advice.way_out}'


def _places(layout: Layout, report: str, cause: str) -> Iterator[tuple[str, int]]:
    """The likeliest first: those in the report, those that use a name in the cause, and the methods."""
    for file, line, other_file, other_line in PLACE.findall(report):
        yield file or other_file, int(line or other_line)
    methods = [function.__code__ for function in layout.functions()]
    for name in re.findall(r"'(\w+)'", cause):
        yield from ((code.co_filename, line) for code in methods for line in lines_naming(code, name))
    yield from ((code.co_filename, code.co_firstlineno) for code in methods)


def _cause(report: str, name: str) -> str:
    lines = [line.strip() for line in report.splitlines()]
    marks = [at for at, line in enumerate(lines) if "Failed in nopython" in line]
    rest = [line for line in lines[marks[-1] + 1 if marks else 0 :] if line]
    cause = rest[0] if rest else "no cause given"
    if cause.startswith("No implementation of function") and len(rest) > 1:
        cause = f"no compiled form of {rest[1].removeprefix('>>> ')}"
    for theirs, ours in PLAINER.items():
        cause = re.sub(theirs, ours, cause)
    return re.sub(r"Self_[0-9a-f]{32}", name, cause).removesuffix(".")[:200]
