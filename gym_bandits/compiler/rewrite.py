"""A copy of a user's function that Numba can compile. The original stays as it is."""

import enum
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numba
import numpy as np
from bytecode import Bytecode
from bytecode.instr import BinaryOp, CellVar, Compare, Instr

from gym_bandits.compiler import maths
from gym_bandits.compiler.fingerprint import JITABLE, members, plain_function
from gym_bandits.compiler.internals.compiling import MAY_ALLOCATE
from gym_bandits.compiler.origin import home_of, origin_of
from gym_bandits.compiler.reads import copy_of

# Unlike ours, users' code has its indices checked.
CHECKED = {"error_model": "numpy", "boundscheck": True, "forceinline": True, **MAY_ALLOCATE}

# What stands in for each function that would call the C library, and so stop a loop from vectorising.
FASTER = [
    (getattr(library, name), getattr(maths, name))
    for library in (math, np)
    for name in ("exp", "log", "sqrt")
]
UNSEEDED = "random.", "numpy.random."  # their numbers would not follow from the run's seed


class Rewriter:
    """Gives functions our logarithm and exponential, and compiled copies of their helpers."""

    def __init__(self, suffix: str, attributes: Iterable[str]) -> None:
        """`attributes` are all that the code may take from any object."""
        self._suffix, self._attributes = suffix, sorted(attributes)
        self._helpers: dict[Any, Any] = {}
        self._namespaces: dict[int, tuple[ModuleType, Any]] = {}  # each with the object that it stands for
        self._constants: Mapping[str, Any] = {}

    def method(self, function: FunctionType, constants: Mapping[str, Any]) -> FunctionType:
        """`constants` are the attributes of `self` to write into the code, so that dead branches go."""
        self._constants = constants
        return self._copy(function, _rewritten(function, constants))

    def _copy(self, function: FunctionType, code: CodeType) -> FunctionType:
        return copy_of(function, self._suffix, code, self._value)

    def _value(self, value: Any) -> Any:
        value = plain_function(value)
        owner = getattr(value, "__self__", value)
        if origin_of(owner) == "library" and f"{home_of(owner)}.".startswith(UNSEEDED):
            return ModuleType("random")
        if isinstance(value, FunctionType) and origin_of(value) != "library":
            is_compiled = value in JITABLE or home_of(value).startswith(__package__)
            return value if is_compiled else self._helper(value)
        if value is math or value is np or _only_holds_things(value):
            return self._namespace(value)
        if isinstance(value, list) and all(isinstance(item, int | float) for item in value):
            return np.array(value)
        if isinstance(value, np.ndarray):
            return value.copy()
        return next((ours for theirs, ours in FASTER if value is theirs), value)

    def _namespace(self, value: Any) -> ModuleType:
        """A module in its place, as Numba takes a module's attributes for constants."""
        if id(value) not in self._namespaces:
            namespace = ModuleType(getattr(value, "__name__", type(value).__name__))
            self._namespaces[id(value)] = namespace, value  # first, as it may hold itself
            held = members(value, [name for name in self._attributes if value is not np or name in vars(np)])
            vars(namespace).update({name: self._value(item) for name, item in held.items()})
        return self._namespaces[id(value)][0]

    def _helper(self, function: FunctionType) -> Any:
        if function not in self._helpers:
            is_method = function.__code__.co_varnames[:1] == ("self",)  # as in `Greedy.observe(self, ...)`
            code = _rewritten(function, self._constants if is_method else {})
            copy = copy_of(function, self._suffix, code)
            copy.__defaults__ = tuple(
                self._namespace(each) if _only_holds_things(each) else each
                for each in copy.__defaults__ or ()
            )
            self._helpers[function] = numba.njit(**CHECKED)(copy)  # first, so that it may call itself
            rewritten = self._copy(function, code)
            copy.__globals__.update(rewritten.__globals__)
            for cell, new in zip(copy.__closure__ or (), rewritten.__closure__ or (), strict=True):
                cell.cell_contents = new.cell_contents
        return self._helpers[function]


def _only_holds_things(value: Any) -> bool:
    """Whether it is a module, class or object that Numba has no type for, but whose members it may use."""
    if origin_of(value) == "library":
        return isinstance(value, SimpleNamespace)
    if isinstance(value, type):
        return not issubclass(value, tuple | BaseException)
    return not (callable(value) or isinstance(value, int | float | str | tuple | list | enum.Enum))


