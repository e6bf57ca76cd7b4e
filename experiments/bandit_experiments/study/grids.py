"""`grid`: every combination of some settings, each with a name."""

import itertools
import math
import os
import reprlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from bandit_experiments.study.case import Case, differences
from bandit_experiments.study.description import as_code, describe, is_plain
from bandit_experiments.study.experiment import Experiment

MAX_GRID = 10_000
NEVER_SWEPT = "means", "table", "columns"  # one value of these is a list

Made = TypeVar("Made")


class Grid(dict[str, Made]):
    """What `grid` made, by name. `swept[name]` has the settings that set that one apart."""

    def __init__(self) -> None:
        self.swept: dict[str, dict[str, Any]] = {}

    def update(self, other: Any = (), /, **entries: Any) -> None:
        """Add entries as a dict does, but refuse to replace one."""
        added = dict(other, **entries)
        if shared := [name for name in self if name in added and added[name] is not self[name]]:
            raise ValueError(f"both sides have an entry named {shared[0]!r}: rename those of one side")
        super().update(added)

    def __ior__(self, other: Any) -> Self:  # type: ignore[override, misc]
        self.update(other)
        return self

    def __or__(self, other: Mapping[str, Any]) -> "Grid[Any]":  # type: ignore[override]
        return _joined(self, other)

    def __ror__(self, other: Mapping[str, Any]) -> "Grid[Any]":  # type: ignore[override]
        return _joined(other, self)


def _joined(first: Mapping[str, Any], second: Mapping[str, Any]) -> Grid[Any]:
    """A `Grid`, so that the next join is checked too."""
    joined = Grid[Any]()
    joined.update(first)
    joined.update(second)
    return joined


class Choice(NamedTuple):
    """One value of a setting."""

    value: Any
    label: str


def grid[Made](factory: Callable[..., Made], /, *args: object, **settings: object) -> Grid[Made]:
    """Call `factory(*args, **settings)` with every combination of the settings given as lists.

    Ranges, one-dimensional arrays and other grids are swept as lists are. Tuples, `means`, `table` and
    `columns` are passed whole. So is a list inside a list, as in `reward_std=[[1, 2, 3]]`.

    >>> from bandit_agents import UCB
    >>> list(grid(UCB, c=[0.5, 2], discount=0.99))
    ['UCB(c=0.5, discount=0.99)', 'UCB(c=2, discount=0.99)']
    >>> list(grid(Case, "Bandit10-Drift-v0", n_arms=range(2, 4), steps=500))
    ['n_arms=2', 'n_arms=3']
    """
    if not callable(factory):
        raise TypeError(f"grid needs a class or a function to call, got a {type(factory).__name__}")
    swept = {name: value for name, value in settings.items() if name not in NEVER_SWEPT and _is_sweep(value)}
    if math.prod([_size(name, values) for name, values in swept.items()]) > MAX_GRID:
        raise ValueError(f"a grid may have up to {MAX_GRID:,} combinations: sweep less of {', '.join(swept)}")
    axes = [_choices(name, swept[name]) for name in swept]
    fixed = {} if factory is Case else {name: _label(settings[name]) for name in settings.keys() - swept}
    leading = [_label(value) for value in args]
    made = Grid[Made]()
    for combination in itertools.product(*axes):
        chosen = dict(zip(swept, combination, strict=True))
        thing = factory(*args, **settings | {name: choice.value for name, choice in chosen.items()})
        labels = fixed | {name: choice.label for name, choice in chosen.items()}
        if isinstance(thing, Case):
            name = ", ".join(f"{name}={labels[name]}" for name in chosen) or thing.env_id
        else:
            kind = getattr(factory, "__name__", "")
            written = ", ".join([*leading, *(f"{name}={labels[name]}" for name in settings)])
            name = f"{kind if kind.isidentifier() else type(thing).__name__}({written})"
        made[name] = thing
        made.swept[name] = {key: value if is_plain(value) else text for key, (value, text) in chosen.items()}
    return made


def swept_keywords(
    cases: Mapping[str, Case], experiments: Mapping[str, Experiment]
) -> dict[str, dict[str, Any]]:
    """The keywords that set each case apart, if the cases make a grid. Otherwise none."""
    if isinstance(cases, Grid) and cases.keys() <= cases.swept.keys():
        return {name: cases.swept[name] for name in cases}  # a factory's own keywords are in no case
    return differences(experiments)


def labels_of(values: Iterable[Any]) -> list[str]:
    """A different text for each value: numbers get the digits that they need, and look-alikes are counted."""
    values = list(values)
    numbers = {value for value in values if isinstance(value, float)}
    digits = next((n for n in range(6, 17) if len({f"{x:.{n}g}" for x in numbers}) == len(numbers)), 17)
    return _counted([_label(value, digits) for value in values])


def _counted(labels: list[str]) -> list[str]:
    counts = Counter(labels)
    return [label if counts[label] == 1 else f"{label} #{index}" for index, label in enumerate(labels, 1)]


def _label(value: object, digits: int = 6) -> str:
    if isinstance(value, float):
        return f"{value:.{digits}g}"
    if isinstance(value, str | os.PathLike):
        return str(value) if str(value).isprintable() else repr(str(value))
    if isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0:
        return reprlib.repr(describe(value))
    return str(getattr(value, "__name__", None) or as_code(describe(value)))


def _is_sweep(value: object) -> bool:
    return isinstance(value, list | range | Grid) or (isinstance(value, np.ndarray) and value.ndim == 1)


def _size(name: str, values: Any) -> int:
    """The number of values, or some number above the limit."""
    head = values if isinstance(values, Grid) else values[: MAX_GRID + 1]
    if size := sum(len(value) if isinstance(value, Grid) else 1 for value in head):
        return size
    raise ValueError(f"{name}: a sweep needs at least one value")


def _choices(name: str, listed: Any) -> list[Choice]:
    values: list[Any] = []
    inner_names: dict[int, str] = {}  # by position, for the values that come from a grid
    for value in [listed] if isinstance(listed, Grid) else listed:
        if isinstance(value, Grid):
            inner_names.update(enumerate(value, len(values)))
            values += value.values()
        else:
            values.append(value.item() if isinstance(value, np.generic) else value)
    if twice := [value for value, count in Counter(filter(is_plain, values)).items() if count > 1]:
        raise ValueError(f"{name} lists {twice[0]!r} twice")
    labels = _counted([inner_names.get(index, label) for index, label in enumerate(labels_of(values))])
    return list(map(Choice, values, labels))
