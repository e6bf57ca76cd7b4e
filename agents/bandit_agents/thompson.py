"""Thompson sampling with Beta posteriors (Thompson, 1933)."""

from typing import Annotated

from bandit_agents.sample_averages import SampleAverages
from gym_bandits.core.settings import Number

Shape = Annotated[float, Number(1e-6, 1e15)]  # a smaller one would be lost in the rounding of the counts


class Thompson(SampleAverages):
    """For rewards in [0, 1]. Plays the highest draw from each arm's posterior.

    The prior is Beta(`prior_alpha`, `prior_beta`). A fraction counts as that much of a success.
    """

    prior_alpha: Shape = 1.0
    prior_beta: Shape = 1.0

    reward_range = 0.0, 1.0

    def score(self, arm: int) -> float:
        successes = self.counts[arm] * self.values[arm]
        failures = self.counts[arm] - successes
        return self.random.beta(self.prior_alpha + successes, self.prior_beta + failures)
