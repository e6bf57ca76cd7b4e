"""`Case`: one problem of a suite."""

import functools
import reprlib
from collections.abc import Mapping

from bandit_experiments.study.description import Description, describe
from bandit_experiments.study.experiment import WINDOW, Experiment
from bandit_experiments.study.sweeps import grid_points
from gym_bandits.problems.base import Problem


class Case:
    """An environment's id, its keywords and a horizon: by default the id's own.

    >>> case = Case("Bandit10-Bernoulli-v0", n_arms=3)
    >>> case.steps, case.n_arms, case.bernoulli
    (10000, 3, True)
    """

    def __init__(self, env_id: str, steps: int | None = None, **env_kwargs: object) -> None:
        self.env_id, self._steps, self.env_kwargs = env_id, steps, env_kwargs

    def __repr__(self) -> str:
        given = self.env_kwargs | ({} if self._steps is None else {"steps": self._steps})
        return f"Case({self.env_id!r}{''.join(f', {key}={reprlib.repr(given[key])}' for key in given)})"

    def experiment(self, runs: int, seed: int, window: int) -> Experiment:
        return Experiment(self.env_id, dict(self.env_kwargs), runs, self._steps, seed, window)  # type: ignore[arg-type]

    @functools.cached_property
    def _sample(self) -> Experiment:
        return self.experiment(runs=1, seed=0, window=WINDOW)

    @property
    def steps(self) -> int:
        """The horizon, whether it was given or not."""
        return self._sample.steps

    @property
    def n_arms(self) -> int:
        """How many arms the problem has."""
        return self._sample.n_arms

    @property
    def problem(self) -> Problem | None:
        """It has every keyword as an attribute, defaults included. None for another package's environment."""
        return self._sample.problem

    @property
    def bernoulli(self) -> bool:
        """Whether the problem is known to pay only 0 or 1."""
        return self.problem is not None and self.problem.bernoulli


def differences(experiments: Mapping[str, Experiment]) -> dict[str, Description]:
    """The keywords that set each case apart, if the cases make a grid on one id. Otherwise none."""
    if len({case.spec.id for case in experiments.values()}) > 1:
        return {name: {} for name in experiments}
    keywords = dict.fromkeys(key for case in experiments.values() for key in case.env_kwargs)
    described = {
        name: {"steps": case.steps}
        | {key: describe(case.env_kwargs.get(key, getattr(case.problem, key, None))) for key in keywords}
        for name, case in experiments.items()
    }
    return grid_points(described)
