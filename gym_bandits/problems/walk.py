"""A bandit written for one arm."""

import dataclasses
import inspect
from typing import Annotated, Any, ClassVar

from gym_bandits.compiler.jit import COMPILING
from gym_bandits.core.fields import annotations_of
from gym_bandits.core.settings import Count, Number
from gym_bandits.methods.names import check_spelling
from gym_bandits.problems.base import MAX_ARMS, Motion, Problem
from gym_bandits.problems.walker import Walker

OUR_ATTRIBUTES = {"bernoulli", "motion", "rewards"}
OUR_KEYWORDS = {"autoreset_mode", "id", "max_episode_steps", "num_envs", "problem", "render_mode"}


class Walk(Problem):
    """A bandit whose arms move each on its own. Write `next_value`, and `first_value` if you like.

    Both are compiled. In them `self` has the walk's settings, its helper methods and `n_arms`.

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

    compiled: ClassVar[bool] = True
    """With False the methods run as plain Python, which is slow but may call any library."""

    looks_ahead: ClassVar[bool] = COMPILING  # so that `print` and `breakpoint()` come with their own step

    def __init_subclass__(cls, **keywords: Any) -> None:
        for name in {"horizon", "move", "moves_at", "start"} & annotations_of(cls).keys() - vars(cls).keys():
            setattr(cls, name, dataclasses.field())  # else a problem's method would pass for its default
        super().__init_subclass__(**keywords)
        settings = {field.name for field in dataclasses.fields(cls)}
        if taken := (OUR_ATTRIBUTES & {*vars(cls), *settings}) | (OUR_KEYWORDS & settings):
            raise TypeError(f"{cls.__name__}.{min(taken)} needs another name: the environment uses that one")

    def __post_init__(self) -> None:
        super().__post_init__()
        kind: type = type(self)
        check_spelling(kind, ("first_value", "next_value", "compiled"))
        Number(0, self.n_arms, whole=True, optional=True)("drifting_arms", self.drifting_arms)
        if type(self).next_value is Walk.next_value or not _takes(self.next_value, 4):
            raise TypeError(f"{type(self).__name__} needs a method next_value(self, value, arm, t, noise)")
        if not _takes(self.first_value, 2):
            raise TypeError(f"{type(self).__name__}.first_value must take (self, arm, noise)")

    def first_value(self, arm: int, noise: float) -> float:
        """An arm's value at a reset, unless `means` is given. `noise` is drawn from N(0, 1)."""
        return (arm + 1) / (self.n_arms + 1) if self.reward == "bernoulli" else 0.0

    def next_value(self, value: float, arm: int, t: int, noise: float) -> float:
        """An arm's value at step `t`, from 1, given the one before. `noise` is drawn from N(0, 1)."""
        raise NotImplementedError

    def motion(self, before: Motion | None) -> Motion:
        """A user's code may be edited between episodes, so it is read again for each."""
        modules = type(self).__module__, self.first_value.__module__, self.next_value.__module__
        if before is not None and all(module.startswith(__package__) for module in modules):
            return before
        return Walker(self, Walk)


def _takes(method: Any, n_arguments: int) -> bool:
    try:
        inspect.signature(method).bind(*range(n_arguments))
    except TypeError:
        return False
    return True
