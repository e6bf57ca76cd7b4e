import functools

import gymnasium as gym
import numpy as np
import pytest
from river import bandit

from bandit_agents import EpsilonGreedy, PerRun
from bandit_experiments import run
from support import REFLECTED, each_env


class OneRun:
    """Our own ε-greedy agent, as an outsider would hand it over."""

    def __init__(self, n_arms, seed):
        agent = EpsilonGreedy()
        agent.reset(gym.spaces.Discrete(n_arms), seed)
        self.act, self.update = agent.act, agent.update


def test_per_run_gives_each_run_its_own_object_and_seed():
    results = run(REFLECTED, {"outside": PerRun(OneRun), "inside": EpsilonGreedy()}, runs=5, steps=200)
    assert np.array_equal(results.final("regret", "outside"), results.final("regret", "inside"))


def test_per_run_checks_what_it_is_given():
    with pytest.raises(TypeError, match="factory must be a function"):
        PerRun(bandit.UCB(delta=1))
    with pytest.raises(ValueError, match=r"choose\(\) must be an integer"):
        run(REFLECTED, {"a": PerRun(lambda n_arms, seed: OneRun(n_arms * 100, seed))}, runs=5, steps=9)


@pytest.mark.parametrize("workers", [None, 2])
@pytest.mark.parametrize("runs", [2, 5])
def test_per_run_refuses_one_object_for_several_runs(runs, workers):
    shared = OneRun(10, 0)
    with pytest.raises(ValueError, match="same OneRun for several runs"):
        run(REFLECTED, {"a": PerRun(lambda n_arms, seed: shared)}, runs=runs, steps=9, workers=workers)


class Mine:
    def __init__(self, n_arms, epsilon=0.1):
        self.epsilon = epsilon


@pytest.mark.parametrize(
    "factory",
    [
        Mine,
        functools.partial(Mine, epsilon=0.2),
        lambda n_arms, epsilon=None: None,
        lambda n_arms, epsilon=0.1, seed=None: None,
        lambda n_arms, epsilon, seed=None: None,
    ],
)
def test_per_run_refuses_to_give_the_seed_to_a_setting(factory):
    with pytest.raises(TypeError, match="'epsilon' would get the seed"):
        PerRun(factory)


@pytest.mark.parametrize(
    "factory",
    [
        lambda k, s: [k, s],
        lambda k, s, epsilon=0.1: [k, s],
        lambda n_arms, seed=0: [n_arms, seed],
        lambda n_arms, rng=None: [n_arms, rng],
        lambda n_arms, random_state=None: [n_arms, random_state],
        lambda *args: list(args),
        functools.partial(lambda epsilon, n_arms, seed: [n_arms, seed], 0.1),
    ],
)
def test_per_run_takes_any_factory_of_arms_and_seed(factory):
    agent = PerRun(factory)
    agent.reset(gym.spaces.MultiDiscrete([3, 3]), seed=7)
    assert agent.agents == [[3, 7], [3, 8]]


@each_env
def test_rivers_evaluate_gives_twin_policies_the_same_episodes(env_id):
    policies = [bandit.EpsilonGreedy(0.1, seed=1)] * 2
    trace = list(bandit.evaluate(policies, gym.make(env_id, max_episode_steps=50), n_episodes=2, seed=0))
    rewards = np.reshape([step["reward"] for step in trace], (2, 50, 2))
    assert np.array_equal(rewards[..., 0], rewards[..., 1])
    assert not np.array_equal(rewards[0], rewards[1])
    assert trace[-1]["reward_stat"] == pytest.approx(rewards[1, :, 1].sum())
