"""The machine code of `primitives.py`."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.callconv import RETCODE_USEREXC, excinfo_ptr_t
from numba.core.registry import cpu_target
from numba.np.arrayobj import populate_array

from gym_bandits.compiler import primitives
from gym_bandits.compiler.internals.compiling import JITABLE_DISPATCHERS, lowering
from gym_bandits.compiler.internals.self_type import I64, SelfType

FEWEST_LANES = 4  # for what is left over after the widest vectors


def _integer(context: Any, builder: Any, signature: Any, args: Any, index: int) -> Any:
    return context.cast(builder, args[index], signature.args[index], types.int64)


@lowering(primitives.moved_to, lambda me, run: me)
def _moved_to(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.insert_value(args[0], _integer(context, builder, signature, args, 1), 2)


@lowering(primitives.one_run, lambda me, run, local: me)
def _one_run(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    values = cgutils.unpack_tuple(builder, args[2])
    local = builder.bitcast(cgutils.alloca_once(builder, ir.ArrayType(I64, len(values))), I64.as_pointer())
    for index, (value, kind) in enumerate(zip(values, signature.args[2], strict=True)):
        builder.store(context.cast(builder, value, kind, types.int64), builder.gep(local, [I64(index)]))
    return builder.insert_value(_moved_to(context, builder, signature, args), local, 3)


@lowering(primitives.assume)
def _assume(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    builder.assume(args[0])
    return context.get_dummy_value()


@lowering(primitives.square_root, lambda x: x)
def _square_root(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.call(
        builder.module.declare_intrinsic(
            "llvm.sqrt", [args[0].type], ir.FunctionType(args[0].type, [args[0].type])
        ),
        args,
    )


@lowering(primitives.pointer_to, lambda address, like: types.CPointer(types.unliteral(like)))
def _pointer_to(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.inttoptr(args[0], context.get_value_type(signature.return_type))


@lowering(primitives.array_at, lambda address, size, like: types.Array(types.unliteral(like), 1, "C"))
def _array_at(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    item = context.get_data_type(signature.return_type.dtype)
    array, stride = (
        context.make_array(signature.return_type)(context, builder),
        I64(context.get_abi_sizeof(item)),
    )
    start, size = builder.inttoptr(args[0], item.as_pointer()), _integer(context, builder, signature, args, 1)
    populate_array(array, start, [size], [stride], stride, None)
    return array._getvalue()


@lowering(primitives.call_program)
def _call_program(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind = context.call_conv.get_function_type(types.none, [types.int64])
    function = builder.inttoptr(builder.load(builder.inttoptr(args[0], I64.as_pointer())), kind.as_pointer())
    status, _ = context.call_conv.call_function(builder, function, types.none, [types.int64], args)
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)
    return context.get_dummy_value()


@lowering(primitives.call_python, lambda identity, number: types.float64)
def _call_python(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    python = context.get_python_api(builder)
    gil = python.gil_ensure()
    number = python.long_from_longlong(_integer(context, builder, signature, args, 1))
    result = python.call_function_objargs(builder.inttoptr(args[0], python.pyobj), [number])
    python.decref(number)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
        python.gil_release(gil)
        context.call_conv.return_exc(builder)
    answer = python.float_as_double(result)
    python.decref(result)
    python.gil_release(gil)
    return answer


def _signature_of(body: Any, *args: Any) -> Any:
    return cpu_target.typing_context.resolve_function_type(body, args, {})


def _compiled(context: Any, body: Any, *args: Any) -> Any:
    """A jitable function, compiled for these types."""
    result = JITABLE_DISPATCHERS[body.typing_key].overloads[_signature_of(body, *args).args]
    context.add_linking_libs([result.library])
    return result


def _call(context: Any, builder: Any, function: Any, args: list[Any]) -> tuple[Any, Any]:
    """Its status and its result. An error is left to the caller."""
    return context.call_internal_no_propagate(builder, function.fndesc, function.signature, args)  # type: ignore[no-any-return]


@lowering(primitives.result_or, lambda otherwise, body, args: _signature_of(body, *args).return_type)
def _result_or(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    otherwise_type, body, arg_types = signature.args
    function = _compiled(context, body, *arg_types)
    otherwise = context.cast(builder, args[0], otherwise_type, signature.return_type)
    if re.search(r"call .*@\"?NRT_MemInfo_(alloc|new)", function.library.get_llvm_str()):
        return otherwise  # Numba does not free what a function holds when it raises
    status, result = _call(context, builder, function, cgutils.unpack_tuple(builder, args[2]))
    return builder.select(status.is_error, otherwise, result)


@lowering(
    primitives.for_each, lambda count, body, args: _signature_of(body, types.int64, *args) and types.none
)
def _for_each(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """An error is raised only after the last call, as a loop with a second way out does not vectorise."""
    _, body, arg_types = signature.args
    function = _compiled(context, body, types.int64, *arg_types)
    doubles = 8 if "+avx512f" in context.codegen().magic_tuple()[2] else 4  # in a register
    width = primitives.LANES if any(map(_holds_32_bits, arg_types)) else doubles
    whole, error = builder.and_(args[0], I64(-primitives.LANES)), cgutils.alloca_once_value(builder, I64(0))
    for start, stop, lanes in (I64(0), whole, primitives.LANES), (whole, args[0], FEWEST_LANES):
        with _vector_loop(builder, start, stop, lanes, width) as index:
            status, _ = _call(context, builder, function, [index, *cgutils.unpack_tuple(builder, args[2])])
            with cgutils.if_unlikely(builder, status.is_python_exc):  # Python cannot be called again
                context.call_conv.return_exc(builder)
            raised = builder.select(status.is_error, builder.ptrtoint(status.excinfoptr, I64), I64(0))
            earlier = builder.load(error)
            builder.store(builder.select(builder.icmp_unsigned(">", raised, earlier), raised, earlier), error)
    with cgutils.if_unlikely(builder, builder.icmp_unsigned("!=", builder.load(error), I64(0))):
        info = builder.inttoptr(builder.load(error), excinfo_ptr_t)
        context.call_conv.return_status_propagate(
            builder, context.call_conv._get_return_status(builder, RETCODE_USEREXC, info)
        )
    return context.get_dummy_value()


def _holds_32_bits(kind: Any) -> bool:
    """Then only the widest vectors fill the registers."""
    if isinstance(kind, types.Array):
        return getattr(kind.dtype, "bitwidth", 64) == 32
    if not isinstance(kind, SelfType):
        return False
    own = (getattr(dtype, "bitwidth", 64) == 32 for _, dtype, _ in kind.fields.values())
    return any(own) or any(map(_holds_32_bits, kind.parts.values()))


@contextlib.contextmanager
def _vector_loop(builder: Any, start: Any, stop: Any, lanes: int, width: int) -> Iterator[Any]:
    group, earlier = _Distinct(builder.module), len(builder.function.blocks)
    with cgutils.for_range(builder, stop, start) as loop:
        yield loop.index
        latch = builder.block
    for block in builder.function.blocks[earlier:]:
        for instruction in block.instructions:
            if isinstance(instruction, ir.CallInstr | ir.LoadInstr | ir.StoreInstr):
                instruction.set_metadata("llvm.access.group", group)
    hints = (
        ["llvm.loop.parallel_accesses", group],
        [
            "llvm.loop.vectorize.width",
            ir.IntType(32)(min(lanes, width)),
        ],  # left to itself, LLVM overrates scalar branches
        ["llvm.loop.interleave.count", ir.IntType(32)(max(1, lanes // width))],
        ["llvm.loop.unroll.disable"],
    )
    identity = _Distinct(builder.module)
    identity.operands = (identity, *map(builder.module.add_metadata, hints))
    latch.terminator.set_metadata("llvm.loop", identity)


class _Distinct(ir.MDValue):  # type: ignore[misc]
    """A node of metadata that equals no other."""

    __hash__, __eq__ = object.__hash__, object.__eq__

    def __init__(self, module: Any) -> None:
        super().__init__(module, (), str(len(module.metadata)))

    def descr(self, text: list[str]) -> None:
        text.append("distinct ")
        super().descr(text)
