"""Walks as users write them. They keep the same promises as the built-in ids."""

import pytest

import gym_bandits
from gym_bandits.problems import Walk, variable
from support import ENV_IDS


class Opposed(Walk, reward="bernoulli"):
    """The first arm and any other sum to 1, and now and then they change places."""

    swap_rate: float = 0.1
    p = variable(0)

    def begin(self):
        self.p = self.random.uniform()

    def prepare(self):
        if self.random.uniform() < self.swap_rate:
            self.p = 1 - self.p

    def first_value(self, arm, noise):
        return 1 - self.p if arm else self.p

    def next_value(self, value, arm, t, noise):
        return 1 - self.p if arm else self.p


class Waits(Walk):
    def first_value(self, arm, noise):
        return arm + 1.0

    def pay(self, value, arm):
        return self.random.exponential(value)


OPPOSED, WAITS = "OpposedWalk-v0", "WaitsWalk-v0"
gym_bandits.register(OPPOSED, Opposed, n_arms=3)
gym_bandits.register(WAITS, Waits, n_arms=3)

each_env_or_walk = pytest.mark.parametrize("env_id", [*ENV_IDS, OPPOSED, WAITS])
