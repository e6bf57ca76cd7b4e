"""Numba's compiler, with the passes that make a method mean what its Python means.

They work on Numba's own form of the code. That is the same in every version of Python, and has each inner
function and comprehension written out where it is called.
"""

import collections
import operator
from typing import Any

import numba
from numba.core import analysis, compiler, ir, ir_utils, typed_passes, untyped_passes
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.inline_closurecall import callee_ir_validator, inline_closure_call
from numba.extending import is_jitted

from gym_bandits.compiler.internals.checks import CheckedLower, place_of
from gym_bandits.compiler.internals.compiling import MAY_ALLOCATE
from gym_bandits.compiler.internals.rebinding import check_rebinding
from gym_bandits.compiler.internals.unset import check_unset_locals
from gym_bandits.compiler.internals.whole_numbers import WHOLE_POWERS


class _Pass(FunctionPass):  # type: ignore[misc]
    def __init__(self) -> None:  # abstract in Numba
        super().__init__()


@register_pass(mutates_CFG=True, analysis_only=False)
class _BeforeTyping(_Pass):
    _name = "python_meaning"

    def run_pass(self, state: Any) -> bool:
        if not place_of(state.func_ir):
            return False
        code = state.func_ir
        old_names = _inline_inner_functions(code)
        _float_powers(code)
        check_unset_locals(code, old_names)
        code._definitions = ir_utils.build_definitions(code.blocks)
        return True


def _inline_inner_functions(code: Any) -> dict[str, str]:
    """It gives the name that each of their variables had before."""
    old_names, blocks = dict[str, str](), list(code.blocks.items())
    while blocks:
        _, block = blocks.pop()
        for index, statement in enumerate(block.body):
            is_call = _operation(statement) == "call"
            callee = is_call and ir_utils.guard(ir_utils.get_definition, code, statement.value.func)
            if getattr(callee, "op", None) == "make_function":
                scope = code.func_id.func.__globals__
                _, variables = inline_closure_call(
                    code, scope, block, index, callee, work_list=blocks, callee_validator=callee_ir_validator
                )
                old_names |= {new.name: old for old, new in variables.items()}
                break
    ir_utils.remove_dels(code.blocks)
    for label in analysis.compute_cfg_from_blocks(code.blocks).dead_nodes():
        del code.blocks[label]
    _drop_unused_functions(code)
    code.blocks = ir_utils.rename_labels(code.blocks)
    return old_names


def _drop_unused_functions(code: Any) -> None:
    """And the tuples of their variables. Numba would drop all that is unused, even if it raises."""

    def is_unused(statement: Any) -> bool:
        if not isinstance(statement, ir.Assign) or mentions[statement.target.name] > 1:
            return False
        made = ir_utils.guard(ir_utils.get_definition, code, statement.target)
        return getattr(made, "op", None) in ("make_function", "build_tuple")

    while True:
        statements = [statement for block in code.blocks.values() for statement in block.body]
        mentions = collections.Counter(variable.name for each in statements for variable in each.list_vars())
        if not any(map(is_unused, statements)):
            return
        for block in code.blocks.values():
            block.body = [statement for statement in block.body if not is_unused(statement)]


def _float_powers(code: Any) -> None:
    """Other exponents become floats, since Numba would round `2 ** -1` to 0 and let `t ** 4` wrap."""

    def constant(variable: Any) -> Any:
        found = ir_utils.guard(ir_utils.get_definition, code, variable)
        return found.value if isinstance(found, ir.Const | ir.Global | ir.FreeVar) else None

    for block in code.blocks.values():
        for statement in list(block.body):
            kind, place = _operation(statement), statement.loc
            if kind == "call" and constant(statement.value.func) is pow and len(statement.value.args) == 2:
                kind, statement.value = "binop", ir.Expr.binop(operator.pow, *statement.value.args, place)
            if kind in ("binop", "inplace_binop") and statement.value.fn in (operator.pow, operator.ipow):
                exponent = constant(statement.value.rhs)
                if not (isinstance(exponent, int) and exponent in WHOLE_POWERS):
                    one, as_float = (block.scope.redefine("$exponent", place) for _ in range(2))
                    product = ir.Expr.binop(operator.mul, statement.value.rhs, one, place)
                    at = next(index for index, each in enumerate(block.body) if each is statement)
                    block.body[at:at] = (
                        ir.Assign(ir.Const(1.0, place), one, place),
                        ir.Assign(product, as_float, place),
                    )
                    statement.value.rhs = as_float


def _operation(statement: Any) -> str | None:
    return getattr(statement.value, "op", None) if isinstance(statement, ir.Assign) else None


@register_pass(mutates_CFG=False, analysis_only=False)
class _PassedFunctions(_Pass):
    """An inner function that is passed on, such as a `key`, is compiled apart. It needs the checks too."""

    _name = "check_passed_functions"

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for statement in block.find_insts(ir.Assign):
                value = statement.value
                is_compiled = isinstance(value, ir.Global) and is_jitted(value.value)
                if is_compiled and value.value._compiler.pipeline_class is not Checking:
                    function = value.value.py_func
                    function.__qualname__ = (
                        f"{state.func_id.func_qualname}_{statement.target.name}"  # its link
                    )
                    value.value = numba.njit(function, **CHECKED)
        return True


@register_pass(mutates_CFG=False, analysis_only=True)
class _Rebinding(_Pass):
    _name = "check_rebinding"

    def run_pass(self, state: Any) -> bool:
        check_rebinding(state.func_ir, state.typemap)
        return False


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "checked_lowering"
    lowering_class = CheckedLower


class Checking(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.add_pass_after(_BeforeTyping, untyped_passes.WithLifting)
        manager.add_pass_after(_PassedFunctions, untyped_passes.MakeFunctionToJitFunction)
        manager.add_pass_after(_Rebinding, typed_passes.NopythonTypeInference)
        manager.passes = [
            (_Lowering if each is typed_passes.NativeLowering else each, description)
            for each, description in manager.passes
            if each is not typed_passes.NopythonRewrites  # which would fuse operations on arrays, unchecked
        ]
        manager.finalize()
        return [manager]


# How a method or a helper is compiled. Unlike our kernels, it has its indices checked.
CHECKED: dict[str, Any] = {
    "pipeline_class": Checking,
    "error_model": "numpy",
    "boundscheck": True,
    "forceinline": True,
    **MAY_ALLOCATE,
}
