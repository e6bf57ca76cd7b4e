"""Where an episode ends, where its seed comes from, specs as JSON, and several players in one run."""

import collections
import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode
from scipy import stats

from bandit_agents import UCB, EpsilonGreedy, Greedy
from bandit_experiments import run
from bandit_experiments.cli.commands import list_all
from gym_bandits.sb3 import BanditVecEnv
from support import DRIFT, assert_identical, assert_same_results, true_values
from walks import OPPOSED, WAITS, each_env_or_walk

TABLE = "Bandit-Table-v0"


def rows(count):
    return np.random.default_rng(0).random((count, 2))


def single_end(**keywords):
    env = gym.make(TABLE, **keywords)
    env.reset(seed=0)
    return next(step for step in range(1, 10_000) if env.step(0)[3])


def vector_end(**keywords):
    env = gym.make_vec(TABLE, 2, **keywords)
    env.reset(seed=0)
    return next(step for step in range(1, 10_000) if env.step([0, 1])[3].all())


def stable_baselines_end(**keywords):
    env = BanditVecEnv(TABLE, 2, **keywords)
    env.reset()
    return next(step for step in range(1, 10_000) if env.step(np.array([0, 1]))[2].all())


@pytest.mark.parametrize("end_of", [single_end, vector_end, stable_baselines_end])
@pytest.mark.parametrize(
    ("keywords", "end"),
    [
        ({}, 5000),
        ({"table": rows(7000)}, 7000),
        ({"table": rows(150)}, 150),
        ({"table": rows(1)}, 1),
        ({"table": rows(150), "horizon": 200}, 200),
        ({"table": rows(150), "horizon": 20}, 20),
        ({"table": rows(150), "max_episode_steps": 20}, 20),
        ({"table": rows(150), "max_episode_steps": 200}, 150),
        ({"table": rows(150), "max_episode_steps": -1}, 150),
    ],
)
def test_a_table_ends_its_own_episode(end_of, keywords, end):
    assert end_of(**keywords) == end


@pytest.mark.parametrize(("keywords", "end"), [({}, 150), ({"horizon": 200}, 200)])
@pytest.mark.parametrize("loop", ["compiled", "gym"])
def test_a_study_of_a_table_ends_at_the_same_step(keywords, end, loop):
    results = run(TABLE, {"a": Greedy()}, runs=2, loop=loop, env_kwargs={"table": rows(150), **keywords})
    assert results.setup.steps == end


@pytest.mark.parametrize(("horizon", "shown"), [(None, [0, 1, 2, 0, 0, 1]), (4, [0, 1, 2, 2, 0, 0])])
def test_a_table_starts_again_after_its_end(horizon, shown):
    env = gym.make_vec(TABLE, 2, table=rows(3), horizon=horizon)
    env.reset(seed=0)
    assert np.array_equal([env.step([0, 1])[4]["true_values"][1] for _ in shown], rows(3)[shown])


def test_list_shows_the_steps_of_the_default_table(capsys):
    list_all()
    [line] = (line for line in capsys.readouterr().out.splitlines() if TABLE in line)
    assert line.split("|")[1].strip() == "5,000"


@pytest.mark.parametrize("runs", [None, 3])
@pytest.mark.parametrize("earlier_seeds", [[], [None], [5]])
def test_a_reset_without_a_seed_follows_from_np_random(runs, earlier_seeds):
    def episodes(generator_seed, seeds):
        env = gym.make_vec(OPPOSED, runs) if runs else gym.make(OPPOSED)
        for seed in seeds:
            env.reset(seed=seed)
        env.unwrapped.np_random = np.random.default_rng(generator_seed)
        starts = [env.reset()[1]["true_values"] for _ in range(2)]
        assert_identical(env.reset(seed=env.np_random_seed)[1]["true_values"], starts[-1])
        return np.array(starts)[..., 0]

    starts = episodes(1, earlier_seeds)
    assert_identical(starts, episodes(1, []))
    assert np.unique([starts, episodes(2, earlier_seeds)]).size == 2 * starts.size


