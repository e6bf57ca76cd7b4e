"""What can play in an experiment."""

from typing import Any, Protocol

from gymnasium import Space

from bandit_experiments.study.learner import Learner


class Actor(Protocol):
    """Anything with the three methods of an `Agent`. It need not be a subclass."""

    def reset(self, action_space: Space[Any], /, seed: int | list[int]) -> None: ...

    def act(self) -> Any: ...

    def update(self, action: object, reward: object, /) -> None: ...


type Player = Actor | Learner
