"""What `self` holds inside a compiled method."""

import inspect
from collections.abc import Container
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_bandits.compiler.fingerprint import plain_function


class Field(NamedTuple):
    """Data that compiled code reaches by its address.

    | kind    | the array's shape | seen in a method as                |
    |---------|-------------------|------------------------------------|
    | number  | (1,)              | its value when the loop began      |
    | array   | any               | all of it, read-only               |
    | per_run | (runs, ...)       | this run's                         |
    | per_arm | (arms, runs, ...) | this run's                         |
    | runs    | (runs,)           | all of it                          |
    | cells   | (arms, runs)      | all of it                          |
    | pointer | any               | all of it, flat and with no bounds |
    """

    kind: Literal["number", "array", "per_run", "per_arm", "runs", "cells", "pointer"]
    array: NDArray[Any]

    @property
    def fixed_shape(self) -> tuple[int, ...]:
        """The part of the shape that is compiled in."""
        return self.array.shape[{"array": 0, "per_run": 1, "per_arm": 2}.get(self.kind, self.array.ndim) :]

    @property
    def address(self) -> int:
        return self.array.ctypes.data

    def seen_by(self, run: int) -> Any:
        if self.kind == "per_arm":
            return self.array[:, run]
        if self.kind == "pointer":
            return self.array.reshape(-1)
        if self.kind in ("number", "per_run"):
            return self.array[run if self.kind == "per_run" else 0]
        return self.array


class Constant(NamedTuple):
    """A value that is compiled in. Of a user's settings, those that are None or text are."""

    value: Any


class Method(NamedTuple):
    function: Any
    is_property: bool = False
    is_static: bool = False


class Members:
    """An object's methods and plain attributes, and the `given` fields and parts, which go before them.

    What it inherits from the `hidden` classes is left out.
    """

    def __init__(self, owner: Any, kind: type, given: dict[str, Any], hidden: Container[type] = ()) -> None:
        self.kind, self.known = kind, given
        self.owner, self._declared = owner, dict[str, Any]()
        for each in kind.__mro__[-2::-1]:
            self._declared.update({} if each in hidden else vars(each))

    def get(self, name: str) -> Any:
        """A `Field`, `Constant`, `Method` or the `Members` of a part; None if there is nothing to compile."""
        if name not in self.known:
            declared = self._declared.get(name, NotImplemented)
            value = vars(self.owner).get(name, declared)
            method = _method(declared) if value is declared or isinstance(declared, property) else None
            self.known[name] = None if value is NotImplemented else method or member_for(value)
        return self.known[name]

    def inherited(self, name: str, after: type) -> Any:
        """What `super().name` is in the body of the class `after`."""
        later = self.kind.__mro__[self.kind.__mro__.index(after) + 1 :] if after in self.kind.__mro__ else ()
        return next((_method(vars(each)[name]) for each in later if name in vars(each)), None)

    def names(self) -> list[str]:
        declared = [name for name in self._declared if not name.startswith("__")]
        special = [name for name in ("__len__", "__getitem__") if hasattr(self.kind, name)]
        return sorted({*self.known, *vars(self.owner), *declared, *special})


def _method(declared: Any) -> Method | None:
    if isinstance(declared, property):
        return Method(declared.fget, is_property=True) if inspect.isfunction(declared.fget) else None
    function = plain_function(declared.__func__ if isinstance(declared, staticmethod) else declared)
    return (
        Method(function, is_static=isinstance(declared, staticmethod))
        if inspect.isfunction(function)
        else None
    )


def member_for(value: Any) -> Field | Constant | None:
    """A setting in one of the few types that code is compiled for."""
    if isinstance(value, Field):
        return value
    if value is None or isinstance(value, str):
        return Constant(value)
    if not isinstance(value, int | float | list | tuple | np.ndarray | np.generic):
        return None
    try:
        array = np.asarray(value)
        array = array.astype(
            {"b": np.bool_, "i": np.int64, "u": np.int64, "f": np.float64}[array.dtype.kind], "C"
        )
    except (KeyError, ValueError):  # not numbers, or rows of several lengths
        return None
    array.flags.writeable = not array.ndim
    return Field("array", array) if array.ndim else Field("number", array.reshape(1))


def cannot_assign(name: str) -> str:
    return f"self.{name} cannot be set"
