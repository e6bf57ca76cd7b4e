import copy
import mmap
import os
import pickle

import gymnasium as gym
import numpy as np
import pytest

import gym_bandits
from bandit_agents import UCB, Greedy
from bandit_experiments import load, run
from gym_bandits.problems import Walk
from gym_bandits.problems.drift import Drift
from support import DRIFT, ENV_IDS, assert_identical, assert_same_results, python, true_values

RISE = 1.0


class Fading(Walk):
    fade: float = 0.999

    def next_value(self, value, arm, t, noise):
        return self.fade * value + 0.01 * noise


class Listed(Walk):
    table: tuple = tuple(range(21))

    def next_value(self, value, arm, t, noise):
        return self.table[t] + arm


class Faulty(Walk):
    bad: float = 0

    def next_value(self, value, arm, t, noise):
        if t < 3 or arm == 0:
            return 0.5
        if self.bad:
            return self.bad
        return None


def rise():
    return RISE


class Rising(Drift):
    start: float = 10

    def first_value(self, arm, noise):
        return self.start * arm + super().first_value(arm, noise)

    def move(self):
        return rise()

    def next_value(self, value, arm, t, noise):
        return super().next_value(value, arm, t, noise) + self.move()


gym_bandits.register("FadingWalk-v0", Fading, n_arms=5, max_episode_steps=100)
gym_bandits.register("Listed-v0", Listed, n_arms=2, max_episode_steps=20)
gym_bandits.register("Faulty-v0", Faulty, n_arms=2, reward="bernoulli")
gym_bandits.register("Rising-v0", Rising, n_arms=2, drift_std=0)


def test_values_follow_the_formula_on_the_noise_of_the_drift_bandit():
    moves, expected = np.diff(true_values(DRIFT, 21, 30, n_arms=5), axis=0), np.zeros((21, 5))
    for move, values in zip(moves, true_values("FadingWalk-v0", 21, 30, fade=0.5)[1:], strict=True):
        expected = 0.5 * expected + move
        np.testing.assert_allclose(values, expected, atol=1e-14)


def test_a_walk_is_called_only_when_an_arm_moves():
    values = true_values("Rising-v0", 3, 6, drift_every=3, drifting_arms=1)
    assert values.sum(axis=2).T.tolist() == [[10, 10, 10, 11, 11, 11, 12]] * 3


@pytest.mark.parametrize("keywords", [{}, {"reward_std": [0, 1, 2, 3, 4], "drifting_arms": 2}])
def test_one_seed_gives_one_answer_in_any_form(keywords, tmp_path):
    envs = [gym.make_vec("FadingWalk-v0", 21, mode, **keywords) for mode in (None, "sync")]
    assert_identical(*(env.reset(seed=4) for env in envs))
    for step in range(110):
        if step == 7:
            assert_identical(*(env.reset(options={"reset_mask": np.arange(21) < 3}) for env in envs))
        assert_identical(*(env.step((np.arange(21) + step) % 5) for env in envs))
    on_gym, compiled = (
        run("FadingWalk-v0", {"a": UCB()}, runs=300, loop=loop, workers=2, env_kwargs=keywords)
        for loop in ("gym", "compiled")
    )
    assert_same_results(on_gym, compiled)
    compiled.save(tmp_path / "results.npz")
    stored = load(tmp_path / "results.npz").setup.env_kwargs
    assert stored.items() >= {"problem": {"<code>": "Fading"}, "fade": 0.999, **keywords}.items()


def test_each_arm_pays_with_its_own_reward_std():
    def rewards(std):
        env = gym.make_vec(DRIFT, 3, means=[0, 0, 0], drift_std=0, reward_std=std)
        env.reset(seed=0)
        return env.step([0, 1, 2])[1]

    assert_identical(rewards([0, 0.3, 7]), rewards(1) * [0, 0.3, 7])
    for bad, message in ([1, 2], "2 arms, but n_arms is 3"), ([1, -1, 1], "got -1"), ([1, np.nan, 1], "nan"):
        with pytest.raises(ValueError, match=f"reward_std .*{message}"):
            rewards(bad)


def test_a_walk_may_mean_nothing_past_its_horizon():
    assert true_values("Listed-v0", 2, 20)[1:, 1].tolist() == [[t, t + 1] for t in range(1, 21)]
    assert run("Listed-v0", {"a": Greedy()}, runs=2).setup.steps == 20
    env = gym.make("Listed-v0")
    env.reset(seed=0)
    assert [env.step(0)[4]["true_values"][0] for _ in range(20)] == list(range(1, 21))
    for too_far in lambda: env.step(0), lambda: run("Listed-v0", {"a": Greedy()}, runs=2, steps=21):
        with pytest.raises(IndexError, match=r"Listed\.next_value .* at step 21"):
            too_far()


@pytest.mark.parametrize(("bad", "shown"), [(0, "NaN, or no number,"), (1.5, "1.5"), (-np.inf, "-inf")])
def test_a_bad_value_names_the_walk_at_its_own_step(bad, shown):
    assert (true_values("Faulty-v0", 2, 2, bad=bad)[1:] == 0.5).all()
    with pytest.raises(ValueError, match=f"Faulty.next_value gave {shown} for arm 1 at step 3"):
        true_values("Faulty-v0", 2, 3, bad=bad)


def test_a_rare_move_that_fails_does_so_at_its_own_step():
    assert (true_values("Faulty-v0", 2, 3, bad=1.5, drift_every=2)[2:] == 0.5).all()
    with pytest.raises(ValueError, match=r"gave 1\.5 for arm 1 at step 4"):
        true_values("Faulty-v0", 2, 4, bad=1.5, drift_every=2)


