"""A bandit written for one run."""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from gym_bandits.core.settings import Count, Number
from gym_bandits.methods.memory import refuse_aliases
from gym_bandits.methods.names import check_spelling
from gym_bandits.problems.base import MAX_ARMS, Problem

METHODS = "begin", "first_value", "prepare", "next_value", "pay"
OUR_ATTRIBUTES = {"bernoulli", "rewards"}
OUR_KEYWORDS = {"autoreset_mode", "id", "max_episode_steps", "num_envs", "players", "problem", "render_mode"}


class Walk(Problem):
    """A bandit that you write for one run, with any of the methods `begin` to `pay`. They are compiled.

    In them `self` has the walk's settings, memory and helper methods, `n_arms`, `t` and `random`.

    >>> import gymnasium, gym_bandits
    >>> class Fading(Walk):
    ...     fade: float = 0.999  # a keyword of make
    ...
    ...     def next_value(self, value, arm, t, noise):
    ...         return self.fade * value
    >>> gym_bandits.register("Halving-v0", Fading, fade=0.5)
    >>> env = gymnasium.make("Halving-v0", means=[1, 4])
    >>> _ = env.reset(seed=0)
    >>> env.step(0)[4]["true_values"].tolist()
    [0.5, 2.0]
    """

    drift_every: Count = 1
    drifting_arms: Annotated[int | None, Number(0, MAX_ARMS, whole=True, optional=True)] = None

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        refuse_aliases(cls)
        settings = {field.name for field in dataclasses.fields(cls)}
        if taken := (OUR_ATTRIBUTES & {*vars(cls), *settings}) | (OUR_KEYWORDS & settings):
            raise TypeError(f"{cls.__name__}.{min(taken)} needs another name: the environment uses that one")

    def __post_init__(self) -> None:
        super().__post_init__()
        kind: type = type(self)
        check_spelling(kind, (*METHODS, "compiled"))
        Number(0, self.n_arms, whole=True, optional=True)("drifting_arms", self.drifting_arms)
        for name in METHODS:
            _, *wanted = parameters = inspect.signature(getattr(Problem, name)).parameters
            if callable(getattr(self, name)) and not _takes(getattr(self, name), wanted):
                raise TypeError(f"{kind.__name__}.{name} must take ({', '.join(parameters)})")
        has_drift_keywords = self.drift_every != 1 or self.drifting_arms is not None
        if has_drift_keywords and type(self).next_value is Problem.next_value:
            raise ValueError(
                f"{kind.__name__} has no next_value, so drift_every and drifting_arms do not apply"
            )

    def _moves(self) -> bool:
        return bool(np.floor(self.t / self.drift_every) * self.drift_every == self.t)  # % would not vectorise


def _takes(method: Callable[..., object], arguments: list[str]) -> bool:
    try:
        inspect.signature(method).bind(*arguments)
    except TypeError:
        return False
    return True
