"""One bandit as a Gymnasium environment."""

from typing import Any

import gymnasium as gym
import numpy as np

from gym_bandits.core.checks import as_action
from gym_bandits.core.streams import check_seed, reset_keys
from gym_bandits.envs.common import (
    UNKNOWN_SEED,
    Info,
    Observation,
    draw_seeds,
    last_step,
    make_problem,
    observation_space,
    reset_needed,
)
from gym_bandits.envs.render import METADATA, NO_ACTION, check_render_mode, render
from gym_bandits.envs.window import Window
from gym_bandits.problems.bandits import Bandits
from gym_bandits.problems.base import Problem

Action = int | np.integer

OBSERVATION = np.ones(1, np.float32)


class BanditEnv(gym.Env[Observation, Action]):
    """A multi-armed bandit.

    Actions: the arm to pull, from 0.
    Observations: always `[1.0]`.
    Rewards: the true values move, then the arm pays. `info` holds `true_values`, `optimal_action`,
        `is_optimal` and `regret`; after a reset the last two are False and 0.
    Start: the problem's starting values, or `means`. `np_random_seed` is the seed that replays the episode.
    End: `max_episode_steps` truncates, and so does the end of a table.
    Arguments: `render_mode`, and the fields of the problem (see `gym_bandits.problems`).
    """

    metadata = METADATA

    def __init__(
        self, problem: str | type[Problem], render_mode: str | None = None, **keywords: object
    ) -> None:
        self.problem = make_problem(problem, **keywords)
        self.metadata = dict(self.metadata)  # Gymnasium 1.1's vector environments write to it
        self.render_mode = check_render_mode("render_mode", render_mode)
        self.action_space = gym.spaces.Discrete(self.problem.n_arms)
        self.observation_space = observation_space()
        self._n_arms, self._last_step = self.problem.n_arms, last_step(self.problem)
        self._bandits = Bandits(self.problem, n_runs=1)
        self._step: int | None = None  # until the first reset
        self._window = Window()

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        seed = None if seed is None else check_seed("seed", seed)
        super().reset(seed=seed)
        if seed is None and self.np_random_seed == UNKNOWN_SEED:
            [seed] = draw_seeds(self.np_random, 1)
        elif seed is None and self._step is None:
            seed = self.np_random_seed  # drawn at its first reading, which may have come before this reset
        keys = reset_keys([seed], self._bandits.batch.keys)
        self._bandits.restart(slice(None), keys)
        self._np_random_seed = keys.item() if seed is None else seed
        self._step, self._action = 0, NO_ACTION
        return OBSERVATION.copy(), self._info(False, 0.0)

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, Info]:
        if type(action) is not int or not 0 <= action < self._n_arms:
            action = as_action(action, self._n_arms)
        if self._step is None:
            raise reset_needed("step")
        reward, regret = self._bandits.step_one(action)
        self._step += 1
        self._action = action
        truncated = self._step >= self._last_step
        return OBSERVATION.copy(), reward, False, truncated, self._info(regret == 0.0, regret)

    def render(self) -> Any:
        if self._step is None:
            raise reset_needed("render")
        frame = render(self.render_mode, self._bandits.flat_values, self._action, self.problem.bernoulli)
        if self.render_mode != "human":
            return frame
        self._window.show([frame])
        return None

    def close(self) -> None:
        self._window.close()

    def _info(self, optimal: bool, regret: float) -> Info:
        """Ends a reset or a step."""
        if self.render_mode == "human":
            self.render()
        return {
            "true_values": self._bandits.flat_values.copy(),
            "optimal_action": self._bandits.batch.best_arm.item(),
            "is_optimal": optimal,
            "regret": regret,
        }
