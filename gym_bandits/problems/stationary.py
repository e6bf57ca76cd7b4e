"""The ten-armed testbed (Sutton and Barto, section 2.3)."""

from gym_bandits.core.settings import Real
from gym_bandits.problems.base import Problem


class Stationary(Problem, reward="gaussian"):
    """Values are drawn from N(value_mean, 1) at each reset and stay; rewards are Gaussian."""

    value_mean: Real = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.value_mean and self.means is not None:
            raise ValueError(f"value_mean={self.value_mean} does not apply when means gives the values")

    def first_value(self, arm: int, noise: float) -> float:
        return self.value_mean + noise
