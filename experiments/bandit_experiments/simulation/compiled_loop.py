"""The compiled loop: at each step the bandits move once, and then each policy chooses, is paid and learns."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from bandit_agents.machinery import step as policy_step
from bandit_agents.policy import Policy, check_rewards, engine_of
from bandit_experiments.measures.recorder import Recorder, Records, end_step, record_pulls
from bandit_experiments.measures.tally import Tally
from bandit_experiments.study.experiment import Experiment
from gym_bandits.compiler.jit import Kernel
from gym_bandits.compiler.primitives import array_at
from gym_bandits.core.arrays import Floats, Ints, Keys, aligned
from gym_bandits.core.checks import all_within
from gym_bandits.methods.binding import is_compiled
from gym_bandits.problems import step as bandit_step
from gym_bandits.problems.bandits import Bandits

VALUES_PER_CALL, FEWEST_STEPS = 4_000_000, 16  # some milliseconds between looks at the progress bar
CONTROL, ACTIONS, REWARDS = range(3)  # the addresses of a policy's arrays
THE_BANDITS = -1  # in place of the agent whose turn it is


class Game(NamedTuple):
    """What the loop works on."""

    bandits: Ints  # their control array
    paid: tuple[float, float]  # the range that all rewards lie in
    best_values: Floats  # [run], or empty unless rewards are Bernoulli
    players: Ints  # [agent, address]
    allowed: Floats  # [agent, the lowest or the highest reward]
    turn: Ints
    regrets: Floats  # [run], of the agent whose turn it is


def why_not_compiled(experiment: Experiment, agent: object) -> str | None:
    """Why this loop cannot play `agent`, if it cannot."""
    if not experiment.native:
        return f"{experiment.env_id} has wrappers or comes from another package"
    if not isinstance(agent, Policy):
        return f"{type(agent).__name__} is not a Policy"
    for each in agent, experiment.problem:
        if not is_compiled(each):
            return f"{type(each).__name__} has compiled = False"
    return None


def play(
    experiment: Experiment,
    bandits: Bandits,
    agents: Sequence[Policy],
    seeds: Keys,
    tick: Callable[[int], None],
    regret_only: bool = False,
) -> list[Tally]:
    """A tally for each agent, on one batch of runs. It resets and plays the very objects that it is given."""
    runs, steps, problem = len(seeds), experiment.steps, bandits.problem
    bandits.restart(slice(None), seeds, link_again=False)
    space = gym.spaces.MultiDiscrete(np.full(runs, problem.n_arms))
    for agent in agents:
        agent._reset_in_place(space, seeds, steps)
    engines = [engine_of(agent) for agent in agents]
    addresses = [
        [array.ctypes.data for array in (each.control, each.actions, each.rewards)] for each in engines
    ]
    game = Game(
        bandits.control,
        problem.rewards.range,
        bandits.batch.best_value[: runs if problem.bernoulli else 0],
        players=np.array(addresses, np.int64),
        allowed=np.array([engine.reward_range for engine in engines]),
        turn=np.zeros(1, np.int64),
        regrets=aligned((runs,)),
    )
    recorder = Recorder(len(agents), runs, steps, experiment.window, regret_only)
    stride = max(FEWEST_STEPS, VALUES_PER_CALL // (max(runs, 16) * problem.n_arms * len(agents)))
    for done in range(0, steps, stride):
        count = min(stride, steps - done)
        try:
            finished = _PLAY.call(game, recorder.records, count)
        except Exception as error:
            culprit = bandits if game.turn[0] == THE_BANDITS else engines[game.turn[0]]
            raise culprit.explained(error) from error.__cause__
        if not finished:
            check_rewards(agents[game.turn[0]], engines[game.turn[0]].rewards, (runs,))
        tick(count * runs * len(agents))
    return recorder.tallies()


def _play_steps(game: Game, records: Records, steps: int) -> bool:
    """False if it stopped at a reward that is not allowed."""
    turn, runs = game.turn, game.regrets.size
    for _ in range(steps):
        turn[0] = THE_BANDITS
        bandit_step.move(game.bandits)
        for agent in range(len(game.players)):
            policy = array_at(game.players[agent, CONTROL], policy_step.CONTROL_SIZE, 0)
            actions = array_at(game.players[agent, ACTIONS], runs, 0)
            rewards = array_at(game.players[agent, REWARDS], runs, 0.0)
            turn[0] = agent
            policy_step.choose(policy)
            turn[0] = THE_BANDITS
            bandit_step.pay(game.bandits, actions, rewards, game.regrets)
            turn[0] = agent
            low, high = game.allowed[agent, 0], game.allowed[agent, 1]
            if (game.paid[0] < low or game.paid[1] > high) and not all_within(rewards, low, high):
                return False
            policy_step.learn(policy)
            record_pulls(records, agent, rewards, game.regrets, game.regrets)
        end_step(records, game.best_values)
    return True


_PLAY = Kernel(_play_steps)
