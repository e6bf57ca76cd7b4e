"""A digest of any object and of all that it reaches: the key of compiled code, and of stored runs.

It may change needlessly, but must never miss a change.
"""

import builtins
import copyreg
import functools
import hashlib
import logging
import operator
import random
import secrets
import sys
from collections.abc import Iterable
from types import FunctionType, MappingProxyType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np
from numba.extending import is_jitted

from gym_bandits.compiler.allowed import allowed_name, is_pure
from gym_bandits.compiler.origin import home_of, origin_of
from gym_bandits.compiler.reads import read_code, reads

MOST_OBJECTS = 200_000  # that are worth following
PLAIN = {type(None), bool, int, float, complex, str, bytes, range, type(...), type(NotImplemented)}
MAPPINGS = dict, MappingProxyType, getattr(builtins, "frozendict", dict)  # the last is from Python 3.15
HOLD_NOTHING = "abc", "gymnasium.core", "typing"  # their classes add nothing to an object's attributes
HEAP_TYPE = 1 << 9  # a flag of every class that is written in Python

# What Python notes in a class or a module, and what only places an object in a set.
NOTES = frozenset(
    """__abstractmethods__ __annotate_func__ __annotations__ __annotations_cache__ __builtins__ __cached__
    __classdictcell__ __dataclass_fields__ __dataclass_params__ __dict__ __doc__ __file__ __firstlineno__
    __hash__ __loader__ __module__ __orig_bases__ __parameters__ __path__ __slotnames__ __spec__
    __static_attributes__ __warningregistry__ __weakref__ _abc_impl""".split()  # noqa: SIM905
)

# Our functions that Numba knows, each with whatever else decides how it is compiled.
JITABLE: dict[Any, Any] = {}


