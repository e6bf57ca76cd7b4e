"""The stages that lead from scores[arm, run] to one arm for each run. `self` is the batch."""

import math
from typing import Any, Literal

import numpy as np

from bandit_agents.machinery.step import BadScore
from gym_bandits.compiler.jit import inlined, jitable
from gym_bandits.compiler.maths import i32, quick_exp
from gym_bandits.compiler.primitives import for_each
from gym_bandits.core.maximum import ONE_TIE, TIE_BITS, find_highest, score_at, tally_leaders
from gym_bandits.core.philox import philox, uniform
from gym_bandits.core.streams import CHOICE, TIE

Selection = Literal["highest", "softmax", "proportional"]

FEW_TIES = 8  # if at most one run in this many has a tie, they are broken one by one


@inlined
def highest(self: Any) -> None:
    """Choose the arm with the highest score. Ties break uniformly at random."""
    scores, top, actions = self._batch_all_scores, self._batch_scratch, self._batch_actions
    find_highest(scores, top)
    # A tally is the action, unless there is a tie. A NaN ties with any other arm.
    tally_leaders(scores, top, actions)
    tied = 0
    for run in range(top.size):
        tied += actions[run] >= ONE_TIE
    if self.n_arms == 1 or tied * FEW_TIES > top.size >= FEW_TIES:
        for_each(top.size, _draw_tie_break, (self,))
        for arm in range(self.n_arms):
            for_each(top.size, _pass_arm, (self, arm))
    elif tied:
        for run in range(top.size):
            if actions[run] >= ONE_TIE:
                _draw_tie_break(run, self)
                for arm in range(self.n_arms):
                    _pass_arm(run, self, arm)


@jitable
def _draw_tie_break(run: int, self: Any) -> None:
    ties = (np.uint64(self._batch_actions[run]) >> np.uint64(TIE_BITS)) + np.uint64(1)
    self._batch_skips[run] = tie_break(self._batch_keys[run], self._batch_draw, ties)
    self._batch_actions[run] = 0


@jitable
def _pass_arm(run: int, self: Any, arm: int) -> None:
    """The action counts the arms that are passed before the tied arm that was drawn."""
    score = score_at(self._batch_all_scores, arm, run)
    self._batch_skips[run] = skips = self._batch_skips[run] - (score == self._batch_scratch[run])
    self._batch_actions[run] += skips >= 0
    if math.isnan(score):
        raise BadScore


@jitable
def tie_break(key: Any, draw: int, ties: int | np.uint64) -> int:
    """Which of the tied arms wins, counted from the lowest."""
    return int(i32(uniform(philox(key, TIE, draw, 0)[0]) * i32(ties)))


@inlined
def exponentiate(self: Any) -> None:
    """Replace scores by weights ∝ exp(score). Scores count from the highest, so none overflows."""
    scores, top = self._batch_all_scores, self._batch_scratch
    find_highest(scores, top)
    for arm in range(self.n_arms):
        for run in range(top.size):
            scores[arm, run] = 0.0 if scores[arm, run] == top[run] else scores[arm, run] - top[run]
    for cell in range(scores.size):
        self._batch_flat_scores[cell] = quick_exp(self._batch_flat_scores[cell])


@inlined
def normalise(self: Any) -> None:
    """Replace weights by probabilities."""
    weights, total, faults = self._batch_all_scores, self._batch_scratch, 0
    for run in range(total.size):
        total[run] = 0
    for arm in range(self.n_arms):
        for run in range(total.size):
            total[run] += weights[arm, run]
            faults += weights[arm, run] < 0
    for run in range(total.size):
        faults += not (total[run] > 1e-300) & (total[run] < 1e308)
        total[run] = 1 / total[run]
    if faults:
        raise BadScore
    for arm in range(self.n_arms):
        for run in range(total.size):
            weights[arm, run] *= total[run]


@inlined
def sample(self: Any) -> None:
    """Choose each arm with its probability: count the arms that a uniform number gets past."""
    probabilities, left, actions = self._batch_all_scores, self._batch_scratch, self._batch_actions
    for run in range(left.size):
        left[run], actions[run] = uniform(philox(self._batch_keys[run], CHOICE, self._batch_draw, 0)[0]), 0
    for arm in range(self.n_arms - 1):
        for run in range(left.size):
            left[run] -= probabilities[arm, run]
            actions[run] += left[run] >= 0


SELECTIONS = {
    "highest": {"select": highest},
    "softmax": {"exponentiate": exponentiate, "normalise": normalise, "select": sample},
    "proportional": {"normalise": normalise, "select": sample},
}
