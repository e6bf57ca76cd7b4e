"""What every id promises."""

import copy
import itertools
import pickle

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st

from support import AGENTS, DRIFT, REFLECTED, assert_identical, each_env, python, true_values
from walks import OPPOSED, WAITS, each_env_or_walk


def make(env_id, runs, **keywords):
    return gym.make_vec(env_id, runs, **keywords) if runs else gym.make(env_id, **keywords)


def pulls(env, steps):
    return [env.step(np.full(env.action_space.shape, step % 3)) for step in range(steps)]


either_form = pytest.mark.parametrize("runs", [None, 3])


def test_importing_only_registers():
    code = "import sys, gym_bandits; print({'numba', 'matplotlib', 'torch'} & set(sys.modules))"
    assert python("-c", code).strip() == "set()"


@each_env_or_walk
def test_gymnasium_accepts_it(env_id):
    check_env(gym.make(env_id).unwrapped)


@each_env_or_walk
def test_a_step_is_consistent_and_of_python_types(env_id):
    env = gym.make(env_id)
    info = env.reset(seed=1)[1]
    best = int(info.pop("true_values").argmax())
    assert_identical(info, {"optimal_action": best, "is_optimal": False, "regret": 0.0})
    for step, (observation, reward, terminated, truncated, info) in enumerate(pulls(env, 200)):
        values = info.pop("true_values")
        regret = float(values.max() - values[step % 3])
        expected = {"optimal_action": int(values.argmax()), "is_optimal": regret == 0, "regret": regret}
        assert_identical(info, expected)
        assert_identical((observation, terminated, truncated), (np.ones(1, np.float32), False, False))
        assert type(reward) is float


@each_env
@pytest.mark.parametrize("mode", AutoresetMode)
@settings(max_examples=12)
@given(runs=st.sampled_from([1, 2, 5, 19]), limit=st.sampled_from([1, 2, 7, 40]), seed=st.integers(0, 2**65))
def test_the_vector_form_equals_sync_vector_env(env_id, mode, runs, limit, seed):
    assert_equals_sync_vector_env(env_id, mode, runs, limit, seed)


@pytest.mark.parametrize("env_id", [OPPOSED, WAITS])
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("runs", "limit", "seed"), [(1, 1, 0), (3, 2, 2**65), (19, 12, 1)])
def test_the_vector_form_of_a_walk_equals_sync_vector_env(env_id, mode, runs, limit, seed):
    """With fewer cases, as each reset of a walk looks for edits to its code."""
    assert_equals_sync_vector_env(env_id, mode, runs, limit, seed)


def assert_equals_sync_vector_env(env_id, mode, runs, limit, seed):
    ours = gym.make_vec(env_id, runs, max_episode_steps=limit, autoreset_mode=mode)
    sync = gym.make_vec(env_id, runs, "sync", {"autoreset_mode": mode}, max_episode_steps=limit)
    rng = np.random.default_rng(seed)

    def reset(mask, seeds=None):
        options = {"reset_mask": mask}
        assert_identical(
            ours.reset(seed=seeds, options=options), sync.reset(seed=seeds, options=dict(options))
        )
        assert "reset_mask" in options

    assert_identical(ours.reset(seed=seed), sync.reset(seed=seed))
    for _ in range(50):
        actions = rng.integers(ours.single_action_space.n, size=runs)
        outcome = ours.step(actions)
        assert_identical(outcome, sync.step(actions))
        assert_identical(ours.np_random_seed, sync.np_random_seed)
        if mode is AutoresetMode.DISABLED and outcome[3].any():
            reset(outcome[3])
        if rng.random() < 0.2 and (mask := rng.random(runs) < 0.5).any():
            reset(mask, [int(seed) if seed % 2 else None for seed in rng.integers(100, size=runs)])


@each_env_or_walk
def test_the_forms_agree_over_many_steps(env_id):
    env = gym.make(env_id, max_episode_steps=-1)
    env.reset(seed=36)
    alone = [outcome[4]["true_values"] for outcome in pulls(env, 2500)]
    assert np.array_equal(true_values(env_id, 70, 2500)[1:, 36], alone)


@each_env_or_walk
@either_form
def test_nothing_returned_shares_memory(env_id, runs):
    env, untouched = make(env_id, runs), make(env_id, runs)
    arrays = []
    for call in [lambda env: env.reset(seed=0)] + [lambda env: pulls(env, 1)[0]] * 4:
        outcome = call(env)
        assert_identical(outcome, call(untouched))
        arrays += [item for item in (*outcome, *outcome[-1].values()) if isinstance(item, np.ndarray)]
        for array in arrays:
            array[...] = 77
    assert not any(np.may_share_memory(*pair) for pair in itertools.combinations(arrays, 2))


