"""How a policy or a walk declares its memory. The run is the fastest axis, so loops over runs vectorise."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from gym_bandits.compiler.members import Field
from gym_bandits.core.arrays import Bools, aligned
from gym_bandits.core.checks import ANY_REWARD
from gym_bandits.core.settings import Number, OneOf, Settings
from gym_bandits.methods.names import declared_names, refuse_reserved, refuse_unknown_attribute

Start = float | str | Callable[[Any], Any] | Any
Length = int | str | None
Path = tuple[str, ...]


class Part(Settings):
    """A piece that policies can share, such as a change detector. It has settings, memory and methods.

    A policy takes it as a setting, and calls its methods. They see one run, as the policy's do.
    """

    reward_range: ClassVar[tuple[float, float]] = ANY_REWARD
    """The policy that holds the part refuses a reward outside it."""

    _is_a_base = True

    if TYPE_CHECKING:
        n_arms: ClassVar[int]
        t: ClassVar[int]
        horizon: ClassVar[int]
        random: ClassVar[Any]

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        refuse_reserved(cls, declared_names(cls))
        refuse_aliases(cls)

    def __setattr__(self, name: str, value: Any) -> None:
        refuse_reserved(type(self), [name])
        refuse_unknown_attribute(self, name)
        super().__setattr__(name, value)


class Memory:
    """Declared in a class. Reading it on a policy shows what all its runs hold."""

    name = "memory"

    def __set_name__(self, owner: type, name: str) -> None:
        vars(self).setdefault("name", name)  # a second name is refused by `refuse_aliases`

    @abstractmethod
    def allocate(self, owner: Any, n_arms: int, n_runs: int) -> Any:
        """What a batch holds before its first step."""

    @abstractmethod
    def refill(self, held: Any, owner: Any, runs: Bools | slice = slice(None)) -> None:
        """Put that back as it was before the first step, in some runs."""

    @abstractmethod
    def member(self, held: Any) -> Any:
        """That, for compiled code."""

    @abstractmethod
    def shown(self, held: Any) -> Any:
        """That, for Python, with the run first."""

    @abstractmethod
    def bytes_per_run(self, owner: Any, n_arms: int, steps: int) -> int: ...

    def __get__(self, owner: Any, kind: type | None = None) -> Any:
        if owner is None:
            return self
        if isinstance(owner, Part):
            raise AttributeError(f"{self.name} is memory, which only the policy that holds this part has")
        return owner._show(self)

    def __set__(self, owner: Any, value: Any) -> None:
        owner._show(self, whole_batch=True)[...] = value

    def length(self, owner: Any, given: Length) -> int | None:
        """A number, or the value of the setting that has this name."""
        if given is None:
            return None
        named = isinstance(given, str)
        what = str(given) if named else f"the length of {self.name}"
        check = Number(1, 1e18, whole=True, optional=True)
        length: int | None = check(what, getattr(owner, what) if named else given)
        return length


class Numbers(Memory):
    def __init__(self, kind: Any, start: Start, dtype: type, size: Length, read_only: bool) -> None:
        self.kind, self.start, self.size, self.read_only = kind, start, size, read_only
        self.dtype = np.dtype({float: "f8", int: "i8", bool: "?"}[OneOf(float, int, bool)("dtype", dtype)])

    def allocate(self, owner: Any, n_arms: int, n_runs: int) -> Any:
        shape = self._shape(owner, n_arms)
        held = aligned(
            (n_arms, n_runs, *shape[1:]) if self.kind == "per_arm" else (n_runs, *shape), self.dtype
        )
        self.refill(held, owner)
        return held

    def refill(self, held: Any, owner: Any, runs: Bools | slice = slice(None)) -> None:
        start = getattr(owner, self.start) if isinstance(self.start, str) else self.start
        start, view = np.asarray(start(owner) if callable(start) else start), self._by_run(held)
        shape, kind = view.shape[1:], start.dtype.kind
        fits = kind in "biu" or (kind == "f" and (self.dtype == float or not (start % 1).any()))
        if not fits or start.shape != shape[len(shape) - start.ndim :]:
            raise ValueError(
                f"{self.name} holds {self.dtype} in shape {shape}, and cannot start at {start.tolist()!r}"
            )
        view[runs] = start

    def member(self, held: Any) -> Field:
        return Field(self.kind, held)

    def shown(self, held: Any) -> Any:
        view = self._by_run(held)
        view.flags.writeable = not self.read_only
        return view

    def bytes_per_run(self, owner: Any, n_arms: int, steps: int) -> int:
        return int(self.dtype.itemsize * math.prod(self._shape(owner, n_arms)))

    def _shape(self, owner: Any, n_arms: int) -> tuple[int, ...]:
        size = self.length(owner, self.size)
        return (*([n_arms] if self.kind == "per_arm" else []), *([size] if size else []))

    def _by_run(self, held: Any) -> Any:
        return held.swapaxes(0, 1) if self.kind == "per_arm" else held.view()


def per_arm(start: Start = 0, dtype: type = float, *, size: Length = None, read_only: bool = False) -> Any:
    """Memory of one number for each arm: `self.values[arm]`.

    Args:
        start: A number, one for each arm, the name of a setting, or a function of the policy.
        dtype: float, int or bool.
        size: With it, each arm has that many numbers: `self.means[arm, i]`. It may name a setting.
        read_only: Whether to refuse writes from outside the policy's own methods.
    """
    return Numbers("per_arm", start, dtype, size, read_only)


def variable(start: Start = 0, dtype: type = float, *, size: Length = None) -> Any:
    """Memory of one number: `self.total += reward`. The arguments are as for `per_arm`."""
    return Numbers("per_run", start, dtype, size, read_only=False)


def restore(held: Any, saved: Any) -> None:
    """Put what was allocated back as it is in `saved`, which is a copy."""
    if isinstance(held, np.ndarray):
        held[...] = saved
    else:
        held.restore(saved)


def declared_by(kind: type) -> dict[str, Memory]:
    """The memory of a policy or a part, by name."""
    return _of_class(kind, Memory)


def refuse_aliases(kind: type) -> None:
    """Two names for one declaration would read as the same memory, and be two."""
    for name, memory in declared_by(kind).items():
        if memory.name != name:
            raise TypeError(
                f"{kind.__name__}.{name} is another name for the memory {memory.name}: "
                f"give it a declaration of its own, such as {name} = per_arm(0), or use self.{memory.name}"
            )


def attributes_of(owner: Any) -> dict[str, Any]:
    """Its own attributes, and the parts that its class holds."""
    return {**_of_class(type(owner), Part), **vars(owner)}


def all_parts(owner: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """The owner, its parts and theirs, each with the names that lead to it."""
    yield path, owner
    for name, value in attributes_of(owner).items():
        if isinstance(value, Part):
            yield from all_parts(value, (*path, name))


def all_memory(owner: Any) -> Iterator[tuple[Path, Any, Memory]]:
    """Of the owner and its parts: the names that lead to it, who holds it, and its declaration."""
    first_paths: dict[int, Path] = {}
    for path, holder in all_parts(owner):
        if (first := first_paths.setdefault(id(holder), path)) != path:
            raise TypeError(
                f"{type(owner).__name__} holds one {type(holder).__name__} as both {'.'.join(first)} and "
                f"{'.'.join(path)}, which would not share their memory: make one for each, or keep one name"
            )
        for name, memory in declared_by(type(holder)).items():
            yield (*path, name), holder, memory


def _of_class(kind: type, wanted: type) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for each in kind.__mro__[-2::-1]:
        found.update(vars(each))
    return {name: value for name, value in found.items() if isinstance(value, wanted)}
