"""Grids, cases, tuning, and suites of them."""

import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from bandit_agents import KLUCB, UCB, EpsilonGreedy, Polynomial
from bandit_experiments import Case, Tuned, grid, load, run, run_suite
from bandit_experiments.jobs.suite_job import SuiteJob
from bandit_experiments.simulation.tasks import Task

pytestmark = pytest.mark.usefixtures("small_parts")

DRIFT = "Bandit10-Drift-v0"
CASES = grid(Case, DRIFT, drift_std=[0.01, 0.3], steps=60)
CANDIDATES = grid(EpsilonGreedy, epsilon=[0.9, 0.1, 0.3], step_size=0.3)
AGENTS = {"tuned": Tuned(CANDIDATES, runs=48), "plain": EpsilonGreedy()}


@pytest.fixture
def played(monkeypatch):
    tasks, play = [], Task.play
    monkeypatch.setattr(Task, "play", lambda task, *tick: (play(task, *tick), tasks.append(task))[0])
    return tasks


def work(tasks, tuning):
    return sum(len(task.agents) * len(task.runs) for task in tasks if task.tuning == tuning)


def numbers(suite):
    return [
        (
            case,
            results.setup.tuning,
            results.chosen,
            [results.final("regret", a).tolist() for a in results.agents],
        )
        for case, results in suite.items()
    ]


def test_a_grid_names_every_combination():
    made = grid(UCB, c=np.array([0.1 + 0.2, 1]), window=range(5, 7))
    assert list(made) == [f"UCB(c={c}, window={w})" for c in ("0.3", "1") for w in (5, 6)]
    assert [(agent.c, agent.window) for agent in made.values()] == [
        (0.1 + 0.2, 5),
        (0.1 + 0.2, 6),
        (1, 5),
        (1, 6),
    ]
    assert list(grid(UCB, c=[1.0, 1.0000001])) == ["UCB(c=1)", "UCB(c=1.0000001)"]
    assert len(grid(EpsilonGreedy, step_size=[lambda n: 1 / n, lambda n: 0.1])) == 2
    nested = grid(EpsilonGreedy, step_size=[0.1, grid(Polynomial, power=[0.6, 0.8])])
    assert nested["EpsilonGreedy(step_size=Polynomial(power=0.8))"].step_size == Polynomial(0.8)
    assert len(grid(UCB, c=[1, 2], window=5) | grid(UCB, c=[1, 2], discount=0.9)) == 4


