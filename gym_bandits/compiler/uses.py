"""How a function uses attributes such as `self.values`, found from its bytecode.

Only a few plain patterns are recognised. Whatever else the code does is taken for the worst that it could be.
"""

import dis
import functools
import inspect
from collections.abc import Iterator
from types import CodeType
from typing import Any, Literal, NamedTuple

import numpy as np

MUTATORS = """append at clear copyto extend fill fill_diagonal iadd imul insert isub itruediv nan_to_num
    partition place pop popleft put put_along_axis putmask setattr setitem shuffle sort""".split()  # noqa: SIM905

SUMMARIES = "all any argmax argmin copy max mean min shape size std sum var".split()  # noqa: SIM905

# A further argument of these NumPy functions is an array to write to.
INPUTS = {name: each.nin for name, each in vars(np).items() if isinstance(each, np.ufunc)}
INPUTS |= {"around": 2, "clip": 3, "dot": 2, "outer": 2, "round": 2}

# One name for the instructions that differ only between versions of Python.
SYNONYMS = {
    "LOAD": "LOAD_FAST LOAD_FAST_BORROW LOAD_FAST_CHECK LOAD_DEREF",
    "STORE": "STORE_FAST STORE_DEREF",
    "LOAD_CONST": "LOAD_SMALL_INT",
    "LOAD_ATTR": "LOAD_SUPER_ATTR",
    "GET_ITEM": "BINARY_SUBSCR",
    "SET_ITEM": "STORE_SUBSCR STORE_SLICE DELETE_SUBSCR",
}
USUAL_NAME = {opname: usual for usual, opnames in SYNONYMS.items() for opname in opnames.split()}

# "read" is of one item or of a summary. "escaped" is any other use, which may hand the whole on.
How = Literal["read", "written", "escaped"]


class Use(NamedTuple):
    """One place where the code names an attribute."""

    name: str
    of_self: bool  # whether it is plainly the first parameter's
    how: How
    at_arm: bool  # whether its first index or argument is the second parameter, as the function got it


class Step(NamedTuple):
    """An instruction, in the same words on every version of Python."""

    name: str
    value: Any
    growth: int  # of the stack, if it does not jump
    source: dis.Instruction


@functools.lru_cache(maxsize=4096)
def uses_in(code: CodeType) -> tuple[Use, ...]:
    """With those of the functions inside it, none of which counts as being at the arm."""
    me, arm = (*code.co_varnames[: code.co_argcount], None, None)[:2]
    bodies = [_steps(each) for each in _with_inner(code)]
    if any(step[:2] == ("STORE", arm) for steps in bodies for step in steps):
        arm = None
    return tuple(
        Use(
            step.value,
            steps[at - 1][:2] == ("LOAD", me),
            _how(steps, at),
            _is_at(steps, at, arm) and steps is bodies[0],
        )
        for steps in bodies
        for at, step in enumerate(steps)
        if step.name in ("LOAD_ATTR", "STORE_ATTR")
    )


def may_write(code: CodeType) -> bool:
    """Whether it may change an object, or catch an exception."""
    for each in _with_inner(code):
        steps = _steps(each)
        names_out = any(isinstance(keywords, tuple) and "out" in keywords for keywords in each.co_consts)
        if names_out or any(_step_may_write(each, steps, at) for at in range(len(steps))):
            return True
    return False


def _step_may_write(code: CodeType, steps: list[Step], at: int) -> bool:
    step = steps[at]
    if step.name == "IN_PLACE":
        return steps[at + 1].name != "STORE" or _may_be_an_alias(code, steps, steps[at + 1].value)
    if step.name in ("LOAD_ATTR", "LOAD_GLOBAL") and step.value in INPUTS:
        is_a_method = step.name == "LOAD_ATTR" and steps[at - 1].name != "LOAD_GLOBAL"
        call = steps[_taker(steps, at)[0]]
        return call.name != "CALL" or call.value + is_a_method > INPUTS[step.value]
    if step.name in ("LOAD_ATTR", "LOAD_GLOBAL"):
        return step.value in MUTATORS
    return step.name in ("STORE_ATTR", "SET_ITEM", "PUSH_EXC_INFO", "CALL_FUNCTION_EX")


