"""A subclass that replaces a method must not still depend on what that method did."""

import functools
import inspect
import weakref
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import MISSING
from types import FunctionType
from typing import NamedTuple

import numpy as np

from gym_bandits.compiler.fingerprint import attributes_in
from gym_bandits.compiler.layout import Layout
from gym_bandits.compiler.origin import origin_of
from gym_bandits.compiler.reads import read_code
from gym_bandits.compiler.uses import Use, uses_in
from gym_bandits.core.fields import fields_of
from gym_bandits.methods.memory import Part, attributes_of, declared_by
from gym_bandits.methods.names import classes_below_base, functions_behind


class Replaced(NamedTuple):
    """An inherited method."""

    name: str
    parent: type  # which defines it
    child: type  # which replaces it

    def error(self, what: str, remedy: str) -> TypeError:
        return TypeError(
            f"{self.child.__name__}.{self.name} replaces {self.parent.__name__}.{self.name}, "
            f"and nothing else {what}: call super().{self.name}(...) in it, or {remedy}"
        )


class Unread(NamedTuple):
    """A setting that only a replaced method read."""

    name: str
    default: object
    reader: Replaced


# For each class, and each form of its steps whose memory has passed the check.
_UNREAD = weakref.WeakKeyDictionary[type, dict[Hashable, list[Unread]]]()


def check_replaced(policy: object, layouts: Mapping[str, Layout]) -> None:
    """`layouts` has one for each method that the policy's steps call."""
    kind: type = type(policy)
    if not _replacements(kind):
        return
    known, key = _UNREAD.setdefault(kind, {}), tuple(layout.key for layout in layouts.values())
    if key not in known:
        known[key] = list(_check_code(policy, layouts))
    for name, default, reader in known[key]:
        value = getattr(policy, name, default)
        if value is not default and not np.array_equal(value, default):  # type: ignore[arg-type]
            raise reader.error(f"reads {name}={value!r}", f"use self.{name}, or leave {name} out")


@functools.lru_cache(maxsize=256)
def _replacements(kind: type) -> list[Replaced]:
    found, children = [], dict[str, type]()
    for each in classes_below_base(kind):
        for name, member in vars(each).items():
            if inspect.isfunction(member) and origin_of(children.get(name, Part)) != "ours":
                found.append(Replaced(name, each, children[name]))
            children[name] = each
    return found


def _check_code(policy: object, layouts: Mapping[str, Layout]) -> Iterator[Unread]:
    """Raises for memory that is no longer kept up, and yields the settings that are no longer read."""
    kind: type = type(policy)
    steps = [
        functions_behind(each.function for each in layout.methods.values()) for layout in layouts.values()
    ]
    live = [function for functions in steps for function in functions]
    called = {name for layout in layouts.values() for name in layout.methods}
    kept = {name for functions in steps for name in _may_change(functions, policy)}
    needed = {use.name for use in _uses(live) if use.of_self}
    read = attributes_in(live) | _read_before_the_steps(kind)
    for replaced in _replacements(kind):
        if replaced.name not in called or vars(replaced.parent)[replaced.name] in live:
            continue
        dead = _with_helpers([vars(replaced.parent)[replaced.name]], replaced.parent)
        if lost := sorted(_changes(dead, policy, replaced.parent) & needed - kept):
            names = " and ".join(f"self.{name}" for name in lost)
            raise replaced.error(f"changes {names}, which the policy still reads", f"update {names} there")
        for name in sorted(needed & vars(policy).keys()):
            if method := _idle_method(getattr(policy, name), attributes_in(dead) - attributes_in(live)):
                raise replaced.error(f"calls {method} of {getattr(policy, name)!r}", "do without that part")
        ancestors = kind.__mro__[kind.__mro__.index(replaced.child) + 1 :]
        for field in next(filter(None, map(fields_of, ancestors)), ()):
            if field.name in attributes_in(dead) - read and field.default is not MISSING:
                yield Unread(field.name, field.default, replaced)


def _changes(functions: list[FunctionType], policy: object, parent: type) -> set[str]:
    """The memory of `parent` that the functions write to, or hand to a part."""
    ways = ("written", "escaped") if _calls_a_part(functions, policy) else ("written",)
    inherited = {name for name, _ in declared_by(parent).items() & declared_by(type(policy)).items()}
    return inherited & {use.name for use in _uses(functions) if use.of_self and use.how in ways}


def _may_change(functions: list[FunctionType], policy: object) -> set[str]:
    if not (_calls_a_part(functions, policy) or any(read_code(each.__code__).writes for each in functions)):
        return set()
    has_rows = {name for name, memory in declared_by(type(policy)).items() if getattr(memory, "size", True)}
    return {use.name for use in _uses(functions) if use.how != "read" or use.name in has_rows}


def _calls_a_part(functions: list[FunctionType], policy: object) -> bool:
    return any(isinstance(attributes_of(policy).get(name), Part) for name in attributes_in(functions))


def _idle_method(part: object, no_longer_named: set[str]) -> str | None:
    """One that would change the memory of a part."""
    for name in sorted(no_longer_named) if isinstance(part, Part) else ():
        functions = _with_helpers([getattr(type(part), name, None)], type(part))
        if any(use.how == "written" and use.name in declared_by(type(part)) for use in _uses(functions)):
            return name
    return None


def _read_before_the_steps(kind: type) -> set[str]:
    """The attributes that a constructor reads, or that decide the start or the size of memory."""
    hooks = "__init__", "__post_init__", "__setattr__"
    members = [vars(each).get(name) for each in classes_below_base(kind) for name in hooks]
    options = [option for memory in declared_by(kind).values() for option in vars(memory).values()]
    uses = _uses(_with_helpers([*members, *options], kind))
    return {use.name for use in uses if use.how != "written"} | {it for it in options if isinstance(it, str)}


def _with_helpers(members: list[object], kind: type) -> list[FunctionType]:
    """The functions behind the members, and behind the methods of `kind` that they name."""
    functions, tried = functions_behind(members), set[str]()
    while names := attributes_in(functions) - tried:
        tried |= names
        named = (vars(each).get(name) for each in classes_below_base(kind) for name in names)
        functions += functions_behind(it for it in named if callable(it) or isinstance(it, property))
    return functions


def _uses(functions: Iterable[FunctionType]) -> Iterator[Use]:
    return (use for function in functions for use in uses_in(function.__code__))