class Fingerprint:
    """Walks through objects, classes, functions and what those read, and notes what it meets on the way."""

    def __init__(self) -> None:
        self.functions: list[FunctionType] = []  # whose code was followed
        self.namespaces: list[Any] = []  # the modules, classes and objects that counted whole
        self.users_code = False  # whether it met code that is neither ours nor a library's
        self.unfollowed: str | None = None  # the first thing that could not be followed
        self.portable = True  # whether the digest means the same in another process
        self._met: dict[int, tuple[int, Any]] = {}  # holds each object, so that no other takes its id

    def digest(self, thing: object) -> str:
        try:
            return _hash(repr(self.visit(thing)).encode())
        except MemoryError:
            raise
        except Exception as error:  # too many objects, too deep, or one that refuses to be taken apart
            self.portable = False
            self._cannot_follow(f"what it holds ({error})")
            return secrets.token_hex(16)

    def visit(self, thing: Any) -> Any:
        """`thing` as plain data."""
        kind = type(thing)
        if kind in PLAIN:
            return thing
        if kind is tuple:
            return tuple(map(self.visit, thing))
        if isinstance(thing, np.generic | np.dtype):
            return repr(thing) if isinstance(thing, np.dtype) else (str(thing.dtype), thing.tobytes())
        if id(thing) in self._met:
            return ["met", self._met[id(thing)][0]]
        if len(self._met) > MOST_OBJECTS:
            raise OverflowError(f"more than {MOST_OBJECTS:,} objects")
        self._met[id(thing)] = len(self._met), thing
        return [kind.__name__, self._contents(thing)]

    def takes_by_name(self, thing: type | FunctionType) -> bool:
        """The compiler's own source is in every key, and a class is never compiled whole."""
        if isinstance(thing, type):
            return origin_of(thing) != "user"
        return home_of(thing).startswith(__package__)

    def attributes_of(self, thing: object) -> Any:
        return object.__getstate__(thing)

    def _contents(self, thing: Any) -> Any:
        kind = type(thing)
        if kind is list:
            return self.visit(tuple(thing))
        if kind in MAPPINGS:
            return self.visit(tuple(thing.items()))
        if kind in (set, frozenset):
            return sorted(repr(self.visit(item)) for item in thing)
        if kind is np.ndarray:
            values = self.visit(thing.tolist()) if thing.dtype.hasobject else _hash(thing.tobytes())
            return str(thing.dtype), thing.shape, values
        if kind is FunctionType:
            return self._of_function(thing)
        if isinstance(thing, ModuleType):
            return self._of_module(thing)
        if isinstance(thing, type):
            return self.of_class(thing)
        if origin_of(kind) == "library":
            if (parts := _wrapped_by(thing)) is not None:
                return self.visit(parts)
            if name := allowed_name(thing):
                return name
            if _is_a_global_generator(thing) or not allowed_name(kind):
                self.portable = False
                return self._cannot_follow(_name_of(thing)), id(thing)
        return self._of_object(thing)

    def _of_module(self, module: ModuleType) -> Any:
        """It is used as a value, so code may take anything from it."""
        self.namespaces.append(module)
        if origin_of(module) != "user":
            return self._cannot_follow(f"the module {module.__name__}, used as a value")
        self.users_code = True
        return self._of_members(module)

    def of_class(self, kind: type) -> Any:
        origin = origin_of(kind)
        if origin == "library":
            return allowed_name(kind) or self._cannot_follow(_name_of(kind))
        self.namespaces.append(kind)
        self.users_code |= origin != "ours"
        if self.takes_by_name(kind):
            return _name_of(kind), getattr(kind, "_fields", ())
        if not kind.__flags__ & HEAP_TYPE:
            return self._cannot_follow(_name_of(kind))
        return kind.__name__, self.visit((type(kind), *kind.__bases__)), self._of_members(kind)

    def _of_members(self, owner: type | ModuleType) -> Any:
        return self.visit(tuple(item for item in sorted(vars(owner).items()) if item[0] not in NOTES))

    def _of_object(self, thing: object) -> Any:
        """A library's object, such as a deque, may hold more than its attributes."""
        self.namespaces.append(thing)
        kind = type(thing)
        held: Any = None
        if any(
            origin_of(base) == "library" and home_of(base) not in HOLD_NOTHING for base in kind.__mro__[:-1]
        ):
            reduce = copyreg.dispatch_table.get(kind, operator.methodcaller("__reduce_ex__", 4))
            _, arguments, state, items, pairs = (*reduce(thing), None, None, None)[:5]
            held = arguments, state, tuple(items or ()), tuple(pairs or ())
        return self.visit((kind, self.attributes_of(thing), held))

    def _of_function(self, function: FunctionType) -> Any:
        origin, values = origin_of(function), reads(function)
        defaults = function.__defaults__, function.__kwdefaults__
        closure = tuple(map(values.get, function.__code__.co_freevars))  # such as what a decorator wraps
        if origin == "library":
            name = allowed_name(function)
            return (name, self.visit(closure)) if name else self._cannot_follow(_name_of(function))
        if self.takes_by_name(function):
            numbers = [value for value in values.values() if type(value) in (int, float)]
            return home_of(function), function.__code__.co_qualname, numbers, self.visit((closure, defaults))
        if function in JITABLE:
            return _of_jitable(function)
        self.users_code |= origin != "ours"
        return self._of_code(function), self.visit((*defaults, vars(function) or None))

    def _of_code(self, function: FunctionType) -> Any:
        self.functions.append(function)
        code, values = read_code(function.__code__), reads(function)
        self.portable &= "print" not in code.globals  # its machine code holds on to Python objects
        for module in code.imports:
            if not (is_pure(module) and module.partition(".")[0] in sys.stdlib_module_names):
                self._cannot_follow(f"import {module}, inside a function")
        if code.escapes:
            self._cannot_follow(code.escapes[0])
        found = []
        for name, *attributes in code.chains:
            if name in values:
                found.append(self._of_chain(values[name], attributes))
            elif name in code.globals and name in function.__builtins__:
                found.append(self.visit(function.__builtins__[name]))
            else:
                found.append([])
        return code.digest, found

    def _of_chain(self, value: object, attributes: list[str]) -> Any:
        """Of `cfg.rates.low`, only the end counts, as far as each link is simply held by the one before."""
        for name in attributes:
            is_a_librarys = origin_of(value) == "library"
            if is_a_librarys and isinstance(value, ModuleType):
                module, value = value, getattr(value, name, None)
                is_a_member = not isinstance(value, ModuleType) and type(value) not in PLAIN
                if is_a_member and origin_of(value) == "library" and not allowed_name(value):
                    return self._cannot_follow(f"{module.__name__}.{name}")
            elif not is_a_librarys and _holds(value, name):
                value = getattr(value, name)
            else:
                break
        return self.visit(value)

    def _cannot_follow(self, name: str) -> str:
        self.unfollowed = self.unfollowed or name
        return name


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _holds(owner: object, name: str) -> bool:
    holders = owner.__mro__ if isinstance(owner, type) else [owner]
    return any(name in getattr(holder, "__dict__", ()) for holder in holders)


