"""What figures plot, and how they and the progress bar behave in a notebook."""

import itertools
import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats

from bandit_agents import UCB, Greedy
from bandit_experiments import run
from bandit_experiments.measures.metrics import checkpoints
from bandit_experiments.measures.statistics import thinned
from bandit_experiments.results import report
from bandit_experiments.simulation.progress import Progress
from support import STATIONARY


class EveryTenthWrong:
    def reset(self, action_space, seed=None):
        self.t, self.shape = 0, action_space.shape

    def act(self):
        self.t += 1
        return np.full(self.shape, int(self.t % 10 != 0))

    def update(self, action, reward):
        pass


@pytest.fixture(scope="module")
def tenths():
    problem = {"means": [0, 1], "reward_std": 0}
    return run(STATIONARY, {"tenths": EveryTenthWrong()}, runs=2, steps=10_000, env_kwargs=problem)


def assert_draws_nine_in_ten(figure):
    for panel in figure.axes:
        steps, values = panel.lines[0].get_data()
        assert steps[:100].tolist() == list(range(1, 101))
        assert values[:100].tolist() == ([1] * 9 + [0]) * 10
        assert values[100:] == pytest.approx([0.9] * 990)


@pytest.mark.parametrize("log", [False, True])
def test_a_point_is_the_mean_of_the_steps_that_it_stands_for(tenths, log):
    assert_draws_nine_in_ten(tenths.plot(log=log))


def test_so_is_a_point_in_the_report(tenths, tmp_path, monkeypatch):
    figures = {}
    monkeypatch.setattr(
        report, "save_figure", lambda figure, path: (figures.update({path.name: figure}), path.touch())
    )
    report.write_report(tenths, tmp_path)
    assert_draws_nine_in_ten(figures["each_step.png"])


@pytest.mark.parametrize("log", [False, True])
def test_a_crowded_figure_averages_its_steps(log):
    agents, problem = {str(i): EveryTenthWrong() for i in range(6)}, {"means": [0, 1], "reward_std": 0}
    results = run(STATIONARY, agents, runs=2, steps=333, env_kwargs=problem)
    steps, values = results.plot(log=log).axes[0].lines[0].get_data()
    rewards = np.arange(1, 334) % 10 != 0
    assert len(steps) <= 40
    assert steps[-1] == 333
    assert values == pytest.approx([rewards[a:b].mean() for a, b in itertools.pairwise([0, *steps])])


def test_the_report_says_what_was_read_from_a_table(tmp_path, monkeypatch):
    results = run("Bandit-Table-v0", {"a": Greedy()}, runs=1, env_kwargs={"table": [[0, 1]] * 3})
    monkeypatch.setattr(report, "save_figure", lambda figure, path: path.touch())
    report.write_report(results, tmp_path)
    assert "<p>The table has 3 steps and 2 arms" in (tmp_path / "report.html").read_text("utf-8")


def test_ucbs_spike_at_step_11_stays_sharp():
    results = run(STATIONARY, {"UCB": UCB(2)}, runs=500, steps=3000)
    steps, rewards = results.plot("step_reward").axes[0].lines[0].get_data()
    assert steps[rewards[:15].argmax()] == 11
    assert rewards[10] > max(rewards[9], rewards[11]) + 0.1


@pytest.mark.parametrize("steps", [1, 999, 2347, 12_345])
@pytest.mark.parametrize("own_noise", [0, 1])
def test_a_thin_band_holds_the_exact_one_and_is_it_when_steps_move_together(steps, own_noise):
    random, ends = np.random.default_rng(steps), checkpoints(steps)
    rewards = random.normal(size=(6, 1)) * random.random(steps) + own_noise * random.normal(size=(6, steps))
    means = np.array([rewards[:, start:end].mean(axis=1) for start, end in itertools.pairwise([0, *ends])])
    curve = thinned(rewards.mean(axis=0), rewards.var(axis=0) * 6, 6, ends)
    assert curve.mean == pytest.approx(means.mean(axis=1))
    excess = curve.high - curve.mean - stats.t.ppf(0.975, 5) * stats.sem(means, axis=1)
    assert excess.min() > -1e-9
    assert own_noise or excess.max() < 1e-9


@pytest.mark.parametrize("agents", ["tracker", ["tracker"], np.array(["tracker"]), {"tracker": 1}.keys()])
def test_one_name_is_not_a_list_of_letters(agents):
    results = run(STATIONARY, {"tracker": Greedy(), "t": Greedy()}, runs=2, steps=5)
    figure = results.plot("regret", agents)
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["tracker"]
    with pytest.raises(ValueError, match="at least one"):
        results.plot([])


@pytest.mark.parametrize(
    ("backend", "stays_open"),
    [("inline", False), ("module://matplotlib_inline.backend_inline", False), ("qtagg", True)],
)
def test_a_figure_that_a_notebook_has_shown_is_not_left_to_be_shown_again(
    tenths, monkeypatch, backend, stays_open
):
    figure = tenths.plot()
    assert plt.get_fignums() == [figure.number]  # so plt.show() finds it
    monkeypatch.setattr(plt, "get_backend", lambda: backend)
    figure._repr_mimebundle_(include=None, exclude=None)
    assert bool(plt.get_fignums()) == stays_open


def test_a_notebook_without_ipywidgets_gets_no_warning(monkeypatch, recwarn):
    monkeypatch.setattr("rich.console._is_jupyter", lambda: True)
    monkeypatch.setattr("bandit_experiments.simulation.progress.PERIOD", -1)
    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    with Progress(2) as progress:
        progress.tick(1)
    assert not recwarn
