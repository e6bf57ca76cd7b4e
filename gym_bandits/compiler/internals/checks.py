"""Numba's translation to machine code, with a check before each step that could differ from Python.

Where the types show that it would, the method is refused. Where it depends on the values, it raises an error
whose message is a constant, so that the loop around it still vectorises. Our own formulas, whose numbers are
pinned by tests, have only their stores checked.
"""

import functools
import math
import operator
from typing import Any, NoReturn

import numba
import numpy as np
from numba import types
from numba.core import cgutils, ir, ir_utils, lowering
from numba.core.errors import TypingError

from gym_bandits.compiler import array_functions
from gym_bandits.compiler.internals import whole_numbers as whole
from gym_bandits.compiler.internals.compiling import MAY_ALLOCATE
from gym_bandits.compiler.internals.unset import require_set
from gym_bandits.compiler.internals.whole_numbers import I64, Fault

PLACE = "__place__"  # a global of each user's function that is compiled: its name, for messages
DEEPEST = 2000  # calls of one function inside each other

WHOLE = types.Integer | types.Boolean
COMPARISONS = {operator.lt, operator.le, operator.eq, operator.ne, operator.ge, operator.gt}
SHIFTS = {operator.lshift, operator.rshift, np.left_shift, np.right_shift}
DIVISIONS = {operator.floordiv, operator.mod, np.floor_divide, np.remainder, np.fmod}
ROUNDINGS = {int, round, math.floor, math.ceil, math.trunc}

# What can outgrow its type, given arrays of whole numbers, by its number of operands.
GROWING: dict[Any, int] = dict.fromkeys([operator.neg, abs, np.abs, np.negative, np.square, np.diff], 1)
GROWING |= dict.fromkeys([sum, np.sum, np.prod, np.cumsum, np.cumprod], 1)
GROWING |= dict.fromkeys([operator.add, operator.sub, operator.mul, operator.pow, *DIVISIONS], 2)
GROWING |= dict.fromkeys([np.add, np.subtract, np.multiply, np.power, np.outer], 2)


def place_of(code: Any) -> str | None:
    """None for our own code."""
    return code.func_id.func.__globals__.get(PLACE)  # type: ignore[no-any-return]


