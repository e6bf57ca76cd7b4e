"""Agents and settings as plain data: what results remember, and what a study file gives."""

import dataclasses
import functools
import inspect
import sys
from abc import ABC
from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, Generic

import numpy as np

import bandit_agents
from bandit_agents import SampleAverages
from bandit_agents.agent import Agent, is_set_by_reset
from gym_bandits.compiler.origin import origin_of
from gym_bandits.core.fields import fields_of
from gym_bandits.core.settings import Settings

CODE = "<code>"  # the key for the name of something that is not ours
MOST_ITEMS, DEEPEST = 1000, 8  # of what a user's object holds; beyond them, things are only named

Description = dict[str, Any]  # settings by name, and for an object its `type`
Kind = Callable[..., Any]  # a class, or a schedule that is a function


def attributes_of(thing: object) -> dict[str, Any]:
    """All that an object holds, in slots too, less what follows from its settings or from a reset."""
    state: Any = object.__getstate__(thing)
    held = {**(state[0] or {}), **state[1]} if isinstance(state, tuple) else state or {}
    was_reset = isinstance(thing, Agent) and "_keys" in held
    derived = ["_totals"] if isinstance(thing, SampleAverages) else []
    return {
        name: held[name] for name in held if not (name in derived or (was_reset and is_set_by_reset(name)))
    }


def describe(thing: object, within: tuple[int, ...] = ()) -> Any:
    """`thing` as JSON data. An object becomes its `type` and its settings, and a function its name.

    `within` has the ids of what holds `thing`, from the outermost object of a user's inwards.

    >>> describe(bandit_agents.Polynomial(0.5))
    {'type': 'Polynomial', 'power': 0.5, 'scale': 1.0}
    """
    if thing is None or type(thing) in (bool, int, float, str):
        return thing
    kind = type(thing)
    named = {CODE: thing.__qualname__ if isinstance(thing, type) else _name_of(thing)}
    if id(thing) in within or len(within) > DEEPEST or (within and _size(thing) > MOST_ITEMS):
        return named
    if hasattr(kind, "__array__") and not callable(thing):  # NumPy's, pandas', PyTorch's ...
        thing = (thing if hasattr(thing, "tolist") else np.asarray(thing)).tolist()
    if thing is None or isinstance(thing, bool | int | float | str):
        return thing
    if isinstance(thing, Real):
        return float(thing)
    inside = (*within, id(thing))
    if isinstance(thing, Mapping) and not hasattr(thing, "act"):
        return {str(key): describe(value, within and inside) for key, value in thing.items()}
    if isinstance(thing, Sequence) and not hasattr(thing, "act"):
        return [describe(item, within and inside) for item in thing]
    if (settings := _settings_of(thing)) is None:
        return named
    ours = origin_of(kind) == "ours"
    described = {
        "type_" if name == "type" else name: describe(value, within if ours and not within else inside)
        for name, value in settings.items()
    }
    return {"type": kind.__name__, **({} if ours else named), **described}


def _name_of(thing: object) -> str:
    return str(getattr(thing, "__qualname__", "")) if inspect.isroutine(thing) else type(thing).__qualname__


def _size(thing: object) -> int:
    if isinstance(thing, Mapping | Sequence):
        return len(thing)
    return int(np.prod(getattr(thing, "shape", ()))) if hasattr(type(thing), "__array__") else 1


def _settings_of(thing: object) -> dict[str, Any] | None:
    """None for a function, a class, or a library's object, such as a network."""
    kind = type(thing)
    if isinstance(thing, functools.partial):
        return {"func": thing.func, "args": thing.args, **thing.keywords}
    fields = {each.name: getattr(thing, each.name) for each in fields_of(kind) if hasattr(thing, each.name)}
    ours = origin_of(kind) == "ours"
    if ours and dataclasses.is_dataclass(kind):
        return fields
    wholly_users = {origin_of(base) for base in kind.__mro__ if base not in (object, ABC, Generic)} == {
        "user"
    }
    if ours or wholly_users or dataclasses.is_dataclass(kind) or hasattr(kind, "act"):
        return fields | attributes_of(thing)
    return None


