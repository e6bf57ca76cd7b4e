"""No agent gives NaN, overflows or sticks, however flat, large, small or long its rewards."""

import copy

import numpy as np
import pytest

import bandit_agents as ba
from bandit_experiments import run
from support import AGENTS, STATIONARY, batch


@pytest.mark.parametrize("reward", [0, 1e-6, 0.1, 1, 1e6, -1e6, 1e150])
@pytest.mark.parametrize("name", AGENTS)
def test_equal_rewards_leave_no_nan(name, reward):
    agent = copy.deepcopy(AGENTS[name])
    agent.reset(batch(9, 4), seed=0)
    for _ in range(300):
        agent.update(agent.act(), np.clip([reward] * 9, *agent.accepted_rewards()))
    assert set(agent.act()) <= {0, 1, 2, 3}
    shown = [getattr(agent, part) for part in ("values", "variances", "preferences") if hasattr(agent, part)]
    shown += [agent.probabilities()] if hasattr(agent, "probabilities") else []
    shown += [] if "Thompson" in name else [agent.score_probabilities()]
    assert all(np.isfinite(array).all() for array in shown)


@pytest.mark.parametrize("reward", [0, 0.1, 1])
@pytest.mark.parametrize("agent", [ba.DriftTracker(), ba.UCB(), ba.KLUCB(), ba.GradientBandit()], ids=repr)
def test_equal_rewards_keep_every_arm_in_play(agent, reward):
    agent.reset(batch(1, 4), seed=0)
    pulls = np.zeros(4)
    for _ in range(2000):
        pulls[action := agent.act()] += 1
        agent.update(action, [reward])
    assert pulls.min() > 100


@pytest.mark.parametrize(("centre", "unit"), [(1e6, 1), (0, 1e6), (1e-6, 1e-7)])
def test_agents_set_for_a_scale_work_at_that_scale(centre, unit):
    agents = {
        "epsilon": ba.EpsilonGreedy(initial_value=centre),
        "ucb": ba.UCB(2 * unit, window=500),
        "gradient": ba.GradientBandit(0.1 / unit),
        "thompson": ba.GaussianThompson(centre, unit, unit, discount=0.999),
        "tracker": ba.DriftTracker(),
    }
    problem = {"means": centre + unit * np.array([0, 2, 1]), "reward_std": unit}
    results = run(STATIONARY, agents, runs=64, env_kwargs=problem)
    assert all(results.final("optimal_rate", agent).mean() > 0.8 for agent in agents)


@pytest.mark.parametrize(
    "name", [name for name in AGENTS if "Polynomial" not in name and "Greedy(s" not in name]
)
def test_millions_of_steps(name):
    forgets = any(getattr(AGENTS[name], way, None) for way in ("window", "discount", "restart", "share"))
    problem = {"means": [0.1, 0.9]}
    results = run(
        "Bandit10-Bernoulli-v0",
        {"a": AGENTS[name]},
        runs=1,
        steps=10**6 if forgets else 3 * 10**6,
        env_kwargs=problem,
    )
    assert results.final("window_reward_rate", "a") > results.final("reward_rate", "a") - 0.06 > 0.6
