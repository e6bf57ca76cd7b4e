"""A trace is the stored run itself, and the report shows it."""

import html
import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from bandit_agents import CUSUM, UCB, Agent, EpsilonGreedy
from bandit_experiments import Case, Learner, Tuned, load, run, run_suite
from bandit_experiments.results import report
from support import DRIFT


class Always(Agent):
    def __init__(self, arm=1):
        self.arm = arm

    def start(self):
        pass

    def choose(self):
        return np.full(self.n_runs, self.arm)

    def learn(self, actions, rewards):
        pass


def at_random(env, seed):
    for _ in range(70):
        env.step(env.action_space.sample())


@pytest.fixture(scope="module")
def results():
    agents = {
        "greedy": EpsilonGreedy(0.1, 0.5),
        "lambda": EpsilonGreedy(lambda t: 0.2),
        "own": Always(3),
        "learner": Learner(at_random),
    }
    return run(DRIFT, agents, runs=5, steps=60, seed=4)


@pytest.fixture
def loaded(results, tmp_path):
    results.save(tmp_path / "r.npz")
    return load(tmp_path / "r.npz")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("agent", ["greedy", "lambda", "own", "learner"])
def test_a_trace_is_the_run_that_was_scored(results, agent):
    traces = [results.trace(agent, run=index) for index in np.arange(5)]
    assert [each.regrets.cumsum()[-1] for each in traces] == results.final("regret", agent).tolist()
    assert np.mean([each.rewards for each in traces], 0) == pytest.approx(
        results.curve("step_reward", agent).mean
    )
    trace = traces[2]
    assert (trace.regrets == trace.true_values.max(1) - trace.true_values[range(60), trace.actions]).all()
    assert (trace.values is None) == (agent in ("own", "learner"))


def test_values_are_the_estimates_after_each_step(results):
    trace, estimates = results.trace("greedy", run=1), np.zeros(10)
    for action, reward, values in zip(trace.actions, trace.rewards, trace.values, strict=True):
        estimates[action] += 0.5 * (reward - estimates[action])
        assert values == pytest.approx(estimates)


def test_loaded_results_rebuild_the_agent_or_say_what_to_pass(results, loaded):
    for agent in "greedy", "own":
        assert (loaded.trace(agent, 4).rewards == results.trace(agent, 4).rewards).all()
    with pytest.raises(ValueError, match="using="):
        loaded.trace("lambda", 0)
    again = loaded.trace("lambda", 0, using=EpsilonGreedy(lambda t: 0.2))
    assert (again.actions == results.trace("lambda", 0).actions).all()


def test_changed_code_is_refused(loaded, monkeypatch):
    monkeypatch.setattr(Always, "choose", lambda self: np.zeros(self.n_runs, int))
    with pytest.raises(ValueError, match="does not repeat"):
        loaded.trace("own", 0)


@pytest.mark.parametrize(("agent", "index"), [("own", 5), ("own", -1), ("own", 0.5), ("nobody", 0)])
def test_a_run_or_an_agent_that_was_not_played_is_refused(results, agent, index):
    with pytest.raises(ValueError, match="must be"):
        results.trace(agent, index)


def test_the_figure_plots_values_estimates_and_pulls_by_name():
    table = pd.DataFrame({"$a_": [0.9] * 10 + [0.1] * 10, "b": 0.5})
    trace = run("Bandit-Table-v0", {"u": UCB()}, runs=1, env_kwargs={"table": table}).trace("u")
    figure, ax = plt.subplots()
    assert trace.plot(ax=ax, labels={"b": r"$\beta$"}) is figure
    figure.draw_without_rendering()
    above, below = figure.axes
    assert [line.get_ydata().tolist() for line in above.lines] == np.c_[table, trace.values].T.tolist()
    assert below.images[0].get_array()[..., 3].argmax(0).tolist() == trace.actions.tolist()
    assert below.lines[0].get_ydata().tolist() == [0] * 10 + [1] * 10
    ticks = [(tick.get_text(), tick.get_parse_math()) for tick in below.get_yticklabels()]
    assert ticks == [("$a_", False), (r"$\beta$", True)]


def test_the_dataframe_has_a_row_for_each_step(results):
    trace, columns = results.trace("greedy"), ["step", "action", "reward", "regret"]
    frame, truth = trace.to_dataframe(), [f"true_value_{arm}" for arm in range(10)]
    assert list(frame) == [*columns, *truth, *(f"estimate_{arm}" for arm in range(10))]
    expected = np.c_[1:61, trace.actions, trace.rewards, trace.regrets, trace.true_values, trace.values]
    assert (frame.to_numpy() == expected).all()
    assert frame["action"].dtype == np.int64
    assert list(results.trace("own").to_dataframe()) == [*columns, *truth]