def defining_class(function: FunctionType) -> Any:
    """The class in whose body a method that calls `super()` stands; None for any other function."""
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    return cells["__class__"].cell_contents if "__class__" in cells else None


def inherited_name(name: str, after: type) -> str:
    """What `super().name` is called on `self`."""
    return f"{name}_after_{after.__name__}_{len(after.__mro__)}"


def _rewritten(function: FunctionType, constants: Mapping[str, Any]) -> CodeType:
    code = Bytecode.from_code(function.__code__)
    if code.argnames:
        steps = list(_without_super(code, defining_class(function)))
        code[:] = _compare_constants(list(_with_constants(steps, code.argnames[0], constants)))
    code[:] = list(_with_float_powers(list(code)))
    return code.to_code()


def _without_super(code: Bytecode, after: Any) -> Iterator[Any]:
    """`super().name` becomes an attribute of `self`."""
    me = code.argnames[0]
    steps: Iterator[Any] = iter(code)
    load_self: Any = ("LOAD_DEREF", CellVar(me)) if me in code.cellvars else ("LOAD_FAST", me)
    for step in steps:
        if not (after and _is(step, "LOAD_GLOBAL") and step.arg[1] == "super"):
            yield step
            continue
        arguments = []
        while not _is(later := next(steps), "CALL", "LOAD_SUPER_ATTR"):
            arguments += [_name(later)] if isinstance(later, Instr) and later.name != "PRECALL" else []
        later = next(steps) if _is(later, "CALL") else later
        is_plain = arguments in ([], ["__class__", me], [after.__name__, me])
        if not (is_plain and _is(later, "LOAD_SUPER_ATTR", "LOAD_ATTR", "LOAD_METHOD")):
            raise TypeError(f'Write super().name in full\nFile "{code.filename}", line {step.lineno}')
        name = inherited_name(_name(later), after)
        yield Instr(*load_self, location=step.location)
        if isinstance(later.arg, tuple):  # from Python 3.12 on, it first says whether it is a method
            yield Instr("LOAD_ATTR", (later.arg[0], name), location=later.location)
        else:
            yield Instr(later.name, name, location=later.location)


def _with_constants(steps: Sequence[Any], me: str, constants: Mapping[str, Any]) -> Iterator[Any]:
    for before, step in zip([None, *steps], steps, strict=False):
        of_self = isinstance(before, Instr) and before.name.startswith(
            ("LOAD_FAST", "LOAD_DEREF", "STORE_FAST_L")
        )
        is_method = _is(step, "LOAD_ATTR") and isinstance(step.arg, tuple) and step.arg[0]
        if (
            of_self
            and _name(before) == me
            and _is(step, "LOAD_ATTR")
            and not is_method
            and _name(step) in constants
        ):
            yield Instr("POP_TOP", location=step.location)
            yield Instr("LOAD_CONST", constants[_name(step)], location=step.location)
        else:
            yield step


def _compare_constants(steps: Sequence[Any]) -> list[Any]:
    """Settle `self.scope == "all"` here, since text is slow both to compile and to compare."""
    kept: list[Any] = []
    for step in steps:
        operands = [before.arg for before in kept[-2:] if _is(before, "LOAD_CONST")]
        comparison = Compare(step.arg % 16).name if _is(step, "COMPARE_OP") else None
        if len(operands) == 2 and comparison in ("EQ", "NE"):
            result = (operands[0] == operands[1]) == (comparison == "EQ")
            kept[-2:] = [Instr("LOAD_CONST", result, location=step.location)]
        else:
            kept.append(step)
    return kept


def _with_float_powers(steps: Sequence[Any]) -> Iterator[Any]:
    """An exponent that may be negative becomes a float, since Numba would round `2 ** -1` to a whole 0."""
    for before, step in zip([steps[0], *steps], steps, strict=False):
        if _is(step, "BINARY_OP") and step.arg in (BinaryOp.POWER, BinaryOp.INPLACE_POWER):
            is_constant = _is(before, "LOAD_CONST", "LOAD_SMALL_INT") and isinstance(before.arg, int | float)
            if not (is_constant and before.arg >= 0):
                yield Instr("LOAD_CONST", 1.0, location=step.location)
                yield Instr("BINARY_OP", BinaryOp.MULTIPLY, location=step.location)
        yield step


def _is(step: Any, *names: str) -> bool:
    return isinstance(step, Instr) and step.name in names


def _name(step: Any) -> Any:
    """The last variable or attribute that an instruction names."""
    last = step.arg[-1] if isinstance(step.arg, tuple) else step.arg
    return getattr(last, "name", last)
