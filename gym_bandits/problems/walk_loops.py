"""The loops over steps, arms and runs around a walk's methods.

A block's arrays are new each time, so a loop finds them by their addresses in `self._job`.
"""

import math
import numbers
from typing import Any

import numpy as np
from numba import types

from gym_bandits.compiler.jit import compiled_form_of, inlined, jitable
from gym_bandits.compiler.primitives import assume, call_program, for_each, pointer_to
from gym_bandits.core.arrays import Floats, Ints

STAY = np.nan  # in place of noise: the value stays as it is
VALUES, NOISE, STEPS, BLOCK, BEST, N_STEPS, DONE, JOB_SIZE = range(8)


class BadValue(Exception):
    """Raised by a loop, for the walker to put into words."""


def run_program(
    handle: int, job: Ints, values: Floats, noise: Any, steps: Ints, block: Floats, best: Floats
) -> None:
    job[VALUES], job[NOISE] = values.ctypes.data, noise.ctypes.data
    job[STEPS], job[BLOCK], job[BEST] = steps.ctypes.data, block.ctypes.data, best.ctypes.data
    job[N_STEPS], job[DONE] = block.shape[1], 0
    call_program(handle)


@jitable
def _row(address: int, row: int, n_runs: int, size: int, like: Any) -> Any:
    """Of an array of rows of `n_runs` numbers, each of `size` bytes."""
    return pointer_to(address + row * n_runs * size, like)


@jitable
def _higher(self: Any, best: float, value: float) -> float:
    """A value that is not allowed counts as infinite, so that one pass finds both it and the best."""
    return max(best, value if (self._low <= value) & (value <= self._high) else math.inf)


@jitable
def _keep(self: Any, row: Any, best: Any, run: int, value: float) -> None:
    row[run] = value
    best[run] = _higher(self, best[run], value) + 0.0  # without the sum LLVM makes a slow, masked store


@jitable
def _check(self: Any, best: Any) -> None:
    faults = 0
    for run in range(self._n_runs):
        faults += best[run] == math.inf
    if faults:
        raise BadValue


@jitable
def _cleared_best(self: Any, step: int) -> Any:
    best = _row(self._job[BEST], step, self._n_runs, 8, 0.0)
    for run in range(self._n_runs):
        best[run] = -math.inf
    return best


@jitable
def _start_run(run: int, self: Any, arm: int, noise: Any, after: Any, best: Any) -> None:
    assume((arm >= 0) & (arm < self.n_arms))
    _keep(self, after, best, run, _as_value(self.first_value(arm, np.float64(noise[run]))))


@inlined
def first_value(self: Any) -> None:
    job, n_runs, best = self._job, self._n_runs, _cleared_best(self, 0)
    for arm in range(self.n_arms):
        noise, after = _row(job[NOISE], arm, n_runs, 4, np.float32(0)), _row(job[BLOCK], arm, n_runs, 8, 0.0)
        for_each(n_runs, _start_run, (self, arm, noise, after, best))
    _check(self, best)


@jitable
def _moved(self: Any, value: float, arm: int, t: int, noise: Any) -> float:
    assume((arm >= 0) & (arm < self.n_arms))
    return value if math.isnan(noise) else _as_value(self.next_value(value, arm, t, np.float64(noise)))


@jitable
def _move_run(
    run: int, self: Any, arm: int, before: Any, steps: Any, noise: Any, after: Any, best: Any
) -> None:
    _keep(self, after, best, run, _moved(self, before[run], arm, steps[run], noise[run]))


@jitable
def _move_lone_run(self: Any, step: int, t: int) -> float:
    """One step of a batch of one, and its best value. A loop over runs would cost more than the move."""
    job, best = self._job, -math.inf
    values, block = pointer_to(job[VALUES], 0.0), pointer_to(job[BLOCK], 0.0)
    noise, n_steps = pointer_to(job[NOISE], np.float32(0)), job[N_STEPS]
    for arm in range(self.n_arms):
        at = arm * n_steps + step
        block[at] = value = _moved(self, block[at - 1] if step else values[arm], arm, t, noise[at])
        best = _higher(self, best, value)
    return best + 0.0


@inlined
def next_value(self: Any) -> None:
    """It writes only to the block, so a failure leaves the batch's values as they were."""
    job, n_runs = self._job, self._n_runs
    values, all_noise, block, n_steps = job[VALUES], job[NOISE], job[BLOCK], job[N_STEPS]
    for step in range(n_steps):
        job[DONE] = step
        steps, best = _row(job[STEPS], step, n_runs, 8, np.int64(0)), _cleared_best(self, step)
        if n_runs == 1:
            best[0] = _move_lone_run(self, step, steps[0])
        else:
            for arm in range(self.n_arms):
                row = arm * n_steps + step
                before = _row(block if step else values, row - 1 if step else arm, n_runs, 8, 0.0)
                noise = _row(all_noise, row, n_runs, 4, np.float32(0))
                for_each(
                    n_runs,
                    _move_run,
                    (self, arm, before, steps, noise, _row(block, row, n_runs, 8, 0.0), best),
                )
        _check(self, best)


def _as_value(result: Any) -> float:
    """NaN for anything but a real number."""
    return float(result) if isinstance(result, numbers.Real | np.bool_) else math.nan


@compiled_form_of(_as_value)
def _compiled_as_value(result: Any) -> Any:
    if isinstance(result, types.Integer | types.Float | types.Boolean):
        return lambda result: np.float64(result)
    if isinstance(result, types.Optional):
        return lambda result: np.nan if result is None else _as_value(result * 1)
    return lambda result: np.nan
