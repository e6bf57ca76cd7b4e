"""A copy of a user's function that Numba can compile. The original stays as it is."""

import enum
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numba
import numpy as np
from bytecode import Bytecode
from bytecode.instr import CellVar, Compare, FreeVar, Instr

from gym_bandits.compiler import maths
from gym_bandits.compiler.fingerprint import JITABLE, members, plain_function
from gym_bandits.compiler.internals.checks import PLACE
from gym_bandits.compiler.internals.pipeline import CHECKED
from gym_bandits.compiler.origin import home_of, origin_of
from gym_bandits.compiler.reads import copy_of

UNSEEDED = "random.", "numpy.random."  # their numbers would not follow from the run's seed


class Rewriter:
    """Gives functions our logarithm and exponential, and compiled copies of their helpers."""

    def __init__(self, suffix: str, attributes: Iterable[str]) -> None:
        """`attributes` are all that the code may take from any object."""
        self._suffix, self._attributes = suffix, sorted(attributes)
        self._helpers: dict[Any, Any] = {}
        self._namespaces: dict[int, tuple[ModuleType, Any]] = {}  # each with the object that it stands for
        self._constants: Mapping[str, Any] = {}

    def method(self, function: FunctionType, constants: Mapping[str, Any], is_static: bool) -> FunctionType:
        """`constants` are the attributes of `self` to write into the code, so that dead branches go."""
        self._constants = constants
        code = _taking_self(function.__code__) if is_static else _rewritten(function, constants)
        return self._copy(function, code)

    def _copy(self, function: FunctionType, code: CodeType) -> FunctionType:
        copy = copy_of(function, self._suffix, code, self._value)
        if origin_of(function) != "ours":
            copy.__globals__[PLACE] = function.__code__.co_qualname.rpartition("<locals>.")[2]
        return copy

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
        return next((ours for theirs, ours in maths.STAND_INS if value is theirs), value)

    def _namespace(self, value: Any) -> ModuleType:
        """A module in its place, as Numba takes a module's attributes for constants."""
        if id(value) not in self._namespaces:
            namespace = ModuleType(getattr(value, "__name__", type(value).__name__))
            self._namespaces[id(value)] = namespace, value  # first, as it may hold itself
            names = (name for name in self._attributes if not name.startswith("__"))
            held = members(value, [name for name in names if value is not np or name in vars(np)])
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


def _taking_self(static: CodeType) -> CodeType:
    """A static method, with a first argument that it ignores."""
    code = Bytecode.from_code(static)
    code.argnames, code.argcount = ["_self", *code.argnames], code.argcount + 1
    return code.to_code()


def _rewritten(function: FunctionType, constants: Mapping[str, Any]) -> CodeType:
    def scope(original: CodeType, me: str) -> CodeType:
        """The function's own code, or that of an inner function or a comprehension that sees its `self`."""
        code = Bytecode.from_code(original)
        steps = list(_without_super(code, me, defining_class(function)))
        code[:] = _compare_constants(list(_with_constants(steps, me, constants)))
        for step in list[Any](code):
            if is_step(step, "LOAD_CONST") and isinstance(step.arg, CodeType) and me in step.arg.co_freevars:
                step.arg = scope(step.arg, me)
        return code.to_code()

    code = function.__code__
    return scope(code, code.co_varnames[0]) if code.co_argcount else code


def _without_super(code: Bytecode, me: str, after: Any) -> Iterator[Any]:
    """`super().name` becomes an attribute of `self`."""
    steps: Iterator[Any] = iter(code)
    cell = CellVar(me) if me in code.cellvars else FreeVar(me) if me in code.freevars else None
    load_self: Any = ("LOAD_DEREF", cell) if cell else ("LOAD_FAST", me)
    for step in steps:
        if not (after and is_step(step, "LOAD_GLOBAL") and step.arg[1] == "super"):
            yield step
            continue
        arguments = []
        while not is_step(later := next(steps), "CALL", "LOAD_SUPER_ATTR"):
            arguments += [name_in(later)] if isinstance(later, Instr) else []
        later = next(steps) if is_step(later, "CALL") else later
        is_plain = arguments in ([], ["__class__", me], [after.__name__, me])
        if not (is_plain and is_step(later, "LOAD_SUPER_ATTR", "LOAD_ATTR")):
            raise TypeError(f'Write super().name in full\nFile "{code.filename}", line {step.lineno}')
        name = inherited_name(name_in(later), after)
        yield Instr(*load_self, location=step.location)
        is_method = later.arg[0]
        yield Instr("LOAD_ATTR", (is_method, name), location=later.location)


def _with_constants(steps: Sequence[Any], me: str, constants: Mapping[str, Any]) -> Iterator[Any]:
    for before, step in zip([None, *steps], steps, strict=False):
        of_self = isinstance(before, Instr) and before.name.startswith(
            ("LOAD_FAST", "LOAD_DEREF", "STORE_FAST_L")
        )
        is_method = is_step(step, "LOAD_ATTR") and isinstance(step.arg, tuple) and step.arg[0]
        if (
            of_self
            and name_in(before) == me
            and is_step(step, "LOAD_ATTR")
            and not is_method
            and name_in(step) in constants
        ):
            yield Instr("POP_TOP", location=step.location)
            yield Instr("LOAD_CONST", constants[name_in(step)], location=step.location)
        else:
            yield step


def _compare_constants(steps: Sequence[Any]) -> list[Any]:
    """Settle `self.scope == "all"` here, since text is slow both to compile and to compare."""
    kept: list[Any] = []
    for step in steps:
        operands = [before.arg for before in kept[-2:] if is_step(before, "LOAD_CONST")]
        comparison = Compare(step.arg % 16).name if is_step(step, "COMPARE_OP") else None
        if len(operands) == 2 and comparison in ("EQ", "NE"):
            result = (operands[0] == operands[1]) == (comparison == "EQ")
            kept[-2:] = [Instr("LOAD_CONST", result, location=step.location)]
        else:
            kept.append(step)
    return kept


def is_step(step: Any, *names: str) -> bool:
    return isinstance(step, Instr) and step.name in names


def name_in(step: Any) -> Any:
    """The last variable or attribute that an instruction names."""
    last = step.arg[-1] if isinstance(step.arg, tuple) else step.arg
    return getattr(last, "name", last)