def _name_of(thing: Any) -> str:
    named = thing if isinstance(getattr(thing, "__name__", None), str) else type(thing)
    home = getattr(named, "__module__", None) or home_of(named)
    return f"{home}.{named.__name__}".removeprefix("builtins.")


def _is_a_global_generator(thing: object) -> bool:
    return any(thing is vars(module)["random"].__self__ for module in (random, np.random))


def _wrapped_by(thing: Any) -> tuple[Any, ...] | None:
    """What counts of a library's wrapper. None for anything else."""
    match thing:
        case MethodType(__func__=FunctionType()):
            return thing.__func__, thing.__self__
        case MemberDescriptorType():  # a slot
            return (thing.__name__,)
        case staticmethod() | classmethod() | functools._lru_cache_wrapper():
            return (thing.__wrapped__,)
        case property():
            return thing.fget, thing.fset
        case functools.cached_property():
            return (thing.func,)
        case slice():
            return thing.start, thing.stop, thing.step
        case logging.Logger():
            return ()
    if is_jitted(thing):
        return thing.py_func, thing.targetoptions
    owner = getattr(thing, "__self__", getattr(thing, "__objclass__", None))
    if owner is not None and not isinstance(owner, ModuleType) and origin_of(owner) == "library":
        return thing.__name__, owner  # a method that is written in C
    return None


def fingerprint(function: FunctionType) -> tuple[str, Fingerprint]:
    """A digest of all that is compiled with `function` as it stands now, and what was met on the way."""
    found = Fingerprint()
    digest = found.digest(function)
    if namespaces := [each for each in found.namespaces if origin_of(each) != "library"]:
        # What a property gives is compiled in, wherever it comes from.
        attributes = sorted(attributes_in(found.functions))
        digest += found.digest([members(each, attributes) for each in namespaces])
    return digest, found


@functools.cache
def _of_jitable(function: FunctionType) -> str:
    found = Fingerprint()
    found._met[id(function)] = 0, function  # its compiled form may name it
    return found.digest((found._of_code(function), function.__defaults__, JITABLE[function]))


def attributes_in(functions: Iterable[FunctionType]) -> set[str]:
    """Those that the functions name, of any object."""
    return {name for function in functions for name in read_code(function.__code__).attributes}


@functools.cache
def attributes_named_by(function: object) -> frozenset[str]:
    """By one of our jitable functions, and by those that it calls."""
    function = plain_function(function)
    callees = (plain_function(value) for value in reads(function).values())
    theirs = (
        attributes_named_by(each) for each in callees if isinstance(each, FunctionType) and each in JITABLE
    )
    return frozenset(read_code(function.__code__).attributes).union(*theirs)


def plain_function(value: Any) -> Any:
    """A function without its `@njit`, which would keep the globals that it was first compiled with."""
    return value.py_func if not isinstance(value, FunctionType) and is_jitted(value) else value


def members(namespace: object, attributes: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(namespace, name) for name in attributes if hasattr(namespace, name)}
