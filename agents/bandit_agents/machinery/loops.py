"""The loops over arms and runs around a policy's methods. `self` is the batch, and `me` one run of it."""

import math
from typing import Any

import numpy as np
from numba import types

from bandit_agents.machinery.step import BadPick
from gym_bandits.compiler.jit import compiled_form_of, inlined, jitable
from gym_bandits.compiler.primitives import LANES, assume, for_each, one_run, result_or
from gym_bandits.core.arrays import Ints
from gym_bandits.core.checks import all_within
from gym_bandits.core.streams import AGE, BEGIN, CHOICE, OBSERVE, OBSERVE_EACH, PREPARE, SCORE
from gym_bandits.methods.local import NO_ARM, UNLIMITED, arm_stream

NOT_AN_ARM = -1  # in place of an action. One below it, -2 - best, says that `pick` must be called again.


@jitable
def _begin_run(run: int, self: Any) -> None:
    one_run(self, run, (BEGIN, 0, NO_ARM, 0, UNLIMITED)).begin()


@inlined
def begin(self: Any) -> None:
    for_each(self._n_runs, _begin_run, (self,))


@jitable
def _prepare_run(run: int, self: Any) -> None:
    one_run(self, run, (PREPARE, self._batch_draw, NO_ARM, 0, UNLIMITED)).prepare()


@inlined
def prepare(self: Any) -> None:
    for_each(self._n_runs, _prepare_run, (self,))


@jitable
def _score_of(run: int, self: Any, arm: int, tries: int) -> float:
    assume((arm >= 0) & (arm < self.n_arms))
    return _as_score(one_run(self, run, (arm_stream(SCORE, arm), self._batch_draw, arm, 0, tries)).score(arm))


@jitable
def score_run(run: int, self: Any, arm: int) -> None:
    self._batch_flat_scores[arm * self._n_runs + run] = _score_of(run, self, arm, UNLIMITED)


@jitable
def _score_cell(cell: int, self: Any) -> None:
    arm = self._batch_arm_of[cell]
    self._batch_flat_scores[cell] = _score_of(cell - arm * self._n_runs, self, arm, UNLIMITED)


@inlined
def score_in_order(self: Any) -> None:
    """For a `score` that may change memory."""
    for arm in range(self.n_arms):
        for_each(self._n_runs, score_run, (self, arm))


@inlined
def score(self: Any) -> None:
    if self._n_runs < LANES:  # too few to fill the vectors, so one loop goes over all arms of all runs
        for_each(self.n_arms * self._n_runs, _score_cell, (self,))
    else:
        score_in_order(self)


@jitable
def _try_score(run: int, self: Any, arm: int, tries: int) -> None:
    self._batch_flat_scores[arm * self._n_runs + run] = result_or(np.nan, _score_of, (run, self, arm, tries))


@jitable
def _try_listed(index: int, self: Any, tries: int, count: int) -> None:
    """Past the end of the list it scores the last cell again, which keeps the widest vectors full."""
    cell = self._batch_cells[min(index, count - 1)]
    arm = self._batch_arm_of[cell]
    _try_score(cell - arm * self._n_runs, self, arm, tries)


