"""From each step's outcomes to a tally of every metric, for all the agents that play one batch."""

from typing import NamedTuple

import numpy as np

from bandit_experiments.measures.metrics import CUMULATIVE, EVERY_STEP, checkpoints
from bandit_experiments.measures.tally import MEAN, SQUARES, Tally, shapes
from gym_bandits.compiler.jit import Kernel, any_order, jitable
from gym_bandits.core.arrays import Floats, Ints, aligned

# Compiled code knows a metric by its row.
STEP_REWARD, STEP_OPTIMAL = map(EVERY_STEP.index, ("step_reward", "step_optimal"))
TOTAL_REWARD, REWARD_RATE = map(CUMULATIVE.index, ("total_reward", "reward_rate"))
REGRET, REGRET_RATE = map(CUMULATIVE.index, ("regret", "regret_rate"))
OPTIMAL_RATE, WINDOW_REWARD_RATE = map(CUMULATIVE.index, ("optimal_rate", "window_reward_rate"))
FIRST_CUMULATIVE = len(EVERY_STEP)  # among the rows of `finals`

# Each run's totals so far, and two of them as they were when the present stretch began.
REWARD_SUM, REWARD_SET_ASIDE, REGRET_SUM, OPTIMAL_SUM, REWARD_BEFORE, OPTIMAL_BEFORE, SUMS = range(7)
STRETCH_ROWS = (STEP_REWARD, REWARD_SUM, REWARD_BEFORE), (STEP_OPTIMAL, OPTIMAL_SUM, OPTIMAL_BEFORE)
DONE, NEXT_CHECKPOINT, NEXT_WINDOW = range(3)  # of the progress

LARGE_TOTAL = 2.0**32  # a reward that is added to less is rounded by under a millionth


class Outcomes(NamedTuple):
    """A block of steps, each as [step, agent, run]."""

    rewards: Floats
    regrets: Floats
    misses: Floats  # 0 for an optimal pull. In our environments these are the regrets.


class Records(NamedTuple):
    """The first four are the arrays of a `Tally`, with the agent first. For regret alone they are empty."""

    finals: Floats
    every_step: Floats
    cumulative: Floats
    stretches: Floats
    totals: Floats  # [agent, sum, run]
    best_value: Floats  # [run]: the total so far, if rewards are Bernoulli
    window_starts: Floats  # [agent, checkpoint, run] in a ring: the sum of rewards as its window opened
    checkpoints: Ints
    progress: Ints
    window: int


@any_order
def moments(values: Floats) -> tuple[float, float]:
    """The mean and the sum of squared deviations, taken about the first value so that no digits cancel."""
    total, squares = 0.0, 0.0
    for run in range(values.size):
        gap = values[run] - values[0]
        total += gap
        squares += gap * gap
    return values[0] + total / values.size, max(squares - total * total / values.size, 0.0)


@any_order
def _add_up(totals: Floats, rewards: Floats, regrets: Floats, misses: Floats) -> tuple[float, float, float]:
    """Add to each run's totals. The same pass finds the rewards' `moments` and counts optimal pulls."""
    first, total, squares, hits = rewards[0], 0.0, 0.0, 0.0
    for run in range(rewards.size):
        reward, hit = rewards[run], 1.0 if misses[run] == 0 else 0.0
        totals[REGRET_SUM, run] += regrets[run]
        totals[REWARD_SUM, run] += reward
        totals[OPTIMAL_SUM, run] += hit
        total, squares, hits = total + (reward - first), squares + (reward - first) ** 2, hits + hit
    return first + total / rewards.size, max(squares - total * total / rewards.size, 0.0), hits


@jitable
def record_pulls(records: Records, agent: int, rewards: Floats, regrets: Floats, misses: Floats) -> None:
    """Take one agent's outcomes at the step in progress."""
    runs, (mean, squares, hits) = rewards.size, _add_up(records.totals[agent], rewards, regrets, misses)
    if not records.every_step.size:
        return
    now = records.every_step[agent, :, :, records.progress[DONE]]
    now[MEAN, STEP_REWARD], now[SQUARES, STEP_REWARD] = mean, squares
    now[MEAN, STEP_OPTIMAL], now[SQUARES, STEP_OPTIMAL] = hits / runs, hits * (runs - hits) / runs
    if records.progress[DONE] + 1 == records.checkpoints[-1]:
        for run in range(runs):
            records.finals[agent, STEP_REWARD, run] = rewards[run]
            records.finals[agent, STEP_OPTIMAL, run] = misses[run] == 0


@jitable
def end_step(records: Records, best_values: Floats) -> None:
    """Once all agents have pulled. `best_values` is empty unless rewards are Bernoulli."""
    progress, marks, starts = records.progress, records.checkpoints, records.window_starts
    progress[DONE] += 1
    if not records.every_step.size:
        return
    for run in range(best_values.size):
        records.best_value[run] += best_values[run]
    if progress[DONE] == marks[progress[NEXT_CHECKPOINT]]:
        for agent in range(len(starts)):
            _measure(records, agent, progress[NEXT_CHECKPOINT], best_values.size > 0)
            _end_stretch(records, agent, progress[NEXT_CHECKPOINT])
        progress[NEXT_CHECKPOINT] += 1
    if progress[NEXT_WINDOW] < marks.size and progress[DONE] + records.window == marks[progress[NEXT_WINDOW]]:
        for agent in range(len(starts)):
            _open_window(records.totals[agent], starts[agent], progress[NEXT_WINDOW] % starts.shape[1])
        progress[NEXT_WINDOW] += 1


