"""Each kind of bandit follows its definition."""

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

from gym_bandits.core.streams import MOVE, WHETHER, Cells
from support import DRIFT, REFLECTED, STATIONARY, assert_mean, true_values

TABLE = "Bandit-Table-v0"


def test_stationary_values_are_drawn_for_each_run_and_stay():
    values = true_values(STATIONARY, 20_000, 2)
    assert (values == values[0]).all()
    assert len(np.unique(values[0], axis=0)) == 20_000
    assert_mean(values[0].max(axis=1), 1.539)


def test_drift_reaches_a_standard_deviation_of_one():
    env = gym.make_vec(DRIFT, 500)
    assert not env.reset(seed=0)[1]["true_values"].any()
    for _ in range(10_000):
        *_, truncated, info = env.step(np.zeros(500, int))
    assert truncated.all()
    assert_mean(info["true_values"] ** 2, 1)


@pytest.mark.parametrize("std", [0.01, 0.4, 3])
def test_a_reflected_walk_takes_the_move_its_opposite_or_none(std):
    values = true_values(REFLECTED, 20, 300, drift_std=std)
    moves = np.diff(true_values(DRIFT, 20, 300, drift_std=std), axis=0)  # the same seed draws the same moves
    assert np.allclose(values[0], np.arange(1, 11) / 11)
    ahead, back = values[:-1] + moves, values[:-1] - moves
    inside = [abs(ahead - 0.5) <= 0.5, abs(back - 0.5) <= 0.5]
    np.testing.assert_allclose(values[1:], np.select(inside, [ahead, back], values[:-1]), atol=1e-9)


@pytest.mark.parametrize("env_id", [DRIFT, REFLECTED])
def test_only_some_arms_move_on_some_steps(env_id):
    moved = np.diff(true_values(env_id, 1000, 12, drift_every=3, drifting_arms=2, n_arms=5), axis=0) != 0
    assert (moved.sum(axis=2).T == [0, 0, 2] * 4).all()
    _, pairs = np.unique(moved[2::3].reshape(-1, 5), axis=0, return_counts=True)
    assert len(pairs) == 10
    assert stats.chisquare(pairs).pvalue > 1e-3


@pytest.mark.parametrize("n_arms", [1, 2, 5, 13])
def test_one_drifting_arm_is_the_first_that_selection_sampling_takes_and_gets_its_own_normal(n_arms):
    cells = Cells(np.arange(203, dtype=np.uint64), np.ones(203, int))
    taken = cells.uniforms(WHETHER, n_arms) * np.arange(n_arms, 0, -1)[:, None] < 1
    moving = np.arange(n_arms)[:, None] == taken.argmax(axis=0)
    moves = true_values(DRIFT, 203, 1, n_arms=n_arms, drifting_arms=1, drift_std=1)[1]
    np.testing.assert_array_equal(moves.T, np.where(moving, cells.normals(MOVE, n_arms), 0))


@pytest.mark.parametrize("env_id", [DRIFT, TABLE])
def test_runs_at_different_steps_each_move_at_their_own(env_id):
    truth = np.zeros((33, 5, 3))  # [step, run, arm]
    if env_id == DRIFT:
        keywords = {"n_arms": 3, "drift_every": 5}
        for t in range(1, 33):
            noise = Cells(np.arange(5, dtype=np.uint64), np.full(5, t)).normals(MOVE, 3).T.astype(float)
            truth[t] = truth[t - 1] + 0.01 * noise * (t % 5 == 0)
    else:
        table = {1: [0.1, 0.5, 0.5], 4: [0.9, 0.2, 0.3], 5: [0.0, 0.1, 0.2], 18: [0.4, 0.4, 0.4]}
        keywords = {"table": table}
        for first, row in table.items():
            truth[first:] = row
    env, actions, late = gym.make_vec(env_id, 5, **keywords), np.zeros(5, int), np.arange(5) < 2
    env.reset(seed=0), env.step(actions), env.step(actions)
    env.reset(seed=0, options={"reset_mask": late})
    for step in range(1, 31):
        expected, info = truth[np.where(late, step, step + 2), range(5)], env.step(actions)[4]
        np.testing.assert_array_equal(info["true_values"], expected)
        np.testing.assert_array_equal(info["optimal_action"], expected.argmax(axis=1))
        np.testing.assert_array_equal(info["regret"], expected.max(axis=1) - expected[:, 0])


def test_values_move_before_the_arm_pays():
    env = gym.make(DRIFT, reward_std=0)
    env.reset(seed=0)
    _, reward, _, _, info = env.step(4)
    assert reward == info["true_values"][4] != 0