@inlined
def score_with_retries(self: Any) -> None:
    """With one try, then with two for the cells that are still NaN, and then without a limit."""
    whole, left = self._n_runs & -LANES, 0
    for arm in range(self.n_arms):
        for_each(whole, _try_score, (self, arm, 1))
        for run in range(whole, self._n_runs):
            self._batch_cells[left], left = arm * self._n_runs + run, left + 1
    for_each((left + LANES - 1) & -LANES, _try_listed, (self, 1, left))
    left = 0
    for cell in range(self.n_arms * self._n_runs):
        self._batch_cells[left] = cell
        left += math.isnan(self._batch_flat_scores[cell])
    whole = (left + LANES * 3 // 4) & -LANES  # a few cells are quicker one by one
    for_each(whole, _try_listed, (self, 2, left))
    for index in range(left):
        if math.isnan(self._batch_flat_scores[self._batch_cells[index]]):
            _score_cell(self._batch_cells[index], self)


@jitable
def _pick_of(run: int, self: Any, best: int, tries: int) -> int:
    assume((best >= 0) & (best < self.n_arms))
    me = one_run(self, run, (CHOICE, self._batch_draw, NO_ARM, self._batch_first_draw, tries))
    return max(_as_arm(me.pick(best)), NOT_AN_ARM)


@jitable
def _pick_run(run: int, self: Any) -> None:
    self._batch_actions[run] = _pick_of(run, self, int(self._batch_leaders[run]), UNLIMITED)


@inlined
def pick(self: Any) -> None:
    for_each(self._n_runs, _pick_run, (self,))
    _check_picks(self._batch_actions, self.n_arms)


@jitable
def _try_pick(run: int, self: Any) -> None:
    best = self._batch_leaders[run]
    self._batch_actions[run] = result_or(-2 - best, _pick_of, (run, self, best, 1))


@inlined
def pick_with_retries(self: Any) -> None:
    for_each(self._n_runs, _try_pick, (self,))
    actions, lowest = self._batch_actions, 0
    for run in range(self._n_runs):
        lowest = min(lowest, actions[run])
    for run in range(self._n_runs if lowest < NOT_AN_ARM else 0):
        if actions[run] < NOT_AN_ARM:
            actions[run] = _pick_of(run, self, -2 - actions[run], UNLIMITED)
    _check_picks(actions, self.n_arms)


@jitable
def _check_picks(actions: Ints, n_arms: int) -> None:
    if not all_within(actions, 0, n_arms - 1):
        raise BadPick


@jitable
def _age_run(run: int, self: Any, arm: int) -> None:
    assume((arm >= 0) & (arm < self.n_arms))
    one_run(self, run, (arm_stream(AGE, arm), self._batch_t, NO_ARM, 0, UNLIMITED)).age(arm)


@inlined
def age(self: Any) -> None:
    for arm in range(self.n_arms):
        for_each(self._n_runs, _age_run, (self, arm))


@inlined
def observe(self: Any) -> None:
    for run in range(self._n_runs):  # each run touches an arm of its own, where vectors gain nothing
        me, arm = (
            one_run(self, run, (OBSERVE, self._batch_t, NO_ARM, 0, UNLIMITED)),
            int(self._batch_actions[run]),
        )
        assume((arm >= 0) & (arm < self.n_arms))
        me.observe(arm, self._batch_rewards[run])


@jitable
def _observe_each_run(run: int, self: Any, arm: int) -> None:
    assume((arm >= 0) & (arm < self.n_arms))
    me = one_run(self, run, (arm_stream(OBSERVE_EACH, arm), self._batch_t, NO_ARM, 0, UNLIMITED))
    me.observe_each(arm, bool(self._batch_actions[run] == arm), self._batch_rewards[run])


@inlined
def observe_each(self: Any) -> None:
    for arm in range(self.n_arms):
        for_each(self._n_runs, _observe_each_run, (self, arm))


def _as_score(result: Any) -> float:
    return math.nan if result is None else float(result)


@compiled_form_of(_as_score)
def _compiled_as_score(result: Any) -> Any:
    if isinstance(result, types.NoneType):
        return lambda result: np.nan
    if isinstance(result, types.Optional):
        return lambda result: np.nan if result is None else 1.0 * result
    return lambda result: np.float64(result)


def _as_arm(result: Any) -> int:
    is_whole = isinstance(result, int | float | np.number | np.bool_) and float(result).is_integer()
    return int(result) if is_whole else NOT_AN_ARM


@compiled_form_of(_as_arm)
def _compiled_as_arm(result: Any) -> Any:
    if isinstance(result, types.Integer | types.Boolean):
        return lambda result: np.int64(result)
    if isinstance(result, types.Float):
        return lambda result: np.int64(result) if abs(result) < 2**62 and result % 1 == 0 else NOT_AN_ARM
    if isinstance(result, types.Optional):
        return lambda result: NOT_AN_ARM if result is None else _as_arm(result + 0)
    return lambda result: NOT_AN_ARM