@jitable
def _measure(records: Records, agent: int, checkpoint: int, bernoulli: bool) -> None:
    """Work out each run's cumulative metrics, and keep their moments."""
    totals, metrics = records.totals[agent], records.finals[agent][FIRST_CUMULATIVE:]
    step, window, runs = records.progress[DONE], records.window, totals.shape[1]
    window_start = records.window_starts[agent, checkpoint % records.window_starts.shape[1]]
    for run in range(runs):
        metrics[TOTAL_REWARD, run] = total = totals[REWARD_SET_ASIDE, run] + totals[REWARD_SUM, run]
        metrics[REWARD_RATE, run] = total / step
    for run in range(runs):
        metrics[REGRET, run] = totals[REGRET_SUM, run]
    for run in range(runs):
        best = records.best_value[run] if bernoulli else np.nan
        metrics[REGRET_RATE, run] = totals[REGRET_SUM, run] / best if best else 0.0  # no value, no loss
    for run in range(runs):
        metrics[OPTIMAL_RATE, run] = totals[OPTIMAL_SUM, run] / step
    for run in range(runs):
        before = window_start[run] if step > window else -totals[REWARD_SET_ASIDE, run]
        metrics[WINDOW_REWARD_RATE, run] = (totals[REWARD_SUM, run] - before) / min(step, window)
    for metric in range(len(metrics)):
        kept = records.cumulative[agent, :, metric, checkpoint]
        kept[MEAN], kept[SQUARES] = moments(metrics[metric])


@jitable
def _end_stretch(records: Records, agent: int, checkpoint: int) -> None:
    """Keep the moments of each run's own mean since the checkpoint before, and begin the next stretch.

    In a short run every step is a checkpoint, so a stretch of one step makes no pass over the runs.
    """
    marks, totals, step = records.checkpoints, records.totals[agent], records.progress[DONE]
    length = step - marks[checkpoint - 1] if checkpoint else step
    next_is_long = checkpoint + 1 < marks.size and marks[checkpoint + 1] > step + 1
    for metric, now, before in STRETCH_ROWS:
        kept = records.stretches[agent, :, metric, checkpoint]
        if length == 1:
            only_step = records.every_step[agent, :, metric, step - 1]
            kept[MEAN], kept[SQUARES] = only_step[MEAN], only_step[SQUARES]
        else:
            means = totals[before]  # which is not needed again
            for run in range(means.size):
                means[run] = (totals[now, run] - totals[before, run]) / length
            kept[MEAN], kept[SQUARES] = moments(means)
        if next_is_long:
            for run in range(totals.shape[1]):
                totals[before, run] = totals[now, run]


@jitable
def _open_window(totals: Floats, starts: Floats, slot: int) -> None:
    """A large total is set aside first, or the window's rewards would be lost in its rounding."""
    for run in range(totals.shape[1]):
        total = totals[REWARD_SUM, run]
        if abs(total) > LARGE_TOTAL:
            totals[REWARD_SET_ASIDE, run] += total
            totals[REWARD_SUM, run] = 0.0
            totals[REWARD_BEFORE, run] -= total
            for other in range(len(starts)):
                starts[other, run] -= total
        starts[slot, run] = totals[REWARD_SUM, run]


def _record_block(records: Records, outcomes: Outcomes, best_values: Floats) -> None:
    rewards, regrets, misses = outcomes
    for step in range(len(rewards)):
        for agent in range(rewards.shape[1]):
            record_pulls(records, agent, rewards[step, agent], regrets[step, agent], misses[step, agent])
        end_step(records, best_values[step])


_RECORD_BLOCK = Kernel(_record_block)


class Recorder:
    """Compiled code feeds `records` a step at a time, and Python calls `record` with a block of steps."""

    def __init__(self, agents: int, runs: int, steps: int, window: int, regret_only: bool = False) -> None:
        marks, measured = checkpoints(steps), 0 if regret_only else agents
        late = marks[marks > window]
        open_windows = np.searchsorted(late, late + window) - np.arange(late.size)
        starts = np.zeros((measured, open_windows.max(initial=1), runs))
        finals, every_step, cumulative, stretches = (
            np.empty((measured, *shape)) for shape in shapes(runs, steps)
        )
        totals, progress = aligned((agents, SUMS, runs)), np.array([0, 0, marks.size - late.size], np.int64)
        self.records = Records(
            finals,
            every_step,
            cumulative,
            stretches,
            totals,
            aligned((runs,)),
            starts,
            marks,
            progress,
            window,
        )

    def record(self, outcomes: Outcomes, best_values: Floats | None) -> None:
        """best_values[step, run] is None unless rewards are Bernoulli."""
        none = np.empty((len(outcomes.rewards), 0))
        _RECORD_BLOCK.call(self.records, outcomes, none if best_values is None else best_values)

    def tallies(self) -> list[Tally]:
        """For each agent, once all steps are recorded."""
        records = self.records
        if not records.every_step.size:
            return [Tally(totals[[REGRET_SUM]]) for totals in records.totals]
        return list(map(Tally, records.finals, records.every_step, records.cumulative, records.stretches))