def test_rewards_follow_their_family():
    gaussian = gym.make_vec(STATIONARY, 50_000, means=[3, 0], reward_std=2)
    bernoulli = gym.make_vec(REFLECTED, 60_000, means=[0, 0.3, 1], drift_std=0)
    gaussian.reset(seed=0), bernoulli.reset(seed=0)
    assert stats.kstest(gaussian.step(np.zeros(50_000, int))[1], stats.norm(3, 2).cdf).pvalue > 1e-3
    never, sometimes, always = bernoulli.step(np.repeat([0, 1, 2], 20_000))[1].reshape(3, -1)
    assert (set(never), set(sometimes), set(always)) == ({0}, {0, 1}, {1})
    assert_mean(sometimes, 0.3)


def test_any_arm_tied_for_best_is_optimal():
    env = gym.make_vec(STATIONARY, 9, means=[0, 1, 1])
    env.reset(seed=0)
    info = env.step([0, 1, 2] * 3)[4]
    assert info["optimal_action"].tolist() == [1] * 9
    assert info["is_optimal"].tolist() == [False, True, True] * 3


def test_value_mean_shifts_the_testbed():
    assert true_values(STATIONARY, 9, 0, value_mean=4) == pytest.approx(true_values(STATIONARY, 9, 0) + 4)


def test_bernoulli_values_are_fixed():
    assert (true_values("Bandit10-Bernoulli-v0", 2, 3, n_arms=3) == [0.25, 0.5, 0.75]).all()


@pytest.mark.parametrize(("keywords", "rate"), [({}, 0.001), ({"switch_rate": 0.3}, 0.3)])
def test_a_switch_draws_all_values_again(keywords, rate):
    values = true_values("Bandit10-Switching-v0", 500, 1000, **keywords)
    changed = np.diff(values, axis=0) != 0
    assert np.array_equal(changed.all(axis=2), changed.any(axis=2))
    assert_mean(changed[..., 0], rate)
    for drawn in values[0], values[1:][changed]:
        assert stats.kstest(drawn.ravel(), "uniform").pvalue > 1e-3


def test_restless_values_start_in_their_long_run_distribution():
    values = true_values("Bandit4-Restless-v0", 2000, 300)
    moves = values[1:] - 0.9836 * values[:-1] - 0.0164 * 50
    assert stats.kstest(moves[::10].ravel(), stats.norm(0, 2.8).cdf).pvalue > 1e-3
    for step in 0, 300:
        assert (
            stats.kstest(values[step].ravel(), stats.norm(50, 2.8 / (1 - 0.9836**2) ** 0.5).cdf).pvalue > 1e-3
        )
    env = gym.make_vec("Bandit4-Restless-v0", 5000)
    env.reset(seed=0)
    _, rewards, _, _, info = env.step(np.zeros(5000, int))
    assert_mean((rewards - info["true_values"][:, 0]) ** 2, 16)


@pytest.mark.parametrize(
    "table",
    [[[0, 1], [0, 1], [0.5, 0.2]], {3: [0.5, 0.2], 1: [0, 1]}, {"1": [0, 1], "3": np.array([0.5, 0.2])}],
)
def test_a_tables_last_row_holds(table):
    assert true_values(TABLE, 2, 5, table=table)[:, 1].tolist() == [[0, 1]] * 3 + [[0.5, 0.2]] * 3


def test_the_default_table_is_p1():
    values = true_values(TABLE, 1, 4001)[[1000, 1001, 2001, 3001, 4001], 0]
    assert values.tolist() == [
        [0.3, 0.5, 0.9],
        [0.3, 0.2, 0.9],
        [0.3, 0.2, 0.1],
        [0.7, 0.2, 0.1],
        [0.7, 0.5, 0.1],
    ]


def test_runs_at_different_steps_read_different_rows():
    env = gym.make_vec(TABLE, 2, table=np.arange(9)[:, None] * 10, reward="gaussian", reward_std=0)
    env.reset(seed=0), env.step([0, 0]), env.reset(options={"reset_mask": np.array([False, True])})
    assert [env.step([0, 0])[1].tolist() for _ in range(2)] == [[10, 0], [20, 10]]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"table": {2: [0.5]}}, "start at step 1"),
        ({"table": {0: [0.5]}}, "step in table .* got 0"),
        ({"table": {1: [0.5], 5: [0.5, 0.5]}}, "all of one length"),
        ({"table": [0.5, 0.5]}, "rows of numbers"),
        ({"table": [[0.5, 2]]}, "table .* got 2"),
        ({"n_arms": 4}, "3 arms, but n_arms is 4"),
        ({"means": [0.5] * 3}, "means does not apply"),
        ({"reward_std": 2}, "reward_std=2.0 does not apply"),
        ({"reward": "poisson"}, "got 'poisson'"),
    ],
)
def test_a_bad_table_is_named(keywords, message):
    with pytest.raises(ValueError, match=message):
        gym.make(TABLE, **keywords)
