"""Checks of actions and rewards. Compiled code trusts its input, so everything passes here first."""

import reprlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gym_bandits.compiler.jit import Kernel, jitable
from gym_bandits.core.arrays import Floats, Ints

ANY_REWARD = -1e150, 1e150  # squares stay finite


@jitable
def all_within(numbers: NDArray[Any], low: float, high: float) -> bool:
    """False for NaN too."""
    inside = 0
    for index in range(numbers.size):
        inside += (low <= numbers[index]) & (numbers[index] <= high)
    return inside == numbers.size


_WITHIN = {np.int64: Kernel(all_within), np.float64: Kernel(all_within)}


def as_action(action: Any, n_arms: int) -> int:
    """One run's action as a Python int."""
    if isinstance(action, np.integer) and 0 <= (arm := int(action)) < n_arms:
        return arm
    return int(as_actions(action, (), n_arms)[0])


def as_actions(actions: ArrayLike, shape: tuple[int, ...], n_arms: int, name: str = "action") -> Ints:
    """Actions of the given shape as a flat array, in which the first axis runs fastest."""
    return _as_numbers(name, actions, shape, np.int64, 0, n_arms - 1)


def as_floats(name: str, numbers: ArrayLike, shape: tuple[int, ...], low: float, high: float) -> Floats:
    """Numbers of the given shape, all in [low, high], as a flat array."""
    return _as_numbers(name, numbers, shape, np.float64, float(low), float(high))


def _as_numbers(
    name: str, given: object, shape: tuple[int, ...], dtype: type[np.number], low: float, high: float
) -> NDArray[Any]:
    array = np.asarray(given)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, got shape {array.shape}: {reprlib.repr(given)}")
    if array.dtype.kind in ("biu" if dtype is np.int64 else "biuf"):
        flat = array.astype(dtype, copy=False).ravel("F")
        if _WITHIN[dtype].call(flat, low, high):
            return flat
        given = array.ravel("F")[np.argmin((low <= flat) & (flat <= high))].item()
    kind = "an integer" if dtype is np.int64 else "a finite number"
    shown = reprlib.repr(array.tolist() if isinstance(given, np.ndarray) else given)
    raise ValueError(f"{name} must be {kind} in [{low:g}, {high:g}], got {shown}")
