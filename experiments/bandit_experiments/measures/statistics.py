"""Means over runs, with Student's 95% intervals."""

from typing import Any, NamedTuple

import numpy as np

from bandit_experiments.measures.metrics import CUMULATIVE, EVERY_STEP, checkpoints
from bandit_experiments.measures.tally import Tally
from gym_bandits.core.arrays import Floats, Ints


class Estimate(NamedTuple):
    """A mean over runs. With one run, `low` and `high` are NaN."""

    mean: float
    low: float
    high: float


class Comparison(NamedTuple):
    """A mean paired difference, its interval and its two-sided p-value. One run gives only the mean."""

    mean: float
    low: float
    high: float
    p_value: float


class Curve(NamedTuple):
    """A metric's mean over runs at each of `steps`, with its 95% interval."""

    steps: Ints
    mean: Floats
    low: Floats
    high: Floats

    def at(self, step: int) -> Estimate:
        """The point at one of `steps`."""
        index = int(np.searchsorted(self.steps, step))
        if step not in self.steps:
            nearest = " and ".join(f"{each:,}" for each in self.steps[max(index - 1, 0) : index + 1])
            raise ValueError(f"step {step:,} is not a checkpoint; the nearest are {nearest}")
        return Estimate(float(self.mean[index]), float(self.low[index]), float(self.high[index]))


def margin(squares: Any, runs: int) -> Any:
    """Half the interval's width, from the sum of squared deviations."""
    from scipy.special import stdtrit  # slow to import, and only statistics need it

    return stdtrit(runs - 1, 0.975) * np.sqrt(squares / (runs * max(runs - 1, 1)))


def estimate(values: Floats) -> Estimate:
    mean, half = float(values.mean()), float(margin(values.var() * values.size, values.size))
    return Estimate(mean, mean - half, mean + half)


def curve_of(tally: Tally, metric: str, thin: bool) -> Curve:
    """Of a stored metric. If `thin`, a per-step metric has a point for each stretch between checkpoints."""
    steps, (mean, squares) = checkpoints(tally.every_step.shape[-1]).copy(), tally.moments(metric)
    if metric not in CUMULATIVE:
        if not thin:
            steps = np.arange(1, mean.size + 1)
        elif tally.stretches.size:
            mean, squares = tally.stretches[:, EVERY_STEP.index(metric)]
        else:
            return thinned(mean, squares, tally.runs, steps)
    half = margin(squares, tally.runs)
    return Curve(steps, mean.copy(), mean - half, mean + half)


def thinned(mean: Floats, squares: Floats, runs: int, ends: Ints) -> Curve:
    """From the moments of every step, the mean over each stretch of steps up to one of `ends`.

    This is for a file that lacks the stretches' own moments. The interval is the mean of the steps' own. That
    is exact if a run's steps rise and fall together, and too wide otherwise (Minkowski's inequality).
    """
    lengths = np.diff(ends, prepend=0)
    mean, spread = (np.add.reduceat(line, ends - lengths) / lengths for line in (mean, np.sqrt(squares)))
    half = margin(spread**2, runs)
    return Curve(ends, mean, mean - half, mean + half)


def per_step(total: Curve) -> Curve:
    """A running total divided by the steps so far."""
    return Curve(total.steps, *(line / total.steps for line in (total.mean, total.low, total.high)))


def slope(steps: Ints, totals: Floats) -> Curve:
    """How much a running total grows a step, since the point before. An interval would need covariances."""
    mean = np.diff(totals, prepend=0) / np.diff(steps, prepend=0)
    return Curve(steps, mean, np.full_like(mean, np.nan), np.full_like(mean, np.nan))


def paired(first: Floats, second: Floats) -> Comparison:
    """Student's paired t-test of first − second."""
    from scipy.special import stdtr

    gaps = first - second
    spread = gaps.std(ddof=1) if gaps.size > 1 else np.nan
    if spread == 0:
        return Comparison(*estimate(gaps), 0.0 if gaps.any() else 1.0)
    t = abs(gaps.mean()) / spread * np.sqrt(gaps.size)
    return Comparison(*estimate(gaps), float(2 * stdtr(gaps.size - 1, -t)))


def paired_at_worst(first: Estimate, second: Estimate, runs: int) -> Comparison:
    """The widest interval and the largest p-value that `paired` could give for runs with these estimates.

    The spread of a difference is at most the sum of the two spreads (Minkowski's inequality).
    """
    from scipy.special import stdtr, stdtrit

    gap, half = first.mean - second.mean, (first.high - first.mean) + (second.high - second.mean)
    if half == 0:
        return Comparison(gap, gap, gap, 0.0 if gap else 1.0)
    t = abs(gap) / half * stdtrit(runs - 1, 0.975)
    return Comparison(gap, gap - half, gap + half, float(2 * stdtr(runs - 1, -t)))


def holm(p_values: Floats) -> Floats:
    """Holm's (1979) adjusted p-values: calling those under 0.05 real errs at all in at most 5% of studies."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def against_the_best(p_values: Floats) -> Floats:
    """Adjust the two-sided p-values of all other agents against the one that came out best.

    Each agent, that one too, has the hypothesis "no rival is better". Any rival might have come out best,
    so its one-sided p-value is multiplied by their number (Bonferroni). Holm's method then covers all agents.
    """
    rivals = len(p_values)
    return holm(np.append(p_values / 2 * rivals, 1.0))[:-1]
