"""Dataclasses whose fields check themselves: `epsilon: Annotated[float, Number(0, 1)]`."""

import dataclasses
import math
import numbers
import sys
import types
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Union, dataclass_transform, get_args, get_origin, get_type_hints

import numpy as np

from gym_bandits.core.fields import drop_slots, fields_of, make_dataclass, own_fields

LARGEST = 1e100  # of any setting, so that squares and sums of values stay finite

Check = Callable[[str, Any], Any]


@dataclasses.dataclass(frozen=True)
class Number:
    """A check that returns a plain int or float in range, or says what is allowed."""

    low: float = -LARGEST
    high: float = LARGEST
    above: bool = False  # `low` itself is refused
    whole: bool = False
    optional: bool = False

    def __call__(self, name: str, value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic) and value.shape == ():
            value = value.item()
        if value is None and self.optional:
            return None
        is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        if is_number and self.low <= value <= self.high and not (self.above and value == self.low):
            if not self.whole:
                return float(value)
            if value == int(value):
                return int(value)
        raise ValueError(f"{name} must be {self}, got {value!r}")

    def __str__(self) -> str:
        low, high = (f"{end:,}" if isinstance(end, int) else f"{end:g}" for end in (self.low, self.high))
        return f"a {'whole ' * self.whole}number in {'(' if self.above else '['}{low}, {high}]"


class OneOf:
    """A check for a value from a short list."""

    def __init__(self, *allowed: object) -> None:
        self.allowed = allowed

    def __call__(self, name: str, value: Any) -> Any:
        for allowed in self.allowed:
            if np.ndim(value) == 0 and value == allowed:
                return allowed
        raise ValueError(f"{name} must be {' or '.join(map(repr, self.allowed))}, got {value!r}")


Real = Annotated[float, Number()]
NonNegative = Annotated[float, Number(0)]
Positive = Annotated[float, Number(1e-50, 1e50)]  # a scale: ratios of two, squared, stay finite
Probability = Annotated[float, Number(0, 1)]
Fraction = Annotated[float, Number(0, 1, above=True)]
Count = Annotated[int, Number(1, 1e18, whole=True)]


@dataclass_transform(eq_default=False, field_specifiers=(dataclasses.field,))
class Settings:
    """A dataclass, with no need of the decorator, that runs a field's check whenever the field is set.

    A field that a subclass declares again keeps its check, unless it is given a new one.
    """

    _checks: ClassVar[dict[str, Check]] = {}
    _keyword_only: ClassVar[bool] = False

    def __init_subclass__(cls, **keywords: object) -> None:
        super().__init_subclass__(**keywords)
        if "_checks" in vars(cls):  # a copy of a class that has been here
            drop_slots(cls)
            return
        inherited = {name: check for base in cls.__mro__[:0:-1] for name, check in checks_of(base).items()}
        annotations, cls._checks = own_fields(cls), inherited
        for name, annotation in annotations.items():
            hint = _evaluated(annotation, cls)
            if check := _own_check(hint) or inherited.get(name) or _check_of_type(hint):
                cls._checks[name] = check
        make_dataclass(cls, annotations, cls._keyword_only)

    def __setattr__(self, name: str, value: object) -> None:
        check = self._checks.get(name)
        super().__setattr__(name, check(name, value) if check else value)

    def __repr__(self) -> str:
        fields = fields_of(type(self))
        shown = (f"{each.name}={getattr(self, each.name, each.default)!r}" for each in fields if each.repr)
        return f"{type(self).__name__}({', '.join(shown)})"


def checks_of(settings: object) -> dict[str, Check]:
    """The checks of a class or an object, by field."""
    return getattr(settings, "_checks", {})


def _evaluated(annotation: object, cls: type) -> Any:
    """Under `from __future__ import annotations` it is text. None if that names something out of reach."""
    holder = types.SimpleNamespace(__annotations__={"field": annotation})
    names = vars(sys.modules.get(cls.__module__, types))
    try:
        return get_type_hints(holder, dict(names), include_extras=True)["field"]
    except (NameError, TypeError, AttributeError):
        return None


def _own_check(hint: object) -> Check | None:
    return next((check for check in getattr(hint, "__metadata__", ()) if callable(check)), None)


def _check_of_type(hint: object) -> Check | None:
    """What converts a value to a plain `float`, `int` or `bool`, each of which may be optional."""
    origin = get_origin(hint)
    kinds = set(get_args(hint)) if origin in (Union, types.UnionType) else {origin or hint}
    optional, kinds = type(None) in kinds, kinds - {type(None)}
    if kinds in ({float}, {int, float}):
        return Number(-math.inf, math.inf, optional=optional)
    if kinds == {int}:
        return Number(-1e18, 1e18, whole=True, optional=optional)
    return OneOf(True, False, *[None] * optional) if kinds == {bool} else None
