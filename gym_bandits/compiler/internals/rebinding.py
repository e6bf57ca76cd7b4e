"""`self.values = ...` for memory that is an array.

Python makes the name mean another array, and leaves the old one as it was. Compiled code can only copy into
the memory. The two agree if the new array has no other name, and no variable holds the old one.
"""

import collections
from typing import Any

import numpy as np
from numba import types
from numba.core import ir
from numba.core.errors import TypingError

from gym_bandits.compiler.internals.self_type import SelfType

NEW_ARRAYS: set[Any] = {"array.astype", "array.copy", np.array, np.clip, np.copy, np.cumsum, np.full}
NEW_ARRAYS |= {np.full_like, np.ones, np.ones_like, np.roll, np.sort, np.where, np.zeros, np.zeros_like}


def check_rebinding(code: Any, type_of: dict[str, Any]) -> None:
    """The methods of one `self` are compiled one by one, so its type keeps what has been found so far."""
    statements = [statement for block in code.blocks.values() for statement in block.body]
    values = {each.target.name: each.value for each in statements if isinstance(each, ir.Assign)}
    mentions = collections.Counter(variable.name for each in statements for variable in each.list_vars())

    def is_new(value: Any) -> bool:
        callee = getattr(type_of[value.func.name], "typing_key", None) if _is(value, "call") else None
        is_ufunc = isinstance(callee, np.ufunc) and len(value.args) == callee.nin
        return is_ufunc or callee in NEW_ARRAYS or _is(value, "binop", "unary")

    def viewed(name: str) -> set[tuple[SelfType, str]]:
        """The memory that a temporary value may be a view of."""
        value: Any = values.get(name)
        if isinstance(type_of[name], types.Number | types.Boolean | types.NoneType) or is_new(value):
            return set()
        if _is(value, "getattr") and isinstance(owner := type_of[value.value.name], SelfType):
            return {(owner, value.attr)}
        sources = [value] if isinstance(value, ir.Var) else value.list_vars() if _is(value) else []
        return {each for source in sources if _is_temporary(source.name) for each in viewed(source.name)}

    def hold(name: str) -> None:
        for owner, memory in viewed(name):
            owner.held.add(memory)

    def calls_a_method(value: Any) -> bool:
        """Or a helper, which may be given `self`."""
        callee = type_of[value.func.name] if _is(value, "call") else None
        return isinstance(getattr(callee, "this", None), SelfType) or isinstance(callee, types.Dispatcher)

    may_rebind = any(map(calls_a_method, values.values())) or any(
        isinstance(each, ir.SetAttr) and isinstance(type_of[each.value.name], types.Array)
        for each in statements
    )
    for name, value in values.items():
        if _is(value, "cast") or (may_rebind and not _is_temporary(name)):  # the first is what it returns
            hold(name)
        for argument in value.list_vars() if calls_a_method(value) else ():
            hold(argument.name)

    for each in statements:
        owner = type_of[each.target.name] if isinstance(each, ir.SetAttr) else None
        if isinstance(owner, SelfType) and isinstance(owner.attribute(each.attr), types.Array):
            value, is_unnamed = values[each.value.name], mentions[each.value.name] == 2
            if _is(value, "inplace_binop") and viewed(value.lhs.name) == {(owner, each.attr)}:
                continue
            if not (is_unnamed and is_new(value)):
                raise _refusal(each.attr, each.loc)
            owner.rebound[each.attr] = each.loc
    for owner in (each for each in type_of.values() if isinstance(each, SelfType)):
        for memory in owner.held.intersection(owner.rebound):
            raise _refusal(memory, owner.rebound[memory])


def _refusal(name: str, place: Any) -> Exception:
    advice = f"write self.{name}[:] = ..., and use .copy() to keep the old values"
    return TypingError(f"self.{name} is memory, which cannot become another array; {advice}", place)


def _is_temporary(name: str) -> bool:
    """Whether it lasts for one expression only. Numba's own names start with $."""
    return name.startswith("$") and not name.startswith("$phi")


def _is(value: Any, *operations: str) -> bool:
    return isinstance(value, ir.Expr) and (not operations or value.op in operations)
