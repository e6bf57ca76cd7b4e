"""What every kind of bandit has: arms, starting values and rewards."""

import reprlib
from typing import Annotated, Any, ClassVar, NamedTuple, Protocol

import numpy as np

from gym_bandits.core.arrays import Bools, Floats, Ints
from gym_bandits.core.fields import annotations_of
from gym_bandits.core.settings import Number, OneOf, Settings
from gym_bandits.core.streams import Cells
from gym_bandits.problems.rewards import BernoulliRewards, GaussianRewards

MAX_ARMS = 100_000


def as_values(name: str, given: Any, ndim: int) -> Floats:
    """A user's list (ndim 1) or table (ndim 2) of true values, as an array of our own."""
    array = np.asarray(given, dtype=None if hasattr(given, "__array__") else object)
    number = int | float | np.number | np.bool_
    numeric = array.dtype.kind in "biuf" or all(isinstance(x, number) for x in array.flat)
    if array.ndim != ndim or array.size == 0 or not numeric:
        form = "a list of numbers" if ndim == 1 else "rows of numbers, all of one length"
        raise ValueError(f"{name} must be {form}, one for each arm, got {reprlib.repr(given)}")
    return array.astype(np.float64)


def _check_means(name: str, means: Any) -> Floats | None:
    return None if means is None else as_values(name, means, ndim=1)


def _check_reward_std(name: str, given: Any) -> float | Floats | None:
    check = Number(0, optional=True)
    if isinstance(given, str) or not np.iterable(given):
        return check(name, given)  # type: ignore[no-any-return]
    stds = as_values(name, given, ndim=1)
    for extreme in stds.min(), stds.max():
        check(name, extreme)
    return stds


def distinct_runs(steps: Ints) -> Ints:
    """steps[step, run], or only the first run's if all runs are at the same step."""
    return steps[:, :1] if steps[0].min() == steps[0].max() else steps


class WithBest(NamedTuple):
    """From a `move` that finds the best values on its way."""

    values: Floats  # [arm, step, run]
    best_value: Floats  # [step, run]


class Motion(Protocol):
    """What starts and moves the true values of one batch. See `Problem` for the methods."""

    def start(self, cells: Cells) -> Floats: ...

    def moves_at(self, steps: Ints) -> Bools | None: ...

    def move(self, values: Floats, cells: Cells) -> Floats | WithBest: ...


class CutShort(Exception):
    """From a `move` that made only the first `steps` steps, because of `error`, and changed no value."""

    def __init__(self, steps: int, error: Exception) -> None:
        self.steps, self.error = steps, error


class Problem(Settings):
    """A kind of bandit. Its fields are the keywords of its environment.

    True values never depend on the actions, so a problem makes them a block of steps at a time.
    `class Mine(Problem, reward="gaussian")` settles the kind of reward, which is otherwise a keyword.
    """

    n_arms: Annotated[int, Number(1, MAX_ARMS, whole=True, optional=True)] = None  # type: ignore[assignment]
    means: Annotated[Floats | None, _check_means] = None
    problem_seed: Annotated[int | None, Number(0, whole=True, optional=True)] = None
    reward_std: Annotated[Any, _check_reward_std] = None  # a number, or one for each arm
    reward: Annotated[str, OneOf("bernoulli", "gaussian")] = "gaussian"

    default_arms: ClassVar[int] = 10
    looks_ahead: ClassVar[bool] = True  # whether steps may be made before an agent reaches them
    _keyword_only = True

    def __init_subclass__(cls, reward: str | None = None, **keywords: Any) -> None:
        if reward is not None:
            cls.reward = cls._checks["reward"]("reward", reward)
            settled = ["reward"] if reward == "gaussian" else ["reward", "reward_std"]
            cls.__annotations__ = annotations_of(cls) | dict.fromkeys(settled, ClassVar)
        super().__init_subclass__(**keywords)

    def __post_init__(self) -> None:
        if self.bernoulli and self.reward_std is not None:
            raise ValueError(f'reward_std={self.reward_std} does not apply unless reward="gaussian"')
        if not self.bernoulli and self.reward_std is None:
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
        return self.reward == "bernoulli"

    @property
    def rewards(self) -> BernoulliRewards | GaussianRewards:
        return BernoulliRewards() if self.bernoulli else GaussianRewards(self.reward_std)

    @property
    def horizon(self) -> int | None:
        """The steps that it takes to play the problem out, if its keywords decide that."""
        return None

    def motion(self, before: Motion | None) -> Motion:
        """The motion for the episodes that a batch starts next. `before` is the one that it has had."""
        return self

    def start(self, cells: Cells) -> Floats:
        """Starting values[arm, run] when `means` is not given; or one column for all runs."""
        if self.bernoulli:
            return (np.arange(1, self.n_arms + 1) / (self.n_arms + 1))[:, None]
        return np.zeros((self.n_arms, 1))

    def moves_at(self, steps: Ints) -> Bools | None:
        """For steps[step, run], whether each step may move a value in any run; or None for no telling.

        Once it has told, `move` must give values for each of those steps, even if they stand still.
        """
        return None

    def move(self, values: Floats, cells: Cells) -> Floats:
        """The values[arm, step, run] that follow values[arm, run], with one step if they stand still.

        There is a cell for each step and run, steps outermost, except for steps that `moves_at` rules out.
        `values` is left at the last step.
        """
        return values[:, None]

    def _adopt(self, name: str, values: Floats) -> None:
        """Check a user's values[..., arm], and take the number of arms from them."""
        if self.n_arms not in (None, values.shape[-1]):
            raise ValueError(f"{name} has {values.shape[-1]} arms, but n_arms is {self.n_arms}")
        self.n_arms = values.shape[-1]
        self._check_range(name, values)

    def _check_range(self, name: str, values: Floats) -> None:
        low, high = self.rewards.value_range
        inside = (low <= values) & (values <= high)
        if not inside.all():
            raise ValueError(f"{name} must hold numbers in [{low}, {high}], got {values[~inside][0]}")
