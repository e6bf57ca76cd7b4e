"""The standard `reset`/`step` loop, for any agent on any environment whose `info` has our keys."""

import contextlib
import copy
from collections.abc import Callable, Container
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_agents import Policy
from bandit_experiments.measures.recorder import Outcomes, Recorder, next_outcomes
from bandit_experiments.measures.tally import Tally
from bandit_experiments.study.experiment import Experiment
from gym_bandits.core.arrays import Arena, Floats
from gym_bandits.core.checks import ANY_REWARD, as_floats

INFO_KEYS = {"true_values", "is_optimal", "regret"}
BLOCK_OUTCOMES = 8192  # kept before the recorder takes them


class Scorer:
    """A recorder that checks what other packages' environments give, and finds out if they pay 0 or 1."""

    def __init__(self, experiment: Experiment, runs: int) -> None:
        self._experiment, self._recorder = experiment, Recorder(runs, experiment.steps, experiment.window)
        self.tally = self._recorder.tally
        self.bernoulli = experiment.problem is None or experiment.problem.bernoulli  # until shown otherwise

    def record(self, outcomes: Outcomes, best_values: Floats) -> None:
        if not self._experiment.native:
            _check_finite(self._experiment, outcomes)
            self.bernoulli = self.bernoulli and _is_bernoulli(outcomes.rewards, best_values)
        self._recorder.record(outcomes, best_values if self.bernoulli else None)


def play(experiment: Experiment, agent: Any, seeds: list[int], tick: Callable[[int], None]) -> Tally:
    runs, steps = len(seeds), experiment.steps
    scorer, arena = Scorer(experiment, runs), Arena()
    block_steps = max(1, BLOCK_OUTCOMES // runs)
    with contextlib.closing(make_vec(experiment, runs)) as env:
        agent = copy.deepcopy(agent)
        env.reset(seed=list(seeds))  # type: ignore[arg-type]
        reset_agent(agent, env.action_space, list(seeds), steps)
        for first in range(1, steps + 1, block_steps):
            outcomes = next_outcomes(arena, min(block_steps, steps + 1 - first), runs)
            (rewards, regrets, optimal), best_values = outcomes, arena.empty(outcomes.rewards.shape)
            for row in range(len(rewards)):
                action = agent.act()
                _, reward, terminated, truncated, info = env.step(action)
                if not experiment.native:
                    in_every_run = [key for key in INFO_KEYS if np.all(info.get(f"_{key}", False))]
                    check_step(experiment, first + row, (terminated | truncated).any(), in_every_run)
                rewards[row], regrets[row], optimal[row] = reward, info["regret"], info["is_optimal"]
                if scorer.bernoulli:
                    np.maximum.reduce(info["true_values"], axis=1, out=best_values[row])
                agent.update(action, reward)
                tick(runs)
            scorer.record(outcomes, best_values)
    return scorer.tally


def reset_agent(agent: Any, space: gym.Space[Any], seeds: int | list[int], steps: int) -> None:
    """Only a policy is told the horizon."""
    agent.reset(space, seed=seeds, **({"horizon": steps} if isinstance(agent, Policy) else {}))


def make_vec(experiment: Experiment, runs: int) -> gym.vector.VectorEnv[Any, Any, Any]:
    # Only `SyncVectorEnv` applies an id's wrappers, and is sure to give each run its own seed.
    mode = "vector_entry_point" if experiment.native else "sync"
    return gym.make_vec(
        experiment.spec, runs, mode, max_episode_steps=experiment.steps, **experiment.env_kwargs
    )


def check_step(experiment: Experiment, step: int, ended: bool, info_keys: Container[str]) -> None:
    if missing := sorted(key for key in INFO_KEYS if key not in info_keys):
        raise ValueError(f"the info of {experiment.env_id} lacks {', '.join(missing)} at step {step}")
    if step < experiment.steps and ended:
        raise ValueError(
            f"{experiment.env_id} ended an episode at step {step}, "
            f"but a run is one episode of {experiment.steps} steps"
        )


def _check_finite(experiment: Experiment, outcomes: Outcomes) -> None:
    for name, numbers in ("reward", outcomes.rewards), ("regret", outcomes.regrets):
        as_floats(f"a {name} of {experiment.env_id}", numbers, numbers.shape, *ANY_REWARD)


def _is_bernoulli(rewards: Floats, best_values: Floats) -> bool:
    return bool(np.isin(rewards, (0, 1)).all() and best_values.min() >= 0)
