"""Soft-max (Boltzmann) action selection (Sutton and Barto, first edition, section 2.3)."""

from bandit_agents.action_values import ActionValues
from bandit_agents.policy import Policy
from bandit_agents.schedules import StepSize
from gym_bandits.core.settings import Positive, Real


class Softmax(ActionValues):
    """Plays each arm in proportion to exp(estimate / temperature)."""

    temperature: Positive  # τ
    step_size: StepSize = None  # α
    initial_value: Real = 0.0  # Q₁(a)

    selection = "softmax"

    def score(self, arm: int) -> float:
        return self.values[arm] * (1 / self.temperature)

    probabilities = Policy.score_probabilities
