"""`Policy`: an agent that is written for one run, and plays any number at compiled speed."""

import copy
from abc import abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from gymnasium import spaces

from bandit_agents.agent import Agent, is_set_by_reset
from bandit_agents.machinery import step
from bandit_agents.machinery.engine import WORKSPACE_BYTES, Engine
from bandit_agents.machinery.linker import NO_HORIZON, only_with
from bandit_agents.machinery.schedule_table import value_at
from bandit_agents.machinery.slips import METHODS
from gym_bandits.core.arrays import Floats, Ints, Keys
from gym_bandits.core.checks import ANY_REWARD, as_action, as_actions, as_floats
from gym_bandits.core.settings import Number, Settings
from gym_bandits.core.streams import Seeds
from gym_bandits.methods.history import history
from gym_bandits.methods.memory import (
    Memory,
    Numbers,
    Part,
    all_memory,
    all_parts,
    per_arm,
    refuse_aliases,
    variable,
)
from gym_bandits.methods.names import declared_names, refuse_reserved, refuse_unknown_attribute

__all__ = ["Part", "Policy", "history", "only_with", "per_arm", "value_at", "variable"]

# The methods of an `Agent`, each with what a policy writes in its place.
BATCH_METHODS = {
    **dict.fromkeys(["reset", "start"], "begin(self)"),
    **dict.fromkeys(["act", "choose"], "score(self, arm) or pick(self, best)"),
    **dict.fromkeys(["update", "learn"], "observe(self, arm, reward)"),
}


class _Horizon:
    """`horizon` from outside. It gives way to a subclass's setting of that name, and is not its default."""

    def __get__(self, policy: Any, kind: type) -> int:
        if policy is None or policy._Policy__horizon is None:
            raise AttributeError(NO_HORIZON)
        return int(policy._Policy__horizon)


