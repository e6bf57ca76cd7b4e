"""The best arm of every run at once. Scores are [arm, run], and each loop takes a group of arms."""

import math

import numpy as np

from gym_bandits.compiler.jit import jitable
from gym_bandits.compiler.primitives import for_each
from gym_bandits.core.arrays import Floats, Ints

GROUP = 5  # arms that are compared in registers, before the result goes back to memory
TIE_BITS = 40  # the sum of up to 10⁶ arms stays below 2⁴⁰
ONE_TIE = 2**TIE_BITS


@jitable
def score_at(scores: Floats, arm: int, run: int) -> float:
    """Past the last arm it gives that arm's score again."""
    return scores[np.uintp(min(arm, len(scores) - 1)), np.uintp(run)]  # type: ignore[no-any-return]


@jitable
def _highest_of_group(run: int, scores: Floats, first: int, top: Floats) -> None:
    highest = top[np.uintp(run)] if first else -math.inf
    for arm in range(GROUP):
        score = score_at(scores, first + arm, run)
        highest = score if score > highest else highest
    top[np.uintp(run)] = highest


@jitable
def find_highest(scores: Floats, top: Floats) -> None:
    """Fill top[run]. It passes over a NaN."""
    for first in range(0, len(scores), GROUP):
        for_each(top.size, _highest_of_group, (scores, first, top))


@jitable
def _first_of_group(run: int, scores: Floats, last: int, top: Floats, arms: Ints) -> None:
    first = arms[np.uintp(run)]
    for back in range(GROUP):
        arm = max(last - back, 0)
        first = arm if score_at(scores, arm, run) == top[np.uintp(run)] else first
    arms[np.uintp(run)] = first


@jitable
def find_first(scores: Floats, top: Floats, arms: Ints) -> None:
    """Fill arms[run] with the first arm whose score is top[run]. There must be one."""
    for last in range(len(scores) - 1, -1, -GROUP):
        for_each(top.size, _first_of_group, (scores, last, top, arms))


@jitable
def _tally_group(run: int, scores: Floats, first: int, top: Floats, tallies: Ints) -> None:
    tally = tallies[np.uintp(run)] if first else -ONE_TIE
    for arm in range(GROUP):
        share = (ONE_TIE + first + arm) * (first + arm < len(scores))
        tally += 0 if score_at(scores, first + arm, run) < top[np.uintp(run)] else share
    tallies[np.uintp(run)] = tally


@jitable
def tally_leaders(scores: Floats, top: Floats, tallies: Ints) -> None:
    """Fill tallies[run] with the sum of the arms that reach top[run], plus ONE_TIE for all but one."""
    for first in range(0, len(scores), GROUP):
        for_each(top.size, _tally_group, (scores, first, top, tallies))