def test_a_grid_passes_some_lists_whole():
    whole = {"means": [0, 1], "table": [[0, 1]], "columns": ["a", "b"], "reward_std": (1, 2)}
    assert list(grid(dict, **whole).values()) == [whole]
    cases = grid(Case, DRIFT, means=[0, 1], reward_std=[3, [1, 2]])
    assert {name: case.env_kwargs["reward_std"] for name, case in cases.items()} == {
        "reward_std=3": 3,
        "reward_std=[1, 2]": [1, 2],
    }


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: grid(UCB, c=range(10**30)), "up to 10,000"),
        (lambda: grid(UCB, c=range(101), window=range(100)), "up to 10,000"),
        (lambda: grid(UCB, c=[]), "at least one"),
        (lambda: grid(UCB, c=[1, 1.0]), "twice"),
        (lambda: CASES | grid(Case, DRIFT, drift_std=[0.01], n_arms=3), "both sides"),
        (lambda: Tuned([]), "number of candidates"),
        (lambda: Tuned(UCB()), "dict or a list"),
        (lambda: run(DRIFT, {"a": Tuned([UCB])}), "not a class"),
        (lambda: run(DRIFT, {"a": CANDIDATES}), "wrap it in Tuned"),
        (lambda: run_suite({"a": DRIFT}, AGENTS), "must be a Case"),
        (lambda: run_suite({**CASES, "last": Case(DRIFT, n_arms=0)}, AGENTS), "case 'last': n_arms"),
        (lambda: run_suite(grid(Case, DRIFT, steps=range(1, 999)), {"a": Tuned([UCB()] * 101)}), "100,000"),
        (lambda: run_suite(grid(Case, DRIFT, steps=range(1, 999)), AGENTS, runs=10**7), "of memory"),
    ],
)
def test_bad_input_is_refused_before_any_work(played, call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
    assert not played


def test_cases_written_by_hand_are_a_sweep_only_if_they_make_a_grid():
    def swept(*cases):
        return list(SuiteJob(dict(zip("abc", cases, strict=False)), AGENTS).swept.values())

    assert swept(Case(DRIFT), Case(DRIFT, drift_std=0.5)) == [{"drift_std": 0.01}, {"drift_std": 0.5}]
    assert swept(Case(DRIFT), Case(DRIFT, 5)) == [{"steps": 10_000}, {"steps": 5}]
    assert swept(Case(DRIFT), Case("Bandit4-Restless-v0")) == [{}, {}]
    assert swept(Case(DRIFT, n_arms=3), Case(DRIFT, drift_std=0.5)) == [{}, {}]


def test_tuning_picks_the_lowest_regret_on_other_runs_and_scores_it_as_run_does():
    suite = run_suite(CASES, AGENTS, runs=20, seed=3)
    for name, case in CASES.items():
        sizes = {"steps": 60, "env_kwargs": case.env_kwargs}
        trial = run(DRIFT, CANDIDATES, runs=48, seed=3 + 2**64, **sizes)
        means = {each: trial.final("regret", each).mean() for each in CANDIDATES}
        best = min(means, key=means.get)
        assert suite[name].setup.tuning["tuned"] == pytest.approx(means)
        assert suite[name].chosen == {"tuned": best}
        assert not set(trial.seeds) & set(suite[name].seeds)
        alone = run(DRIFT, AGENTS | {"tuned": CANDIDATES[best]}, runs=20, seed=3, **sizes)
        assert numbers({name: alone})[0][-1] == numbers({name: suite[name]})[0][-1]


def test_the_choice_does_not_depend_on_how_the_work_is_done():
    agents = {"tuned": Tuned(list(CANDIDATES.values()), runs=400)}
    expected = numbers(run_suite(CASES, agents, runs=4, workers=1))
    with ThreadPoolExecutor(2) as executor:
        for how in {"workers": 4}, {"loop": "gym"}, {"executor": executor}:
            assert numbers(run_suite(CASES, agents, runs=4, **how)) == expected


def test_agents_may_differ_by_case():
    cases = {"coins": Case("Bandit10-Bernoulli-v0", 20), "drift": Case(DRIFT, 20)}
    suite = run_suite(cases, lambda case: {"kl": KLUCB()} if case.bernoulli else {"ucb": UCB()}, runs=2)
    assert [results.agents for results in suite.values()] == [["kl"], ["ucb"]]
    with pytest.raises(ValueError, match="in the case 'drift'"):
        run_suite(cases, {"kl": KLUCB()}, runs=2)


def test_a_case_is_scored_while_another_is_still_tuned(monkeypatch):
    scored, play = threading.Event(), Task.play

    def held_up(task, tick):
        if task.experiment.env_kwargs["drift_std"] == 0.3 and not task.tuning:
            scored.set()
        if task.experiment.env_kwargs["drift_std"] == 0.01:
            assert scored.wait(30)
        return play(task, tick)

    monkeypatch.setattr(Task, "play", held_up)
    assert len(run_suite(CASES, {"tuned": Tuned([UCB()], runs=4)}, runs=4, workers=2)) == 2


def test_memory_does_not_grow_with_the_losers():
    def peak(count):
        agents = {"tuned": Tuned(grid(EpsilonGreedy, epsilon=np.linspace(0, 1, count)), runs=1)}
        tracemalloc.start()
        run(DRIFT, agents, runs=1, steps=5000, workers=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(96) - peak(32) < 64 * 10_000  # one candidate's curves would take 250,000 bytes


@pytest.mark.parametrize("tasks_before_the_break", range(4))
def test_a_break_loses_only_the_task_in_progress(tmp_path, monkeypatch, played, tasks_before_the_break):
    expected, play = numbers(run_suite(CASES, AGENTS, runs=20)), Task.play
    played.clear()
    with monkeypatch.context() as patch:
        patch.setattr(
            Task, "play", lambda *args: play(*args) if len(played) < tasks_before_the_break else 1 / 0
        )
        with pytest.raises(ZeroDivisionError):
            run_suite(CASES, AGENTS, runs=20, workers=1, out=tmp_path)
    assert numbers(run_suite(CASES, AGENTS, runs=20, out=tmp_path)) == expected == numbers(load(tmp_path))
    assert (work(played, tuning=True), work(played, tuning=False)) == (2 * 3 * 48, 2 * 2 * 20)


def test_a_folder_plays_only_what_is_new(tmp_path, played):
    def new_work(epsilons, tuning_runs, runs):
        played.clear()
        agents = {"tuned": Tuned(grid(EpsilonGreedy, epsilon=epsilons), tuning_runs), "plain": UCB()}
        results = run("Bandit10-Stationary-v0", agents, runs=runs, steps=100, out=tmp_path)
        return results.chosen["tuned"], work(played, tuning=True), work(played, tuning=False)

    assert new_work([1, 0.7], 32, 10) == ("EpsilonGreedy(epsilon=0.7)", 64, 20)
    assert new_work([1, 0.7], 32, 15) == ("EpsilonGreedy(epsilon=0.7)", 0, 10)
    assert new_work([1, 0.7], 40, 15) == ("EpsilonGreedy(epsilon=0.7)", 16, 0)
    assert new_work([1, 0.7, 0.1], 40, 15) == ("EpsilonGreedy(epsilon=0.1)", 40, 15)
