"""The highest of many scores, when a reward changes only its own arm's: a step costs log(arms).

Each run has a binary tree whose leaves are the scores. A node holds the highest score below it, and how many
arms have that. It chooses the same arms as `selection.highest`. `self` is the batch.
"""

import math
from typing import Any

import numpy as np

from bandit_agents.machinery.loops import score_run
from bandit_agents.machinery.selection import tie_break
from bandit_agents.machinery.step import BadScore
from gym_bandits.compiler.jit import inlined, jitable
from gym_bandits.compiler.members import Field

FEWEST_ARMS = 100  # below which it is quicker to look at them all
BYTES = 64  # for an arm of a run, at most
ROOT = 1  # node n has the children 2n and 2n + 1


def new_trees(n_arms: int, n_runs: int) -> dict[str, Field]:
    leaves = 1 << (n_arms - 1).bit_length()
    return {
        "_batch_leaves": Field("number", np.array([leaves], np.int64)),
        "_batch_tops": Field("pointer", np.full((n_runs, 2 * leaves), -np.inf)),
        "_batch_top_counts": Field("pointer", np.zeros((n_runs, 2 * leaves), np.int64)),
        "_batch_built": Field("pointer", np.zeros(1, np.int64)),
    }


@jitable
def _set_leaf(self: Any, run: int, arm: int) -> int:
    score_run(run, self, arm)
    leaf, score = (2 * run + 1) * self._batch_leaves + arm, self._batch_flat_scores[arm * self._n_runs + run]
    self._batch_tops[leaf], self._batch_top_counts[leaf] = score, 1
    return math.isnan(score)


@jitable
def _play_match(self: Any, run: int, node: int) -> None:
    tops, counts, tree = self._batch_tops, self._batch_top_counts, 2 * run * self._batch_leaves
    left, right = tree + 2 * node, tree + 2 * node + 1
    top = tops[left] if tops[left] > tops[right] else tops[right]
    tops[tree + node] = top
    counts[tree + node] = counts[left] * (tops[left] == top) + counts[right] * (tops[right] == top)


@inlined
def build(self: Any) -> None:
    """Score every arm, unless the trees are up to date."""
    for run in range(0 if self._batch_built[0] else self._n_runs):
        for arm in range(self.n_arms):
            if _set_leaf(self, run, arm):
                raise BadScore
        for node in range(self._batch_leaves - 1, 0, -1):
            _play_match(self, run, node)
    self._batch_built[0] = 1


@inlined
def rescore(self: Any) -> None:
    """Score the arms just pulled, and play their matches again."""
    for run in range(self._n_runs if self._batch_built[0] else 0):
        arm = self._batch_actions[run]
        if _set_leaf(self, run, arm):
            self._batch_built[0] = 0  # so that the next choice meets the NaN
        node = (self._batch_leaves + arm) >> 1
        while node:
            _play_match(self, run, node)
            node >>= 1


@inlined
def winner(self: Any) -> None:
    """Go down from the root, to the tied arm whose turn `tie_break` draws."""
    tops, counts = self._batch_tops, self._batch_top_counts
    for run in range(self._n_runs):
        tree, node = 2 * run * self._batch_leaves, ROOT
        top, ties = tops[tree + ROOT], counts[tree + ROOT]
        skips = tie_break(self._batch_keys[run], self._batch_draw, ties) if ties > 1 else 0
        while node < self._batch_leaves:
            on_the_left = counts[tree + 2 * node] * (tops[tree + 2 * node] == top)
            goes_right = skips >= on_the_left
            node, skips = 2 * node + goes_right, skips - on_the_left * goes_right
        self._batch_actions[run] = node - self._batch_leaves
