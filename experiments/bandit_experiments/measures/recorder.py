"""From each step's outcomes to a tally of every metric."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandit_experiments.measures.metrics import CUMULATIVE, EVERY_STEP, checkpoints
from bandit_experiments.measures.tally import Tally, shapes
from gym_bandits.compiler.jit import Kernel, any_order, jitable
from gym_bandits.compiler.primitives import assume
from gym_bandits.core.arrays import Arena, Bools, Floats, Ints, aligned

# Compiled code knows a metric by its row.
STEP_REWARD, STEP_OPTIMAL = map(EVERY_STEP.index, ("step_reward", "step_optimal"))
TOTAL_REWARD, REWARD_RATE = map(CUMULATIVE.index, ("total_reward", "reward_rate"))
REGRET, REGRET_RATE = map(CUMULATIVE.index, ("regret", "regret_rate"))
OPTIMAL_RATE, WINDOW_REWARD_RATE = map(CUMULATIVE.index, ("optimal_rate", "window_reward_rate"))
FIRST_CUMULATIVE = len(EVERY_STEP)  # among the rows of `finals`
MEAN, SQUARES = 0, 1  # the moments

LARGE_TOTAL = 2.0**32  # a reward that is added to less is rounded by under a millionth


class Outcomes(NamedTuple):
    """A block of steps, each as [step, run]."""

    rewards: Floats
    regrets: Floats
    optimal: Bools


def next_outcomes(arena: Arena, steps: int, runs: int) -> Outcomes:
    """Room for a block, in place of the one before."""
    arena.recycle()
    return Outcomes(*(arena.empty((steps, runs), dtype) for dtype in (np.float64, np.float64, np.bool_)))


class Totals(NamedTuple):
    """Each run's sums so far."""

    reward: Floats
    reward_set_aside: Floats  # the rest of the total reward
    regret: Floats
    optimal: Floats
    best_value: Floats
    window_starts: Floats  # [checkpoint, run] in a ring: `reward` as its window opened
    next_checkpoints: Ints  # the next to be reached, and the next whose window starts


@any_order
def moments(values: NDArray[Any]) -> tuple[float, float]:
    """The mean and the sum of squared deviations, taken about the first value so that no digits cancel."""
    total, squares = 0.0, 0.0
    for run in range(values.size):
        gap = values[run] - values[0]
        total += gap
        squares += gap * gap
    return values[0] + total / values.size, max(squares - total * total / values.size, 0.0)


@jitable
def _measure(totals: Totals, step: int, window: int, window_start: Floats, metrics: Floats) -> None:
    """Fill metrics[metric, run] with the cumulative metrics at `step`."""
    for run in range(totals.reward.size):
        metrics[TOTAL_REWARD, run] = total = totals.reward_set_aside[run] + totals.reward[run]
        metrics[REWARD_RATE, run] = total / step
    for run in range(totals.reward.size):
        metrics[REGRET, run] = totals.regret[run]
    for run in range(totals.reward.size):
        # While every arm is worth 0 there is nothing to lose.
        best = totals.best_value[run]
        metrics[REGRET_RATE, run] = totals.regret[run] / best if best else 0.0
    for run in range(totals.reward.size):
        metrics[OPTIMAL_RATE, run] = totals.optimal[run] / step
    for run in range(totals.reward.size):
        before = window_start[run] if step > window else -totals.reward_set_aside[run]
        metrics[WINDOW_REWARD_RATE, run] = (totals.reward[run] - before) / min(step, window)


@jitable
def _open_window(totals: Totals, slot: int) -> None:
    """A large total is set aside first, or the window's rewards would be lost in its rounding."""
    starts = totals.window_starts
    for run in range(totals.reward.size):
        total = totals.reward[run]
        if abs(total) > LARGE_TOTAL:
            totals.reward_set_aside[run] += total
            totals.reward[run] = 0.0
            for other in range(len(starts)):
                starts[other, run] -= total
        starts[slot, run] = totals.reward[run]


