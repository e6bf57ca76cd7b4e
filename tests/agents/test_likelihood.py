"""The likelihood of recorded choices, against probabilities that are worked out by hand."""

from math import e, exp, inf, log

import numpy as np
import pandas as pd
import pytest
from gymnasium.spaces import MultiDiscrete

from bandit_agents import UCB, Agent, EpsilonGreedy, Exp3, GradientBandit, Greedy, Policy, Softmax

ACTIONS, REWARDS = [0, 0, 1], [1.0, 0.0, 1.0]


class Repeats(Agent):
    """Plays its last arm of two again with probability 0.75, and starts as if that were arm 0."""

    def start(self):
        self.last = np.zeros(self.n_runs, int)

    def probabilities(self):
        return np.where(np.arange(2) == self.last[:, None], 0.75, 0.25)

    def choose(self):
        return (self.random.uniform() < self.probabilities()[:, 1]).astype(int)

    def learn(self, actions, rewards):
        self.last = actions


class Planner(Policy):
    selection, compiled = "proportional", False

    def score(self, arm):
        return self.horizon if arm == 0 else 1

    probabilities = Policy.score_probabilities


EXP3_FIRST = 0.5 * exp(0.5) / (exp(0.5) + 1) + 0.25  # arm 0 has gained 0.5 * 1 / (0.5 * 2)


@pytest.mark.parametrize(
    ("agent", "chances"),
    [
        (EpsilonGreedy(0.2), [0.5, 0.9, 0.1]),
        (Greedy(1.0), [0.5, 1, 0.5]),
        (Softmax(0.5, 0.5), [0.5, e / (e + 1), 1 / (exp(0.5) + 1)]),
        (GradientBandit(1.0, baseline=False), [0.5, e / (e + 1), 1 / (e + 1)]),
        (Exp3(0.5), [0.5, EXP3_FIRST, 1 - EXP3_FIRST]),
        (Repeats(), [0.75, 0.75, 0.25]),
        (Planner(), [0.75, 0.75, 0.25]),
    ],
)
def test_it_sums_the_logarithm_of_each_choices_probability(agent, chances):
    assert agent.log_likelihood(ACTIONS, REWARDS, n_arms=2) == pytest.approx(sum(map(log, chances)), 1e-9)


def test_the_probabilities_of_all_possible_records_sum_to_one():
    payouts = np.random.default_rng(0).normal(size=(3, 3))  # [step, arm]
    records = [list(actions) for actions in np.ndindex(3, 3, 3)]
    logs = [Softmax(0.5, 0.5).log_likelihood(each, payouts[range(3), each], n_arms=3) for each in records]
    assert np.exp(logs).sum() == pytest.approx(1)


def test_an_impossible_choice_gives_minus_infinity():
    assert Greedy(1.0).log_likelihood([0, 1, 0], REWARDS, n_arms=2) == -inf


@pytest.mark.parametrize("kind", [tuple, np.array, lambda numbers: pd.Series(numbers, index=[7, 2, 0])])
def test_it_starts_afresh_and_leaves_the_agent_alone(kind):
    agent = EpsilonGreedy(0.2)
    agent.reset(MultiDiscrete([3, 3]), seed=0)
    agent.update([1, 2], [5.0, 6.0])
    assert agent.log_likelihood(kind(ACTIONS), kind(REWARDS), n_arms=2) == pytest.approx(log(0.045))
    assert agent.values.tolist() == [[0, 5, 0], [0, 0, 6]]


@pytest.mark.parametrize(
    ("actions", "rewards", "n_arms", "message"),
    [
        ([1, 2], [0, 0], 2, r"each action must be an integer in \[0, 1\], got 2"),
        ([0, 0.5], [0, 0], 2, "each action must be an integer"),
        ([0, 1], [0], 2, r"rewards must have shape \(2,\)"),
        ([0, 1], [0, np.nan], 2, "finite number .* got nan"),
        ([0, 1], [0, 2], 2, r"a reward for Exp3 must be .* \[0, 1\]"),
        ([[0, 1]], [[0, 0]], 2, "one run's choices"),
        ([], [], 2, "one run's choices"),
        ([0], [0], 0, "n_arms must be"),
    ],
)
def test_a_bad_record_is_refused(actions, rewards, n_arms, message):
    with pytest.raises(ValueError, match=message):
        Exp3(0.5).log_likelihood(actions, rewards, n_arms=n_arms)


def test_an_agent_without_probabilities_says_so():
    with pytest.raises(TypeError, match=r"probabilities\(\), which UCB lacks"):
        UCB().log_likelihood(ACTIONS, REWARDS, n_arms=2)
