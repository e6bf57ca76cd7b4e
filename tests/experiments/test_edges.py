"""A tuned agent that wins at an edge of its grid is said to, wherever it is shown."""

import pandas as pd
import pytest

from bandit_agents import UCB, EpsilonGreedy, Polynomial
from bandit_experiments import Case, Tuned, grid, load, run, run_suite
from bandit_experiments.cli import commands
from bandit_experiments.results import report
from bandit_experiments.study.tuning import edges_of

TESTBED = "Bandit10-Stationary-v0"
TOO_RANDOM = {"ε-greedy": Tuned(grid(EpsilonGreedy, epsilon=[0.5, 0.7, 0.9]), runs=16)}
NOTE = "ε-greedy was tuned to the lower edge of its grid for epsilon"


class Unchecked:
    def __init__(self, rate):
        self.rate = rate


@pytest.mark.parametrize(
    ("candidates", "expected"),
    [
        (
            [EpsilonGreedy(epsilon) for epsilon in (0.2, 0.1, 0.9)],
            [{}, {"epsilon": "lower"}, {"epsilon": "upper"}],
        ),
        ([EpsilonGreedy(0), EpsilonGreedy(1)], [{}, {}]),
        ([EpsilonGreedy(0.1, size) for size in (None, 0.1, 1)], [{}, {"step_size": "lower"}, {}]),
        ([UCB(window=1), UCB(window=50)], [{}, {"window": "upper"}]),
        ([UCB(discount=0.9), UCB(discount=1)], [{"discount": "lower"}, {}]),
        (
            [EpsilonGreedy(Polynomial(power)) for power in (0.3, 0.5)],
            [{"epsilon.power": "lower"}, {"epsilon.power": "upper"}],
        ),
        ([Unchecked(0), Unchecked(1)], [{"rate": "lower"}, {"rate": "upper"}]),
        ([EpsilonGreedy(0.1), UCB()], [{}, {}]),
        ([UCB()], [{}]),
    ],
)
def test_an_edge_is_an_end_of_the_grid_that_is_no_bound_of_the_setting(candidates, expected):
    tuned = Tuned({str(index): agent for index, agent in enumerate(candidates)})
    assert [edges_of(tuned, winner) for winner in tuned.candidates] == expected


def test_a_corner_is_an_edge_of_both_settings():
    tuned = Tuned(grid(EpsilonGreedy, epsilon=[0.1, 0.2], step_size=[0.1, 0.5]))
    assert edges_of(tuned, list(tuned.candidates)[1]) == {"epsilon": "lower", "step_size": "upper"}


def test_results_say_so_also_from_a_file(tmp_path, capsys):
    played = run(TESTBED, TOO_RANDOM, runs=3, steps=200, out=tmp_path / "out")
    played.save(tmp_path / "saved.npz")
    for results in played, load(tmp_path / "out"), load(tmp_path / "saved.npz"):
        assert results.edges == {"ε-greedy": {"epsilon": "lower"}}
        commands._show(results, tmp_path)
        for shown in repr(results), results._repr_html_(), capsys.readouterr().out:
            assert f"{NOTE}: try smaller values." in shown


def test_a_winner_inside_its_grid_gets_no_note():
    tuned = Tuned(grid(EpsilonGreedy, epsilon=[0, 0.1, 0.9]))
    results = run(TESTBED, {"ε-greedy": tuned}, runs=3)
    assert (results.edges, results.summary().note) == ({}, "")


def test_a_suite_and_its_report_name_the_cases(tmp_path, monkeypatch):
    cases = grid(Case, TESTBED, steps=[200, 210, 220, 230])
    run_suite(cases, TOO_RANDOM, runs=3).save(tmp_path)
    suite, note = load(tmp_path), f"{NOTE} in 'steps=200', 'steps=210', 'steps=220' and 1 more"
    assert note in repr(suite)
    monkeypatch.setattr(report, "MOST_SECTIONS", 0)
    report.write_report(suite, tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert (NOTE in page, page.count("lower edge of epsilon")) == (True, 4)
    assert set(pd.read_csv(tmp_path / "summary.csv")["edge"]) == {"lower edge of epsilon"}
