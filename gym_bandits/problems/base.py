"""What every kind of bandit has: arms, starting values and rewards."""

import reprlib
from dataclasses import fields
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NoReturn

import numpy as np

from gym_bandits.core.arrays import Floats
from gym_bandits.core.fields import annotations_of
from gym_bandits.core.settings import LARGEST, Number, OneOf, Settings
from gym_bandits.methods.memory import Memory
from gym_bandits.problems.rewards import BERNOULLI, GAUSSIAN, OWN, Rewards

MAX_ARMS = 100_000
FARTHEST = 1e120  # that an arm may move: the largest settings never get there, and its square is finite


def as_values(name: str, given: object, ndim: int) -> Floats:
    """A user's list (ndim 1) or table (ndim 2) of true values, as an array of our own."""
    array = np.asarray(given, dtype=None if hasattr(given, "__array__") else object)
    number = int | float | np.number | np.bool_
    numeric = array.dtype.kind in "biuf" or all(isinstance(x, number) for x in array.flat)
    if array.ndim != ndim or array.size == 0 or not numeric:
        form = "a list of numbers" if ndim == 1 else "rows of numbers, all of one length"
        raise ValueError(f"{name} must be {form}, one for each arm, got {reprlib.repr(given)}")
    return array.astype(np.float64)


def _check_means(name: str, means: object) -> Floats | None:
    return None if means is None else as_values(name, means, ndim=1)


def _check_reward_std(name: str, given: object) -> float | Floats | None:
    check = Number(0, optional=True)
    if isinstance(given, str) or not np.iterable(given):
        return check(name, given)  # type: ignore[no-any-return]
    stds = as_values(name, given, ndim=1)
    for extreme in stds.min(), stds.max():
        check(name, extreme)
    return stds


def _pays_for_itself(kind: type) -> bool:
    return callable(pay := getattr(kind, "pay", None)) and pay is not Problem.pay


class Problem(Settings):
    """A kind of bandit. Its fields are the keywords of its environment.

    The methods that a subclass defines are compiled. `class Mine(Problem, reward="gaussian")` settles the
    kind of reward, which is otherwise a keyword. If its arms move only at some steps, it defines `_moves()`.
    """

    n_arms: Annotated[int, Number(1, MAX_ARMS, whole=True, optional=True)] = None  # type: ignore[assignment]
    means: Annotated[Floats | None, _check_means] = None
    problem_seed: Annotated[int | None, Number(0, whole=True, optional=True)] = None
    reward_std: Annotated[Any, _check_reward_std] = None  # a number, or one for each arm
    reward: Annotated[str, OneOf("bernoulli", "gaussian")] = "gaussian"

    default_arms: ClassVar[int] = 10
    compiled: ClassVar[bool] = True
    """With False the methods run as plain Python, which is slow but may call any library."""

    _noise_is_normal: ClassVar[bool] = True  # or else uniform
    _is_a_base = True
    _keyword_only = True
    if TYPE_CHECKING:
        t: ClassVar[int]
        random: ClassVar[Any]

    def __init_subclass__(cls, reward: str | None = None, **keywords: object) -> None:
        if reward is not None and _pays_for_itself(cls):
            raise TypeError(f"{cls.__name__} has its own pay, so reward={reward!r} does not apply")
        if reward is not None or _pays_for_itself(cls):
            cls.reward = cls._checks["reward"]("reward", reward or cls.reward)
            settled = ["reward"] if reward == "gaussian" else ["reward", "reward_std"]
            cls.__annotations__ = annotations_of(cls) | dict.fromkeys(settled, ClassVar)
        super().__init_subclass__(**keywords)

    def __post_init__(self) -> None:
        if self.bernoulli and self.reward_std is not None:
            raise ValueError(f'reward_std={self.reward_std} does not apply unless reward="gaussian"')
        if self.rewards is GAUSSIAN and self.reward_std is None:
            default = getattr(type(self), "reward_std", None)
            self.reward_std = 1.0 if default is None else default
        if self.means is not None:
            self._adopt("means", self.means)
        self.n_arms = self.n_arms or self.default_arms
        if isinstance(self.reward_std, np.ndarray) and self.reward_std.size != self.n_arms:
            raise ValueError(f"reward_std has {self.reward_std.size} arms, but n_arms is {self.n_arms}")

    @property
    def bernoulli(self) -> bool:
        """Whether rewards are 0 or 1."""
        return self.rewards is BERNOULLI

    @property
    def rewards(self) -> Rewards:
        return OWN if _pays_for_itself(type(self)) else BERNOULLI if self.reward == "bernoulli" else GAUSSIAN

    # For one run, in the order that they are called

    def begin(self) -> None:
        """Called at each reset, once the memory has its start values."""

    def first_value(self, arm: int, noise: float) -> float:
        """An arm's value at a reset, unless `means` is given. `noise` is drawn from N(0, 1)."""
        return (arm + 1) / (self.n_arms + 1) if self.reward == "bernoulli" else 0.0 * arm

    def prepare(self) -> None:
        """Called before the arms move, for what they share."""

    def next_value(self, value: float, arm: int, t: int, noise: float) -> float:
        """An arm's value at step `t`, from 1, given the one before. `noise` is drawn from N(0, 1)."""
        return value

    def pay(self, value: float, arm: int) -> float:
        """A reward whose mean is `value`. Without this method, the keyword `reward` decides."""
        raise NotImplementedError

    def _fixed_start(self) -> Floats:
        """The starting values, unless a subclass has its own `first_value`."""
        arms: Any = np.arange(self.n_arms)
        return np.asarray(Problem.first_value(self, arms, 0.0)) if self.means is None else self.means

    def _value_limits(self, size: float = FARTHEST) -> tuple[float, float]:
        return (0.0, 1.0) if self.reward == "bernoulli" else (-size, size)

    def _show(self, memory: Memory, whole_batch: bool = False) -> NoReturn:
        raise AttributeError(f"{memory.name} is memory, which only the methods of a run can reach")

    def _adopt(self, name: str, values: Floats) -> None:
        """Check a user's values[..., arm], and take the number of arms from them."""
        if self.n_arms not in (None, values.shape[-1]):
            raise ValueError(f"{name} has {values.shape[-1]} arms, but n_arms is {self.n_arms}")
        self.n_arms = values.shape[-1]
        self._check_range(name, values)

    def _check_range(self, name: str, values: Floats) -> None:
        low, high = self._value_limits(LARGEST)
        inside = (low <= values) & (values <= high)
        if not inside.all():
            message = f"{name} must hold numbers in [{low:g}, {high:g}], got {values[~inside][0]}"
            may_choose = self.bernoulli and any(each.name == "reward" for each in fields(self))
            raise ValueError(message + '. For other values, give reward="gaussian"' * may_choose)
