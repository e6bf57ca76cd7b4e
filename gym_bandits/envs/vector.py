"""A batch of bandits as a Gymnasium vector environment."""

from itertools import islice
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from gym_bandits.core.arrays import Bools, Floats, Ints, Keys
from gym_bandits.core.checks import as_actions
from gym_bandits.core.settings import Number
from gym_bandits.core.streams import Seeds, keys_of, next_episode, reset_keys, seed_list
from gym_bandits.envs.common import (
    NO_LIMIT,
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
from gym_bandits.envs.window import MOST_RUNS, Window
from gym_bandits.problems.bandits import Bandits
from gym_bandits.problems.base import Problem


class BanditVectorEnv(gym.vector.VectorEnv[Observation, ArrayLike, NDArray[Any]]):
    """`num_envs` bandits that give what `SyncVectorEnv` over `BanditEnv` gives, bit for bit.

    Arguments: those of `BanditEnv`, `autoreset_mode`, and `max_episode_steps` (-1 for no limit, None for
    the id's horizon). With `players=P`, each run takes P actions at a step, which all meet the same true
    values and luck. Actions, rewards, `regret` and `is_optimal` are then shaped (runs, P).
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        problem: str | type[Problem],
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        players: int | None = None,
        **keywords: object,
    ) -> None:
        self._window = Window()  # first, as Gymnasium 1.1 closes even an environment that failed to build
        self.problem = make_problem(problem, **keywords)
        self.num_envs = Number(1, 10**7, whole=True)("num_envs", num_envs)
        limit = NO_LIMIT if max_episode_steps == -1 else max_episode_steps
        self._limit = Number(1, NO_LIMIT, whole=True, optional=True)("max_episode_steps", limit)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = check_render_mode("render_mode", render_mode)
        players = Number(1, 10**4, whole=True, optional=True)("players", players)
        self._shape = (self.num_envs, players) if players else (self.num_envs,)  # of the actions
        arms = self.problem.n_arms
        self.single_action_space = (
            gym.spaces.MultiDiscrete([arms] * players) if players else gym.spaces.Discrete(arms)
        )
        self.single_observation_space = observation_space()
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

        self._observations = np.ones((self.num_envs, 1), np.float32)
        self._all = np.ones(self.num_envs, np.bool_)
        self._started = False
        self._drawn_seeds: NDArray[np.object_] | None = None
        self._bandits = Bandits(self.problem, self.num_envs)
        self._steps_left = 0  # until the next run ends
        self._ended: Bools | None = None  # the runs that wait for a reset, if there are any
        self._actions = np.full(self.num_envs, NO_ACTION)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Takes arrays of its own: those that come back from a file may be read-only."""
        vars(self).update(
            {name: np.array(it) if isinstance(it, np.ndarray) else it for name, it in state.items()}
        )

    @property
    def np_random_seed(self) -> tuple[int, ...]:  # type: ignore[override]
        """For each run, the seed that replays its episode."""
        return tuple(self._seeds)

    @property
    def _seeds(self) -> NDArray[np.object_]:
        """Python ints, as a seed may be of any size. Drawn late, so that unseeded copies differ."""
        if self._drawn_seeds is None:
            self._drawn_seeds = np.array(draw_seeds(np.random.default_rng(), self.num_envs), object)
        return self._drawn_seeds

    def reset(self, *, seed: Seeds = None, options: Info | None = None) -> tuple[Observation, Info]:
        runs = self._check_mask((options or {}).get("reset_mask", self._all))
        seeds = np.fromiter(seed_list(seed, self.num_envs), object)
        if not (self._started or runs.all()):
            raise gym.error.ResetNeeded(f"the first reset must reset every run, got reset_mask={runs}")
        given = np.array([each is not None for each in seeds])
        if self._np_random_seed == UNKNOWN_SEED:  # the user has replaced `np_random`
            keys = keys_of(
                np.where(given, seeds, np.array(draw_seeds(self.np_random, self.num_envs), object)).tolist()
            )
        elif self._started:
            keys = reset_keys(seeds.tolist(), self._bandits.batch.keys)
        else:
            keys = keys_of(np.where(given, seeds, self._seeds).tolist())
        limit = self._limit or (self.spec and self.spec.max_episode_steps) or NO_LIMIT
        self._limit = min(limit, last_step(self.problem))
        if isinstance(seed, int):
            super().reset(seed=seed)
        info = self._restart(runs, keys[runs], {})
        self._started, self._np_random_seed = True, None
        given &= runs
        self._seeds[given] = [int(each) for each in seeds[given]]
        if self.render_mode == "human":
            self.render()
        return self._observations.copy(), info

    def step(self, actions: ArrayLike) -> tuple[Observation, Floats, Bools, Bools, Info]:
        actions = as_actions(actions, self._shape, self.problem.n_arms)
        if not self._started:
            raise reset_needed("step")
        if self._ended is not None:
            rewards, truncated, info = self._step_past_end(actions, self._ended)
        else:
            rewards, truncated, info = self._pull(actions)
            if self._ended is not None and self.autoreset_mode is AutoresetMode.SAME_STEP:
                info = self._finish(truncated, info)
        if self.render_mode == "human":
            self.render()
        return self._observations.copy(), rewards, np.zeros(self.num_envs, np.bool_), truncated, info

    def render(self) -> tuple[Any, ...]:
        if not self._started:
            raise reset_needed("render")
        runs = zip(self._bandits.batch.values.T, self._actions.tolist(), strict=True)
        frames = (render(self.render_mode, *run, self.problem.bernoulli) for run in runs)
        if self.render_mode != "human":
            return tuple(frames)
        self._window.show(list(islice(frames, MOST_RUNS)))
        return (None,) * self.num_envs

    def close_extras(self, **kwargs: object) -> None:
        self._window.close()

    def _pull(self, actions: Ints) -> tuple[Floats, Bools, Info]:
        """Take one step in every run."""
        batch, everyone, n = self._bandits.batch, self._all, self.num_envs
        rewards, regrets = self._bandits.step(actions)
        if len(self._shape) > 1:
            rewards, regrets = rewards.reshape(-1, n).T, regrets.reshape(-1, n).T
        if self.render_mode:
            self._actions[:] = actions[:n]
        truncated = np.zeros(n, np.bool_)
        self._steps_left -= 1
        if not self._steps_left:
            truncated = batch.steps == self._limit
            self._ended = truncated.copy()
        info = {
            "true_values": batch.values.copy().T,
            "_true_values": everyone.copy(),
            "optimal_action": batch.best_arm.copy(),
            "_optimal_action": everyone.copy(),
            "is_optimal": regrets == 0,
            "_is_optimal": everyone.copy(),
            "regret": regrets,
            "_regret": everyone.copy(),
        }
        return rewards, truncated, info

    def _step_past_end(self, actions: Ints, ended: Bools) -> tuple[Floats, Bools, Info]:
        """Next-step autoreset: the runs that ended start again and pay nothing, while the others step."""
        if self.autoreset_mode is AutoresetMode.DISABLED:
            raise gym.error.ResetNeeded(f"runs {np.flatnonzero(ended)} have ended: reset them before step()")
        last_keys, last_seeds = self._bandits.batch.keys[ended], self._seeds[ended]
        keys = next_episode(last_keys)
        rewards, truncated, info = np.zeros(self._shape), ~self._all, self._restart(ended, keys, {})
        if not ended.all():
            # All runs step together, and the new episodes are then put back to their start.
            try:
                rewards, truncated, info = self._pull(actions)
            except BaseException:  # those runs wait for their reset again
                self._bandits.batch.keys[ended], self._seeds[ended] = last_keys, last_seeds
                self._ended = ended
                raise
            rewards[ended], truncated[ended] = 0, False
            info = self._restart(ended, keys, _only(~ended, info))
        return rewards, truncated, info

    def _finish(self, ended: Bools, info: Info) -> Info:
        """Same-step autoreset: the last step moves to `final_info`, and the new start takes its place."""
        final_obs = np.empty(self.num_envs, object)
        for run in np.flatnonzero(ended).tolist():
            final_obs[run] = self._observations[run].copy()
        final = {"final_obs": final_obs, "final_info": _only(ended, info)}
        final |= {f"_{key}": ended.copy() for key in final}
        return final | self._restart(
            ended, next_episode(self._bandits.batch.keys[ended]), _only(~ended, info)
        )

    def _restart(self, runs: Bools, keys: Keys, info: Info) -> Info:
        """Start new episodes in some runs, and add their starts to `info`."""
        everyone = keys.size == self.num_envs
        chosen = slice(None) if everyone else runs  # a slice is quicker than a mask
        self._bandits.restart(chosen, keys)
        batch = self._bandits.batch
        self._steps_left = self._limit - int(batch.steps.max())
        self._seeds[chosen], self._actions[chosen] = keys, NO_ACTION
        if self._ended is not None:
            waiting = self._ended & ~runs
            self._ended = waiting if waiting.any() else None
        starts = {
            "true_values": batch.values.copy().T,
            "optimal_action": batch.best_arm.copy(),
            "is_optimal": np.zeros(self._shape, np.bool_),
            "regret": np.zeros(self._shape),
        }
        if everyone:
            for key, start in starts.items():
                info = info | {key: start, f"_{key}": self._all.copy()}
            return info
        for key, start in starts.items():
            info = {key: np.zeros_like(start), f"_{key}": ~self._all} | info
            info[key][runs], info[f"_{key}"][runs] = start[runs], True
        return info

    def _check_mask(self, mask: ArrayLike) -> Bools:
        runs = np.asarray(mask)
        if runs.dtype != np.bool_ or runs.shape != self._all.shape or not runs.any():
            raise ValueError(f"reset_mask must be {self.num_envs} booleans, not all false, got {mask!r}")
        return runs


def _only(runs: Bools, info: Info) -> Info:
    """`info` as if only some runs had given it: zeros and false masks elsewhere, and no keys for no runs."""
    kept = {key: array.copy() for key, array in info.items() if runs.any()}
    for array in kept.values():
        array[~runs] = 0
    return kept