@pytest.mark.parametrize("runs", [None, 3])
def test_a_seed_goes_before_np_random(runs):
    env, untouched = (gym.make_vec(OPPOSED, runs) if runs else gym.make(OPPOSED) for _ in range(2))
    env.unwrapped.np_random = np.random.default_rng(1)
    assert_identical((env.reset(seed=4), env.reset()), (untouched.reset(seed=4), untouched.reset()))


@each_env_or_walk
def test_a_spec_comes_back_from_json(env_id):
    env = gym.make(env_id, problem_seed=2)
    again = gym.make(EnvSpec.from_json(env.spec.to_json()))
    assert type(again.unwrapped.problem) is type(env.unwrapped.problem)
    assert_identical((again.reset(seed=0), again.step(1)), (env.reset(seed=0), env.step(1)))


@pytest.mark.parametrize("env_id", [DRIFT, OPPOSED, WAITS])
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("players", [1, 3])
def test_each_player_gets_what_an_environment_of_its_own_gives(env_id, mode, players):
    def make(**keywords):
        return gym.make_vec(env_id, 5, max_episode_steps=4, autoreset_mode=mode, **keywords)

    def share(info, player):
        own = {key: info[key][:, player] for key in info.keys() & {"regret", "is_optimal"}}
        final = {"final_info": share(info["final_info"], player)} if "final_info" in info else {}
        return info | own | final

    def reset(**keywords):
        observations, info = shared.reset(**keywords)
        for player, env in enumerate(separate):
            assert_identical((observations, share(info, player)), env.reset(**keywords))

    shared, separate = make(players=players), [make() for _ in range(players)]
    reset(seed=0)
    for step, actions in enumerate(np.random.default_rng(0).integers(3, size=(14, 5, players))):
        assert actions in shared.action_space
        observations, rewards, terminated, truncated, info = shared.step(actions)
        for player, env in enumerate(separate):
            own = observations, rewards[:, player], terminated, truncated, share(info, player)
            assert_identical(own, env.step(actions[:, player]))
        mask = (truncated & (mode is AutoresetMode.DISABLED)) | (np.arange(5) == step)
        if mask.any():
            reset(options={"reset_mask": mask})


def test_the_standard_loop_drives_one_environment_from_make_vec(monkeypatch):
    calls, make_vec = [], gym.make_vec

    class Noting(gym.vector.VectorWrapper):
        def reset(self, **keywords):
            calls.append("reset")
            return super().reset(**keywords)

        def step(self, actions):
            calls.append(actions.shape)
            return super().step(actions)

    agents = {"ucb": UCB(), "epsilon": EpsilonGreedy(0.1)}
    monkeypatch.setattr(gym, "make_vec", lambda *given, **keywords: Noting(make_vec(*given, **keywords)))
    results = run(DRIFT, agents, runs=5, steps=12, loop="gym", workers=1)
    assert calls == ["reset", *[(5, 2)] * 12]
    assert_same_results(results, run(DRIFT, agents, runs=5, steps=12, loop="compiled"))


@pytest.mark.parametrize("drifting", [0, 1, 2, 4, 5])
def test_drifting_arms_is_a_fresh_uniform_choice_of_that_many(drifting):
    moved = np.diff(true_values(DRIFT, 100, 100, n_arms=5, drifting_arms=drifting), axis=0) != 0
    assert (moved.sum(axis=2) == drifting).all()
    subsets = moved @ 2 ** np.arange(5)
    pairs = collections.Counter(zip(subsets[::2].flat, subsets[1::2].flat, strict=True))
    assert len(pairs) == math.comb(5, drifting) ** 2
    assert len(pairs) == 1 or stats.chisquare(list(pairs.values())).pvalue > 0.001
