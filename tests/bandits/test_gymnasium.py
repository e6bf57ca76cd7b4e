"""Our wrappers, and Gymnasium's own tools over our environments."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

from gym_bandits.wrappers import LastPull, VectorLastPull
from support import DRIFT, STATIONARY, assert_identical

SURE = {"means": [0, 0.5, 2], "reward_std": 0, "max_episode_steps": 4}


def test_last_pull_shows_the_action_and_its_reward():
    env = LastPull(gym.make(STATIONARY, **SURE))
    assert env.reset(seed=0)[0].tolist() == [0, 0, 0, 0]
    assert [env.step(action)[0].tolist() for action in (1, np.array(2))] == [[0, 1, 0, 0.5], [0, 0, 1, 2]]
    with pytest.warns(UserWarning, match="different from the unwrapped|infinity"):
        check_env(env)
    with pytest.raises(TypeError, match="VectorLastPull"):
        LastPull(gym.make_vec(DRIFT))


def test_rescaling_last_pull_leaves_its_unbounded_reward_alone():
    env = LastPull(gym.make(STATIONARY, **SURE))
    high = np.float32([1, 1, 1, np.inf])
    assert env.observation_space == gym.spaces.Box(np.float32([0, 0, 0, -np.inf]), high)
    env = gym.wrappers.RescaleObservation(env, -high, high)
    env.reset(seed=0)
    assert env.step(2)[0].tolist() == [-1, -1, 1, 2]


@pytest.mark.parametrize("inner", ["vector_entry_point", "sync"])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_vector_last_pull_equals_last_pull_on_each_run(mode, inner):
    resets = {"autoreset_mode": mode}
    settings = {"vector_kwargs": resets} if inner == "sync" else resets
    ours = VectorLastPull(gym.make_vec(DRIFT, 3, inner, max_episode_steps=4, **settings))
    each = gym.make_vec(DRIFT, 3, "sync", resets, [LastPull], max_episode_steps=4)
    assert ours.observation_space == each.observation_space
    assert_identical(ours.reset(seed=0), each.reset(seed=0))
    for step, actions in enumerate(np.random.default_rng(0).integers(10, size=(30, 3))):
        assert_identical(outcome := ours.step(actions), each.step(actions))
        mask = (outcome[3] & (mode is AutoresetMode.DISABLED)) | [step % 7 == 1, False, False]
        if mask.any():
            assert_identical(*(env.reset(options={"reset_mask": mask}) for env in (ours, each)))


def test_episode_statistics():
    env = gym.wrappers.RecordEpisodeStatistics(gym.make(STATIONARY, **SURE))
    envs = gym.wrappers.vector.RecordEpisodeStatistics(gym.make_vec(STATIONARY, 2, **SURE))
    env.reset(), envs.reset()
    for _ in range(4):
        env.step(1)
    for _ in range(9):
        envs.step([1, 2])
    assert (list(env.return_queue), list(envs.return_queue), set(envs.length_queue)) == (
        [2],
        [2, 8, 2, 8],
        {4},
    )


def test_normalised_rewards_are_those_of_sync_vector_env():
    inner = (gym.make_vec(DRIFT, 4, mode, max_episode_steps=9, reward_std=30) for mode in (None, "sync"))
    ours, sync = (gym.wrappers.vector.NormalizeReward(env, gamma=0) for env in inner)
    single = gym.wrappers.NormalizeReward(gym.make(DRIFT, reward_std=30), gamma=0)
    ours.reset(seed=0), sync.reset(seed=0), single.reset(seed=0)
    for _ in range(30):
        assert_identical(ours.step([0] * 4), sync.step([0] * 4))
    assert np.std([single.step(0)[1] for _ in range(2000)][100:]) == pytest.approx(1, abs=0.1)


def test_frames_for_a_video():
    with gym.make(DRIFT, render_mode="rgb_array_list") as env:
        env.reset(seed=0)
        for step in range(29):
            env.step(step % 10)
        assert (np.shape(env.render()), env.metadata["render_fps"]) == ((30, 192, 320, 3), 30)


def test_async_vector_env_gives_the_native_numbers():
    native = gym.make_vec(DRIFT, 2, max_episode_steps=3)
    far = gym.vector.AsyncVectorEnv(
        [lambda: gym.make("gym_bandits:Bandit10-Drift-v0", max_episode_steps=3)] * 2, context="spawn"
    )
    assert_identical(native.reset(seed=1), far.reset(seed=1))
    for step in range(9):
        assert_identical(native.step(np.array([step, 0])), far.step(np.array([step, 0])))
    far.close()
