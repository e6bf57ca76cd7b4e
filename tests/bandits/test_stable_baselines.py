import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor

from gym_bandits.sb3 import BanditVecEnv
from gym_bandits.wrappers import LastPull, VectorLastPull
from support import DRIFT, STATIONARY, assert_identical
from walks import each_env_or_walk


@each_env_or_walk
def test_stable_baselines_accepts_it(env_id):
    check_env(gym.make(env_id, render_mode="rgb_array").unwrapped, skip_render_check=False)


@each_env_or_walk
@pytest.mark.parametrize("wrapped", [False, True])
def test_our_vec_env_equals_dummy_vec_env(env_id, wrapped):
    def make():
        env = gym.make(env_id, max_episode_steps=4, render_mode="rgb_array")
        return LastPull(env) if wrapped else env

    ours = BanditVecEnv(env_id, 3, max_episode_steps=4, wrapper_class=VectorLastPull if wrapped else None)
    dummy, rng = DummyVecEnv([make] * 3), np.random.default_rng(0)
    assert ours.seed(5) == dummy.seed(5)
    for _ in range(2):
        assert_identical(ours.reset(), dummy.reset())
        for actions in rng.integers(3, size=(10, 3)):
            assert_identical(ours.step(actions), dummy.step(actions))
            assert_identical(ours.reset_infos, dummy.reset_infos)
            assert_identical(ours.get_attr("np_random_seed"), dummy.get_attr("np_random_seed"))
    assert_identical(ours.render(), dummy.render())
    assert_identical(ours.env_method("render"), dummy.env_method("render"))
    assert ours.get_attr("observation_space", [1]) == dummy.get_attr("observation_space", [1])


def test_attributes_belong_to_the_whole_batch():
    env = BanditVecEnv(DRIFT, 2)
    assert not env.has_attr("note")
    env.set_attr("note", 1)
    assert env.get_attr("note") == [1, 1]
    with pytest.raises(ValueError, match="name them all"):
        env.set_attr("note", 2, indices=0)


class Tagged(gym.vector.VectorWrapper):
    tag = "old"

    def reset(self, **keywords):
        observations, info = self.env.reset(**keywords)
        return observations, info | {"tag": self.tag}

    def step(self, actions):
        *outcome, info = self.env.step(actions)
        return *outcome, info | {"arm": {"index": actions}, "_arm": actions > 0, "tag": self.tag}


def layered():
    return BanditVecEnv(DRIFT, 2, max_episode_steps=2, wrapper_class=lambda env: VectorLastPull(Tagged(env)))


def test_inner_wrappers_are_reached():
    env = layered()
    assert env.env_is_wrapped(Tagged) == env.env_is_wrapped(VectorLastPull) == [True, True]
    assert env.env_is_wrapped(LastPull, 0) == [False]
    assert env.env_method("get_wrapper_attr", "tag", indices=1) == ["old"]
    assert env.env_method("set_wrapper_attr", "tag", "new") == [True, True]
    assert (env.env.env.tag, env.get_wrapper_attr("tag"), env.get_attr("tag")) == ("new", "new", ["new"] * 2)
    assert not env.set_wrapper_attr("note", 1, force=False)
    assert env.env_method("has_wrapper_attr", "note") == [False, False]


def test_a_wrappers_info_reaches_its_runs_to_the_last_step():
    env = layered()
    env.reset()
    assert [info["tag"] for info in env.reset_infos] == ["old", "old"]
    for _ in range(3):
        first, second = env.step(np.array([0, 4]))[3]
        assert not {"arm", "_arm"} & first.keys()
        assert (second["arm"], second["tag"]) == ({"index": 4}, "old")
        assert second["regret"] == second["true_values"].max() - second["true_values"][4]


class LastArm:
    def predict(self, observations, **_):
        return np.ones(len(observations), int), None


@pytest.mark.parametrize("kind", [DummyVecEnv, SubprocVecEnv, BanditVecEnv])
def test_monitor_and_evaluate_policy_report_the_right_returns(kind):
    env_id, problem = (
        f"gym_bandits:{STATIONARY}",
        {"means": [0, 0.5], "reward_std": 0, "max_episode_steps": 30},
    )
    if kind is BanditVecEnv:
        env = VecMonitor(BanditVecEnv(env_id, 2, **problem))
    else:
        env = make_vec_env(env_id, 2, seed=0, env_kwargs=problem, vec_env_cls=kind)
    assert evaluate_policy(LastArm(), env, 6, return_episode_rewards=True) == ([15] * 6, [30] * 6)
    env.close()


def test_ppo_finds_the_best_arm():
    torch.set_num_threads(1)
    env = BanditVecEnv(STATIONARY, 32, problem_seed=0)
    model = PPO("MlpPolicy", env, gamma=0, n_steps=16, batch_size=128, seed=0, device="cpu").learn(15_000)
    actions, _ = model.predict(np.ones((500, 1), np.float32))
    assert np.mean(actions == env.reset_infos[0]["optimal_action"]) > 0.8