def test_mistakes_in_a_class_are_named():
    class Opening(Walk):
        def next_value(self, value, arm, t, noise):
            return float(os.environ["VALUE"])

    with pytest.raises(TypeError, match=r"Opening cannot be compiled: .*test_walk.*compiled = False"):
        true_values(DRIFT, 2, 1, problem=Opening)
    with pytest.raises(ValueError, match="Still has no next_value, so drift_every"):
        gym_bandits.register("Never-v0", type("Still", (Walk,), {}), drift_every=2)
    with pytest.raises(TypeError, match="the class Fading itself"):
        gym_bandits.register("Never-v0", Fading())
    with pytest.raises(TypeError, match=r"Mine\.rewards needs another name"):
        type("Mine", (Fading,), {"rewards": [1, 2]})


def test_advice_and_names_suit_a_walk():
    class Unseeded(Walk):
        def next_value(self, value, arm, t, noise):
            return np.random.normal()  # noqa: NPY002

    class Remembering(Walk):
        def next_value(self, value, arm, t, noise):
            self.last = value

    class Short(Walk):
        def next_value(self, value):
            return value

    class Ramp(Walk):
        horizon: int
        noise: float = 2

        def next_value(self, value, arm, t, noise):
            return self.noise * t / self.horizon

    for walk, advice in (Unseeded, "self.random"), (Remembering, "variable"), (Short, "t, noise"):
        with pytest.raises(TypeError, match=advice):
            true_values(DRIFT, 2, 1, problem=walk)
    assert true_values(DRIFT, 2, 2, problem=Ramp, horizon=4)[:, 0, 0].tolist() == [0, 0.5, 1]


def test_an_edit_counts_from_the_next_reset(monkeypatch):
    env = gym.make("Rising-v0")

    def first_step():
        env.reset(seed=0)
        return env.step(0)[4]["true_values"].tolist()

    assert first_step() == [1, 11]
    monkeypatch.setitem(globals(), "RISE", 2.0)
    assert first_step() == [2, 12]
    monkeypatch.setattr(Rising, "move", lambda self: 3.0)
    assert first_step() == [3, 13]


def read_only_copy(env, folder):
    """As joblib makes one: its arrays are mapped from files, and a write to them is a crash."""
    buffers, mapped = [], []
    pickled = pickle.dumps(env, 5, buffer_callback=lambda data: not data.raw().nbytes or buffers.append(data))
    for index, data in enumerate(buffers):
        (folder / str(index)).write_bytes(data.raw())
        with (folder / str(index)).open("rb") as file:
            mapped.append(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    return pickle.loads(pickled, buffers=mapped)


@pytest.mark.parametrize("env_id", [*ENV_IDS, "FadingWalk-v0"])
@pytest.mark.parametrize("runs", [None, 3])
def test_copies_play_on_even_from_read_only_memory(env_id, runs, tmp_path):
    env = gym.make_vec(env_id, runs, max_episode_steps=40) if runs else gym.make(env_id)
    action = [1] * runs if runs else 1
    env.reset(seed=0)
    env.step(action)
    copies = copy.deepcopy(env), pickle.loads(pickle.dumps(env)), read_only_copy(env, tmp_path)
    expected, *others = ([*(each.step(action) for _ in range(50)), each.reset()] for each in (env, *copies))
    for other in others:
        assert_identical(other, expected)


EVERY_ID = """
import math, gymnasium as gym, gym_bandits
from gym_bandits.problems import Walk

class Talking(Walk):
    def next_value(self, value, arm, t, noise):
        if t == 2 and arm == 0:
            print("step", t)
        return math.exp(-value) + noise

gym_bandits.register("Talking-v0", Talking)
for env_id in "Talking-v0", *gym_bandits.registry.BUILT_IN:
    env = gym.make_vec(env_id, 2, max_episode_steps=4, **{"switch_rate": 0.5} if "Switch" in env_id else {})
    env.reset(seed=1)
    print([(step[1].tolist(), step[4]["true_values"].tolist()) for step in map(env.step, [[0, 1]] * 4)])
"""


def test_plain_python_gives_the_same_numbers_and_prints():
    compiled, plain = (python("-c", EVERY_ID, env=os.environ | {"NUMBA_DISABLE_JIT": off}) for off in "01")
    assert plain == compiled
    assert plain.startswith("step 2\nstep 2\n")


IN_MAIN = """
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from distributed import Client
import gym_bandits
from bandit_agents import UCB
from bandit_experiments import run
from gym_bandits.problems import Walk

class Fading(Walk, reward="gaussian"):
    fade: float = 0.999

    def next_value(self, value, arm, t, noise):
        return self.fade * value + 0.01 * noise

gym_bandits.register("Fading-v0", Fading, fade=0.9)
with (
    ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    Client(n_workers=1, host="127.0.0.1", dashboard_address=None) as client,
):
    for executor, loop in (None, "auto"), (pool, "auto"), (pool, "gym"), (client.get_executor(), "auto"):
        results = run("Fading-v0", {"a": UCB()}, runs=4, steps=50, loop=loop, executor=executor)
        print(results.final("regret", "a").tolist())
"""


def test_a_walk_from_main_reaches_other_processes():
    here, *elsewhere = python("-c", IN_MAIN).splitlines()
    assert elsewhere == [here] * 3
