"""Greedy action selection (Sutton and Barto, sections 2.2 and 2.6)."""

from bandit_agents.action_values import ActionValues
from bandit_agents.policy import Policy
from bandit_agents.schedules import StepSize
from gym_bandits.core.settings import Real


class Greedy(ActionValues):
    """Always plays an arm with the highest estimate. A high `initial_value` makes it explore at first.

    `step_size` is a constant, a schedule of the arm's own pulls, or None for the sample average.

    >>> from gymnasium.spaces import Discrete
    >>> agent = Greedy(step_size=0.5, initial_value=5)
    >>> agent.reset(Discrete(2), seed=0)
    >>> agent.update(0, 1.0)
    >>> agent.values.tolist(), agent.act()
    ([3.0, 5.0], 1)
    """

    step_size: StepSize = None  # α
    initial_value: Real = 0.0  # Q₁(a)

    def score(self, arm: int) -> float:
        return self.values[arm]  # 2.2

    probabilities = Policy.score_probabilities
