"""The base class of all agents."""

import copy
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from gym_bandits.core.arrays import Floats, Ints, Keys
from gym_bandits.core.checks import ANY_REWARD, as_actions, as_floats
from gym_bandits.core.settings import Number
from gym_bandits.core.streams import USER_AGENT, Random, Seeds, at_start, reset_keys, seed_list


class Agent(ABC):
    """Subclass this and write `start`, `choose` and `learn` for a batch of runs, in plain NumPy.

    They may use `n_runs`, `n_arms` and `random`. This class checks input, and lets a batch of one pass for
    a single run.

    >>> import numpy as np
    >>> from gymnasium.spaces import Discrete
    >>> class InTurn(Agent):
    ...     def start(self):
    ...         self.arms = np.zeros(self.n_runs, int)
    ...
    ...     def choose(self):
    ...         return self.arms
    ...
    ...     def learn(self, actions, rewards):
    ...         self.arms = (actions + 1) % self.n_arms
    >>> agent = InTurn()
    >>> agent.reset(Discrete(3), seed=0)
    >>> agent.update(agent.act(), 1.0)
    >>> agent.act()
    1
    """

    n_runs: int
    n_arms: int
    random: Random

    _shape: tuple[int, ...] = ()  # of an action
    _keys: Keys | None = None

    @abstractmethod
    def start(self) -> None:
        """Forget everything."""

    @abstractmethod
    def choose(self) -> Ints:
        """One arm for each run."""

    @abstractmethod
    def learn(self, actions: Ints, rewards: Floats) -> None:
        """Take in one action and its reward for each run."""

    def reset(self, action_space: spaces.Space[Any], seed: Seeds = None) -> None:
        """Start one run for a `Discrete` space, or a batch for a `MultiDiscrete` one.

        An int seed gives run i the seed `seed + i`; a list gives each run its own.
        """
        arms = _arms_of(action_space)
        if isinstance(seed, np.ndarray) and seed.dtype == np.uint64 and seed.shape == (arms.size,):
            self._keys = np.array(seed, np.uint64)  # each is its own key
        else:
            self._keys = reset_keys(seed_list(seed, arms.size), self._keys)
        self._shape, self.n_runs, self.n_arms = arms.shape, arms.size, int(arms.max())
        self.random = Random(at_start(self._keys), USER_AGENT)
        try:
            self.start()
        except BaseException:
            self._keys = None  # what it remembers may not fit the new space, so it needs another reset
            raise

    def act(self) -> Any:
        """The next action: an int, or an array with one for each run."""
        self._require_reset("act()")
        actions = as_actions(self.choose(), (self.n_runs,), self.n_arms, "the result of choose()")
        return actions.copy() if self._shape else actions.item()

    def update(self, action: Any, reward: Any) -> None:
        """Learn that `action` paid `reward`. It need not be the action that `act` gave."""
        self._require_reset("update()")
        actions = as_actions(action, self._shape, self.n_arms)
        rewards = as_floats("reward", reward, self._shape, *ANY_REWARD)
        self.learn(actions.copy(), rewards.copy())

    def log_likelihood(self, actions: ArrayLike, rewards: ArrayLike, *, n_arms: int) -> float:
        """The natural logarithm of the probability that this agent would make one run's recorded choices.

        A copy starts afresh, and at each step it gives its `probabilities()` and then learns from the
        recorded action and reward. The result is -inf if the agent would never make one of the choices.

        >>> from bandit_agents import EpsilonGreedy
        >>> round(EpsilonGreedy(0.2).log_likelihood([0, 0], [1.0, 0.0], n_arms=2), 4)  # ln(0.5 * 0.9)
        -0.7985
        """
        if not hasattr(self, "probabilities"):
            raise TypeError(f"log_likelihood needs probabilities(), which {type(self).__name__} lacks")
        n_arms = Number(1, 1e9, whole=True)("n_arms", n_arms)
        if np.ndim(actions) != 1 or np.size(actions) == 0:
            raise ValueError(f"actions must list one run's choices, got shape {np.shape(actions)}")
        steps = np.size(actions)
        arms = as_actions(actions, (steps,), n_arms, "each action").tolist()
        paid = as_floats("rewards", rewards, (steps,), *ANY_REWARD).tolist()

        twin: Any = copy.deepcopy(self)
        twin._reset_for_replay(n_arms, steps)
        chances = np.empty(steps)
        for step, (arm, reward) in enumerate(zip(arms, paid, strict=True)):
            chances[step] = np.reshape(twin.probabilities(), n_arms)[arm]
            twin.update(arm, reward)
        with np.errstate(divide="ignore"):
            return float(np.log(chances).sum())

    def _reset_for_replay(self, n_arms: int, steps: int) -> None:
        self.reset(spaces.Discrete(n_arms), seed=0)

    @property
    def seeds(self) -> Keys:
        """Each run's seed, for an agent that keeps generators of its own."""
        self._require_reset("reading seeds")
        return np.array(self._keys)

    def _require_reset(self, what: str) -> None:
        if self._keys is None:
            raise RuntimeError(f"call reset(action_space) before {what}")


def is_set_by_reset(attribute: str) -> bool:
    """Whether an agent's attribute belongs to its present runs, and so is none of its settings."""
    return attribute in ("_keys", "_shape", "n_arms", "n_runs", "random") or attribute.startswith("_Policy__")


def _arms_of(space: spaces.Space[Any]) -> Ints:
    """The number of arms, shaped as an action is."""
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete) and not np.any(space.start):
        arms = np.asarray(space.n if isinstance(space, spaces.Discrete) else space.nvec)
        if arms.ndim <= 1 and arms.size and arms.min() == arms.max():
            return arms
    raise ValueError(
        f"action_space must be Discrete(n) or MultiDiscrete([n, n, ...]), starting at 0, got {space!r}"
    )
