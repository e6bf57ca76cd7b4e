"""True values that the user lists."""

import contextlib
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from gym_bandits.compiler.members import Field
from gym_bandits.core.arrays import Floats
from gym_bandits.core.settings import Number
from gym_bandits.methods.memory import variable
from gym_bandits.problems.base import Problem, as_values

# Two piecewise-stationary benchmarks from Lilian Besson's thesis (github.com/Naereen/phd-thesis).
P1 = {
    1: (0.3, 0.5, 0.9),
    1001: (0.3, 0.2, 0.9),
    2001: (0.3, 0.2, 0.1),
    3001: (0.7, 0.2, 0.1),
    4001: (0.7, 0.5, 0.1),
}
P2 = {
    1: (0.4, 0.5, 0.9),
    1001: (0.5, 0.4, 0.7),
    2001: (0.6, 0.3, 0.5),
    3001: (0.7, 0.2, 0.3),
    4001: (0.8, 0.1, 0.1),
}

FEWEST_STEPS = 5_000  # that a dict lasts


@dataclass(frozen=True, eq=False)
class NamedValues:
    """A file or a DataFrame once it has been read. It may be given as a `table` in their place."""

    values: Floats
    arm_names: list[str] | None

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.values, dtype)


class Tabulated(Problem):
    """Values come from a file, a steps × arms array or {first step: values}; the last row holds from then on.

    `columns` chooses the arms of a file or a DataFrame, by name or by position from 0, and `arm_names` holds
    their names, or None. `table` becomes a copy of the values: an array of floats, or a dict of lists.
    An episode ends after `horizon` steps, which by default is the table's length.
    """

    reward: str = "bernoulli"
    table: Any = None
    columns: Any = None
    horizon: Annotated[int, Number(1, 2e18, whole=True, optional=True)] = None  # type: ignore[assignment]

    _row = variable(0, int)  # the one that holds now

    def __post_init__(self) -> None:
        if self.means is not None:
            raise ValueError("means does not apply here: the values come from table")
        table = _read(P1 if self.table is None else self.table, self.columns)
        self.columns = None  # they have been chosen
        self.arm_names = table.arm_names if isinstance(table, NamedValues) else None
        if isinstance(table, Mapping):
            rows = {_first_step(key): row for key, row in table.items()}
            if 1 not in rows or len(rows) < len(table):
                raise ValueError(
                    f"table must start at step 1 and name each step once, got steps {list(table)}"
                )
            first_steps = np.array(sorted(rows))
            values = as_values("table", [rows[step] for step in sorted(rows)], ndim=2)
            if self.table is not None:
                self.table = dict(zip(sorted(rows), values.tolist(), strict=True))
        else:
            values = self.table = as_values("table", table, ndim=2)
            first_steps = np.arange(1, len(values) + 1)
        self._adopt("table", values)
        # By their addresses, so that a table of another size needs no new code. No step is 0.
        self._rows = Field("pointer", np.ascontiguousarray(values))
        self._first_steps = Field("pointer", np.append(first_steps, 0))
        self.horizon = self.horizon or self._length()
        super().__post_init__()

    def _length(self) -> int:
        """A step for each row of an array. A dict's last row holds at least as long as the one before."""
        if isinstance(self.table, np.ndarray):
            return len(self.table)
        before, last = [1, *self._first_steps.array[:-1].tolist()][-2:]
        return max(FEWEST_STEPS, int(last + (last - before) - 1))

    def with_values(self, env_kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """The keywords that made this problem, changed so that to make it again reads no file."""
        if not isinstance(self.table, np.ndarray):
            return dict(env_kwargs)
        chosen = {"columns": None} if "columns" in env_kwargs or "table" not in env_kwargs else {}
        return {**env_kwargs, **chosen, "table": NamedValues(self.table, self.arm_names)}

    def first_value(self, arm: int, noise: float) -> float:
        return self._rows[arm]  # type: ignore[return-value]

    def _moves(self) -> bool:
        moves: bool = self.t == self._first_steps[self._row + 1]
        self._row += moves
        return moves

    def next_value(self, value: float, arm: int, t: int, noise: float) -> float:
        return self._rows[self._row * self.n_arms + arm]  # type: ignore[return-value]


def _read(table: Any, columns: Any) -> Any:
    """A file or a DataFrame as `NamedValues`. Only those need pandas, which is slow to import."""
    is_file, pandas = isinstance(table, str | os.PathLike), sys.modules.get("pandas")
    if not is_file and not (pandas and isinstance(table, pandas.DataFrame)):
        if columns is not None:
            raise ValueError(f"columns={columns!r} does not apply unless table is a file or a DataFrame")
        return table
    from gym_bandits.problems.table_columns import read_frame
    from gym_bandits.problems.table_file import read_file

    try:
        return NamedValues(*(read_file(Path(table), columns) if is_file else read_frame(table, columns)))
    except ValueError as error:
        raise ValueError(f"table{f' {os.fspath(table)!r}' if is_file else ''}: {error}") from None


def _first_step(key: object) -> int:
    if isinstance(key, str):  # as TOML and JSON keep their keys
        with contextlib.suppress(ValueError):
            key = int(key)
    return int(Number(1, 1e18, whole=True)("a step in table", key))
