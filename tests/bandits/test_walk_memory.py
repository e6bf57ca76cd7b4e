"""What a walk shares with a policy: memory, draws, `begin`, `prepare` and `compiled = False`."""

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

import gym_bandits
from bandit_agents import UCB, EpsilonGreedy
from bandit_experiments import run
from gym_bandits.problems import Walk, per_arm, variable
from support import assert_identical, assert_mean, assert_same_results, true_values
from walks import OPPOSED, WAITS


class Drawing(Walk):
    """Each method draws, and arm i shows the draw of method i."""

    begun = variable(0)
    prepared = variable(0)
    firsts = per_arm(0)

    def begin(self):
        self.begun += self.random.uniform()

    def first_value(self, arm, noise):
        self.firsts[arm] = self.random.uniform()
        return 0

    def prepare(self):
        self.prepared = self.random.uniform()

    def next_value(self, value, arm, t, noise):
        if arm < 2:
            return self.prepared if arm else self.begun
        return self.firsts[arm] if arm < 4 else self.random.uniform()

    def pay(self, value, arm):
        return self.random.uniform()


class PlainDrawing(Drawing):
    compiled = False


class Talking(Walk):
    def begin(self):
        print("begin", self.t)

    def first_value(self, arm, noise):
        print("first_value", self.t, arm)
        return 0

    def prepare(self):
        print("prepare", self.t)

    def next_value(self, value, arm, t, noise):
        print("next_value", self.t, t, arm)
        return value

    def pay(self, value, arm):
        print("pay", self.t, arm)
        return value


DRAWING, PLAIN = "Drawing-v0", "PlainDrawing-v0"
gym_bandits.register(DRAWING, Drawing, n_arms=6)
gym_bandits.register(PLAIN, PlainDrawing, n_arms=6)


def draws(env_id, runs, steps, seed=0, **keywords):
    """[step, run, draw]: those of the six arms, and then that of `pay`."""
    env = gym.make_vec(env_id, runs, **keywords)
    env.reset(seed=seed)
    outcomes = [env.step(np.zeros(runs, int)) for _ in range(steps)]
    return np.array([np.column_stack([info["true_values"], rewards]) for _, rewards, *_, info in outcomes])


def test_opposed_arms_start_anywhere_and_change_places_at_their_rate():
    values = true_values(OPPOSED, 500, 100, n_arms=2)
    first = values[..., 0]
    np.testing.assert_allclose(values.sum(axis=2), 1)
    assert stats.kstest(first[0], "uniform").pvalue > 0.001
    swapped = first[1:] != first[:-1]
    assert np.array_equal(first[1:][swapped], 1 - first[:-1][swapped])
    assert_mean(swapped, 0.1)


def test_no_two_methods_arms_or_steps_share_a_draw():
    first, second = draws(DRAWING, 2000, 2)
    kept, fresh = [0, 2, 3], [1, 4, 5, 6]
    assert np.array_equal(first[:, kept], second[:, kept])
    columns = np.column_stack([first, second[:, fresh]]).T
    assert (stats.kstest(columns, "uniform", axis=1).pvalue > 0.001).all()
    assert np.abs(np.corrcoef(columns) - np.eye(len(columns))).max() < 4 / 2000**0.5


def test_problem_seed_fixes_every_draw_but_those_of_pay():
    fixed, seeded = draws(DRAWING, 3, 5, problem_seed=9), draws(DRAWING, 3, 5)
    assert (fixed[..., :-1] == draws(DRAWING, 1, 5, seed=9)[..., :-1]).all()
    assert np.array_equal(fixed[..., -1], seeded[..., -1])


def test_a_reset_refills_the_memory():
    env = gym.make(DRAWING)
    assert_identical(*((env.reset(seed=3), env.step(0), env.step(1)) for _ in range(2)))


@pytest.mark.parametrize("keywords", [{}, {"drift_every": 2, "drifting_arms": 3, "problem_seed": 1}])
def test_plain_python_gives_the_same_numbers(keywords):
    assert_identical(draws(PLAIN, 5, 8, **keywords), draws(DRAWING, 5, 8, **keywords))


def study(env_id, **keywords):
    return run(env_id, {"ucb": UCB(), "epsilon": EpsilonGreedy(0.1)}, runs=19, steps=30, **keywords)


def test_plain_python_plays_in_a_study():
    assert_same_results(study(PLAIN), study(DRAWING, loop="compiled"))
    with pytest.raises(ValueError, match="PlainDrawing has compiled = False"):
        study(PLAIN, loop="compiled")


@pytest.mark.parametrize("env_id", [OPPOSED, WAITS, DRAWING])
def test_both_loops_give_the_same_results(env_id):
    assert_same_results(study(env_id, loop="gym"), study(env_id, loop="compiled"))


@pytest.mark.parametrize("compiled", [True, False])
def test_each_method_is_called_in_order_and_prints_at_its_own_step(compiled, capsys, monkeypatch):
    monkeypatch.setattr(Talking, "compiled", compiled)
    env = gym.make(WAITS, problem=Talking, n_arms=2, drift_every=2)
    env.reset(seed=0)
    assert capsys.readouterr().out.splitlines() == ["begin 0", "first_value 0 0", "first_value 0 1"]
    env.step(1)
    assert capsys.readouterr().out.splitlines() == ["pay 1 1"]
    env.step(0)
    moving = ["prepare 2", "next_value 2 2 0", "next_value 2 2 1"]
    assert capsys.readouterr().out.splitlines() == [*moving, "pay 2 0"]
