"""What the single and the vector environment share."""

import dataclasses
import reprlib
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from gym_bandits.envs.names import resolve
from gym_bandits.problems.base import Problem
from gym_bandits.problems.table import Tabulated

Observation = NDArray[np.float32]
Info = dict[str, Any]

NO_LIMIT = 2**62
UNKNOWN_SEED = -1  # Gymnasium's `np_random_seed` once `np_random` has been replaced


def make_problem(problem: str | type[Problem], **keywords: object) -> Problem:
    """Build a class, or the one that `problem` names, as in "gym_bandits.problems.drift:Drift"."""
    kind = resolve(problem)
    allowed = [field.name for field in dataclasses.fields(kind)]
    for name, value in keywords.items():
        if name not in allowed:
            # It opens with Python's own words, which TorchRL looks for before it retries without `frameskip`.
            raise TypeError(
                f"{kind.__name__} got an unexpected keyword argument {name!r}: "
                f"{name}={reprlib.repr(value)} does not apply here; the keywords are {', '.join(allowed)}"
            )
    built: Problem = kind(**keywords)
    return built


def last_step(problem: Problem) -> int:
    """At which its episode ends by itself."""
    return problem.horizon if isinstance(problem, Tabulated) else NO_LIMIT


def draw_seeds(generator: np.random.Generator, count: int) -> list[int]:
    return list(generator.integers(2**64, size=count, dtype=np.uint64).tolist())


def observation_space() -> spaces.Space[Any]:
    # Always [1.0]. Discrete(1) breaks plain networks, equal bounds draw a warning, and zeros slow PPO down.
    return spaces.Box(0, 1, (1,), np.float32)


def reset_needed(method: str) -> ResetNeeded:
    return ResetNeeded(f"call reset() before {method}()")
