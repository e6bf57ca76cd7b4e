"""Reading an agent's memory at each step of a run whose actions and rewards are known."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import MultiDiscrete
from numpy.typing import NDArray

from bandit_agents.policy import Policy, numbers_of
from bandit_experiments.simulation.gym_loop import reset_agent
from bandit_experiments.study.player import Actor
from gym_bandits.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Replay:
    """An agent and its run's seed. Given the run's rewards it acts as it did, without the environment."""

    agent: Actor
    n_arms: int
    seed: int

    def memory(self, name: str, actions: Ints, rewards: Floats) -> NDArray[Any]:
        """The memory of this name after each step. The run is played as a batch of one."""
        agent = copy.deepcopy(self.agent)
        reset_agent(agent, MultiDiscrete([self.n_arms]), [self.seed], len(actions))
        declared = numbers_of(agent) if isinstance(agent, Policy) else {}
        rows = []
        for step, (action, reward) in enumerate(zip(actions, rewards, strict=True), start=1):
            if agent.act()[0] != action:
                raise ValueError(f"the agent does not repeat its action at step {step} of the trace")
            agent.update(np.array([action]), np.array([reward]))
            held = np.array(declared[name] if name in declared else _attribute(agent, name))
            if held.dtype.kind not in "biuf":
                choices = f": its memory is {', '.join(declared)}" if declared else ""
                raise ValueError(f"{type(agent).__name__} holds no numbers named {name!r}{choices}")
            rows.append(held[0] if held.shape[:1] == (1,) else held)
        return np.array(rows)


def _attribute(owner: object, dotted_name: str) -> object:
    """None if there is no such attribute."""
    for name in str(dotted_name).split("."):
        owner = getattr(owner, name, None)
    return owner
