"""ε-greedy action selection: the box "A simple bandit algorithm" in Sutton and Barto, section 2.4."""

from bandit_agents.action_values import ActionValues
from bandit_agents.policy import value_at
from bandit_agents.schedules import Epsilon, StepSize
from gym_bandits.core.arrays import Floats
from gym_bandits.core.settings import Real


class EpsilonGreedy(ActionValues):
    """With probability `epsilon` plays any arm, and otherwise one with the highest estimate.

    `epsilon` is a constant or a schedule of the step. `step_size` is a constant, a schedule of the arm's own
    pulls, or None for the sample average.

    >>> from gymnasium.spaces import Discrete
    >>> agent = EpsilonGreedy(epsilon=0.5, step_size=0.1)
    >>> agent.reset(Discrete(2), seed=0)
    >>> agent.update(1, 2.0)
    >>> agent.values.tolist(), agent.probabilities().tolist()
    ([0.0, 0.2], [0.25, 0.75])
    """

    epsilon: Epsilon = 0.1  # ε
    step_size: StepSize = None  # α
    initial_value: Real = 0.0  # Q₁(a)

    def score(self, arm: int) -> float:
        return self.values[arm]  # 2.2

    def pick(self, best: int) -> int:
        if self.random.uniform() < value_at(self.epsilon, self.t):
            return self.random.integer(self.n_arms)
        return best

    def probabilities(self) -> Floats:
        """Each arm's probability at the next `act`."""
        greedy, epsilon = self.score_probabilities(), value_at(self.epsilon, self.t)
        return epsilon / self.n_arms + (1 - epsilon) * greedy