def as_code(description: object) -> str:
    """A description as one would type it in Python."""
    if isinstance(description, dict) and "type" in description:
        names = (name for name in description if name not in ("type", CODE))
        return f"{description['type']}({', '.join(f'{name}={as_code(description[name])}' for name in names)})"
    if isinstance(description, dict) and CODE in description:
        return str(description[CODE])
    if isinstance(description, list) and any(isinstance(item, dict) for item in description):
        return f"[{', '.join(map(as_code, description))}]"
    return repr(description)


def code_in(description: object) -> Iterator[str]:
    """The names of all in a description that is not ours."""
    if isinstance(description, dict) and isinstance(description.get(CODE), str):
        yield description[CODE]
    if isinstance(description, dict | list):
        for item in description.values() if isinstance(description, dict) else description:
            yield from code_in(item)


def flatten(description: Description, prefix: str = "") -> Description:
    """With the settings of its schedules and parts under dotted names, such as `epsilon.power`."""
    flat: Description = {}
    for key, value in description.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def is_plain(value: object) -> bool:
    """Whether it fits in a cell of a table."""
    return value is None or isinstance(value, int | float | str)


def build(description: object, kind_of: Callable[[Description], Kind]) -> Any:
    """Make what is described, from the inside out. `kind_of` finds what a description's `type` names."""
    if isinstance(description, list):
        return [build(item, kind_of) for item in description]
    if not isinstance(description, dict):
        return description
    settings = {name: build(it, kind_of) for name, it in description.items() if name not in ("type", CODE)}
    if not description.keys() & {"type", CODE}:
        return settings
    kind = kind_of(description)
    if inspect.isfunction(kind):
        return functools.partial(kind, **settings) if settings else kind
    return kind(**settings)


def rebuild(description: Description) -> Any:
    """The agent that `describe` was given, or a `ValueError` that says why it cannot be made.

    Nothing is imported. A user's class must be a subclass of `Agent` or `Part` that is already defined. Its
    code may have changed, so the caller should check the numbers that it gives.

    >>> rebuild({"type": "Polynomial", "power": 0.5})
    Polynomial(power=0.5, scale=1.0)
    """
    try:
        agent = build(description, lambda each: functools.partial(_from_attributes, _defined_class(each)))
    except Exception as error:  # a user's constructor may raise anything
        raise ValueError(str(error)) from error
    made = flatten(describe(agent))
    for name, value in flatten(description).items():
        if name not in made or repr(made[name]) != repr(value):
            raise ValueError(f"{description['type']} cannot be given its stored {name}, {as_code(value)}")
    return agent


def _from_attributes(kind: type, /, **attributes: object) -> Any:
    """An object holds more than its constructor takes."""
    keywords = inspect.signature(kind).parameters
    return kind(**{name: value for name, value in attributes.items() if name in keywords})


def _defined_class(description: Description) -> type:
    if "type" not in description:
        raise ValueError(f"results hold only the name of {description[CODE]}")
    name = description["type"]
    if CODE in description:
        every = *_subclasses(Settings), *_subclasses(Agent)
        found = [it for it in every if it.__qualname__ == description[CODE] and origin_of(it) != "ours"]
    else:
        found = [getattr(bandit_agents, name)] if name in bandit_agents.__all__ else []
    if not found or not isinstance(found[0], type):
        raise ValueError(f"{name} is not built in, and no Agent or Part of that name has been defined")

    def fit(kind: type) -> tuple[bool, int]:
        """A notebook may define a class many times, and two modules may use one name."""
        is_current = getattr(sys.modules.get(kind.__module__), name, None) is kind
        return is_current, len(inspect.signature(kind).parameters.keys() & description)

    return max(reversed(found), key=fit)


def _subclasses(kind: type) -> Iterator[type]:
    subclass: type
    for subclass in kind.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)
