"""The user's line and the first cause, from Numba's pages of nested reports."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import CodeType

from gym_bandits.compiler.cache import digest_of
from gym_bandits.compiler.fingerprint import fingerprint
from gym_bandits.compiler.layout import Layout
from gym_bandits.compiler.members import cannot_assign
from gym_bandits.compiler.origin import origin_of
from gym_bandits.compiler.reads import lines_naming

WAY_OUT = "For code that Numba cannot compile, write compiled = False in the class."
PLACE = re.compile(r'File "(.+?)", line (\d+)|(?: at|Raised from) (\S.*?) \((\d+)[:)]')

# Numba's words for the usual slips, and ours.
PLAINER = {
    r"module 'random' has no attribute '__call__'": "this function ignores the seed",
    r"module 'random' has no attribute '(\w+)'": r"'\1' ignores the seed",
    r"The use of yield in a closure is unsupported": "put the generator in brackets: sum([... for ...])",
    r"Cannot resolve setattr: \(Self_\w+\)\.(\w+) = .*": cannot_assign(r"\1"),
    r"Unknown attribute ('\w+') of type (Self_\w+)": r"\2 has no number, text, array, memory or method \1",
    r".*setitem\(readonly .*|Cannot modify readonly .*": "only memory can be changed, and this array is none",
    r".*(format spec in f-strings|FORMAT_(WITH_SPEC|SIMPLE)|CONVERT_VALUE).*": "text cannot be formatted",
    r"Unknown attribute ('\w+') of type Module\(<module ('.+?').*": r"no compiled form of \1 from \2",
}

Advice = Mapping[str, str]  # {a pattern in the cause: what to write, which may use the pattern's groups}


def explain(layout: Layout, report: str, advice: Advice) -> str:
    report = re.sub(r"\x1b\[\d+m", "", report)
    cause = _cause(report, layout)
    functions = [each for method in layout.functions() for each in fingerprint(method)[1].functions]
    users = [each.__code__ for each in functions if origin_of(each) != "ours"]
    file, line = next(
        _places(users or [each.__code__ for each in functions], report, cause), ("<unknown>", 0)
    )
    for pattern, remedy in advice.items():
        if found := re.search(pattern, cause):
            cause += f"; {found.expand(remedy)}"
    return f'{layout.name} cannot be compiled: File "{file}", line {line}: {cause}. {WAY_OUT}'


def _places(codes: list[CodeType], report: str, cause: str) -> Iterator[tuple[str, int]]:
    """The likeliest first: those in the report, those that use a name in the cause, and the first lines."""
    files = {Path(code.co_filename).resolve(): code.co_filename for code in codes}  # Numba's are relative
    for file, line, other_file, other_line in PLACE.findall(report):
        if (path := Path(file or other_file).resolve()) in files:
            yield files[path], int(line or other_line)
    for name in re.findall(r"'(\w+)'", cause):
        yield from ((code.co_filename, line) for code in codes for line in lines_naming(code, name))
    yield from ((code.co_filename, code.co_firstlineno) for code in codes)


def _cause(report: str, layout: Layout) -> str:
    lines = [line.strip() for line in report.splitlines()]
    marks = [at for at, line in enumerate(lines) if "Failed in nopython" in line]
    rest = [line for line in lines[marks[-1] + 1 if marks else 0 :] if line]
    cause = rest[0] if rest else "no cause given"
    if cause.startswith("No implementation of function") and len(rest) > 1:
        cause = f"no compiled form of {rest[1].removeprefix('>>> ')}"
    for theirs, ours in PLAINER.items():
        cause = re.sub(theirs, ours, cause)
    names = {f"Self_{digest_of(each.key)}": each.name for each in layout.with_parts()}
    return re.sub(r"Self_[0-9a-f]{32}", lambda it: names.get(it[0], layout.name), cause).removesuffix(".")[
        :200
    ]