@each_env_or_walk
@either_form
def test_copies_go_on_identically(env_id, runs):
    env = make(env_id, runs, max_episode_steps=60)
    env.reset(seed=0)
    pulls(env, 5)
    twins = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    expected = pulls(env, 50), env.reset(), pulls(env, 5)
    for twin in twins:
        assert_identical((pulls(twin, 50), twin.reset(), pulls(twin, 5)), expected)


@each_env_or_walk
def test_problem_seed_fixes_the_values_but_not_the_rewards(env_id):
    values = true_values(env_id, 3, 50, seed=0, problem_seed=9)
    assert (values == true_values(env_id, 1, 50, seed=5, problem_seed=9)).all()
    env = gym.make_vec(env_id, 2, problem_seed=9)
    env.reset(seed=0)
    assert np.array_equal(env.reset()[1]["true_values"][1], values[0, 0])
    assert any(first != second for _, (first, second), *_ in pulls(env, 50))


@each_env_or_walk
@either_form
def test_both_render_modes_show_the_pull(env_id, runs):
    frames = {}
    for mode in "rgb_array", "ansi":
        env = make(env_id, runs, render_mode=mode)
        env.reset(seed=0)
        before = env.render()
        pulls(env, 3)
        frames[mode] = env.render()[0] if runs else env.render()
        assert not np.array_equal(before, env.render())
    assert frames["rgb_array"].dtype == np.uint8
    assert frames["rgb_array"].shape[2] == 3
    assert frames["ansi"].splitlines()[2].endswith("pulled")


@either_form
@pytest.mark.parametrize(("limit", "ends"), [(None, [1000]), (-1, []), (7, [7])])
def test_the_horizon_truncates(runs, limit, ends):
    env = make("Bandit10-Stationary-v0", runs, max_episode_steps=limit)
    env.reset(seed=0)
    outcomes = pulls(env, ends[0] if ends else 1100)
    assert [step for step, outcome in enumerate(outcomes, 1) if np.all(outcome[3])] == ends
    assert not any(np.any(outcome[2]) for outcome in outcomes)


@pytest.mark.parametrize("action", [2, np.int8(2), np.uint64(2), np.array(2), np.array(2, np.uint8)])
def test_any_integer_is_a_good_action(action):
    env = gym.make(DRIFT, means=[0, 0, 5], reward_std=0, drift_std=0)
    env.reset()
    assert env.step(action)[1] == 5


@pytest.mark.parametrize(("runs", "action"), [(None, True), (None, False), (2, [True, False])])
def test_a_bool_is_an_action_as_the_space_says(runs, action):
    env = make(DRIFT, runs, means=[3, 5], reward_std=0, drift_std=0)
    env.reset()
    assert action in env.action_space
    assert np.array_equal(env.step(action)[1], np.where(action, 5, 3))


@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.parametrize(("runs", "action"), [(None, True), (2, [True, False])])
def test_agents_take_a_bool_too(name, runs, action):
    plays = []
    for pulled in action, np.array(action, int):
        agent = copy.deepcopy(AGENTS[name])
        agent.reset(make(DRIFT, runs, n_arms=2).action_space, seed=0)
        for _ in range(5):
            agent.update(pulled, np.ones(np.shape(action)))
        plays.append([agent.act() for _ in range(10)])
    assert_identical(*plays)


@each_env_or_walk
@either_form
def test_reset_and_step_give_the_same_info_keys(env_id, runs):
    """Minari stacks them."""
    env = make(env_id, runs, max_episode_steps=2)
    infos = [env.reset(seed=0)[1], *(outcome[4] for outcome in pulls(env, 4))]
    forms = [{key: (np.shape(x), np.asarray(x).dtype) for key, x in info.items()} for info in infos]
    assert forms == [forms[0]] * 5


@either_form
@pytest.mark.parametrize("seeds", [[None], [7], [2**70], [None, None], [7, None, None]])
def test_np_random_seed_replays_the_episode(runs, seeds):
    env, again = make(DRIFT, runs), make(DRIFT, runs)
    for seed in seeds:
        env.reset(seed=seed)
    if seed is not None:
        assert env.np_random_seed == ((seed, seed + 1, seed + 2) if runs else seed)
    env.np_random.random()
    again.reset(seed=env.np_random_seed)
    assert_identical(pulls(env, 3), pulls(again, 3))


@either_form
def test_np_random_seed_may_be_read_before_the_first_reset(runs):
    env = make(DRIFT, runs)
    again = copy.deepcopy(env)
    seed = env.np_random_seed
    assert seed != again.np_random_seed
    env.reset(), again.reset(seed=seed)
    assert_identical(pulls(env, 3), pulls(again, 3))


