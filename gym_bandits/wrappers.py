"""The last pull as the observation: what recurrent and meta-learning agents need (Wang and others, 2016)."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray


def _space(action_space: Any) -> gym.spaces.Space[Any]:
    low, high = np.array([(0, 1)] * action_space.n + [(-np.inf, np.inf)], np.float32).T
    return gym.spaces.Box(low, high)


def _observe(space: Any, actions: Any, rewards: Any) -> NDArray[np.float32]:
    observations = np.empty(space.shape, np.float32)
    observations[..., :-1] = np.equal.outer(actions, np.arange(space.shape[-1] - 1))
    observations[..., -1] = rewards
    return observations


class LastPull(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Observes the last action, one-hot, and then its reward. After a reset, all are 0."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        if isinstance(env, gym.vector.VectorEnv):
            raise TypeError(f"{env} is a vector environment: wrap it in VectorLastPull")
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        self.observation_space = _space(env.action_space)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        _, info = self.env.reset(seed=seed, options=options)
        return _observe(self.observation_space, -1, 0), info

    def step(self, action: object) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        _, reward, terminated, truncated, info = self.env.step(action)
        return _observe(self.observation_space, action, reward), reward, terminated, truncated, info


class VectorLastPull(gym.vector.VectorWrapper):
    """`LastPull` for a vector environment, in any autoreset mode."""

    def __init__(self, env: gym.vector.VectorEnv[Any, Any, Any]) -> None:
        super().__init__(env)
        self.single_observation_space = _space(env.single_action_space)
        self.observation_space = batch_space(self.single_observation_space, env.num_envs)
        self._same_step = env.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
        self._last = _observe(self.observation_space, -1, 0)
        self._waiting = np.zeros(env.num_envs, np.bool_)  # for the next step to reset them

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        runs = (options or {}).get("reset_mask", slice(None))  # first, as `SyncVectorEnv` removes it
        _, info = self.env.reset(seed=seed, options=options)
        self._last[runs], self._waiting[runs] = 0, False
        return self._last.copy(), info

    def step(self, actions: object) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        _, rewards, terminated, truncated, info = self.env.step(actions)
        self._last, ended = _observe(self.observation_space, actions, rewards), terminated | truncated
        if self._same_step:
            for run in np.flatnonzero(ended):
                info["final_obs"][run] = self._last[run].copy()
            self._last[ended] = 0
        else:
            self._last[self._waiting], self._waiting = 0, ended
        return self._last.copy(), rewards, terminated, truncated, info
