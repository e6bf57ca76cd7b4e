"""The compiled loop: policies play a block at a time, with each block shared by all agents."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_agents.machinery import step
from bandit_agents.policy import Policy, check_rewards, engine_of
from bandit_experiments.measures.recorder import Outcomes, Recorder, RegretRecorder, next_outcomes
from bandit_experiments.measures.tally import Tally
from bandit_experiments.study.experiment import Experiment
from gym_bandits.compiler.jit import Kernel, jitable
from gym_bandits.compiler.primitives import assume
from gym_bandits.core.arrays import Arena, Floats, Ints, Keys
from gym_bandits.core.checks import all_within
from gym_bandits.envs.timeline import Block, Timeline, pull
from gym_bandits.methods.binding import is_compiled


class _Arenas(threading.local):
    """A thread keeps its memory from one batch to the next."""

    def __init__(self) -> None:
        self.blocks, self.outcomes = Arena(), Arena()


_ARENAS = _Arenas()


def obstacle(experiment: Experiment, agent: Any) -> str | None:
    """Why this loop cannot play `agent`, if it cannot."""
    if not experiment.native:
        return f"{experiment.env_id} has wrappers or comes from another package"
    if not isinstance(agent, Policy):
        return f"{type(agent).__name__} is not a Policy"
    if not is_compiled(agent):
        return f"{type(agent).__name__} has compiled = False"
    return None


def play(
    experiment: Experiment,
    agents: Sequence[Policy],
    seeds: Keys,
    tick: Callable[[int], None],
    regret_only: bool = False,
) -> list[Tally]:
    """A tally for each agent, on one batch of runs. The agents themselves are reset and played."""
    assert experiment.problem is not None
    runs, steps = len(seeds), experiment.steps
    timeline = Timeline(experiment.problem, seeds, _ARENAS.blocks, best_arms=False)
    space = gym.spaces.MultiDiscrete(np.full(runs, experiment.n_arms))
    for agent in agents:
        agent._reset_in_place(space, seeds, steps)
    kind = RegretRecorder if regret_only else Recorder
    recorders = [kind(runs, steps, experiment.window) for _ in agents]
    block_steps = min(timeline.block_steps, max(steps // 16, 64))  # a short job should touch little memory
    for done in range(0, steps, block_steps):
        block = timeline.advance(min(block_steps, steps - done))
        outcomes = next_outcomes(_ARENAS.outcomes, *block.noise.shape)
        for agent, recorder in zip(agents, recorders, strict=True):
            _play_block(agent, block, outcomes)
            recorder.record(outcomes, block.best_value if block.bernoulli else None)
            tick(block.noise.size)
    return [recorder.tally for recorder in recorders]


def _play_block(agent: Policy, block: Block, outcomes: Outcomes) -> None:
    engine, allowed = engine_of(agent), engine_of(agent).reward_range
    kernel = _PLAY_ONE_RUN if engine.actions.size == 1 else _PLAY_STEPS
    try:
        finished = kernel.call(engine.control, engine.actions, engine.rewards, allowed, block, outcomes)
    except Exception as error:
        raise engine.explained(error) from None
    if not finished:
        check_rewards(agent, engine.rewards, engine.rewards.shape)


@jitable
def _play_steps(
    control: Ints, actions: Ints, rewards: Floats, allowed: Any, block: Block, outcomes: Outcomes
) -> bool:
    """False if it stopped at a reward that is not allowed."""
    for row in range(len(block.noise)):
        step.choose(control)
        pull(block, row, actions, rewards, outcomes.regrets[row], outcomes.optimal[row])
        if not all_within(rewards, *allowed):
            return False
        step.learn(control)
        for run in range(rewards.size):
            outcomes.rewards[row, run] = rewards[run]
    return True


def _play_one_run(
    control: Ints, actions: Ints, rewards: Floats, allowed: Any, block: Block, outcomes: Outcomes
) -> bool:
    """Compiled apart, so that the loops over runs vanish."""
    assume(actions.size == 1)
    assume(rewards.size == 1)
    return _play_steps(control, actions, rewards, allowed, block, outcomes)


_PLAY_STEPS, _PLAY_ONE_RUN = Kernel(_play_steps), Kernel(_play_one_run)
