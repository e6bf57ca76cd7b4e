"""Rewards from a walk's own `pay`."""

import copy
import math

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

import gym_bandits
from bandit_agents import Greedy
from bandit_experiments import run
from gym_bandits.problems import Walk, per_arm, variable
from support import assert_identical, assert_mean
from walks import WAITS, Waits


class Spoilt(Walk):
    """Its second arm pays `bad`, or NaN if that is 1, or None if it is 0."""

    bad: float = 0
    moves = variable(0)

    def prepare(self):
        self.moves += 1

    def next_value(self, value, arm, t, noise):
        return value + noise + self.moves

    def pay(self, value, arm):
        if arm == 0:
            return value + self.random.normal()
        if self.bad:
            return math.nan if self.bad == 1 else self.bad
        return None


gym_bandits.register("Spoilt-v0", Spoilt, n_arms=2)


def rewards_of(actions, seed=0, **keywords):
    """Both are [step, run]."""
    env = gym.make_vec(WAITS, actions.shape[1], **keywords)
    env.reset(seed=seed)
    return np.array([env.step(row)[1] for row in actions])


def start(walk):
    env = gym.make(WAITS, problem=walk)
    env.reset(seed=0)
    return env


@pytest.mark.parametrize("arm", [0, 2])
def test_rewards_have_the_distribution_that_pay_draws_from(arm):
    rewards = rewards_of(np.full((200, 100), arm))
    assert_mean(rewards, arm + 1)
    assert stats.kstest(rewards.ravel(), stats.expon(scale=arm + 1).cdf).pvalue > 0.001
    centred = rewards - (arm + 1)
    assert_mean(centred[1:] * centred[:-1], 0)
    assert_mean(centred[:, 1:] * centred[:, :-1], 0)


def test_luck_follows_from_the_seed_and_the_step_whichever_arm_is_pulled():
    actions = np.random.default_rng(0).integers(3, size=(50, 9))
    luck = rewards_of(np.zeros_like(actions))
    np.testing.assert_allclose(rewards_of(actions), luck * (actions + 1), rtol=1e-15)
    assert_identical(rewards_of(np.zeros((50, 1), int), seed=4), luck[:, 4:5])
    assert_identical(rewards_of(np.zeros_like(actions), problem_seed=7), luck)


def test_regret_comes_from_the_values():
    env = start(Waits)
    assert [env.step(arm)[4]["regret"] for arm in range(3)] == [2, 1, 0]


@pytest.mark.parametrize("runs", [None, 3])
@pytest.mark.parametrize("bad", [0, 1, math.inf, -1e300])
def test_a_bad_reward_names_the_walk_and_changes_nothing(runs, bad):
    env = gym.make_vec("Spoilt-v0", runs, bad=bad) if runs else gym.make("Spoilt-v0", bad=bad)
    good, spoilt = ([0, 0, 0], [0, 0, 1]) if runs else (0, 1)
    env.reset(seed=0)
    env.step(good)
    untouched = copy.deepcopy(env)
    with pytest.raises(ValueError, match=r"Spoilt\.pay gave NaN, no number.* at step 2"):
        env.step(spoilt)
    for _ in range(3):
        assert_identical(env.step(good), untouched.step(good))


@pytest.mark.parametrize("loop", ["compiled", "gym"])
def test_a_bad_reward_stops_a_study(loop):
    with pytest.raises(ValueError, match=r"Spoilt\.pay gave NaN"):
        run("Spoilt-v0", {"a": Greedy()}, runs=20, steps=5, loop=loop)


@pytest.mark.parametrize("reward", ["1.5", [1.0], 1j, None])
def test_plain_python_must_pay_a_number_too(reward):
    class Odd(Walk):
        compiled = False

        def pay(self, value, arm):
            return reward

    with pytest.raises(ValueError, match=r"Odd\.pay gave NaN, no number"):
        start(Odd).step(0)


class Tiring(Walk):
    pulls = per_arm(0)

    def tire(self, arm):
        self.pulls[arm] += 1


class Directly(Tiring):
    def pay(self, value, arm):
        self.pulls[arm] += 1
        return value


class ByAHelper(Tiring):
    def pay(self, value, arm):
        self.tire(arm)
        return value


class ByAnotherName(Tiring):
    def pay(self, value, arm):
        pulls = self.pulls
        pulls[arm] += 1
        return value


@pytest.mark.parametrize("walk", [Directly, ByAHelper, ByAnotherName])
@pytest.mark.parametrize("compiled", [True, False])
def test_pay_cannot_write_memory(walk, compiled, monkeypatch):
    monkeypatch.setattr(walk, "compiled", compiled)
    with pytest.raises(TypeError, match=rf"{walk.__name__}\.pay may change self\.pulls"):
        start(walk).step(0)


@pytest.mark.parametrize("compiled", [True, False])
def test_pay_can_read_memory(compiled):
    class Sharing(Walk):
        sizes = per_arm(0)

        def first_value(self, arm, noise):
            self.sizes[arm] = arm + 1
            return 0

        def pay(self, value, arm):
            return self.t + self.sizes[arm] / sum(self.sizes)

    Sharing.compiled = compiled
    env = start(Sharing)
    assert [env.step(arm)[1] for arm in (2, 0)] == [1 + 3 / 6, 2 + 1 / 6]


@pytest.mark.parametrize("keywords", [{"reward": "bernoulli"}, {"reward_std": 2}])
def test_the_keywords_for_rewards_do_not_apply(keywords):
    with pytest.raises(TypeError, match="does not apply"):
        gym.make(WAITS, **keywords)


def test_a_class_cannot_have_both_pay_and_a_kind_of_reward():
    with pytest.raises(TypeError, match="Both has its own pay"):
        type("Both", (Waits,), {}, reward="bernoulli")


def test_a_bad_reward_changes_nothing_while_another_run_starts_again():
    env = gym.make_vec("Spoilt-v0", 2, max_episode_steps=2)
    env.reset(seed=0), env.step([0, 0])
    env.reset(options={"reset_mask": np.array([False, True])}), env.step([0, 0])
    untouched = copy.deepcopy(env)
    with pytest.raises(ValueError, match=r"Spoilt\.pay gave NaN"):
        env.step([0, 1])
    assert env.np_random_seed == untouched.np_random_seed
    for _ in range(4):
        assert_identical(env.step([0, 0]), untouched.step([0, 0]))
