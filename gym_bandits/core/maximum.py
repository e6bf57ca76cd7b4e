"""The best arm of every run at once."""

from typing import NamedTuple

import numpy as np

from gym_bandits.compiler.jit import jitable
from gym_bandits.core.arrays import Floats, Ints

NARROW = 4  # with fewer columns than this, a loop across them cannot fill a vector register
GROUP = 5  # arms that are compared in registers, before the result goes back to memory
TIE_BITS = 40  # the sum of up to 10⁶ arms stays below 2⁴⁰
ONE_TIE = 2**TIE_BITS


class Leaders(NamedTuple):
    """For each column of scores: the highest, the arm that has it if only one has, and how many have it."""

    score: Floats
    arm: Ints
    ties: Ints


@jitable
def find_highest(scores: Floats, top: Floats) -> None:
    """Fill top[column] from scores[arm, column]. It passes over a NaN, unless that is the first arm's."""
    n_arms, columns = scores.shape
    for column in range(columns):
        top[column] = scores[0, column]
    for first in range(0, n_arms, GROUP):
        for column in range(columns):
            highest = top[column]
            for arm in range(GROUP):
                score = scores[np.uintp(min(first + arm, n_arms - 1)), column]
                highest = score if score > highest else highest
            top[column] = highest


@jitable
def find_first(scores: Floats, top: Floats, arms: Ints) -> None:
    """Fill arms[column] with the first arm whose score is top[column]. There must be one."""
    n_arms, columns = scores.shape
    for last in range(n_arms - 1, -1, -GROUP):
        for column in range(columns):
            first = arms[column]
            for back in range(GROUP):
                arm = max(last - back, 0)
                first = arm if scores[np.uintp(arm), column] == top[column] else first
            arms[column] = first


@jitable
def _tally(scores: Floats, top: Floats, tallies: Ints) -> None:
    """For each column, add up ONE_TIE + arm over the arms that are not below its top."""
    n_arms, columns = scores.shape
    for column in range(columns):
        tallies[column] = 0
    for first in range(0, n_arms, GROUP):
        for column in range(columns):
            tally = tallies[column]
            for arm in range(GROUP):
                share = (ONE_TIE + first + arm) * min(max(n_arms - first - arm, 0), 1)  # 0 past the last arm
                tally += 0 if scores[np.uintp(min(first + arm, n_arms - 1)), column] < top[column] else share
            tallies[column] = tally


@jitable
def count_leaders(scores: Floats, leaders: Leaders) -> bool:
    """Fill `leaders` from scores[arm, column]. True if any column has a tie, as a NaN counts for one."""
    (n_arms, columns), (top, arms, ties), tied = scores.shape, leaders, 0
    if columns < NARROW:
        for column in range(columns):
            highest, tally = scores[0, column], 0
            for arm in range(n_arms):
                highest = scores[arm, column] if scores[arm, column] > highest else highest
            for arm in range(n_arms):
                tally += 0 if scores[arm, column] < highest else ONE_TIE + arm
            top[column], ties[column] = highest, tally
    else:
        find_highest(scores, top)
        _tally(scores, top, ties)
    for column in range(columns):
        arms[column], ties[column] = (
            ties[column] & (ONE_TIE - 1),
            np.uint64(ties[column]) >> np.uint64(TIE_BITS),
        )
        tied |= (ties[column] - 1) | (top[column] != top[column])
    return tied != 0
