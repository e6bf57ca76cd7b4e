"""The band of a per-step figure is the 95% interval of the plotted mean."""

import numpy as np
import pytest
from scipy import stats

from bandit_agents import EpsilonGreedy
from bandit_experiments import load, run
from bandit_experiments.measures.metrics import checkpoints
from bandit_experiments.measures.recorder import Outcomes, Recorder
from bandit_experiments.measures.tally import Merger

TESTBED, RANDOM = "Bandit10-Stationary-v0", {"random": EpsilonGreedy(1)}


def covered(curve, truth):
    return (curve.low <= truth) & (truth <= curve.high)


def test_the_band_covers_a_known_mean_at_95_percent_of_its_points():
    results = run(TESTBED, RANDOM, runs=100, steps=20_000, env_kwargs={"means": [0, 0]})
    assert 0.93 < covered(results.curve("step_reward", "random", thin=True), 0).mean() < 0.97


def test_the_band_covers_as_often_when_a_runs_steps_are_correlated():
    """Each run has its own true values, about 0. They move a whole curve, so it takes many studies."""
    studies = (run(TESTBED, RANDOM, runs=8, steps=10_000, seed=seed, workers=1) for seed in range(150))
    shares = [covered(each.curve("step_reward", "random", thin=True), 0).mean() for each in studies]
    assert 0.93 < np.mean(shares) < 0.97


def test_the_band_is_students_interval_of_each_runs_own_mean(tmp_path):
    run(TESTBED, {"agent": EpsilonGreedy(0.3)}, runs=4, steps=2345, out=tmp_path)
    results = load(tmp_path)
    traces = [results.trace("agent", run=index) for index in range(4)]
    rewards, optimal = np.array([[each.rewards, each.regrets == 0] for each in traces]).swapaxes(0, 1)
    for metric, values in ("step_reward", rewards), ("step_optimal", optimal):
        curve = results.curve(metric, "agent", thin=True)
        means = np.array([part.mean(axis=1) for part in np.split(values, curve.steps[:-1], axis=1)])
        half = stats.t.ppf(0.975, 3) * stats.sem(means, axis=1)
        assert curve.low == pytest.approx(means.mean(axis=1) - half, abs=1e-9)
        assert curve.high == pytest.approx(means.mean(axis=1) + half, abs=1e-9)


@pytest.mark.parametrize("level", [0, 1e9])  # large totals are set aside on the way
def test_batches_pool_to_the_moments_of_all_runs(level):
    rewards, merger = level + np.random.default_rng(0).normal(size=(5500, 1, 7)), Merger()
    for batch in rewards[:, :, :3].copy(), rewards[:, :, 3:].copy():
        recorder = Recorder(1, batch.shape[2], 5500, window=3)
        recorder.record(Outcomes(batch, np.zeros_like(batch), np.zeros_like(batch)), None)
        merger.add(*recorder.tallies())
    means = np.array([part.mean(axis=0) for part in np.split(rewards[:, 0], checkpoints(5500)[:-1])])
    mean, squares = merger.total().stretches[:, 0]
    assert mean == pytest.approx(means.mean(axis=1), abs=1e-4)
    assert squares == pytest.approx(7 * means.var(axis=1), abs=1e-3)


def test_a_file_without_stretches_keeps_the_mean_of_its_steps_intervals(tmp_path):
    new = run(TESTBED, RANDOM, runs=5, steps=2000)
    new.save(tmp_path / "new.npz")
    with np.load(tmp_path / "new.npz") as arrays:
        np.savez(tmp_path / "old.npz", **{name: arrays[name] for name in arrays if name != "stretches_0"})
    last_two_steps = new.curve("step_reward", "random").high[-2:]
    old = load(tmp_path / "old.npz").curve("step_reward", "random", thin=True)
    assert old.high[-1] == pytest.approx(last_two_steps.mean())