@jitable
def _record(
    tally: Tally, totals: Totals, marks: Ints, window: int, done: int, outcomes: Outcomes, best_values: Floats
) -> None:
    runs, starts, upcoming = totals.reward.size, totals.window_starts, totals.next_checkpoints
    for row in range(len(outcomes.rewards)):
        step = done + row + 1
        rewards, regrets, optimal = outcomes.rewards[row], outcomes.regrets[row], outcomes.optimal[row]
        hits = 0
        for run in range(runs):
            totals.reward[run] += rewards[run]
            totals.regret[run] += regrets[run]
            totals.optimal[run] += optimal[run]
            hits += optimal[run]
        if len(best_values):
            best = best_values[min(row, len(best_values) - 1)]
            for run in range(runs):
                totals.best_value[run] += best[run]
        now = tally.every_step[:, :, step - 1]
        mean, squares = moments(rewards) if runs > 1 else (rewards[0] + 0.0, 0.0)
        now[MEAN, STEP_REWARD], now[SQUARES, STEP_REWARD] = mean, squares
        now[MEAN, STEP_OPTIMAL], now[SQUARES, STEP_OPTIMAL] = hits / runs, hits * (runs - hits) / runs

        if step == marks[upcoming[0]]:
            mark, metrics = upcoming[0], tally.finals[FIRST_CUMULATIVE:]
            _measure(totals, step, window, starts[mark % len(starts)], metrics)
            for metric in range(len(metrics)):
                kept = tally.cumulative[:, metric, mark]
                kept[MEAN], kept[SQUARES] = moments(metrics[metric])
            upcoming[0] += 1
        if upcoming[1] < marks.size and step + window == marks[upcoming[1]]:
            _open_window(totals, upcoming[1] % len(starts))
            upcoming[1] += 1


def _record_one_run(
    tally: Tally, totals: Totals, marks: Ints, window: int, done: int, outcomes: Outcomes, best_values: Floats
) -> None:
    """Compiled apart, so that the loops over runs vanish."""
    assume(totals.reward.size == 1)
    _record(tally, totals, marks, window, done, outcomes, best_values)


_RECORD, _RECORD_ONE_RUN = Kernel(_record), Kernel(_record_one_run)


class Recorder:
    """Records one agent on one batch of runs."""

    def __init__(self, runs: int, steps: int, window: int) -> None:
        self._marks, self._steps, self._window, self._done = checkpoints(steps), steps, window, 0
        late = self._marks[self._marks > window]
        open_windows = np.searchsorted(late, late + window) - np.arange(late.size)
        starts = np.empty((open_windows.max(initial=1), runs))
        upcoming = np.array([0, self._marks.size - late.size], np.int64)
        reward, set_aside, regret, optimal, best_value = aligned((5, runs))
        self._kernel = _RECORD_ONE_RUN if runs == 1 else _RECORD
        self._totals = Totals(reward, set_aside, regret, optimal, best_value, starts, upcoming)
        self.tally = Tally(*map(np.empty, shapes(runs, steps)))

    def record(self, outcomes: Outcomes, best_values: Floats | None) -> None:
        """Take the next block. best_values[step, run] may be one row for all steps.

        It is None unless rewards are Bernoulli, and `regret_rate` is then NaN.
        """
        if best_values is None:
            best_values = outcomes.rewards[:0]
            self._totals.best_value.fill(np.nan)
        self._kernel.call(
            self.tally, self._totals, self._marks, self._window, self._done, outcomes, best_values
        )
        self._done += len(outcomes.rewards)
        if self._done == self._steps:
            self.tally.final("step_reward")[:] = outcomes.rewards[-1]
            self.tally.final("step_optimal")[:] = outcomes.optimal[-1]


def _add_rows(totals: Floats, rows: Floats) -> None:
    for row in range(len(rows)):
        for run in range(totals.size):
            totals[run] += rows[row, run]


_ADD_ROWS = Kernel(_add_rows)


class RegretRecorder:
    """Records only each run's regret, to the same bit as `Recorder`."""

    def __init__(self, runs: int, steps: int, window: int) -> None:
        self.tally = Tally(np.zeros((1, runs)))

    def record(self, outcomes: Outcomes, best_values: Floats | None) -> None:
        _ADD_ROWS.call(self.tally.finals[0], outcomes.regrets)
