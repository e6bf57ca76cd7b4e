import dataclasses

import numpy as np
import pytest
from scipy import stats

from bandit_agents import EpsilonGreedy, Greedy, Softmax
from bandit_experiments import Results, run
from bandit_experiments.measures.statistics import against_the_best, holm
from support import DRIFT, STATIONARY


def test_intervals_and_comparisons_err_one_time_in_twenty():
    # Both agents play at random, by different draws, so each earns 0.5 a step.
    agents, problem = {"a": EpsilonGreedy(1), "b": Softmax(1e9)}, {"means": [0, 0.5, 1]}
    misses, alarms = 0, 0
    for seed in range(600):
        results = run(STATIONARY, agents, runs=6, steps=30, seed=seed, env_kwargs=problem)
        curve = results.curve("reward_rate", "a")
        misses += not curve.low[-1] <= 0.5 <= curve.high[-1]
        alarms += results.compare("a", "b", "regret").p_value < 0.05
    assert misses == pytest.approx(30, abs=16)  # three standard deviations
    assert alarms == pytest.approx(30, abs=16)


def test_compare_is_scipys_paired_test():
    results = run(DRIFT, {"a": EpsilonGreedy(0.1), "b": EpsilonGreedy(0.2)}, runs=40, steps=500)
    first, second = results.final("regret", "a"), results.final("regret", "b")
    test = stats.ttest_rel(first, second)
    expected = np.mean(first - second), *test.confidence_interval(), test.pvalue
    assert results.compare("a", "b", "regret") == pytest.approx(expected)


def test_holm():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm(np.array([0.6, 0.7])).tolist() == [1, 1]


def test_picking_the_best_is_paid_for():
    assert against_the_best(np.array([0.03])) == pytest.approx([0.03])  # two agents: the plain test
    # Four agents have 3 rivals each, so these are 1.5 times as large before Holm's 4, 3 and 2.
    assert against_the_best(np.array([0.02, 0.001, 0.01])) == pytest.approx([0.06, 0.006, 0.045])


@pytest.mark.parametrize(("equal", "poor"), [(2, 0), (3, 3), (14, 0), (50, 1)])
def test_equally_good_agents_are_called_worse_in_one_study_in_twenty_at_most(equal, poor):
    small, random = run(DRIFT, {"a": Greedy()}, runs=1, steps=1), np.random.default_rng(0)
    names, studies = [str(index) for index in range(equal + poor)], 12_000 // (equal + poor)
    setup = dataclasses.replace(small.setup, runs=30, agents=dict.fromkeys(names))
    alarms = found = 0
    for _ in range(studies):
        finals = random.normal(size=(len(names), 8, 30)) + random.normal(size=30)
        finals[equal:] += 2
        tallies = {name: small.tallies["a"]._replace(finals=finals[int(name)]) for name in names}
        worse = [int(row[0]) for row in Results(setup, tallies).ranking().rows if row[2] == "worse"]
        alarms += any(index < equal for index in worse)
        found += sum(index >= equal for index in worse)
    assert alarms <= stats.binom.ppf(0.99, studies, 0.05)
    assert found >= 0.95 * poor * studies


@pytest.mark.parametrize("metric", ["regret", "reward_rate"])
def test_the_ranking_calls_a_tie_a_tie(metric):
    agents = {"random": EpsilonGreedy(1), "first": EpsilonGreedy(), "twin": EpsilonGreedy()}
    results = run(STATIONARY, agents, runs=50)
    assert results.compare("first", "twin", metric) == (0, 0, 0, 1)
    verdicts = [(row[0], row[2]) for row in results.ranking(metric).rows]
    assert verdicts == [("first", "best"), ("twin", "tie"), ("random", "worse")]


def test_one_run_gives_no_interval_and_no_warning():
    results = run(DRIFT, {"a": Greedy(), "b": EpsilonGreedy()}, runs=1, steps=50)
    assert np.isnan(results.curve("regret", "a")[2:]).all()
    assert np.isnan(results.compare("a", "b")[1:]).all()
    assert results.ranking().rows[1][2] == "untested"
    assert "±" not in str(results)
    assert "nan" not in str(results)
    results.plot().canvas.draw()
