"""A policy or a walk with all its parts, bound to the memory of one batch."""

import inspect
import weakref
from abc import ABC
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gym_bandits.compiler.members import Field, Members
from gym_bandits.core.arrays import Keys
from gym_bandits.methods.draws import Draws
from gym_bandits.methods.memory import Part, Path, all_parts, attributes_of, declared_by


def own_classes(owner: object) -> list[type]:
    """Of a policy, a walk or a part, without our base classes."""
    base = next(kind for kind in type(owner).__mro__ if "_is_a_base" in vars(kind))
    return [kind for kind in type(owner).__mro__ if kind not in (*base.__mro__, ABC)]


def is_compiled(owner: object) -> bool:
    """False if it, or any of its parts, says `compiled = False`."""
    return all(getattr(each, "compiled", True) for _, each in all_parts(owner))


def draws_for(keys: Keys) -> Members:
    """`self.random`. Each run's numbers follow from its entry in `keys`, which may change later."""
    no_normals = Field("per_arm", np.empty((0, keys.size), np.float32))
    return Members(Draws(), Draws, {"key": Field("per_run", keys), "normals": no_normals})


def bind(
    owner: object,
    memory: Mapping[Path, Any],
    shared: Mapping[str, object],
    fixed: Mapping[str, object] | None = None,
    for_function: Callable[[str, Any], Members] | None = None,
    path: Path = (),
) -> Members:
    """What `self` holds in the owner's methods. It holds the owner only weakly.

    Args:
        memory: What was allocated for the owner and its parts.
        shared: The members, such as `t`, that the owner and each part have unless they define their own.
        fixed: Attributes that go before the owner's present ones.
        for_function: Makes the member for a setting that is a function.
    """
    classes, attributes = own_classes(owner), attributes_of(owner) | dict(fixed or {})
    declared = {name for kind in classes for name in (*vars(kind), *inspect.get_annotations(kind))}
    given = {name: member for name, member in shared.items() if name not in {*declared, *attributes}}
    for name, value in attributes.items():
        if isinstance(value, Part):
            given[name] = bind(value, memory, shared, None, for_function, (*path, name))
        elif callable(value) and for_function:
            given[name] = for_function(name, value)
    given |= {name: each.member(memory[*path, name]) for name, each in declared_by(type(owner)).items()}
    hidden = set(type(owner).__mro__).difference(classes)
    return Members(owner if path else weakref.proxy(owner), type(owner), given, hidden)
