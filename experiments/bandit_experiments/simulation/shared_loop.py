"""The standard `reset`/`step` loop for several policies in one environment, which is stepped once for all."""

import copy
from collections.abc import Callable, Sequence

import gymnasium as gym
import numpy as np

from bandit_agents.policy import Policy
from bandit_experiments.measures.recorder import Outcomes, Recorder, RegretRecorder
from bandit_experiments.measures.tally import Tally
from bandit_experiments.simulation.gym_loop import BLOCK_OUTCOMES
from bandit_experiments.study.experiment import Experiment
from gym_bandits.core.arrays import Keys
from gym_bandits.envs.shared import SharedBanditEnv


def play(
    experiment: Experiment,
    agents: Sequence[Policy],
    seeds: Keys,
    tick: Callable[[int], None],
    regret_only: bool = False,
) -> list[Tally]:
    """A tally for each agent, on one batch of runs."""
    assert experiment.problem is not None
    runs, steps = len(seeds), experiment.steps
    env = SharedBanditEnv(experiment.problem, runs, len(agents), steps)
    env.reset(seed=seeds.tolist())
    space = gym.spaces.MultiDiscrete(np.full(runs, experiment.n_arms))
    agents = [copy.deepcopy(agent) for agent in agents]
    for agent in agents:
        agent.reset(space, seeds, steps)
    kind = RegretRecorder if regret_only else Recorder
    recorders = [kind(runs, steps, experiment.window) for _ in agents]

    block_steps = max(1, BLOCK_OUTCOMES // runs)
    shape = len(agents), block_steps, runs
    rewards, regrets, optimal = np.empty(shape), np.empty(shape), np.empty(shape, np.bool_)
    best_values = np.empty((block_steps, runs))
    for done in range(0, steps, block_steps):
        rows = min(block_steps, steps - done)
        for row in range(rows):
            actions = [agent.act() for agent in agents]
            _, paid, _, _, info = env.step(np.array(actions).T)
            rewards[:, row], regrets[:, row], optimal[:, row] = paid.T, info["regret"].T, info["is_optimal"].T
            best_values[row] = info["best_value"]
            for agent, action, reward in zip(agents, actions, paid.T, strict=True):
                agent.update(action, reward)
            tick(paid.size)
        for index, recorder in enumerate(recorders):
            outcomes = Outcomes(rewards[index, :rows], regrets[index, :rows], optimal[index, :rows])
            recorder.record(outcomes, best_values[:rows] if experiment.problem.bernoulli else None)
    return [recorder.tally for recorder in recorders]
