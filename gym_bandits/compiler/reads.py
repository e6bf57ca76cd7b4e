"""What a function reads from outside itself, found from its bytecode. A notebook's has no source file."""

import dis
import functools
import hashlib
import inspect
import itertools
from collections.abc import Callable, Iterator, Mapping
from types import CellType, CodeType, FunctionType
from typing import Any, NamedTuple

from gym_bandits.compiler.uses import may_write

LOADS_FROM_OUTSIDE = "_GLOBAL", "_GLOBALS", "_NAME", "_DEREF"
ESCAPES = {"__builtins__", "__globals__", "__subclasses__"}  # attributes that lead to code with no name


class Code(NamedTuple):
    """Facts about a function's bytecode, with that of the functions inside it."""

    digest: str  # which leaves out the docstring
    globals: tuple[str, ...]
    attributes: tuple[str, ...]  # of any object
    chains: tuple[tuple[str, ...], ...]  # each outside name, with the attributes that directly follow it
    imports: tuple[str, ...]
    escapes: tuple[str, ...]  # attributes that reach what no fingerprint sees
    writes: bool  # whether it may change an object, or catch an exception


@functools.lru_cache(maxsize=4096)
def read_code(code: CodeType) -> Code:
    steps = list(_all_steps(code))
    names = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    attributes = {step.argval for step in steps if step.opname.endswith("_ATTR")}
    seeds_scipy = any(isinstance(each, tuple) and "random_state" in each for each in code.co_consts)
    return Code(
        hashlib.sha256(repr(_spelt(code)).encode()).hexdigest()[:32],
        tuple(sorted(names)),
        tuple(sorted(attributes)),
        tuple(sorted(set(_chains(steps)))),
        tuple(step.argval for step in steps if step.opname == "IMPORT_NAME"),
        tuple(sorted(attributes & (ESCAPES if seeds_scipy else {*ESCAPES, "rvs"}))),
        may_write(code),
    )


def _all_steps(code: CodeType) -> Iterator[dis.Instruction]:
    yield from (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _all_steps(constant)


def _chains(steps: list[dis.Instruction]) -> Iterator[tuple[str, ...]]:
    for index, step in enumerate(steps):
        if step.opname.startswith("LOAD_") and step.opname.endswith(LOADS_FROM_OUTSIDE):
            links = itertools.takewhile(lambda later: later.opname == "LOAD_ATTR", steps[index + 1 :])
            yield step.argval, *(link.argval for link in links)


def _spelt(constant: Any) -> Any:
    """The same in every process."""
    if not isinstance(constant, CodeType):
        return sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant
    code = constant
    steps = [
        (step.opname, _spelt(code.co_consts[step.arg or 0]) if step.opcode in dis.hasconst else step.arg)
        for step in dis.get_instructions(code)
    ]
    stars = code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    parameters = code.co_argcount, code.co_kwonlyargcount, stars, code.co_varnames, code.co_freevars
    return steps, code.co_names, code.co_exceptiontable, parameters


def reads(function: FunctionType) -> dict[str, Any]:
    """The present values of the globals and the enclosing variables that `function` names."""
    scope, code = function.__globals__, function.__code__
    values = {name: scope[name] for name in read_code(code).globals if name in scope}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        if name != "__class__" and cell != CellType():  # the first is for super(); the second is unset
            values[name] = cell.cell_contents
    return values


def lines_naming(code: CodeType, name: str) -> Iterator[int]:
    """Where a variable or an attribute of this name is used."""
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            yield from lines_naming(step.argval, name)
        elif step.opcode in dis.hasname and step.argval == name and step.positions and step.positions.lineno:
            yield step.positions.lineno


def copy_of(
    function: Any,
    suffix: str,
    code: CodeType | None = None,
    change: Callable[[Any], Any] = lambda value: value,
) -> FunctionType:
    """`function` with globals of its own, each passed through `change`.

    `suffix` sets its name apart, as compiled code is linked by name.
    """
    values: Mapping[str, Any] = {name: change(value) for name, value in reads(function).items()}
    code = code or function.__code__
    cells = tuple(CellType(values.get(name)) for name in code.co_freevars)
    scope = {"__name__": __name__, "__builtins__": function.__builtins__, **values}
    copy = FunctionType(code, scope, None, function.__defaults__, cells)
    copy.__kwdefaults__, copy.__qualname__ = function.__kwdefaults__, f"{function.__name__}_{suffix}"
    return copy
