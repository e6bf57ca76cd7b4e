"""How results were made, as plain data."""

import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import gymnasium
import numba
import numpy as np

import gym_bandits
from bandit_experiments.storage.identity import Identifier, Identity
from bandit_experiments.storage.sources import OUR_CODE
from bandit_experiments.study.description import code_in, describe
from bandit_experiments.study.experiment import Experiment
from gym_bandits.problems.base import Problem
from gym_bandits.registry import PROBLEMS

# The digest tells an edited checkout from the release that it came from.
OUR_VERSION = f"{gym_bandits.__version__}+{OUR_CODE[:8]}"
VERSIONS = {
    "gymnasium-bandits": OUR_VERSION,
    "gymnasium": gymnasium.__version__,
    "numpy": np.__version__,
    "numba": numba.__version__,
}


def _keywords_of(problem: Problem) -> dict[str, Any]:
    """Those that have a value. A user's walk is named too, as code."""
    keywords = {each.name: describe(getattr(problem, each.name)) for each in fields(problem)}
    code = {} if type(problem).__module__.startswith(PROBLEMS) else {"problem": describe(type(problem))}
    return code | {name: value for name, value in keywords.items() if value is not None}


def _given_keywords(experiment: Experiment) -> dict[str, Any]:
    """Of another package's environment: the study's, and those registered with the id that are plain data."""
    registered = describe(experiment.spec.kwargs)
    plain = {name: value for name, value in registered.items() if not any(code_in(value))}
    return {**plain, **describe(experiment.env_kwargs)}


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


@dataclass(frozen=True)
class Setup:
    """`env_kwargs` and `agents` hold every setting, defaults included."""

    env_id: str
    env_kwargs: dict[str, Any]
    runs: int
    steps: int
    seed: int
    window: int
    agents: dict[str, Any]
    versions: dict[str, str]
    first_run: int = 0  # above 0 only in a part that release 0.1.0 or 0.2.0 left unfinished
    # For each tuned entry: the winner, which `agents` describes, and each candidate's mean regret in tuning.
    chosen: dict[str, str] = field(default_factory=dict)
    tuning: dict[str, dict[str, float]] = field(default_factory=dict)
    arm_names: list[str] | None = None
    identities: dict[str, Identity] = field(default_factory=dict)  # of the agents: see identity.py
    env_identity: Identity | None = None  # None in format version 1

    @classmethod
    def of(cls, experiment: Experiment, agents: Mapping[str, Any]) -> "Setup":
        problem = experiment.problem if experiment.native else None
        keywords = _keywords_of(problem) if problem else _given_keywords(experiment)
        sizes = experiment.runs, experiment.steps, experiment.seed, experiment.window
        identifier = Identifier()
        names = getattr(experiment.problem, "arm_names", None)
        return cls(
            experiment.spec.id,
            keywords,
            *sizes,
            describe(agents),
            dict(VERSIONS),
            arm_names=None if names is None else list(names),
            identities={name: identifier.of(agent) for name, agent in agents.items()},
            env_identity=identifier.of_environment(experiment),
        )

    @property
    def heading(self) -> str:
        """What was played. For a table, a second line shows what was read, so that a wrong column is seen."""
        played = f"{self.env_id}: {_counted(self.runs, 'run')} of {_counted(self.steps, 'step')}"
        rows = self.env_kwargs.get("table")
        if not (isinstance(rows, list) and rows and isinstance(rows[0], list)):
            return played
        names = f": {reprlib.Repr(maxlist=10).repr(self.arm_names)[1:-1]}" if self.arm_names else ""
        size = f"{_counted(len(rows), 'step')} and {_counted(len(rows[0]), 'arm')}"
        return f"{played}\nThe table has {size}{names}"

    def key(self, agent: str) -> str | None:
        """With a run's index, it decides every number of that run. None if some code cannot be followed."""
        env, own = (each and each["digest"] for each in (self.env_identity, self.identities.get(agent)))
        return f"{env}-{own}-{self.steps}-{self.seed}-{self.window}" if env and own else None

    def has_users_code(self, agent: str) -> bool:
        return any(each and each["users_code"] for each in (self.env_identity, self.identities[agent]))

    def only(self, names: Mapping[str, str]) -> "Setup":
        """With just some of the agents, which are given as {new name: present name}."""

        def picked(by_agent: Mapping[str, Any]) -> dict[str, Any]:
            return {new: by_agent[present] for new, present in names.items() if present in by_agent}

        per_agent = "agents", "identities", "chosen", "tuning"
        return replace(self, **{name: picked(getattr(self, name)) for name in per_agent})  # type: ignore[arg-type]
