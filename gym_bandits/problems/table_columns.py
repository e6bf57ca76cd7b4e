"""Which columns of a file or a DataFrame are arms. Importing this imports pandas."""

import re
import reprlib
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gym_bandits.core.arrays import Floats

UNNAMED = "", "Unnamed: 0"  # an index as pandas writes it, and as it reads that back
AMOUNT = re.compile(r"\W*[\d,]*(\.[\d,]*)?([eE][+-]?\d+)?\W*")  # pandas would take 1,234 for a date
FEW_ARMS = 10
LAYOUT = "A table has one row for each step, oldest first, and one column for each arm"
brief = reprlib.Repr(maxlist=20, maxstring=60).repr


def read_frame(frame: Any, columns: Any) -> tuple[Floats, list[str] | None]:
    """A DataFrame's values, and its arms' names unless it only numbers them."""
    numbers = np.full(frame.shape, np.nan)
    for position, (_, column) in enumerate(frame.items()):
        if column.dtype.kind in "biufO":
            numbers[:, position] = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    _refuse_newest_first(frame.index, "its index")
    arms = find_arms(frame, numbers, columns, "row")
    named = not isinstance(frame.columns, pd.RangeIndex)
    return numbers[:, arms], [str(frame.columns[arm]) for arm in arms] if named else None


def find_arms(cells: Any, numbers: Floats, columns: Any, row_word: str) -> list[int]:
    """The arms' positions in the DataFrame `cells`. `numbers` has NaN where a cell holds no number."""
    names = list(cells.columns)
    choose = f"choose the arms with columns=, from {brief(names)}"
    if not cells.size:
        raise ValueError("it has no values")
    dated = (at for at in np.flatnonzero(np.isnan(numbers).all(axis=0)) if as_dates(cells.iloc[:, at]))
    if (position := next(dated, None)) is not None:  # a later one may be the time of day
        _refuse_newest_first(cells.iloc[:, position], f"column {names[position]!r}")
    arms = _after_the_index(cells, numbers, choose) if columns is None else _positions_of(columns, names)
    for row, arm in np.argwhere(np.isnan(numbers[:, arms]))[:1]:
        place = f"{row_word} {cells.index[row]}, column {names[arms[arm]]!r}"
        if not (text := str(cells.iat[row, arms[arm]])):
            raise ValueError(f"{place} is blank: every arm needs a value at every step")
        raise ValueError(f"{place} must be a number, got {brief(text)}: mend it, or {choose}. {LAYOUT}")
    for arm in arms if columns is None else ():
        if reason := "has no name" if names[arm] in UNNAMED else _why_a_counter(numbers[:, arm]):
            raise ValueError(f"column {names[arm]!r} {reason}, so it may be no arm: {choose}. {LAYOUT}")
    return arms


def _why_a_counter(values: Floats) -> str | None:
    """Why a column might count, time or label the rows. Any other column of numbers is an arm."""
    changes, beyond_0_and_1 = np.diff(values), values.min() < 0 or values.max() > 1
    if beyond_0_and_1 and (values == values.round()).all():
        return "holds only whole numbers"
    if beyond_0_and_1 and (changes > 0).any() != (changes < 0).any():
        return "moves only one way"
    return "counts up from 0" if len(values) > 2 and values[0] == 0 and (changes > 0).all() else None


def _after_the_index(cells: Any, numbers: Floats, choose: str) -> list[int]:
    """The columns that follow an unnamed index and any dates, if the rows are surely steps."""
    first, dates = 0, []
    for position, (name, column) in enumerate(cells.items()):
        if readings := as_dates(column):
            dates.append(readings)
        elif position or name not in UNNAMED or not is_an_index(numbers[:, 0]):
            break
        first += 1
    orders = [pd.MultiIndex.from_arrays([each[way] for each in dates]) for way in (0, -1) if dates]
    if orders and not any(order.is_monotonic_increasing and order.is_unique for order in orders):
        raise ValueError(f"its dates repeat or are out of order: mend them, or {choose}. {LAYOUT}")
    steps, n_arms = numbers[:, first:].shape
    if not n_arms:
        raise ValueError("it has no column of numbers")
    few_and_named = n_arms <= FEW_ARMS and not str(cells.columns[-1]).isdigit()
    if 1 < steps < n_arms and not dates and not few_and_named:
        raise ValueError(
            f"it has {steps:,} rows and {n_arms:,} columns, so a row may be an arm: "
            f"transpose it, or {choose}. {LAYOUT}"
        )
    return list(range(first, first + n_arms))


def is_an_index(numbers: Floats) -> bool:
    """Whether a column holds labels or distinct whole numbers."""
    return bool(
        np.isnan(numbers).all() or ((numbers == numbers.round()).all() and pd.Index(numbers).is_unique)
    )


def as_dates(cells: Any) -> list[Any]:
    """Each way to read all of a column as dates or times: 01/02 may have the month or the day first."""
    if cells.dtype.kind in "mM":
        return [pd.Index(cells)]
    if AMOUNT.fullmatch(str(next(iter(cells), ""))):
        return []
    texts = pd.Index([str(cell) for cell in cells])
    with warnings.catch_warnings(action="ignore"):  # about formats and time zones
        for form in None, "mixed":
            ways = [pd.to_datetime(texts, "coerce", day, utc=True, format=form) for day in (False, True)]
            if readings := [dates for dates in ways if dates.notna().all()]:
                return readings
    return []


def _refuse_newest_first(cells: object, label: str) -> None:
    if any(dates.is_monotonic_decreasing and dates.nunique() > 1 for dates in as_dates(cells)):
        raise ValueError(f"the dates in {label} run newest first: sort the rows so that the oldest is first")


def _positions_of(columns: object, names: Sequence[Any]) -> list[int]:
    """Where each of `columns` is: it is one of `names`, or else a position from 0."""
    if isinstance(columns, str) or not np.iterable(columns) or not (columns := list(columns)):
        raise ValueError(f"columns must be a list of names or of positions from 0, got {columns!r}")
    places: dict[Any, list[int]] = {}
    for position, name in enumerate(names):
        places.setdefault(name, []).append(position)
    positions = []
    for column in columns:
        whole = isinstance(column, int | np.integer) and not isinstance(column, bool)
        found = places.get(column, []) if np.ndim(column) == 0 or isinstance(column, tuple) else []
        if len(found) > 1:
            raise ValueError(f"columns names {column!r}, and {len(found)} columns have that name")
        if not found and not (whole and 0 <= column < len(names)):
            raise ValueError(f"columns has {column!r}, but the {len(names)} columns are {brief(names)}")
        if not found and places.get(str(column), [column]) != [column]:
            raise ValueError(
                f"{column} in columns may be a name or a position: give names from {brief(names)}"
            )
        positions.append(found[0] if found else int(column))
    return positions
