"""What is kept of one agent's runs: a size that grows as runs + steps, never as runs × steps."""

from typing import NamedTuple

import numpy as np

from bandit_experiments.measures.metrics import CUMULATIVE, EVERY_STEP, METRICS, checkpoints
from gym_bandits.core.arrays import Floats

MEAN, SQUARES = 0, 1  # the rows of moments
NO_CURVES = np.empty((2, 0, 0))


class Tally(NamedTuple):
    """Moments over runs are pairs: the mean, and the sum of squared deviations from it.

    A stretch is the steps from one checkpoint to the next. `stretches` has the moments of each run's own mean
    of a per-step metric over it. Files from before release 0.3.0 lack them.
    """

    finals: Floats  # [metric, run]
    every_step: Floats = NO_CURVES  # [moment, metric, step]
    cumulative: Floats = NO_CURVES  # [moment, metric, checkpoint]
    stretches: Floats = NO_CURVES  # [moment, metric, checkpoint]

    @property
    def has_curves(self) -> bool:
        """A tally for tuning has none, and its `finals` have only the row of regrets."""
        return self.every_step.size > 0

    @property
    def runs(self) -> int:
        return int(self.finals.shape[1])

    def final(self, metric: str) -> Floats:
        """A view of each run's value at the last step."""
        rows = list(METRICS) if len(self.finals) > 1 else ["regret"]
        values: Floats = self.finals[rows.index(metric)]
        return values

    def moments(self, metric: str) -> Floats:
        """A view of [moment, step], or of [moment, checkpoint] for a cumulative metric."""
        if metric in EVERY_STEP:
            return self.every_step[:, EVERY_STEP.index(metric)]
        return self.cumulative[:, CUMULATIVE.index(metric)]


def shapes(runs: int, steps: int) -> tuple[tuple[int, ...], ...]:
    """Of a tally's arrays."""
    marks, per_step = checkpoints(steps).size, len(EVERY_STEP)
    return (len(METRICS), runs), (2, per_step, steps), (2, len(CUMULATIVE), marks), (2, per_step, marks)


def only_regrets(tally: Tally, runs: int | None = None) -> Tally:
    """What tuning keeps: the regret of each run, or of the first `runs`."""
    return Tally(np.array([tally.final("regret")[:runs]]))


class Merger:
    """Joins the tallies of consecutive runs. The first one's arrays are reused."""

    def __init__(self) -> None:
        self._finals: list[Floats] = []
        self.runs = 0

    def add(self, tally: Tally) -> None:
        if self.runs:
            _pool(self._total.every_step, self.runs, tally.every_step, tally.runs)
            _pool(self._total.cumulative, self.runs, tally.cumulative, tally.runs)
            _pool(self._total.stretches, self.runs, tally.stretches, tally.runs)
        else:
            self._total: Tally = tally
        self._finals.append(tally.finals)
        self.runs += tally.runs

    def total(self) -> Tally:
        """The tally of all runs so far."""
        if len(self._finals) > 1:
            self._finals = [np.hstack(self._finals)]
            self._total = self._total._replace(finals=self._finals[0])
        return self._total


def _pool(moments: Floats, runs: int, added: Floats, added_runs: int) -> None:
    """The pairwise update of Chan, Golub and LeVeque (1979)."""
    gap, share = added[MEAN] - moments[MEAN], added_runs / (runs + added_runs)
    moments[MEAN] += gap * share
    moments[SQUARES] += added[SQUARES] + gap**2 * (runs * share)
