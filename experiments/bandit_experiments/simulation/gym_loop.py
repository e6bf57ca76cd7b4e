"""The standard `reset`/`step` loop, for any agent on any environment whose `info` has our keys."""

import contextlib
import copy
from collections.abc import Callable, Container, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_agents import Policy
from bandit_experiments.measures.recorder import Outcomes, Recorder
from bandit_experiments.measures.tally import Tally
from bandit_experiments.study.experiment import Experiment
from bandit_experiments.study.player import Actor
from gym_bandits.core.arrays import Floats
from gym_bandits.core.checks import ANY_REWARD, as_floats

INFO_KEYS = {"true_values", "is_optimal", "regret"}
BLOCK_OUTCOMES = 8192  # kept before the recorder takes them


class Scorer:
    """A recorder that checks what other packages' environments give, and finds out if they pay 0 or 1."""

    def __init__(self, experiment: Experiment, agents: int, runs: int, regret_only: bool = False) -> None:
        self._experiment = experiment
        self.recorder = Recorder(agents, runs, experiment.steps, experiment.window, regret_only)
        self.bernoulli = experiment.problem is None or experiment.problem.bernoulli  # until shown otherwise

    def record(self, outcomes: Outcomes, best_values: Floats) -> None:
        if not self._experiment.native:
            _check_finite(self._experiment, outcomes)
            self.bernoulli = self.bernoulli and _is_bernoulli(outcomes.rewards, best_values)
        self.recorder.record(outcomes, best_values if self.bernoulli else None)


def play(
    experiment: Experiment,
    agents: Sequence[Actor],
    seeds: list[int],
    tick: Callable[[int], None],
    regret_only: bool = False,
) -> list[Tally]:
    """A tally for a copy of each agent, on one batch of runs. The agents are one environment's players."""
    runs, steps, players = len(seeds), experiment.steps, len(agents)
    scorer, block_steps = Scorer(experiment, players, runs, regret_only), max(1, BLOCK_OUTCOMES // runs)
    shape = block_steps, players, runs
    rewards, regrets = np.empty(shape), np.empty(shape)
    misses = regrets if experiment.native else np.empty(shape)
    best_values = np.empty((block_steps, runs))
    with contextlib.closing(make_vec(experiment, runs, players)) as env:
        agents = [copy.deepcopy(agent) for agent in agents]
        env.reset(seed=list(seeds))  # type: ignore[arg-type]
        for agent in agents:
            space = env.action_space if players == 1 else gym.spaces.MultiDiscrete([experiment.n_arms] * runs)
            reset_agent(agent, space, list(seeds), steps)
        for first in range(1, steps + 1, block_steps):
            rows = min(block_steps, steps + 1 - first)
            for row in range(rows):
                actions = [agent.act() for agent in agents]
                _, paid, terminated, truncated, info = env.step(
                    np.array(actions).T if players > 1 else actions[0]
                )
                if not experiment.native:
                    in_every_run = [key for key in INFO_KEYS if np.all(info.get(f"_{key}", False))]
                    check_step(experiment, first + row, (terminated | truncated).any(), in_every_run)
                    misses[row] = np.logical_not(info["is_optimal"])
                rewards[row], regrets[row] = paid.T, info["regret"].T
                if scorer.bernoulli:
                    np.maximum.reduce(info["true_values"], axis=1, out=best_values[row])
                paid_to_each = paid.T if players > 1 else [paid]
                for agent, action, reward in zip(agents, actions, paid_to_each, strict=True):
                    agent.update(action, reward)
                tick(players * runs)
            scorer.record(Outcomes(rewards[:rows], regrets[:rows], misses[:rows]), best_values[:rows])
    return scorer.recorder.tallies()


def reset_agent(agent: Actor, space: gym.Space[Any], seeds: int | list[int], steps: int) -> None:
    """Only a policy is told the horizon."""
    if isinstance(agent, Policy):
        agent.reset(space, seed=seeds, horizon=steps)
    else:
        agent.reset(space, seed=seeds)


def make_vec(experiment: Experiment, runs: int, players: int = 1) -> gym.vector.VectorEnv[Any, Any, Any]:
    # Only `SyncVectorEnv` applies an id's wrappers, and is sure to give each run its own seed.
    mode = "vector_entry_point" if experiment.native else "sync"
    keywords: dict[str, Any] = experiment.make_keywords | ({"players": players} if players > 1 else {})
    return gym.make_vec(experiment.spec, runs, mode, **keywords)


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
