"""What was swept, worked out from plain descriptions of agents or of cases."""

import math
from collections import defaultdict
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

from bandit_experiments.study.description import Description, as_code, flatten, is_plain


class Sweep(NamedTuple):
    """Agents that differ only in `setting`, as {name: value} in rising order."""

    setting: str
    values: dict[str, float]
    fixed: Description  # what they share


def varying(descriptions: Mapping[str, Description]) -> dict[str, Description]:
    """Each description, less the settings on which they all agree.

    >>> varying({"a": {"c": 1, "window": 5}, "b": {"c": 2, "window": 5}})
    {'a': {'c': 1}, 'b': {'c': 2}}
    """
    first: Description = next(iter(descriptions.values()), {})
    shared = {key for key in first if all(each.get(key) == first[key] for each in descriptions.values())}
    return {
        name: {key: value for key, value in each.items() if key not in shared}
        for name, each in descriptions.items()
    }


def grid_points(descriptions: Mapping[str, Description]) -> dict[str, Description]:
    """The settings that vary, if they are plain and each combination of them occurs once. Otherwise none."""
    points = varying(descriptions)
    rows = [tuple(point.values()) for point in points.values()]
    if all(is_plain(value) for row in rows for value in row):
        combinations = math.prod(len(set(column)) for column in zip(*rows, strict=True))
        if len(set(rows)) == len(rows) == combinations:
            return points
    return {name: {} for name in descriptions}


def sweeps(agents: Mapping[str, Description]) -> list[Sweep]:
    """All sweeps of a number among described agents, longest first. A schedule's settings count too."""
    flat = {name: flatten(description) for name, description in agents.items()}
    found: dict[tuple[str, str], Sweep] = {}
    for name, settings in varying(flat).items():
        for setting, value in settings.items():
            if _is_number(value):
                fixed = {key: other for key, other in flat[name].items() if key != setting}
                found.setdefault((setting, as_code(fixed)), Sweep(setting, {}, fixed)).values[name] = value
    swept = [sweep for sweep in found.values() if len(set(sweep.values.values())) > 1]
    swept.sort(key=lambda sweep: -len(sweep.values))
    return [sweep._replace(values=_rising(sweep.values)) for sweep in swept]


def along_a_keyword(
    swept: Mapping[str, Mapping[str, Any]], keyword: str | None = None
) -> tuple[str, dict[str, dict[str, float]]] | None:
    """Lay cases along `keyword`, or along the numeric keyword with the most values.

    Gives that keyword and {the other keywords, written: {case: its value}}, in rising order.
    Gives None if a case has no such number, or if two cases would fall on one point.
    """
    counts = {
        key: len({keywords[key] for keywords in swept.values()})
        for key in next(iter(swept.values()))
        if all(_is_number(keywords.get(key)) for keywords in swept.values())
    }
    keyword = keyword or max(counts, key=counts.__getitem__, default=None)
    if keyword is None or keyword not in counts:
        return None
    groups: dict[str, dict[str, float]] = defaultdict(dict)
    for case, keywords in swept.items():
        others = ", ".join(f"{key} = {keywords[key]}" for key in sorted(keywords) if key != keyword)
        if keywords[keyword] in groups[others].values():
            return None
        groups[others][case] = keywords[keyword]
    return keyword, {others: _rising(group) for others, group in groups.items()}


def _rising(values: Mapping[str, float]) -> dict[str, float]:
    return dict(sorted(values.items(), key=lambda item: item[1]))


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
