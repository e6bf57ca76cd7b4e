"""Thompson sampling with Gaussian posteriors (Russo and others, "A tutorial on Thompson sampling", 2018)."""

import math
from typing import Any

import numpy as np

from bandit_agents.sample_averages import SampleAverages
from gym_bandits.compiler.maths import squared
from gym_bandits.core.arrays import Floats
from gym_bandits.core.settings import Positive, Real


class GaussianThompson(SampleAverages):
    """Plays the highest draw from each arm's posterior, for Gaussian rewards of a known `reward_std`."""

    prior_mean: Real = 0.0
    prior_std: Positive = 1.0
    reward_std: Positive = 1.0

    def score(self, arm: int) -> float:
        mean, variance = self.posterior(self._sums[arm], self.counts[arm])
        return mean + math.sqrt(variance) * self.random.normal()

    def posterior(self, total: Any, count: Any) -> tuple[Any, Any]:
        """The mean and variance after `count` rewards that sum to `total`. The prior acts as more rewards."""
        weight = 1 / (count + squared(self.reward_std / self.prior_std))
        return self.prior_mean + (total - count * self.prior_mean) * weight, squared(self.reward_std) * weight

    @property
    def values(self) -> Floats:
        """The posterior means."""
        means = self.posterior(self._sums, self.counts)[0]
        return np.broadcast_to(means, means.shape)  # read-only, since a write to it would be lost

    @property
    def variances(self) -> Floats:
        """The posterior variances."""
        return self.posterior(self._sums, self.counts)[1]

    def _estimate(self, arm: int) -> None:
        """Nothing: `values` is worked out when it is read."""
