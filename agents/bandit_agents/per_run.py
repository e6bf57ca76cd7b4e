"""An adapter for agents from elsewhere, which handle one run at a time."""

import inspect
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from bandit_agents.agent import Agent
from gym_bandits.core.arrays import Floats, Ints

SEED_NAME = re.compile("seed|rng|random_state", re.IGNORECASE)


class PerRun(Agent):
    """`factory(n_arms, seed)` makes a new object for each run, with `act()` and `update(action, reward)`."""

    def __init__(self, factory: Callable[[int, int], Any]) -> None:
        if not callable(factory):
            raise TypeError(f"factory must be a function of (n_arms, seed), got a {type(factory).__name__}")
        if setting := _setting_in_place_of_seed(factory):
            raise TypeError(
                f"factory is called with (n_arms, seed), so its {setting!r} would get the seed: "
                "pass a function such as lambda n_arms, seed: Mine(n_arms, seed=seed)"
            )
        self.factory = factory

    def start(self) -> None:
        self.agents = [self.factory(self.n_arms, seed) for seed in self.seeds.tolist()]
        if len({id(agent) for agent in self.agents}) < self.n_runs:
            raise ValueError(
                f"factory returned the same {type(self.agents[-1]).__name__} for several runs, which would "
                "share all that they learn: make a new object in each call"
            )

    def choose(self) -> Ints:
        return np.array([agent.act() for agent in self.agents])

    def learn(self, actions: Ints, rewards: Floats) -> None:
        for agent, action, reward in zip(self.agents, actions.tolist(), rewards.tolist(), strict=True):
            agent.update(action, reward)


def _setting_in_place_of_seed(factory: Callable[..., Any]) -> str | None:
    """The name of the second parameter, if the signature shows that it is not meant for the seed."""
    try:
        parameters = inspect.signature(factory).parameters
        _, second, *_ = parameters.values()
    except ValueError:  # an extension's class may have no signature, and `*args` is a single parameter
        return None
    is_setting = second.default is not second.empty or "seed" in parameters
    return second.name if is_setting and not SEED_NAME.search(second.name) else None
