"""A policy or a walk with all its parts, bound to the memory of one batch."""

import weakref
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gym_bandits.compiler.members import Field, Members
from gym_bandits.core.arrays import Keys
from gym_bandits.methods.draws import Draws
from gym_bandits.methods.memory import Part, Path, all_parts, attributes_of, declared_by
from gym_bandits.methods.names import classes_below_base, declared_names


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
    classes, attributes = classes_below_base(type(owner)), attributes_of(owner) | dict(fixed or {})
    own = {*declared_names(type(owner)), *attributes}
    given = {name: member for name, member in shared.items() if name not in own}
    for name, value in attributes.items():
        if isinstance(value, Part):
            given[name] = bind(value, memory, shared, None, for_function, (*path, name))
        elif callable(value) and for_function:
            given[name] = for_function(name, value)
    given |= {name: each.member(memory[*path, name]) for name, each in declared_by(type(owner)).items()}
    hidden = set(type(owner).__mro__).difference(classes)
    return Members(owner if path else weakref.proxy(owner), type(owner), given, hidden)