def test_memory_is_read_after_each_step(results, loaded):
    trace = loaded.trace("greedy", 3)
    assert (trace.memory("counts") == np.eye(10)[trace.actions].cumsum(axis=0)).all()
    assert (trace.memory("values") == trace.values).all()
    assert results.trace("own").memory("arm").tolist() == [3] * 60


def test_a_detectors_memory_is_read_and_drawn():
    agent = UCB(restart=CUSUM(warm_up=2, slack=0.25, threshold=2, exploration=0))
    table = {"table": [[0.0]] * 3 + [[1.0]] * 4}  # one arm, whose rewards are certain
    trace = run("Bandit-Table-v0", {"u": agent}, runs=1, env_kwargs=table).trace("u")
    rise = [0, 0, 0, 0.75, 1.5, 0, 0]  # the alarm comes at 2.25
    assert trace.memory("restart.rise").tolist() == [[each] for each in rise]
    _, between, _ = trace.plot(memory="restart.rise", ax=plt.subplots()[1]).axes
    assert (between.get_ylabel(), between.lines[0].get_ydata().tolist()) == ("restart.rise", rise)
    with pytest.raises(ValueError, match=r"no numbers named 'rise'.* restart\.rise"):
        trace.memory("rise")


def test_memory_that_cannot_be_read_is_refused(results, monkeypatch):
    with pytest.raises(ValueError, match="is a Learner"):
        results.trace("learner").memory("values")
    trace = results.trace("own")
    monkeypatch.setattr(Always, "choose", lambda self: np.zeros(self.n_runs, int))
    with pytest.raises(ValueError, match="does not repeat its action at step 1"):
        trace.memory("arm")


def test_the_figure_colours_the_arms_that_are_asked_for(results):
    trace = results.trace("greedy")
    above, between, _ = trace.plot(arms=["arm 7", np.int64(2), 7], memory="counts").axes
    assert [text.get_text() for text in above.texts] == ["arm 7", "arm 2"]
    assert [line.get_ydata().tolist() for line in above.lines[-2:]] == trace.values.T[[7, 2]].tolist()
    assert [line.get_ydata()[-1] for line in between.lines] == [sum(trace.actions == arm) for arm in (7, 2)]


@pytest.mark.parametrize("arms", [10, [-1], [0.5], "left", [], range(8)])
def test_arms_that_cannot_be_drawn_are_refused(results, arms):
    with pytest.raises(ValueError, match=r"arms? must"):
        results.trace("own").plot(arms=arms)


def page_of(results, folder, monkeypatch, **options):
    monkeypatch.setattr(report, "save_figure", lambda figure, path: path.touch())
    report.write_report(results, folder, **options)
    return html.unescape((folder / "report.html").read_text("utf-8"))


def test_the_report_shows_the_median_and_the_worst_run(tmp_path, monkeypatch):
    results = run(DRIFT, {"own": Always(3)}, runs=5, steps=20)
    page, order = (
        page_of(results, tmp_path, monkeypatch, format="svg"),
        results.final("regret", "own").argsort(),
    )
    assert f"run {order[2]} is its median run and run {order[4]} its worst" in page
    assert "Always(arm=3)" in page
    assert {"median_run", "worst_run", "spread"} < {path.stem for path in tmp_path.glob("*.svg")}

    monkeypatch.setattr(report, "MOST_TRACED_VALUES", 199)
    assert re.search("No single run .* too large", page_of(results, tmp_path, monkeypatch))


def test_a_suites_report_and_trace_follow_what_tuning_chose(tmp_path, monkeypatch):
    means = {"<i>": Case(DRIFT, 9, means=[0, 9]), "left": Case(DRIFT, 9, means=[9, 0])}
    suite = run_suite(means, {"tuned": Tuned({"first": Always(0), "second": Always(1)})}, runs=3)
    assert [set(results.trace("tuned", 2).actions) for results in suite.values()] == [{1}, {0}]
    monkeypatch.setattr(report, "MOST_CASES_TRACED", 1)
    page = page_of(suite, tmp_path, monkeypatch)
    assert re.findall(r">tuned</td><td[^>]*>(first|second)<", page) == ["second", "first"]
    assert re.findall("<h3>(.*)</h3>", page) == list(means)
    assert "<i>" not in (tmp_path / "report.html").read_text("utf-8")
    summary = pd.read_csv(tmp_path / "summary.csv")
    assert summary[["case", "regret", "chosen"]].to_numpy().tolist() == [
        ["<i>", 0, "second"],
        ["left", 0, "first"],
    ]
    assert all(line in page for line in suite.table().note.splitlines())
    assert "tabular" in (tmp_path / "table.tex").read_text("utf-8")
