"""What `run` returns."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from bandit_experiments.measures.metrics import CUMULATIVE, EVERY_STEP
from bandit_experiments.measures.statistics import (
    estimate,
)
from bandit_experiments.output.table import Table
from bandit_experiments.results.measurements import Measurements
from bandit_experiments.results.ranking import key_to_marks, marked
from bandit_experiments.results.trace import Trace, agent_of, experiment_of, trace_of
from bandit_experiments.storage import store
from bandit_experiments.storage.archive import Study
from bandit_experiments.study.experiment import Experiment
from bandit_experiments.study.tuning import edge_note
from gym_bandits.core.settings import Number

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from bandit_experiments.output.looks import Line
    from bandit_experiments.output.style import Labels, Log, Panels

Names = str | Iterable[str] | None


class Results(Measurements):
    """Every metric for every agent. Run i of all agents met the same problem and the same noise.

    >>> from bandit_agents import EpsilonGreedy
    >>> from bandit_experiments import run
    >>> agents = {"ε = 0.1": EpsilonGreedy(0.1), "random": EpsilonGreedy(1)}
    >>> results = run("Bandit10-Stationary-v0", agents, runs=20, steps=200, seed=0)
    >>> results.final("regret", "random").shape, results.curve("step_reward", "random").mean.shape
    ((20,), (200,))
    >>> bool(results.compare("ε = 0.1", "random", "regret").high < 0)
    True
    """

    def ranking(self, metric: str = "regret") -> Table:
        """Agents from best to worst, with paired differences from the best.

        However many agents are truly the best, at most 5% of studies call any of them "worse".
        """
        columns = ["agent", metric, "verdict", "difference_from_best", "p_holm"]
        return Table(columns, self._standings(metric), "\n".join(self._edge_notes()))

    def table(self, metric: str = "regret", at: int | Iterable[int] | None = None) -> Table:
        """Agents by the steps in `at`, or by the last: the metric with its 95% interval, and the best marked.

        The last step has the verdicts of `ranking`. Earlier steps have a more cautious test.
        """
        last = self.setup.steps
        given = at if isinstance(at, Iterable) and not isinstance(at, str) else [last if at is None else at]
        steps = [Number(1, last, whole=True)("a step in at", step) for step in given]
        if not steps:
            raise ValueError("at must name at least one step")
        columns = {f"step {step:,}": marked(self._standings_at(metric, step)) for step in steps}
        rows = [[agent, *(column[agent] for column in columns.values())] for agent in self.agents]
        tests = "paired tests, at 5% for each step"
        if min(steps) < last:
            tests += f", and cautious ones before step {last:,}"
        notes = key_to_marks(tests, self.setup.runs == 1), *self._edge_notes()
        return Table(["agent", *columns], rows, "\n".join(notes))

    def summary(self) -> Table:
        """Each agent's final cumulative metrics, with 95% intervals."""
        metrics = [metric for metric in self.metrics if metric in CUMULATIVE]
        rows = [
            [agent, *(estimate(self.final(metric, agent)) for metric in metrics)] for agent in self.agents
        ]
        return Table(["agent", *metrics], rows, "\n".join(self._edge_notes()))

    def quantiles(
        self, metric: str = "regret", levels: Iterable[float] = (0.05, 0.25, 0.5, 0.75, 0.95)
    ) -> Table:
        """For each agent, the values of the final metric that these shares of its runs stay under."""
        levels = [Number(0, 1)("a quantile's level", level) for level in levels]
        rows = [[agent, *np.quantile(self.final(metric, agent), levels).tolist()] for agent in self.agents]
        return Table(["agent", *(f"{100 * level:g}%" for level in levels)], rows)

    def to_dataframe(self) -> "pd.DataFrame":
        """A row for each agent and run, with the columns `agent`, `run` and each final metric."""
        import pandas as pd  # slow to import

        runs = range(self.setup.runs)
        finals = {m: np.concatenate([self.final(m, agent) for agent in self.agents]) for m in self.metrics}
        agents = [agent for agent in self.agents for _ in runs]
        return pd.DataFrame({"agent": agents, "run": np.tile(runs, len(self.agents)), **finals})

    def plot(
        self,
        metrics: Names = None,
        agents: Names = None,
        log: "Log" = False,
        *,
        ax: "Panels" = None,
        labels: "Labels" = None,
        title: str | None = None,
    ) -> "Figure":
        """A panel for each metric over time, with 95% intervals: by default, reward and optimal action.

        `log` names the logarithmic axes: "x" (or True), "y" or "xy". `ax` holds an Axes for each metric.
        `labels` maps names of agents and metrics to labels, which may hold Matplotlib's mathematics.
        """
        from bandit_experiments.output import plots, style  # Matplotlib is slow to import

        if metrics is None:
            metrics = EVERY_STEP if ax is None else EVERY_STEP[: len(style.given(ax))]
        if not (metrics := _names(metrics)):
            raise ValueError(f"metrics must name at least one of {', '.join(self.metrics)}")
        agents = self._drawn(agents)
        drawn = {m: {agent: self.curve(m, agent, thin=True) for agent in agents} for m in metrics}
        return plots.curves(
            drawn, self._looks(agents, ax), style.heading(title, self.title, ax), log, ax, labels
        )

    def plot_box(
        self,
        metric: str = "regret",
        agents: Names = None,
        log: bool = False,
        *,
        ax: "Panels" = None,
        labels: "Labels" = None,
        title: str | None = None,
    ) -> "Figure":
        """Each agent's final metric as a box: quartiles, whiskers at 5% and 95%, and the mean (◇)."""
        from bandit_experiments.output import spread, style

        finals = {agent: self.final(metric, agent) for agent in self._drawn(agents)}
        return spread.boxes(
            finals, metric, self._looks(finals, ax), style.heading(title, self.title, ax), log, ax, labels
        )

    def plot_cdf(
        self,
        metric: str = "regret",
        agents: Names = None,
        log: "Log" = False,
        *,
        ax: "Panels" = None,
        labels: "Labels" = None,
        title: str | None = None,
    ) -> "Figure":
        """The cumulative distribution of each agent's final metric over its runs."""
        from bandit_experiments.output import spread, style

        finals = {agent: self.final(metric, agent) for agent in self._drawn(agents)}
        title = style.heading(title, self.title, ax)
        return spread.distributions(finals, metric, self._looks(finals, ax), title, log, ax, labels)

    def trace(
        self,
        agent: str,
        run: SupportsIndex = 0,
        *,
        using: object = None,
        env_kwargs: Mapping[str, Any] | None = None,
    ) -> Trace:
        """Every step of one run, played again. It is refused unless it ends as it did, to the last bit.

        A file holds no code. Where loaded results need some, give the agent as `using`, and any keywords of
        the environment that are code as `env_kwargs`.
        """
        stored = {metric: self.final(metric, agent) for metric in ("total_reward", "regret")}
        number = Number(0, self.setup.runs - 1, whole=True)("run", run)
        if using is None:
            using = self._agents[agent] if agent in self._agents else agent_of(self.setup, agent)
        return trace_of(self.setup, self._played(env_kwargs), agent, using, number, stored)

    def save(self, path: str | PathLike[str]) -> None:
        """Write one .npz file, whole or not at all. A folder gets a results.npz.

        If the file that it replaces holds anything else, that file moves to `earlier/` beside it.
        """
        store.save(Path(path), study_of({"": self}, None))

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_(self.setup.heading)

    def __repr__(self) -> str:
        return f"{self.setup.heading}\n{self.summary()}"

    @property
    def title(self) -> str:
        """What was played, as a figure's heading."""
        return self.setup.heading.splitlines()[0]

    def _edge_notes(self) -> list[str]:
        return [edge_note(entry, *edge) for entry in self.edges for edge in self.edges[entry].items()]

    def _played(self, env_kwargs: Mapping[str, Any] | None = None) -> Experiment:
        if self._experiment and env_kwargs is None:
            return self._experiment
        return experiment_of(self.setup, env_kwargs or {})

    def _drawn(self, agents: Names) -> list[str]:
        return _names(() if agents is None else agents) or self.agents

    def _looks(self, agents: Iterable[str], ax: "Panels") -> "dict[str, Line]":
        from bandit_experiments.output.plots import agents_lines

        return agents_lines({agent: self.setup.agents[agent] for agent in agents}, ax)


def study_of(cases: Mapping[str, Results], swept: Mapping[str, Mapping[str, object]] | None) -> Study:
    """What their file holds."""
    stored = {case: (results.setup, results.tallies) for case, results in cases.items()}
    return Study(stored, swept, {case: results.edges for case, results in cases.items()})


def _names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
