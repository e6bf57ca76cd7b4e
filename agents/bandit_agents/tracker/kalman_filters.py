"""Kalman filters for values on a random walk: one for each guess at its speed, weighed by the evidence.

Variances of values are in units of the noise's variance, so that rescaling the rewards changes nothing.
"""

import math

import numpy as np

from bandit_agents.policy import Part, per_arm, variable
from bandit_agents.tracker.rewards_seen import RewardsSeen
from gym_bandits.compiler.maths import squared

# The guesses at a step's drift: none, and then a ladder up to half the noise. They lie close, as one that
# is twice off costs a fifth more regret.
DRIFTS = (0.0, *np.geomspace(3e-7, 0.5, 15).tolist())
GUESSES = len(DRIFTS)


def _favouring_slow(power: float, total: float) -> tuple[float, ...]:
    weights = (np.array(DRIFTS) + 1e-7) ** -power
    return tuple((total * weights / weights.sum()).tolist())


FIRST_WEIGHTS = _favouring_slow(0.3, total=1)
REVIVAL = _favouring_slow(0.5, total=2e-6)  # added at each step, so that no guess is ruled out for good
BORROWED = 8  # errors' worth of the variance of all rewards, which the noise starts from
MEMORY = 2000  # errors that the noise is averaged over
EDGE = 0.25  # a probability stays this part of one reward away from 0 and 1
TINY = 1e-200


class KalmanFilters(Part):
    """An arm's filters stand as at its last pull."""

    means, variances = per_arm(0, size=GUESSES), per_arm(0, size=GUESSES)
    weights = variable(FIRST_WEIGHTS, size=GUESSES)
    noises = variable(0, size=GUESSES)  # the noise that would explain each filter's errors
    errors = variable(0)  # how many rewards have been predicted

    # The filters' weighted opinion.
    mean, variance = per_arm(0), per_arm(0)
    drift, noise = variable(0), variable(0)

    drifts, revival = DRIFTS, REVIVAL

    def start_arm(self, arm: int, reward: float, pulls: float, seen: RewardsSeen) -> None:
        """For an arm whose every pull has paid `reward`."""
        self.means[arm, :], self.variances[arm, :] = reward, 1 / pulls
        self.mean[arm], self.variance[arm] = reward, 1 / pulls
        self.noise = self.noise if self.errors else seen.variance

    def update(
        self, arm: int, reward: float, rest: float, doubt: float, loudness: float, seen: RewardsSeen
    ) -> None:
        """A reward after `rest` steps. The arm's noise is `loudness` times the usual."""
        self.errors += 1
        borrowed, rate = BORROWED / (BORROWED + self.errors - 1), 1 / min(self.errors, MEMORY)
        means, variances, weights, noises = self.means[arm], self.variances[arm], self.weights, self.noises
        two_valued, usual, overall = seen.two_valued, seen.as_probability(seen.mean), seen.variance
        lowest, per_unit, won = seen.lowest, seen.per_unit(), reward == seen.highest
        for guess in range(GUESSES):
            expected = variances[guess] + self.drifts[guess] * rest + doubt
            error, share = reward - means[guess], 1 / (expected + 1)
            if two_valued:
                weights[guess] *= _bernoulli(won, (means[guess] - lowest) * per_unit, expected, usual)
            else:
                noise = loudness * (noises[guess] + borrowed * (overall - noises[guess]))
                weights[guess] *= _student(error, share, noise)
            means[guess] += expected * share * error  # the Kalman gain is expected / (expected + 1)
            variances[guess] = expected * share
            noises[guess] += rate * (error * error * share - noises[guess])
        self._average(arm)
        self.noise += borrowed * (overall - self.noise)

    def _average(self, arm: int) -> None:
        weights, total, mean, variance, drift, noise = self.weights, 0.0, 0.0, 0.0, 0.0, 0.0
        for guess in range(GUESSES):
            total += weights[guess]
            mean += weights[guess] * self.means[arm, guess]
            variance += weights[guess] * self.variances[arm, guess]
            drift += weights[guess] * self.drifts[guess]
            noise += weights[guess] * self.noises[guess]
        scale = 1 / total
        self.mean[arm], self.variance[arm] = mean * scale, variance * scale
        self.drift, self.noise = drift * scale, noise * scale
        for guess in range(GUESSES):
            weights[guess] = weights[guess] * scale + self.revival[guess]


def _bernoulli(won: bool, probability: float, variance: float, usual: float) -> float:
    """The likelihood of a reward that takes two values."""
    probability = min(max(probability, EDGE * min(variance, usual)), 1 - EDGE * min(variance, 1 - usual))
    return probability if won else 1 - probability


def _student(error: float, share: float, noise: float) -> float:
    """The likelihood of an error by Student's t with 7 degrees of freedom, which no single one can sway."""
    scale = 7 * noise + TINY
    inverse = 1 / (scale + error * error * share)
    return math.sqrt(share * scale) * inverse * (scale * inverse * squared(scale * inverse)) + TINY
