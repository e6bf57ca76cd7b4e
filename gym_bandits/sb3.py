"""Our vector environments for Stable-Baselines3, which refuses Gymnasium's. It needs the `sb3` extra."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

Info = dict[str, Any]

# Any other key of `info` was added by a wrapper.
OWN_KEYS = {
    mask + key
    for key in ("true_values", "optimal_action", "is_optimal", "regret", "final_obs", "final_info")
    for mask in ("", "_")
}


class BanditVecEnv(VecEnv):
    """Gives what `DummyVecEnv` gives for the same seed, from one compiled batch.

    `wrapper_class` is a vector wrapper, such as `VectorLastPull`. For episode statistics, add `VecMonitor`.
    """

    def __init__(
        self,
        env_id: str,
        n_envs: int,
        *,
        wrapper_class: Callable[[Any], Any] | None = None,
        **env_kwargs: Any,
    ) -> None:
        env_kwargs = {"render_mode": "rgb_array"} | env_kwargs  # as `make_vec_env` has it
        env = gym.make_vec(
            env_id, n_envs, "vector_entry_point", autoreset_mode=AutoresetMode.SAME_STEP, **env_kwargs
        )
        self.env: Any = wrapper_class(env) if wrapper_class else env
        super().__init__(env.num_envs, self.env.single_observation_space, self.env.single_action_space)
        self.metadata = env.metadata

    def reset(self) -> Any:
        observations, info = self.env.reset(seed=self._seeds)
        self.reset_infos = _split(info)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: object) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, _, truncated, info = self.env.step(self._actions)
        # Runs are always reset together here, and so they all end together.
        ended = "final_info" in info
        infos = _split(info | info["final_info"] if ended else info)
        for each in infos:
            each["TimeLimit.truncated"] = ended
        if ended:
            self.reset_infos = _split({key: info[key] for key in info.keys() & OWN_KEYS})
            for each, observation in zip(infos, info["final_obs"], strict=True):
                each["terminal_observation"] = observation
        return observations, rewards.astype(np.float32), truncated, infos

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> Sequence[Any]:
        return list(self.env.render())

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The runs share one environment, and so all its attributes but their seeds."""
        value = self.get_wrapper_attr(attr_name)
        values = value if attr_name == "np_random_seed" else [value] * self.num_envs
        return [values[run] for run in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: object, indices: VecEnvIndices = None) -> None:
        self._require_all(indices)
        setattr(self.env, attr_name, value)

    def get_wrapper_attr(self, name: str) -> Any:
        """The attribute of the outermost wrapper that has it, or else of the environment."""
        name = f"single_{name}" if name in ("action_space", "observation_space") else name
        return getattr(self._owner(name) or self.env.unwrapped, name)

    def has_wrapper_attr(self, name: str) -> bool:
        return self._owner(name) is not None

    def set_wrapper_attr(self, name: str, value: object, *, force: bool = True) -> bool:
        """Set an attribute where it is, or with `force` on the outermost wrapper. Says whether it was set."""
        if not (force or self.has_wrapper_attr(name)):
            return False
        setattr(self._owner(name) or self.env, name, value)
        return True

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Calls the method once, on the whole batch."""
        if method_name == "get_wrapper_attr":
            return self.get_attr(*args, *kwargs.values(), indices=indices)  # type: ignore[misc]
        if method_name == "has_wrapper_attr":
            return [self.has_wrapper_attr(*args, **kwargs) for _ in self._get_indices(indices)]
        self._require_all(indices)
        own = method_name == "set_wrapper_attr"  # which Gymnasium's vector environments lack
        result: Any = (self.set_wrapper_attr if own else self.get_wrapper_attr(method_name))(*args, **kwargs)
        return list(result) if method_name == "render" else [result] * self.num_envs

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        wrapped = any(isinstance(layer, wrapper_class) for layer in self._layers())
        return [wrapped for _ in self._get_indices(indices)]

    def _layers(self) -> Iterator[Any]:
        """The wrappers from the outside in, and then the environment."""
        yield (layer := self.env)
        while isinstance(layer, gym.vector.VectorWrapper):
            yield (layer := layer.env)

    def _owner(self, name: str) -> Any:
        return next((layer for layer in self._layers() if hasattr(layer, name)), None)

    def _require_all(self, indices: VecEnvIndices) -> None:
        if sorted(self._get_indices(indices)) != list(range(self.num_envs)):
            raise ValueError(f"the runs share one environment, so indices must name them all, got {indices}")


def _split(info: Info) -> list[Info]:
    """A batch's `info` as one dict for each run."""
    runs = zip(
        np.ascontiguousarray(info["true_values"]),
        info["optimal_action"].tolist(),
        info["is_optimal"].tolist(),
        info["regret"].tolist(),
        strict=True,
    )
    infos = [
        {"true_values": values, "optimal_action": best, "is_optimal": optimal, "regret": regret}
        for values, best, optimal, regret in runs
    ]
    return _hand_out(info, info.keys() - OWN_KEYS, infos)


def _hand_out(info: Info, keys: Iterable[str], infos: list[Info]) -> list[Info]:
    """Give each run its share of some keys. By Gymnasium's rule, `_key` says which runs have `key`."""
    for key in keys:
        if isinstance(key, str) and key.startswith("_") and key[1:] in info:
            continue
        shares, mask = _shares(info[key], len(infos)), info.get(f"_{key}")
        for run in range(len(infos)) if mask is None else np.flatnonzero(mask).tolist():
            infos[run][key] = shares[run]
    return infos


def _shares(value: object, n_runs: int) -> Any:
    if isinstance(value, dict):
        return _hand_out(value, value, [{} for _ in range(n_runs)])
    if isinstance(value, np.ndarray) and value.shape[:1] == (n_runs,):
        return value.tolist() if value.ndim == 1 else value.copy()
    return value if isinstance(value, list | tuple) and len(value) == n_runs else [value] * n_runs
