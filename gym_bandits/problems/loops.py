"""The stages that start and move true values: loops over arms and runs. `self` is the batch."""

import math
import numbers
from typing import Any

import numpy as np
from numba import types

from gym_bandits.compiler.jit import compiled_form_of, inlined, jitable
from gym_bandits.compiler.primitives import assume, for_each, one_run
from gym_bandits.core.maximum import GROUP, find_first, score_at
from gym_bandits.core.philox import uniform
from gym_bandits.core.streams import FIRST_VALUE, NEXT_VALUE, WALK_BEGIN, WALK_PREPARE, WHETHER
from gym_bandits.methods.local import NO_ARM, UNLIMITED, arm_stream
from gym_bandits.problems.step import ANY_MOVES, BadValue


@jitable
def local_of(self: Any, run: int, stream: int) -> tuple[int, ...]:
    """For `one_run`: the random numbers of `stream` at that run's step."""
    return stream, self._batch_steps[run], NO_ARM, 0, UNLIMITED


@jitable
def _begin_run(run: int, self: Any) -> None:
    if self._batch_active[run]:
        one_run(self, run, local_of(self, run, WALK_BEGIN)).begin()


@inlined
def begin(self: Any) -> None:
    for_each(self._n_runs, _begin_run, (self,))


@jitable
def _start_run(run: int, self: Any, arm: int) -> None:
    assume((arm >= 0) & (arm < self.n_arms))
    cell = arm * self._n_runs + run
    me = one_run(self, run, local_of(self, run, arm_stream(FIRST_VALUE, arm)))
    if self._batch_active[run]:
        self._batch_values[cell] = as_value(me.first_value(arm, _as_noise(self._batch_noise[cell])))


@inlined
def first_value(self: Any) -> None:
    for arm in range(self.n_arms):
        for_each(self._n_runs, _start_run, (self, arm))


@jitable
def _ask_run(run: int, self: Any) -> None:
    self._batch_active[run] = one_run(self, run, local_of(self, run, WHETHER))._moves()


@inlined
def moves(self: Any) -> None:
    for_each(self._n_runs, _ask_run, (self,))
    moving = 0
    for run in range(self._n_runs):
        moving += self._batch_active[run]
    self._batch_control[ANY_MOVES] = moving


@jitable
def _prepare_run(run: int, self: Any) -> None:
    if _is_marked(self._batch_moving_runs, run):
        one_run(self, run, local_of(self, run, WALK_PREPARE)).prepare()


@inlined
def prepare(self: Any) -> None:
    for_each(self._n_runs, _prepare_run, (self,))


@jitable
def _move_run(run: int, self: Any, arm: int) -> None:
    assume((arm >= 0) & (arm < self.n_arms))
    cell = arm * self._n_runs + run
    me = one_run(self, run, local_of(self, run, arm_stream(NEXT_VALUE, arm)))
    value, t = self._batch_values[cell], int(self._batch_steps[run])
    noise = _as_noise(self._batch_noise[cell])
    if _is_marked(self._batch_moving_runs, run) & _is_marked(self._batch_moving_arms, cell):
        value = as_value(me.next_value(value, arm, t, noise))
    self._batch_new_values[cell] = value


@inlined
def next_value(self: Any) -> None:
    for arm in range(self.n_arms):
        for_each(self._n_runs, _move_run, (self, arm))


@jitable
def _rank_run(run: int, self: Any, first: int) -> None:
    """A value that is not allowed counts as infinite, so that one pass finds both it and the best."""
    best = self._batch_best_value[run] if first else -math.inf
    lowest, total = best if first else math.inf, 0.0
    for offset in range(GROUP):
        value = score_at(self._batch_all_values, first + offset, run)
        best, lowest = value if value > best else best, value if value < lowest else lowest
        total += value  # which only a NaN makes NaN, if the rest are allowed
    is_allowed = (self._batch_lowest <= lowest) & (best <= self._batch_highest) & (total == total)
    self._batch_best_value[run] = best + 0.0 if is_allowed else math.inf


@inlined
def best_value(self: Any) -> None:
    for first in range(0, self.n_arms, GROUP):
        for_each(self._n_runs, _rank_run, (self, first))
    faults = 0
    for run in range(self._n_runs):
        faults += self._batch_best_value[run] == math.inf
    if faults:
        raise BadValue


@inlined
def best_arm(self: Any) -> None:
    find_first(self._batch_all_values, self._batch_best_value, self._batch_best_arm)


def _is_marked(marks: Any, index: int) -> bool:
    """With None for `marks`, all are."""
    return marks is None or bool(marks[index])


@compiled_form_of(_is_marked)
def _compiled_is_marked(marks: Any, index: Any) -> Any:
    return (lambda marks, index: True) if marks == types.none else (lambda marks, index: marks[index] != 0)


def _as_noise(draw: Any) -> Any:
    """A normal draw as it is, and a random word as a uniform draw."""
    return np.float64(uniform(draw) if isinstance(draw, np.uint32) else draw)


@compiled_form_of(_as_noise)
def _compiled_as_noise(draw: Any) -> Any:
    return (lambda draw: uniform(draw)) if draw == types.uint32 else (lambda draw: np.float64(draw))


def as_value(result: Any) -> float:
    """NaN for anything but a real number."""
    return float(result) if isinstance(result, numbers.Real | np.bool_) else math.nan


@compiled_form_of(as_value)
def _compiled_as_value(result: Any) -> Any:
    if isinstance(result, types.Integer | types.Float | types.Boolean):
        return lambda result: np.float64(result)
    if isinstance(result, types.Optional):
        return lambda result: np.nan if result is None else as_value(result * 1)
    return lambda result: np.nan