def _may_be_an_alias(code: CodeType, steps: list[Step], variable: str) -> bool:
    """False for a local variable that only ever gets constants and the results of arithmetic."""
    parameters = inspect.getargs(code)
    if variable in (*parameters.args, *code.co_cellvars, *code.co_freevars):
        return True
    return any(
        step.source.is_jump_target or steps[at - 1].name not in ("LOAD_CONST", "BINARY_OP", "IN_PLACE")
        for at, step in enumerate(steps)
        if step[:2] == ("STORE", variable)
    )


def _how(steps: list[Step], at: int) -> How:
    after = steps[at + 1]
    if steps[at].name == "STORE_ATTR" or (after.name == "LOAD_ATTR" and after.value in MUTATORS):
        return "written"
    if after.name == "LOAD_ATTR":
        return "read" if after.value in SUMMARIES else "escaped"
    taker, depth = _taker(steps, at)
    if steps[taker].name == "SET_ITEM":  # the value to store comes first, and is taken with its target
        return "written" if depth == -2 else "escaped"
    is_a_slice = steps[taker - 1].name == "BUILD_SLICE" or isinstance(steps[taker - 1].value, slice)
    return "read" if (steps[taker].name, depth) == ("GET_ITEM", 0) and not is_a_slice else "escaped"


def _is_at(steps: list[Step], at: int, arm: str | None) -> bool:
    """Whether the attribute is followed by `[arm]`, `[arm, ...]` or `(arm, ...)`."""
    if steps[at].name != "LOAD_ATTR" or steps[at + 1][:2] != ("LOAD", arm):
        return False
    taker, depth = _taker(steps, at + 1)
    if steps[taker].name == "CALL":
        is_called = "NULL|self" in steps[at].source.argrepr
        return is_called and depth < 0
    index = taker if (steps[taker].name, depth) == ("BUILD_TUPLE", 0) else at + 1
    following = [step.name for step in steps[index + 1 : index + 4]]
    return following[0] in ("GET_ITEM", "SET_ITEM") or following == ["COPY", "COPY", "GET_ITEM"]  # x[i] += y


def _taker(steps: list[Step], at: int) -> tuple[int, int]:
    """The step that uses up the value which step `at` makes, and how far the stack has grown by then.

    The search ends early at a loop.
    """
    depth, resume = 0, 0
    for later in range(at + 1, len(steps)):
        step = steps[later]
        if step.source.offset < resume:
            continue
        depth += step.growth
        if step.name == "JUMP_FORWARD":  # past the `else` of an expression
            resume = step.value
        elif depth < (not step.name.startswith("POP_JUMP")) or step.name == "FOR_ITER":
            return later, depth
    return at, 0


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


def _steps(code: CodeType) -> list[Step]:
    steps = []
    for each in dis.get_instructions(code):
        name = USUAL_NAME.get(each.opname, each.opname)
        if each.opname.count("_FAST") == 2:  # two instructions in one
            names = ["STORE" if "STORE" in half else "LOAD" for half in each.opname.split("_FAST")[:2]]
            for name, variable in zip(names, each.argval, strict=True):
                steps.append(Step(name, variable, 1 if name == "LOAD" else -1, each))
        elif name not in ("EXTENDED_ARG", "NOP", "NOT_TAKEN") or each.is_jump_target:
            if name == "BINARY_OP":
                name = "GET_ITEM" if each.argrepr == "[]" else "IN_PLACE" if "=" in each.argrepr else name
            steps.append(Step(name, each.argval, dis.stack_effect(each.opcode, each.arg, jump=False), each))
    return steps


@functools.lru_cache(maxsize=256)
def ignores_last_of(count: int, code: CodeType) -> bool:
    """Whether it has just `count` parameters, and never reads the last."""
    steps = (step for each in _with_inner(code) for step in _steps(each))
    return code.co_argcount == count and all(step.value != code.co_varnames[count - 1] for step in steps)


@functools.lru_cache(maxsize=256)
def returned_item(code: CodeType) -> str | None:
    """The name in a method whose whole body is `return self.name[arm]`."""
    match [step[:2] for step in _steps(code) if step.name != "RESUME"]:
        case [("LOAD", me), ("LOAD_ATTR", name), ("LOAD", arm), ("GET_ITEM", _), ("RETURN_VALUE", _)]:
            return str(name) if (me, arm) == code.co_varnames else None
    return None
