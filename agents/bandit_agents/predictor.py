"""An adapter for trained networks."""

import copy
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from bandit_agents.agent import Agent
from gym_bandits.core.arrays import Floats, Ints


class Predictor(Agent):
    """Plays a model that has Stable-Baselines3's `predict`, recurrent or not. The model learns nothing.

    It sees what `LastPull` shows: the last action, one-hot, and then its reward. A model whose
    `observation_space` is that of a bare bandit sees the bandit's constant observation. If the model's
    environment has a `VecNormalize`, that scales the observations, and its statistics stay as they are.

    Args:
        model: Copies of this agent share it.
        deterministic: Whether to play the likeliest action, and not a sample from the policy.
    """

    def __init__(self, model: Any, deterministic: bool = True) -> None:
        if isinstance(model, type) or not callable(getattr(model, "predict", None)):
            raise TypeError(f"model must be an object with Stable-Baselines3's predict(), got {model!r}")
        self.model, self.deterministic = model, deterministic

    def start(self) -> None:
        shape = getattr(getattr(self.model, "observation_space", None), "shape", (self.n_arms + 1,))
        actions = getattr(self.model, "action_space", spaces.Discrete(self.n_arms))
        if shape not in ((self.n_arms + 1,), (1,)) or getattr(actions, "n", None) != self.n_arms:
            raise ValueError(
                f"the model has observations of shape {shape} and the actions {actions}, but LastPull on "
                f"{self.n_arms} arms has ({self.n_arms + 1},) and Discrete({self.n_arms})"
            )
        self._constant = shape == (1,)
        if not _normalizers(self.model) and self._was_trained_on_scaled_observations():
            raise ValueError(
                "the model was trained on scaled observations, but has no VecNormalize to scale them now: "
                "train it under one, and load it with env=VecNormalize.load(path, venv)"
            )
        if not self.deterministic and hasattr(self.model, "set_random_seed"):
            self.model.set_random_seed(int(self.seeds[0]) % 2**32)
        self._observations = np.full((self.n_runs, *shape), self._constant, np.float32)
        self._first_step, self._predicted = True, False
        self._state = self._next_state = None  # a recurrent model's, before and after these observations

    def choose(self) -> Ints:
        observations = self._observations
        for normalizer in _normalizers(self.model):
            observations = normalizer.normalize_obs(observations)
        actions, self._next_state = self.model.predict(
            observations,
            state=self._state,
            episode_start=np.full(self.n_runs, self._first_step),
            deterministic=self.deterministic,
        )
        self._predicted = True
        return np.asarray(actions)

    def learn(self, actions: Ints, rewards: Floats) -> None:
        if not self._predicted:  # a recurrent model must see each step of a replay too
            self.choose()
        self._state, self._first_step, self._predicted = self._next_state, False, False
        if not self._constant:
            one_hot = np.equal.outer(actions, np.arange(self.n_arms))
            self._observations = np.column_stack([one_hot, rewards]).astype(np.float32)

    def _was_trained_on_scaled_observations(self) -> bool:
        """A saved model loses its `VecNormalize`, but keeps the last observation that it was trained on."""
        last = getattr(self.model, "_last_obs", None)
        if last is None:
            return False
        unscaled = last == 1 if self._constant else np.isin(last[:, :-1], (0, 1))
        return not unscaled.all()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Leaves the model out: fresh from training, it holds tensors that torch refuses to copy."""
        twin = memo[id(self)] = copy.copy(self)
        rest = {name: value for name, value in vars(self).items() if name != "model"}
        vars(twin).update(copy.deepcopy(rest, memo))
        return twin


def _normalizers(model: Any) -> list[Any]:
    """Each `VecNormalize` that scales the model's observations, from the inside out."""
    if not hasattr(model, "get_vec_normalize_env"):
        return []
    from stable_baselines3.common.vec_env import unwrap_vec_normalize  # optional, but this model has it

    layers, layer = [], model.get_vec_normalize_env()
    while layer is not None:
        layers.append(layer)
        layer = unwrap_vec_normalize(layer.venv)
    return [layer for layer in reversed(layers) if layer.norm_obs]
