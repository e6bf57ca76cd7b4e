"""A user's own drift, in plain NumPy."""

from collections.abc import Callable
from dataclasses import field
from typing import Any

import numpy as np

from gym_bandits.core.arrays import Floats, Ints, Keys
from gym_bandits.core.streams import USER_DRIFT, Cells, Random
from gym_bandits.problems.base import Problem


class Custom(Problem):
    """Values move as `drift(values, t, random)` says: see `gym_bandits.register`."""

    drift: Callable[[Floats, Any, Random], Any] = field(kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not callable(self.drift):
            raise TypeError(f"drift must be a function of (values, t, random), got {self.drift!r}")

    def move(self, values: Floats, keys: Keys, steps: Ints) -> None:
        """Change values[arm, run] in place."""
        before = np.array(values.T, order="C")  # so that NumPy sums a run's arms alike in any batch
        after = self.drift(before, steps.copy(), Random(Cells(keys, steps), USER_DRIFT))
        after = before if after is None else np.asarray(after, np.float64)
        if after.shape != before.shape:
            raise ValueError(f"drift must give values of shape {before.shape}, got shape {after.shape}")
        self._check_range("the result of drift", after)
        values[:] = after.T
