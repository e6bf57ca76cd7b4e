"""Weak regret is the most that one arm's true values sum to, less the sum of those pulled."""

import gymnasium as gym
import numpy as np
import pytest

from bandit_agents import EpsilonGreedy
from bandit_experiments import Case, load, run, run_suite
from bandit_experiments.results import weak_regret
from gym_bandits.problems import Walk
from support import DRIFT, STATIONARY

TABLE, SWAP = "Bandit-Table-v0", {1: [0.9, 0.1], 101: [0.2, 0.8]}
AGENTS = {"a": EpsilonGreedy(0.1, 0.5)}


class FirstArm:
    def reset(self, space, seed):
        self.actions = np.zeros(space.shape, int)

    def act(self):
        return self.actions

    def update(self, action, reward):
        pass


class Rising(Walk):
    compiled = False
    slope = 0.1

    def next_value(self, value, arm, t, noise):
        return value + Rising.slope * noise


class Unseeded(Walk):
    compiled = False

    def next_value(self, value, arm, t, noise):
        return np.random.default_rng().normal()


def test_a_case_worked_by_hand(tmp_path):
    run(TABLE, {"first": FirstArm()}, runs=2, steps=300, env_kwargs={"table": SWAP}).save(tmp_path)
    results = load(tmp_path)
    assert results.final("regret", "first") == pytest.approx([120, 120])
    assert results.final("weak_regret", "first") == pytest.approx([40, 40])


def test_it_follows_its_definition_in_every_run_and_batch(monkeypatch):
    monkeypatch.setattr(weak_regret, "VALUES_PER_BATCH", 20)
    results = run(DRIFT, AGENTS, runs=5, steps=60, seed=3, env_kwargs={"drift_std": 0.3})
    for index, found in enumerate(results.final("weak_regret", "a")):
        trace = results.trace("a", index)
        pulled = trace.true_values[range(60), trace.actions]
        assert found == pytest.approx(trace.true_values.sum(axis=0).max() - pulled.sum())


def test_it_is_regret_where_the_arms_stay_still():
    suite = run_suite({"still": Case(STATIONARY, steps=30)}, AGENTS | {"b": EpsilonGreedy(1, 0.5)}, runs=4)
    assert suite.table("weak_regret").rows == suite.table("regret").rows
    with pytest.raises(ValueError, match="only a final value"):
        suite["still"].table("weak_regret", at=[10])


@pytest.fixture
def registered(monkeypatch):
    def register(wrappers=(), **keywords):
        spec = gym.spec(DRIFT)
        mine = gym.envs.registration.EnvSpec(
            "Mine-v0",
            spec.entry_point,
            vector_entry_point=spec.vector_entry_point,
            kwargs=spec.kwargs | keywords,
            additional_wrappers=wrappers,
        )
        monkeypatch.setitem(gym.registry, mine.id, mine)
        return run(mine.id, AGENTS, runs=2, steps=5)

    return register


def test_your_own_walk_is_replayed_until_it_changes(registered, monkeypatch, tmp_path):
    results = registered(problem=Rising)
    results.save(tmp_path)
    assert load(tmp_path).final("weak_regret", "a").tolist() == results.final("weak_regret", "a").tolist()
    monkeypatch.setattr(Rising, "slope", 0.2)
    with pytest.raises(ValueError, match="has changed since"):
        load(tmp_path).final("weak_regret", "a")
    monkeypatch.delitem(gym.registry, "Mine-v0")
    with pytest.raises(ValueError, match="cannot be made from the file alone"):
        load(tmp_path).final("weak_regret", "a")


def test_values_that_may_not_repeat_are_refused(registered):
    with pytest.raises(ValueError, match="do not come from the run's seed"):
        registered(problem=Unseeded).final("weak_regret", "a")
    with pytest.raises(ValueError, match="has wrappers"):
        registered([gym.wrappers.ClipReward.wrapper_spec(min_reward=0, max_reward=1)]).ranking("weak_regret")
