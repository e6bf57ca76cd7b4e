"""UnboundLocalError in compiled code. Numba would read a variable that was never set as 0."""

from collections.abc import Iterator
from typing import Any

from numba.core import analysis, ir

from gym_bandits.compiler.internals.compiling import lowering


def require_set(is_set: bool) -> None:
    """Marks a read. `CheckedLower` makes the test, and the global that holds this has the variable's name."""


lowering(require_set)


def check_unset_locals(code: Any, old_names: dict[str, str]) -> None:
    """Give a flag to each variable that may be read before it is set, and test that at each read.

    `old_names` are those that variables had in their inner functions.
    """
    names = dict(old_names)
    for block in code.blocks.values():
        for statement in block.body:
            for variable in statement.list_vars():
                names.setdefault(variable.name, variable.name)
    names = {name: old.partition(".")[0] for name, old in names.items()}  # without Numba's version numbers

    statements = [statement for block in code.blocks.values() for statement in block.body]
    live = _read_before_set(code.blocks) | {each.target.name for each in statements if _unsets(each)}
    doubtful = {name: names[name] for name in sorted(live) if not names[name].startswith("$")}

    def only_moves(statement: Any) -> bool:
        """Onto Python's stack, or back from it, as a comprehension does with the variable that it hides."""
        if not (isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Var)):
            return False
        source, target = doubtful.get(statement.value.name), names[statement.target.name]
        return source is not None and (target.startswith("$") or target == source)

    while moves := [each for each in statements if only_moves(each) and each.target.name not in doubtful]:
        doubtful |= {move.target.name: doubtful[move.value.name] for move in moves}

    first = code.blocks[min(code.blocks)]
    scope = first.scope
    flags = {name: scope.redefine("$is_set", code.loc) for name in doubtful}

    def with_flags(statement: Any) -> Iterator[Any]:
        place, target = statement.loc, statement.target if isinstance(statement, ir.Assign) else None
        read = statement.list_vars()
        if target is not None:
            read.remove(target)
        for name in [] if only_moves(statement) else [each.name for each in read if each.name in flags]:
            test, result = (scope.redefine("$require_set", place) for _ in range(2))
            yield ir.Assign(ir.Global(doubtful[name], require_set, place), test, place)
            yield ir.Assign(ir.Expr.call(test, [flags[name]], (), place), result, place)
        if target is not None and target.name in flags:
            is_set = ir.Const(not _unsets(statement), place, False)
            is_set = flags[statement.value.name] if only_moves(statement) else is_set
            yield ir.Assign(is_set, flags[target.name], place)
        if not _unsets(statement):
            yield statement

    for block in code.blocks.values():
        block.body = [each for statement in block.body for each in with_flags(statement)]
    starts = (ir.Assign(ir.Const(False, code.loc, False), flag, code.loc) for flag in flags.values())
    first.body[:0] = starts


def _read_before_set(blocks: dict[int, Any]) -> set[str]:
    """The variables that some path from the start reads before it sets them."""
    uses = analysis.compute_use_defs(blocks)
    needed, before = dict(uses.usemap), None
    while needed != before:
        before = dict(needed)
        for label, block in reversed(blocks.items()):
            later = set().union(*(needed[each] for each in block.terminator.get_targets()))
            needed[label] = needed[label] | (later - uses.defmap[label])
    return set(needed[min(blocks)])


def _unsets(statement: Any) -> bool:
    """Numba marks so each path through an inner function that leaves a variable without a value."""
    return isinstance(statement, ir.Assign) and getattr(statement.value, "op", None) == "null"
