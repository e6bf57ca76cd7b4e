"""`compiled = False` is real Python, with the numbers of compiled code."""

import math
import traceback
from math import exp

import numpy as np
import pytest
import scipy.stats
from gymnasium.spaces import Discrete

from bandit_agents import Policy, history, per_arm, variable

SEEN, CALLS = [], 0


class Plain(Policy):
    compiled = False
    out = variable(0)

    def score(self, arm):
        return 0


def stepped(agent, rewards=(0.5,)):
    agent.reset(Discrete(3), seed=0)
    for reward in rewards:
        agent.update(agent.act(), reward)
    return agent


def test_it_may_use_any_library_and_settings_of_any_type():
    class Mine(Plain):
        prior: object = scipy.stats.beta(2, 1)
        shape: object = None
        names = {"bonus": 10}  # noqa: RUF012

        @classmethod
        def letters(cls):
            return len(cls.__name__)

        def observe(self, arm, reward):
            self.out = self.prior.cdf(reward) + self.names["bonus"] + self.shape(reward) + self.letters()

    assert stepped(Mine(shape=lambda x: 200 * x)).out == 0.25 + 10 + 100 + 4


def test_globals_are_the_real_ones_and_counts_are_python_ints():
    class Mine(Plain):
        size: int = 3

        def observe(self, arm, reward):
            global CALLS
            CALLS += 1
            SEEN.append((type(arm), type(self.t), type(self.size), isinstance(self, Mine)))

    before = CALLS
    stepped(Mine(), (1, 2))
    assert before + 2 == CALLS
    assert SEEN[-2:] == [(int, int, int, True)] * 2


def test_a_traceback_shows_the_line():
    class Mine(Plain):
        def observe(self, arm, reward):
            self.out = math.log(reward) + {}["missing"]

    with pytest.raises(KeyError) as caught:
        stepped(Mine())
    assert traceback.extract_tb(caught.tb)[-1].line == 'self.out = math.log(reward) + {}["missing"]'


def test_a_history_is_a_sequence():
    class Mine(Plain):
        past = history()

        def observe(self, arm, reward):
            was_empty = not self.past
            self.past.append(reward)
            SEEN.append(
                (was_empty, len(self.past), self.past[-1], self.past[1:], [*self.past], np.mean(self.past))
            )

    stepped(Mine(), (1, 2))
    assert SEEN[-2:] == [(True, 1, 1, [], [1], 1), (False, 2, 2, [2], [1, 2], 1.5)]


def softened(x):
    return np.log(1 + exp(x))


class Curved(Policy):
    values, counts = per_arm(1), per_arm(0, int)

    def score(self, arm):
        return self.values[arm] + math.log(self.t + 1) / self.counts[arm]

    def observe(self, arm, reward):
        self.counts[arm] += 1
        self.values[arm] = sum([softened(reward * k) * self.values[arm] for k in range(3)]) ** 0.5


@pytest.mark.parametrize("by_name", [False, True])
def test_the_numbers_are_those_of_compiled_code(by_name):
    class Mine(Curved):
        def observe(self, arm, reward):
            if by_name:
                Curved.observe(self, arm, math.exp(reward))
            else:
                super().observe(arm, math.exp(reward))

    class Uncompiled(Mine):
        compiled = False

    rewards = np.random.default_rng(0).normal(size=50)
    assert stepped(Uncompiled(), rewards).values.tolist() == stepped(Mine(), rewards).values.tolist()
