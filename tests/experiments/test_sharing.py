"""Agents that share an environment, and copies that play several batches, give the numbers of a lone run."""

import gymnasium as gym
import numpy as np
import pytest

from bandit_agents import UCB, EpsilonGreedy, Greedy
from bandit_experiments import run

DRIFT = "Bandit10-Drift-v0"


@pytest.mark.parametrize("env_id", [DRIFT, "Bandit10-Bernoulli-v0", "Bandit10-ReflectedBernoulli-v0"])
def test_each_player_gets_what_its_own_environment_gives(env_id):
    own = [gym.make_vec(env_id, 5, max_episode_steps=30) for _ in range(3)]
    shared = gym.make_vec(env_id, 5, players=3, max_episode_steps=30, autoreset_mode="Disabled")
    for env in shared, *own:
        env.reset(seed=7)
    for actions in np.random.default_rng(0).integers(10, size=(30, 5, 3)):
        _, rewards, _, truncated, info = shared.step(actions)
        for player, env in enumerate(own):
            _, reward, _, ended, expected = env.step(actions[:, player])
            assert np.array_equal(rewards[:, player], reward)
            assert np.array_equal(truncated, ended)
            assert np.array_equal(info["regret"][:, player], expected["regret"])
            assert np.array_equal(info["is_optimal"][:, player], expected["is_optimal"])
            assert np.array_equal(info["true_values"], expected["true_values"])
    with pytest.raises(gym.error.ResetNeeded):
        shared.step(actions)


def test_batches_of_short_runs_are_the_same_on_each_loop():
    agents = {"ε": EpsilonGreedy(0.1, 0.1), "UCB": UCB()}
    sizes = {"runs": 12_300, "steps": 12, "window": 5, "workers": 1}
    compiled, shared = (run(DRIFT, agents, loop=loop, **sizes) for loop in ("compiled", "gym"))
    alone = run(DRIFT, {"UCB": UCB()}, loop="gym", **sizes)
    for name, results in ("ε", shared), ("UCB", shared), ("UCB", alone):
        np.testing.assert_array_equal(results.tallies[name].finals, compiled.tallies[name].finals)


@pytest.mark.parametrize("runs", [1, 3])
@pytest.mark.parametrize("window", [7, 100])
def test_a_window_forgets_huge_rewards(runs, window):
    rewards = np.random.default_rng(0).random(300)
    rewards[[3, 40, 45]] = 1e30, 1e17, -1e13
    table = {"table": np.column_stack([rewards, rewards]), "reward": "gaussian", "reward_std": 0}
    results = run("Bandit-Table-v0", {"a": Greedy()}, runs=runs, window=window, env_kwargs=table)
    expected = [rewards[max(0, step - window) : step].mean() for step in range(1, 301)]
    np.testing.assert_allclose(results.curve("window_reward_rate", "a").mean, expected, rtol=1e-12)
    np.testing.assert_allclose(results.curve("total_reward", "a").mean, rewards.cumsum(), rtol=1e-12)