class CheckedLower(lowering.Lower):  # type: ignore[misc]
    def lower_inst(self, step: Any) -> None:
        if isinstance(step, ir.SetItem | ir.StaticSetItem):
            self._check_store(step.value, getattr(self._type(step.target), "dtype", None))
        elif isinstance(step, ir.SetAttr):
            self._check_store(step.value, self.fndesc.calltypes[step].args[1])
        elif isinstance(step, ir.Assign) and place_of(self.func_ir):
            self._check_merge(step.value, self._type(step.target))
        super().lower_inst(step)

    def lower_expr(self, result: Any, expr: Any) -> Any:
        own = None
        if expr.op == "call":
            own = self._call(result, expr) if place_of(self.func_ir) else None
        elif expr.op in ("binop", "inplace_binop", "unary") and place_of(self.func_ir):
            operands = [expr.value] if expr.op == "unary" else [expr.lhs, expr.rhs]
            operation = expr.immutable_fn if expr.op == "inplace_binop" else expr.fn
            if expr.op == "inplace_binop" and isinstance(self._type(expr.lhs), types.Array):
                return self._in_place(result, expr)
            own = self._apply(result, operation, operands)
        return super().lower_expr(result, expr) if own is None else own

    def lower_normal_function(self, description: Any) -> None:
        """A function that calls itself counts how deep it is, since a full stack would end the process."""
        super().lower_normal_function(description)
        for block in self.function.blocks if self._depth else ():
            if block.terminator is not None and block.terminator.opname == "ret":
                self.builder.position_before(block.terminator)
                self.builder.atomic_rmw("sub", self._depth, I64(1), "monotonic")

    def extract_function_arguments(self) -> Any:
        self._depth, self.loc = None, self.func_ir.loc
        if any(isinstance(each, types.RecursiveCall) for each in self.fndesc.typemap.values()):
            self._depth = cgutils.add_global_variable(self.module, I64, f"{self.function.name}.depth")
            self._depth.initializer, self._depth.linkage = I64(0), "internal"
            depth = self.builder.atomic_rmw("add", self._depth, I64(1), "monotonic")
            fault = RecursionError, "maximum recursion depth exceeded"
            self._fail_if(self.builder.icmp_signed(">", depth, I64(DEEPEST)), fault)
        return super().extract_function_arguments()

    def _call(self, result: Any, expr: Any) -> Any:
        callee, arguments = self._type(expr.func), [*expr.args, *(value for _, value in expr.kws)]
        function: Any = getattr(callee, "typing_key", None)
        if function is require_set:
            name = self.func_ir.get_definition(expr.func).name
            fault = UnboundLocalError, f"the local variable {name!r} is read before it has a value"
            self._fail_if(self.builder.not_(self._value(arguments[0], types.boolean)), fault)
            return self.context.get_dummy_value()
        if isinstance(callee, types.NumberClass) and isinstance(callee.instance_type, types.Integer):
            function = int
        if isinstance(callee, types.BoundFunction) and isinstance(callee.this, types.Array | types.List):
            name = ir_utils.get_definition(self.func_ir, expr.func).attr
            if name in ("fill", "append", "insert", "extend"):
                self._check_store(arguments[-1], callee.this.dtype)
            function, arguments = getattr(np, name, None), [expr.func, *arguments]
        if expr.vararg and (function in GROWING or function in ROUNDINGS):
            self._refuse(f"give {function.__name__} its arguments one by one, without *")
        if function is range and any(isinstance(self._type(each), types.Float) for each in arguments):
            self._refuse("range needs whole numbers; write int(...), or declare the memory as int")
        elif function is np.put:
            self._check_store(arguments[2], self._type(arguments[0], True).dtype)
        elif function is round and len(arguments) == 2:
            self._refuse("round(x, digits) has no exact compiled form; write np.round(x, digits)")
        elif isinstance(function, np.ufunc) and len(arguments) > function.nin:
            self._refuse(f"write result[:] = np.{function.__name__}(...), with no argument for the result")
        return self._apply(result, function, arguments) if arguments and not expr.vararg else None

    def _apply(self, result: Any, function: Any, operands: list[Any]) -> Any:
        """Check an operator or a call. It gives the result, unless Numba's own will be right."""
        kinds = [self._type(each, True) for each in operands]
        are_numbers = all(isinstance(each, types.Number | types.Boolean) for each in kinds)
        if function in GROWING or function in COMPARISONS or function is operator.truediv:
            for kind in {types.uint64, types.float32}.intersection(map(_item_type, kinds)):
                self._refuse(f"arithmetic on {kind} differs when compiled; convert it with np.float64(...)")
        if are_numbers and not isinstance(function, np.ufunc):
            return self._of_numbers(result, function, operands)
        if isinstance(_item_type(result), types.Integer):
            self._check_whole_arrays(_item_type(result), function, operands)
        elif function in array_functions.OF_FLOATS and _item_type(result) == types.float64:
            if function is np.sum and len(operands) > 1:
                if len(operands) > 2 or getattr(kinds[0], "ndim", 0) != 2:
                    self._refuse("sum takes an axis only for an array of two dimensions")
                return self._run(array_functions.totals_along, operands, result)
            if len(operands) == 1 and not isinstance(kinds[0], types.Tuple):
                return self._run(array_functions.OF_FLOATS[function], operands, result)
        return None

    def _of_numbers(self, result: Any, function: Any, operands: list[Any]) -> Any:
        wholes = [each for each in operands if isinstance(self._type(each), WHOLE)]
        is_ambiguous = function in (operator.add, operator.sub, operator.neg, operator.invert)
        if is_ambiguous and all(map(self._is_truth, operands)):
            self._refuse("Python and NumPy differ on +, - and ~ of bools; write int(...), or, and or not")
        if function is math.pow or (function is operator.pow and result == types.float64):
            if (
                getattr(self.typeof(operands[1].name), "literal_value", None) == 2
            ):  # a call would not vectorise
                return self.builder.fmul(*[self._value(operands[0], types.float64)] * 2)
            return whole.power(self.builder, *(self._value(each, types.float64) for each in operands))
        if function in ROUNDINGS and not wholes:
            x = self._value(operands[0], types.float64)
            self._fail_if(self.builder.fcmp_unordered("uno", x, x), whole.NOT_A_NUMBER)
            self._fail_if(whole.is_too_large(self.builder, x, _limit(result)), whole.TOO_LARGE)
        elif function in ROUNDINGS and result == types.int64:
            return self._value(operands[0], result)
        elif wholes == operands and (len(operands) == 2 or function in (operator.neg, abs)):
            a, b = [I64(0), *(self._value(each, types.int64) for each in operands)][-2:]
            for test, fault in whole.faults_of(
                self.builder, function if operands[1:] else operator.sub, a, b
            ):
                self._fail_if(test, fault)
        elif wholes != operands and (function in COMPARISONS or function in (min, max)):
            self._check_exact(wholes)
        return None

    def _is_truth(self, variable: Any) -> bool:
        """In NumPy, a product of bools is a bool too."""
        made = ir_utils.guard(ir_utils.get_definition, self.func_ir, variable)
        if getattr(made, "op", None) == "binop" and made.fn is operator.mul:
            return self._is_truth(made.lhs) and self._is_truth(made.rhs)
        return isinstance(self._type(variable), types.Boolean)

    def _check_whole_arrays(self, item: Any, function: Any, operands: list[Any]) -> None:
        first = self._type(operands[0], True)
        if function in SHIFTS or (function is sum and isinstance(first, types.IteratorType)):
            self._refuse(f"{function.__name__} of these whole numbers could wrap; use a list or a loop")
        if function is np.astype and isinstance(_item_type(first), types.Float):
            self._require(array_functions.are_within, operands[:1], item, whole.TOO_LARGE)
        is_joining = function in (operator.add, operator.mul) and any(
            isinstance(self._type(each), types.List | types.BaseTuple) for each in operands
        )
        is_joining &= not any(isinstance(self._type(each), types.Array) for each in operands)
        if function in GROWING and not is_joining:
            count, fault = GROWING[function], whole.BY_ZERO if function in DIVISIONS else whole.TOO_LARGE
            self._require(array_functions.fits_after(function, count), operands[:count], item, fault)

    def _in_place(self, result: Any, expr: Any) -> Any:
        item, other = self._type(expr.lhs).dtype, self._type(expr.rhs)
        is_fraction = isinstance(_item_type(other), types.Float) or expr.fn is operator.itruediv
        if isinstance(item, WHOLE) and (is_fraction or item == types.boolean != _item_type(other)):
            self._refuse(f"an array of {item} cannot take this result in place; make it of floats")
        self._apply(result, expr.immutable_fn, [expr.lhs, expr.rhs])
        if isinstance(other, types.Array):
            return self._run(array_functions.in_place(expr.fn), [expr.lhs, expr.rhs], result)
        return super().lower_expr(result, expr)

    def _check_store(self, variable: Any, item: Any) -> None:
        kind = self._type(variable)
        if isinstance(kind, types.Number) or isinstance(item, types.BaseTuple):
            self._check_fraction(self._value(variable, kind), kind, item)
        elif isinstance(item, WHOLE) and isinstance(_item_type(kind), types.Float):
            self._require(array_functions.are_whole, [variable], item, whole.FRACTION)

    def _check_fraction(self, value: Any, kind: Any, item: Any) -> None:
        if isinstance(kind, types.BaseTuple) and isinstance(item, types.BaseTuple):
            for each in zip(cgutils.unpack_tuple(self.builder, value, len(kind)), kind, item, strict=False):
                self._check_fraction(*each)
        elif isinstance(kind, types.Float) and isinstance(item, WHOLE):
            x = self.context.cast(self.builder, value, kind, types.float64)
            self._fail_if(whole.has_fraction(self.builder, x), whole.FRACTION)
            self._fail_if(whole.is_too_large(self.builder, x, _limit(item)), whole.TOO_LARGE)

    def _check_merge(self, value: Any, kind: Any) -> None:
        """A variable, a list or a result that may hold an int or a float is compiled as a float."""
        is_merge = getattr(value, "op", None) in ("cast", "build_list")
        if _item_type(kind) == types.float64 and (is_merge or isinstance(value, ir.Var)):
            sources = value.list_vars() if is_merge else [value]
            self._check_exact(
                [
                    each
                    for each in sources
                    if self._type(each) == types.int64 == types.unliteral(self.typeof(each.name))
                ]
            )

    def _check_exact(self, wholes: list[Any]) -> None:
        for each in wholes:
            self._fail_if(whole.is_inexact(self.builder, self._value(each, types.int64)), whole.INEXACT)

    def _require(self, test: Any, operands: list[Any], item: Any, fault: Fault) -> None:
        passed = self._run(test, operands, types.boolean, _limit(item))
        self._fail_if(self.builder.not_(passed), fault)

    def _run(self, function: Any, operands: list[Any], result: Any, *floats: float) -> Any:
        """Call one of `array_functions`."""
        kinds = [self._type(each, True) for each in operands]
        values = [*map(self._value, operands, kinds), *map(whole.DOUBLE, floats)]
        signature, dispatcher = (*kinds, *[types.float64] * len(floats)), _dispatcher(function)
        dispatcher.compile(signature)
        compiled = dispatcher.overloads[signature]
        self.context.add_linking_libs([compiled.library])
        value = self.context.call_internal(self.builder, compiled.fndesc, compiled.signature, values)
        return self.context.cast(self.builder, value, compiled.signature.return_type, result)

    def _type(self, variable: Any, of_owner: bool = False) -> Any:
        """Without its None or its literal value. With `of_owner`, a bound method stands for its object."""
        kind = self.typeof(variable.name)
        if of_owner and isinstance(kind, types.BoundFunction):
            return kind.this
        return kind.type if isinstance(kind, types.Optional) else types.unliteral(kind)

    def _value(self, variable: Any, wanted: Any) -> Any:
        kind = self.typeof(variable.name)
        kind = kind.this if isinstance(kind, types.BoundFunction) else kind
        return self.context.cast(self.builder, self.loadvar(variable.name), kind, wanted)

    def _fail_if(self, test: Any, fault: Fault) -> None:
        place = place_of(self.func_ir)
        message = f"{fault[1]} ({place}, line {self.loc.line})" if place else fault[1]
        with cgutils.if_unlikely(self.builder, test):
            self.call_conv.return_user_exc(self.builder, fault[0], (message,))

    def _refuse(self, reason: str) -> NoReturn:
        raise TypingError(reason, self.loc)


@functools.cache
def _dispatcher(function: Any) -> Any:
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, **MAY_ALLOCATE}
    return numba.njit(function, error_model="numpy", **options)


def _item_type(kind: Any) -> Any:
    """Of an array, a list or a tuple, however deep. A tuple with a float in it counts as of floats."""
    if isinstance(kind, types.Tuple) and types.float64 in kind.types:
        return types.float64
    inner = getattr(kind, "dtype", None) if isinstance(kind, types.IterableType) else None
    return types.unliteral(kind) if inner is None else _item_type(inner)


def _limit(kind: Any) -> float:
    """Of the floats that fit in a type of whole numbers."""
    return float(min(whole.LIMIT, getattr(kind, "maxval", math.inf) + 1))
