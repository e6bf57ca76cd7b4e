"""A problem's class as text, so that an id's spec can be written as JSON."""

import pkgutil
from typing import Any


class ClassName(str):
    """The text "module:Class", which also holds the class. A notebook may later give its name to another."""

    kind: type


def name_of(kind: type) -> ClassName | type:
    """A class that was defined inside a function has no name to import, and stays as it is."""
    if "<locals>" in kind.__qualname__:
        return kind
    name = ClassName(f"{kind.__module__}:{kind.__qualname__}")
    name.kind = kind
    return name


def resolve(problem: object) -> Any:
    """The class that a text names. Anything else stays as it is."""
    if isinstance(problem, ClassName):
        return problem.kind
    return pkgutil.resolve_name(problem) if isinstance(problem, str) else problem
