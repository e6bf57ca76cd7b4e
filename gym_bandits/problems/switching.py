"""Bernoulli arms that all change at once, at random times."""

from gym_bandits.core.settings import Probability
from gym_bandits.problems.base import Problem


class Switching(Problem, reward="bernoulli"):
    """Values come from U(0, 1), and at each step are all drawn again with probability `switch_rate`."""

    switch_rate: Probability = 0.001

    _noise_is_normal = False

    def first_value(self, arm: int, noise: float) -> float:
        return noise

    def _moves(self) -> bool:
        return bool(self.random.uniform() < self.switch_rate)

    def next_value(self, value: float, arm: int, t: int, noise: float) -> float:
        return noise