def test_np_random_seed_follows_an_autoreset():
    env, again = make(DRIFT, 3, max_episode_steps=4), make(DRIFT, 3)
    env.reset(seed=[5, None, np.int64(1)]), pulls(env, 5)
    again.reset(seed=env.np_random_seed)
    assert_identical(pulls(env, 3), pulls(again, 3))


@either_form
def test_human_mode_shows_each_step_in_a_window_of_its_own(runs):
    env, frames = (make(DRIFT, runs, render_mode=mode) for mode in ("human", "rgb_array"))
    window = env.unwrapped._window
    for call in lambda env: env.reset(seed=0), lambda env: pulls(env, 2):
        assert_identical(call(env), call(frames))
        shown, last = window.image.get_array(), frames.render()[2] if runs else frames.render()
        assert np.array_equal(shown[-193:-1, 1:321], last)
    assert env.render() == ((None,) * 3 if runs else None)
    assert not plt.get_fignums()
    assert_identical(pulls(pickle.loads(pickle.dumps(env)), 1), pulls(env, 1))
    window.image.figure.canvas.callbacks.process("close_event", None)  # the user shuts it
    pulls(env, 1)
    assert window.image is None
    env.close()


@pytest.mark.parametrize(
    ("runs", "action", "named"),
    [
        *[(None, bad, str(bad)) for bad in (10, -1, 1.5, 2**70, None, np.int8(-3), np.nan, "1")],
        (None, [1], r"shape \(1,\)"),
        (2, [0, 10], "10"),
        (2, [-1, 0], "-1"),
        (2, [0, 1.5], "1.5"),
        (2, np.array([0, 2**64 - 1], np.uint64), str(2**64 - 1)),
        (2, [[0], [1]], r"shape \(2, 1\)"),
        (2, 1, r"shape \(\)"),
    ],
)
def test_a_bad_action_is_named_and_changes_nothing(runs, action, named):
    env, untouched = make(DRIFT, runs), make(DRIFT, runs)
    env.reset(seed=0), untouched.reset(seed=0)
    with pytest.raises(ValueError, match=f"action .* got .*{named}"):
        env.step(action)
    assert_identical(pulls(env, 3), pulls(untouched, 3))


@either_form
@pytest.mark.parametrize(
    ("env_id", "keywords", "message"),
    [
        (DRIFT, {"reward_std": -1}, "reward_std .* got -1"),
        (DRIFT, {"drift_std": np.nan}, "drift_std .* got nan"),
        (DRIFT, {"drift_every": 0}, "drift_every .* got 0"),
        (DRIFT, {"drifting_arms": 11}, r"drifting_arms .* \[0, 10\], got 11"),
        (DRIFT, {"n_arms": 2.5}, "n_arms .* got 2.5"),
        (DRIFT, {"n_arms": 100_001}, "100,000"),
        (DRIFT, {"means": [0, 1], "n_arms": 3}, "2 arms, but n_arms is 3"),
        (DRIFT, {"means": [0, np.inf]}, "means .* got inf"),
        (DRIFT, {"means": []}, "means must be a list"),
        (DRIFT, {"means": ["1", 2]}, "means must be a list"),
        (DRIFT, {"problem_seed": -1}, "problem_seed .* got -1"),
        (REFLECTED, {"means": [0.5, 1.2]}, "means .* got 1.2"),
        (REFLECTED, {"reward_std": 1}, "reward_std=1 does not apply"),
        (DRIFT, {"frameskip": 1}, "unexpected keyword argument 'frameskip'"),
    ],
)
def test_a_bad_keyword_is_named(runs, env_id, keywords, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make(env_id, runs, **keywords)


@either_form
def test_step_needs_a_reset(runs):
    with pytest.raises(gym.error.ResetNeeded):
        pulls(make(DRIFT, runs), 1)


def test_a_bad_reset_changes_nothing():
    env, untouched = (
        gym.make_vec(DRIFT, 2, max_episode_steps=3, autoreset_mode="Disabled") for _ in range(2)
    )
    env.reset(seed=0), untouched.reset(seed=0)
    for bad in {"seed": [1]}, {"seed": [1, -1]}, {"seed": 1, "options": {"reset_mask": [1, 0]}}:
        with pytest.raises(ValueError, match=r"seed|reset_mask"):
            env.reset(**bad)
    assert_identical(pulls(env, 3), pulls(untouched, 3))
    with pytest.raises(gym.error.ResetNeeded, match="have ended"):
        pulls(env, 1)
