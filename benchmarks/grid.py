"""Every environment and every agent, through each interface, at every size."""

import dataclasses
import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

import bandit_agents
from bandit_agents import Policy
from bandit_experiments import run
from bandit_experiments.cli.catalogue import Catalogue
from bandit_experiments.output.table import Table
from baselines import PlainDriftEnv, fused_drift
from gym_bandits.registry import BUILT_IN
from timing import Job, interleaved, repeated

ARMS, RUNS = (2, 10, 1000), (1, 16, 500, 20_000)
AGENTS_ENV = "Bandit10-ReflectedBernoulli-v0"  # every agent accepts its rewards
CELL_NANOSECONDS, FEWEST_STEPS = 6e7, 8


def every_agent() -> dict[str, Policy]:
    """One of each kind, with 0.1 for each setting that has no default."""
    return {
        name: kind(*(0.1 for field in dataclasses.fields(kind) if field.default is dataclasses.MISSING))
        for name, kind in Catalogue.built_in().agents.items()
    }


def keywords(env_id: str, arms: int) -> dict[str, Any]:
    if env_id == "Bandit-Table-v0":  # a change at every step is its hardest case
        return {"table": np.random.default_rng(0).random((100, arms))}
    return {"n_arms": arms}


def stepping(env: Any, steps: int) -> Job:
    env.reset(seed=0)
    action = env.action_space.sample()
    return repeated(partial(env.step, action if action.shape else int(action)), steps)


def acting(agent: Policy, space: gym.Space, steps: int) -> Job:
    agent.reset(space, seed=0)
    rewards = np.random.default_rng(0).random((16, *space.shape))
    upcoming = itertools.cycle(rewards if space.shape else rewards.tolist())
    return repeated(lambda: agent.update(agent.act(), next(upcoming)), steps)


def cells(arms: int, runs: int, steps: dict[bool, int]) -> Iterator[tuple[str, str, bool, Job]]:
    """What is timed, its interface, whether Python runs every step, and the job."""

    def loops(name: str, env_id: str, agent: Policy) -> Iterator[tuple[str, str, bool, Job]]:
        job = partial(run, env_id, {name: agent}, runs=runs, env_kwargs=keywords(env_id, arms), workers=1)
        yield name, "standard loop", True, partial(job, loop="gym", steps=steps[True])
        yield name, "compiled loop", False, partial(job, loop="compiled", steps=steps[False])

    for env_id in BUILT_IN:
        settings = keywords(env_id, arms) | {"max_episode_steps": -1}
        if "table" in settings:
            settings["horizon"] = 10**12
        if runs == 1:
            yield env_id, "single step", True, stepping(gym.make(env_id, **settings), steps[True])
        yield env_id, "vector step", True, stepping(gym.make_vec(env_id, runs, **settings), steps[True])
        yield from loops(env_id, env_id, bandit_agents.EpsilonGreedy())
    space = gym.spaces.Discrete(arms) if runs == 1 else gym.spaces.MultiDiscrete([arms] * runs)
    for name in every_agent():
        yield from loops(name, AGENTS_ENV, every_agent()[name])
        yield name, "act/update", True, acting(every_agent()[name], space, steps[True])


def grid() -> Table:
    """Worst first. Yardstick: `fused_drift` at that size, plus a `PlainDriftEnv` step if Python drives."""
    rows, plain = [], stepping(PlainDriftEnv(), 1000)
    for arms, runs in itertools.product(ARMS, RUNS):
        fused, python = np.multiply(interleaved(partial(fused_drift, 10, 10_000), plain), [1e4, 1e6])
        compiled = (
            fused * runs * (arms + 1) / 11
        )  # its time goes on one normal an arm, and one for the reward
        yardstick = {False: compiled, True: compiled + python}
        steps = {key: max(FEWEST_STEPS, int(CELL_NANOSECONDS / ns)) for key, ns in yardstick.items()}
        for name, interface, in_python, job in cells(arms, runs, steps):
            ns = interleaved(job, rounds=1)[0] / steps[in_python] * 1e9
            rows.append(
                [name, interface, arms, runs, round(ns / runs, 1), round(ns / yardstick[in_python], 2)]
            )
    rows.sort(key=lambda row: -row[-1])
    return Table(["what", "interface", "arms", "runs", "ns", "× yardstick"], rows)
