"""The numbers that results hold. `Results` adds tables, figures, traces and files."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from bandit_experiments.measures.metrics import DRAWN, METRICS, is_round
from bandit_experiments.measures.statistics import (
    Comparison,
    Curve,
    curve_of,
    estimate,
    paired,
    paired_at_worst,
    per_step,
    slope,
)
from bandit_experiments.measures.tally import Tally
from bandit_experiments.results.ranking import Standing, rank
from bandit_experiments.results.weak_regret import regret_of_the_best_arm
from bandit_experiments.storage.provenance import Setup
from bandit_experiments.study.experiment import Experiment, run_seeds
from bandit_experiments.study.tuning import Edges
from gym_bandits.core.arrays import Floats
from gym_bandits.core.settings import OneOf


class Measurements:
    """Every metric for every agent: at the last step, over time, and compared."""

    def __init__(
        self,
        setup: Setup,
        tallies: Mapping[str, Tally],
        *,
        edges: Edges | None = None,
        agents: Mapping[str, Any] | None = None,
        experiment: Experiment | None = None,
    ) -> None:
        self.setup = setup
        self.tallies = {name: tallies[name] for name in setup.agents}
        # For each tuned entry that won at an edge of its grid, {setting: "lower" or "upper"}.
        self.edges = {entry: dict(found) for entry, found in (edges or {}).items() if found}
        # What `trace` plays again. Results from a file have neither.
        self._agents, self._experiment = dict(agents or {}), experiment

    @property
    def agents(self) -> list[str]:
        """Their names, in the order given."""
        return list(self.tallies)

    @property
    def chosen(self) -> dict[str, str]:
        """For each `Tuned` entry, the name of the candidate that won."""
        return dict(self.setup.chosen)

    @functools.cached_property
    def metrics(self) -> list[str]:
        """The metrics that these results hold: `regret_rate` needs Bernoulli rewards."""
        bernoulli = not any(np.isnan(tally.final("regret_rate")).any() for tally in self.tallies.values())
        return [metric for metric in METRICS if bernoulli or metric != "regret_rate"]

    @functools.cached_property
    def seeds(self) -> list[int]:
        """The seed that the environment and every agent got in each run."""
        return list(run_seeds(self.setup.seed, range(self.setup.runs)).tolist())

    def final(self, metric: str, agent: str) -> Floats:
        """The metric at the last step: one value a run."""
        if metric == "step_regret":
            raise ValueError("step_regret is only a curve; average_regret has a final value for each run")
        if metric == "weak_regret":
            return self.final("regret", agent) - self._regret_of_the_best_arm
        if metric == "average_regret":
            return self.final("regret", agent) / self.setup.steps
        return np.array(self._tally(metric, agent).final(metric))

    def curve(self, metric: str, agent: str, *, thin: bool = False) -> Curve:
        """The metric over time: `steps` (from 1), `mean`, and its 95% interval from `low` to `high`.

        Cumulative metrics come at checkpoints. The others come at every step; if `thin`, each checkpoint
        has their mean since the checkpoint before, and the 95% interval of that mean.
        `step_regret` is the mean regret a step since the point before, and has no interval; `thin` keeps only
        the checkpoints with two significant digits, which smooths it.
        """
        if metric == "weak_regret":
            raise ValueError("weak_regret has only a final value for each run; regret has a curve")
        if metric in ("step_regret", "average_regret"):
            regret = self.curve("regret", agent)
            if metric == "average_regret":
                return per_step(regret)
            kept = is_round(regret.steps) if thin else slice(None)
            return slope(regret.steps[kept], regret.mean[kept])
        return curve_of(self._tally(metric, agent), metric, thin)

    def compare(self, first: str, second: str, metric: str = "regret") -> Comparison:
        """The final metric of `first` less that of `second`, run by run: `mean`, `low`, `high`, `p_value`."""
        return paired(self.final(metric, first), self.final(metric, second))

    def _standings(self, metric: str) -> list[Standing]:
        scores = {agent: estimate(self.final(metric, agent)) for agent in self.agents}
        return rank(metric, scores, functools.partial(self.compare, metric=metric))

    def _standings_at(self, metric: str, step: int) -> list[Standing]:
        """Single runs are kept only at the last step. Before it, the tests have only means and intervals."""
        if (
            step == self.setup.steps or metric == "step_regret"
        ):  # which has no interval, so `final` refuses it
            return self._standings(metric)
        scores = {agent: self.curve(metric, agent).at(step) for agent in self.agents}

        def compare(first: str, second: str) -> Comparison:
            return paired_at_worst(scores[first], scores[second], self.setup.runs)

        return rank(metric, scores, compare)

    @functools.cached_property
    def _regret_of_the_best_arm(self) -> Floats:
        return regret_of_the_best_arm(self.setup, self._experiment)

    def _tally(self, metric: str, agent: str) -> Tally:
        if metric == "regret_rate" and metric not in self.metrics:
            raise ValueError(
                f"regret_rate is only for Bernoulli rewards, and {self.setup.env_id} pays others"
            )
        if metric not in METRICS:
            OneOf(*self.metrics, *(name for name in DRAWN if name not in METRICS))("metric", metric)
        if agent not in self.tallies:
            OneOf(*self.tallies)("agent", agent)
        return self.tallies[agent]