class Policy(Settings, Agent):
    """Subclass this, declare settings and memory, and write `score` and `observe` for one run.

    Inside the methods `self` is that run: its settings, its memory, its helper methods, `n_arms`, `t` (the
    step, from 1), `horizon` and `random`, whose methods, such as `uniform()`, each give one number.

    >>> from gymnasium.spaces import Discrete
    >>> from bandit_agents import per_arm
    >>> class LastReward(Policy):
    ...     hope: float = 1
    ...     values = per_arm("hope")
    ...
    ...     def score(self, arm):
    ...         return self.values[arm]
    ...
    ...     def observe(self, arm, reward):
    ...         self.values[arm] = reward
    >>> agent = LastReward()
    >>> agent.reset(Discrete(2), seed=0)
    >>> agent.update(0, 0.25)
    >>> agent.values.tolist(), agent.act()
    ([0.25, 1.0], 1)
    """

    selection: ClassVar[Literal["highest", "softmax", "proportional"]] = "highest"
    """How scores become an arm. With the last two, methods may read `self.probability[arm]`."""
    reward_range: ClassVar[tuple[float, float]] = ANY_REWARD
    """A reward outside it is refused."""
    compiled: ClassVar[bool] = True
    """With False the methods run as plain Python, which is slow but may call any library."""
    fixed_settings: ClassVar[tuple[str, ...]] = ()
    """The settings whose change in mid-run waits for the next reset."""

    _is_a_base = True
    horizon = _Horizon()
    if TYPE_CHECKING:
        random: ClassVar[Any]  # type: ignore[misc]
        probability: ClassVar[Any]

    __engine = None  # type: Any
    __horizon = None  # type: int | None

    def __init_subclass__(cls, **keywords: object) -> None:
        super().__init_subclass__(**keywords)
        names = declared_names(cls)
        for name in sorted(names & BATCH_METHODS.keys()):
            raise TypeError(
                f"{cls.__name__} cannot define {name}: a policy is written for one run, so write "
                f"{BATCH_METHODS[name]} in its place. For code that handles a whole batch, subclass Agent"
            )
        refuse_reserved(cls, names)
        refuse_aliases(cls)
        latest = next(each for each in cls.__mro__ if {"pick", "probabilities"} & vars(each).keys())
        if "probabilities" in names and "probabilities" not in vars(latest):
            cls.probabilities = _unknown_probabilities  # type: ignore[attr-defined]

    # For one run, in the order that they are called

    def begin(self) -> None:
        """Called at each reset, once the memory has its start values."""

    def prepare(self) -> None:
        """Work out what the scores of all arms share."""

    @abstractmethod
    def score(self, arm: int) -> Any:
        """The arm with the highest score is played, and ties break at random; but see `selection`."""

    def pick(self, best: int) -> Any:
        """The arm to play, given the one that the scores chose."""
        return best

    def age(self, arm: int) -> None:
        """Called for every arm before a reward is observed: the place to forget."""

    def observe(self, arm: int, reward: float) -> None:
        """Learn that `arm` paid `reward`."""

    def observe_each(self, arm: int, pulled: bool, reward: float) -> None:
        """Called for every arm after `observe`."""

    # From outside

    @property
    def t(self) -> int:
        """The step, from 1."""
        return int(engine_of(self, "t").control[step.T])

    def score_probabilities(self) -> Floats:
        """Each arm's probability of being the one that `pick` is given at the next `act`."""
        self._require_reset("probabilities()")
        probabilities: Floats = self.__engine.probabilities(self).T
        return probabilities if self._shape else probabilities[0]

    def accepted_rewards(self) -> tuple[float, float]:
        """`reward_range`, narrowed by that of each part. It holds from the next reset."""
        lows, highs = zip(*(each.reward_range for _, each in all_parts(self)), strict=True)
        return float(max(lows)), float(min(highs))

    def bytes_per_run(self, n_arms: int, steps: int) -> int:
        """The most memory that one run holds."""
        sized = object.__new__(type(self))
        vars(sized).update(vars(self), _Policy__horizon=steps)
        declared = (memory.bytes_per_run(owner, n_arms, steps) for _, owner, memory in all_memory(sized))
        return WORKSPACE_BYTES * n_arms + sum(declared)

    def reset(self, action_space: spaces.Space[Any], seed: Seeds = None, horizon: int | None = None) -> None:
        """As for any agent. `horizon` is the number of steps that the run will have, for `self.horizon`."""
        self.__horizon = Number(1, 1e18, whole=True, optional=True)("horizon", horizon)
        super().reset(action_space, seed)

    def start(self) -> None:
        self.__engine = None  # if the next line fails, the agent needs another reset
        self.__engine = Engine(self, self.seeds, self.n_arms, self.__horizon)

    def act(self) -> Any:
        actions = self.choose()
        return actions.copy() if self._shape else actions.item()

    def choose(self) -> Ints:
        self._require_reset("act()")
        engine: Engine = self.__engine
        engine.choose(self)
        return engine.actions

    def update(self, action: Any, reward: Any) -> None:
        self._require_reset("update()")
        engine: Engine = self.__engine
        if self._shape:
            return self.learn(action, reward)
        if type(action) is not int or not 0 <= action < engine.n_arms:
            action = as_action(action, engine.n_arms)
        low, high = engine.reward_range
        if not (isinstance(reward, float) and low <= reward <= high):
            reward = check_rewards(self, reward, ())[0]
        engine.actions[0], engine.rewards[0] = action, reward
        return engine.learn(self)

    def learn(self, actions: Ints, rewards: Floats) -> None:
        engine = self.__engine
        if not engine.take(actions, rewards):
            engine.actions[:] = as_actions(actions, engine.keys.shape, engine.n_arms)
            engine.rewards[:] = check_rewards(self, rewards, engine.keys.shape)
        engine.learn(self)

    def _reset_for_replay(self, n_arms: int, steps: int) -> None:
        self.reset(spaces.Discrete(n_arms), seed=0, horizon=steps)

    def _reset_in_place(self, action_space: spaces.Space[Any], keys: Keys, horizon: int) -> None:
        """`reset` for the next batch of one task, in which nothing but the keys can have changed."""
        if self.__engine is None or self.n_runs != keys.size:
            self.reset(action_space, keys, horizon)
        else:
            self.__engine.restart(self, keys)

    def _show(self, memory: Memory, whole_batch: bool = False) -> Any:
        """Memory as (arms,) in a single run, and else as (runs, arms)."""
        shown = memory.shown(engine_of(self, memory.name).show(memory.name))
        return shown if self._shape or whole_batch else shown[0]

    def __setattr__(self, name: str, value: object) -> None:
        if name in BATCH_METHODS or (name in METHODS and callable(value)):
            raise AttributeError(f"to replace {name}, write a subclass of {type(self).__name__}")
        if self._keys is None:  # which `reset` sets before `n_arms`, `n_runs` and `random`
            refuse_reserved(type(self), [name])
        if not is_set_by_reset(name):
            refuse_unknown_attribute(self, name)
        old = vars(self).get(name)
        super().__setattr__(name, value)
        if self.__engine is not None and name in vars(self) and not is_set_by_reset(name):
            self.__engine.follow(name, old, vars(self)[name])

    def __copy__(self) -> "Policy":
        """Shares no memory with the original, whose compiled methods are bound to its own."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _Policy__engine=copy.deepcopy(self.__engine))
        return twin


def _unknown_probabilities(policy: Policy) -> Floats:
    """In place of the `probabilities` that a class with its own `pick` would inherit."""
    raise TypeError(
        f"{type(policy).__name__} has its own pick, which the inherited probabilities() knows nothing of: "
        "write probabilities() too, or ask score_probabilities() for the arm that pick is given"
    )


def engine_of(policy: Policy, wanted: str = "it") -> Engine:
    engine: Engine | None = vars(policy).get("_Policy__engine")
    if engine is None:
        raise AttributeError(f"call reset(action_space) before reading {wanted}")
    return engine


def numbers_of(policy: Policy) -> dict[str, Any]:
    """Live views of its numeric memory and its parts', with the run first, by names like "restart.rise"."""
    held = engine_of(policy).memory
    return {
        ".".join(path): memory.shown(held[path])
        for path, _, memory in all_memory(policy)
        if isinstance(memory, Numbers)
    }


def check_rewards(policy: Policy, rewards: Any, shape: tuple[int, ...]) -> Floats:
    return as_floats(f"a reward for {type(policy).__name__}", rewards, shape, *engine_of(policy).reward_range)
