"""The checked description of what to run."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import gymnasium as gym
import numpy as np

from gym_bandits.core.arrays import Keys
from gym_bandits.core.settings import Number, Settings
from gym_bandits.core.streams import RUN_SEED, Cells, key_of
from gym_bandits.problems.base import Problem
from gym_bandits.problems.table import Tabulated
from gym_bandits.registry import ENTRY_POINT, VECTOR_ENTRY_POINT

RUNS, WINDOW = 2000, 1000  # the defaults
MAX_RUNS, MAX_STEPS = 10**7, 10**8


def run_seeds(seed: int, runs: range) -> Keys:
    """Each run's own seed, from the experiment's seed and the run's index alone."""
    indices = np.arange(runs.start, runs.stop, dtype=np.int64)
    return Cells(np.full(len(runs), key_of(seed), np.uint64), indices).new_keys(RUN_SEED)


@dataclass
class Experiment(Settings):
    """Everything but the agents."""

    env_id: str
    env_kwargs: dict[str, Any]
    runs: Annotated[int, Number(1, MAX_RUNS, whole=True)]
    steps: Annotated[int, Number(1, MAX_STEPS, whole=True, optional=True)]
    seed: Annotated[int, Number(0, whole=True)]
    window: Annotated[int, Number(1, MAX_STEPS, whole=True)]

    spec: gym.envs.registration.EnvSpec = field(init=False)
    n_arms: int = field(init=False)
    problem: Problem | None = field(init=False)  # None for another package's environment

    def __post_init__(self) -> None:
        if isinstance(self.env_id, gym.Env | gym.vector.VectorEnv):
            example = getattr(self.env_id.spec, "id", "Mine-v0")
            raise TypeError(
                "give the environment's id and keywords in place of the environment itself, "
                f"as in run({example!r}, agents, env_kwargs={{...}})"
            )
        if "max_episode_steps" in self.env_kwargs:
            raise ValueError("give the horizon as steps, not as max_episode_steps in env_kwargs")
        with gym.make(self.env_id, max_episode_steps=-1, **self.env_kwargs) as env:
            if not isinstance(env.action_space, gym.spaces.Discrete):
                raise ValueError(f"{self.env_id} must have a Discrete action space, got {env.action_space}")
            assert env.unwrapped.spec is not None
            self.spec, self.n_arms = gym.spec(env.unwrapped.spec.id), int(env.action_space.n)
            problem = getattr(env.unwrapped, "problem", None)
        self.problem = problem if isinstance(problem, Problem) else None
        if isinstance(self.problem, Tabulated) and (self.native or "table" in self.env_kwargs):
            self.env_kwargs = self.problem.with_values(self.env_kwargs)  # so that a file is read once
        self.steps = self.steps or self._own_horizon()

    def _own_horizon(self) -> int:
        """The id's horizon, or else a table's length."""
        horizon = self.spec.max_episode_steps
        if horizon is None and isinstance(self.problem, Tabulated):
            horizon = self.problem.horizon
        if horizon is None:
            raise ValueError(f"{self.env_id} has no horizon of its own, so steps must be given")
        if horizon > MAX_STEPS:
            raise ValueError(
                f"{self.env_id} would last {horizon:,} steps, more than {MAX_STEPS:,}, so steps must be given"
            )
        return horizon

    @property
    def make_keywords(self) -> dict[str, Any]:
        """For an environment whose episode has just `steps` steps."""
        is_our_table = isinstance(self.problem, Tabulated) and self.spec.entry_point == ENTRY_POINT
        table = {"horizon": self.steps} if is_our_table else {}
        return self.env_kwargs | table | {"max_episode_steps": self.steps}

    @property
    def native(self) -> bool:
        """Whether the id is one of our environments with nothing around it."""
        entry_points = self.spec.entry_point, self.spec.vector_entry_point
        return entry_points == (ENTRY_POINT, VECTOR_ENTRY_POINT) and not self.spec.additional_wrappers
