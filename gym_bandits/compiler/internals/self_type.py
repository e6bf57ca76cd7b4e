"""All that rests on parts of Numba and llvmlite that their manuals leave out.

pyproject.toml bounds Numba's version by those that this file is tested on.
"""

import contextlib
import functools
import inspect
import operator
import os
import pickle
import re
import sys
import tempfile
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any

import llvmlite
import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, compiler, serialize
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import TypingError
from numba.core.registry import cpu_target
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload,
    overload_attribute,
    overload_method,
    register_model,
    type_callable,
)
from numba.np.arrayobj import populate_array

from gym_bandits.compiler import primitives

NO_ALLOCATION, MAY_ALLOCATE = {"_nrt": False}, {"_nrt": True}
FEWEST_LANES = 4  # for what is left over after the widest vectors
I64 = ir.IntType(64)

# Compiling and storing


def compile_function(function: Any, signature: tuple[Any, ...], options: Mapping[str, Any]) -> Any:
    dispatcher = numba.njit(function, nogil=True, no_cfunc_wrapper=True, **options)
    with global_compiler_lock, _without_remarks():
        dispatcher.compile(signature)
    _KEPT.append(dispatcher)
    return dispatcher.overloads[signature]


@contextlib.contextmanager
def _without_remarks() -> Iterator[None]:
    """Hold back what LLVM prints of each loop that it was asked to vectorise and could not."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # there is no standard error, or no temporary folder
            held = stack.enter_context(tempfile.TemporaryFile())
            standard_error = stack.enter_context(os.fdopen(os.dup(2), "wb"))
            stack.callback(_pass_on, held, standard_error)
            os.dup2(held.fileno(), 2)
        yield


def _pass_on(held: Any, standard_error: Any) -> None:
    os.dup2(standard_error.fileno(), 2)
    held.seek(0)
    standard_error.write(re.sub(rb"(remark|warning): <unknown>:0:0: loop not \w+: .*\n", b"", held.read()))


_KEPT: list[Any] = []  # a dispatcher takes its code with it


def make_callable(function: Any, options: Mapping[str, Any]) -> None:
    """As Numba's `register_jitable`, which compiles again for each kind of caller. This compiles once."""
    dispatcher = numba.njit(function, no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)

    def signature_for(*args: Any) -> Any:
        general = tuple(map(types.unliteral, args))
        dispatcher.compile(general)
        return dispatcher.overloads[general].signature

    @_lowering(function, signature_for)
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = dispatcher.overloads[signature.args]
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, args)


def address_of(result: Any) -> int:
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def toolchain() -> Hashable:
    """All but the source that decides the machine code, the processor included."""
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    settings = str(numba.config.OPT), numba.config.BOUNDSCHECK, numba.config.LOOP_VECTORIZE
    return versions, settings, cpu_target.target_context.codegen().magic_tuple()


def to_bytes(result: Any) -> bytes:
    if result.library.has_dynamic_globals:
        raise ValueError("the code holds addresses of this process")
    with global_compiler_lock:
        return bytes(serialize.dumps(result._reduce()))


def from_bytes(code: bytes) -> Any:
    with global_compiler_lock:
        cpu_target.target_context.refresh()
        return compiler.CompileResult._rebuild(cpu_target.target_context, *pickle.loads(code))


# `self`: a struct of numbers and pointers, which vanishes once the methods are inlined

CONTEXT = {
    "n_arms": types.int64,
    "_n_runs": types.int64,
    "_run": types.int64,
    "_local": types.CPointer(types.int64),
}


class SelfType(types.Type):  # type: ignore[misc]
    """Each layout has a subclass, which its methods are registered on."""

    def __init__(self, layout: Any, parts: dict[str, "SelfType"], digest: str) -> None:
        super().__init__(f"Self_{digest}")
        self.parts, self.constants, self.methods = parts, dict(layout.constants), set(layout.methods)
        self.fields = {
            name: (field.kind, _type_of(field.array.dtype), field.fixed_shape)
            for name, field in layout.fields.items()
        }

    def attribute(self, name: str) -> Any:
        if name in self.constants:
            return numba.typeof(self.constants[name])
        if name not in self.fields:
            return CONTEXT.get(name) or self.parts.get(name)
        kind, dtype, shape = self.fields[name]
        if kind == "per_arm":
            return types.Array(dtype, 1 + len(shape), "A")
        if kind == "pointer":
            return types.CPointer(dtype)
        if kind in ("runs", "cells"):
            return types.Array(dtype, 1 if kind == "runs" else 2, "C")
        return types.Array(dtype, len(shape), "C", readonly=kind == "array") if shape else dtype


def _type_of(dtype: Any) -> Any:
    """A record is a tuple."""
    return (
        types.Tuple([_type_of(dtype[name]) for name in dtype.names])
        if dtype.names
        else numba.from_dtype(dtype)
    )


class _SelfModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, self_type: SelfType) -> None:
        fields = [
            dtype if kind == "number" else types.CPointer(dtype)
            for kind, dtype, _ in self_type.fields.values()
        ]
        members = [*CONTEXT.values(), *fields, *self_type.parts.values()]
        super().__init__(manager, self_type, [(f"m{index}", member) for index, member in enumerate(members)])


def _position(self_type: SelfType, name: str) -> int:
    return [*CONTEXT, *self_type.fields, *self_type.parts].index(name)


_SELF_TYPES: dict[str, SelfType] = {}


def self_type_of(layout: Any, digest_of: Callable[[Hashable], str], options: Mapping[str, Any]) -> SelfType:
    digest = digest_of(layout.key)
    if digest not in _SELF_TYPES:
        kind = type("SelfType", (SelfType,), {})
        register_model(kind)(_SelfModel)
        for name, function in layout.rewritten().items():
            register = overload_attribute if layout.methods[name].is_property else overload_method
            register(kind, name, jit_options=dict(options), strict=False)(_always(function))
        parts = {name: self_type_of(part, digest_of, options) for name, part in layout.parts.items()}
        _SELF_TYPES[digest] = kind(layout, parts, digest)
    return _SELF_TYPES[digest]


def _always(function: Any) -> Any:
    def chooser(*args: Any, **kwargs: Any) -> Any:
        return function

    chooser.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    return chooser


@overload(len, jit_options={"forceinline": True}, strict=False)  # type: ignore[untyped-decorator]
def _length(part: Any) -> Any:
    return (lambda part: part.__len__()) if isinstance(part, SelfType) else None


@overload(operator.getitem, jit_options={"forceinline": True}, strict=False)  # type: ignore[untyped-decorator]
def _item(part: Any, index: Any) -> Any:
    return (lambda part, index: part.__getitem__(index)) if isinstance(part, SelfType) else None


@infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = SelfType

    def generic_resolve(self, self_type: SelfType, name: str) -> Any:
        return self_type.attribute(name)


@lower_getattr_generic(SelfType)  # type: ignore[untyped-decorator]
def _get(context: Any, builder: Any, self_type: SelfType, me: Any, name: str) -> Any:
    seen_as = self_type.attribute(name)
    if name in self_type.constants:
        return context.get_constant_generic(builder, seen_as, self_type.constants[name])
    member = builder.extract_value(me, _position(self_type, name))
    if name in self_type.parts:
        for position in range(len(CONTEXT)):
            member = builder.insert_value(member, builder.extract_value(me, position), position)
    if name not in self_type.fields or self_type.fields[name][0] in ("number", "pointer"):
        return member
    kind, dtype, shape = self_type.fields[name]
    n_arms, n_runs, run = (builder.extract_value(me, position) for position in range(3))
    size, item = int(np.prod(shape)), context.get_abi_sizeof(context.get_data_type(dtype))
    start = builder.gep(member, [builder.mul(run, I64(size))]) if kind.startswith("per_") else member
    if not isinstance(seen_as, types.Array):
        return context.unpack_value(builder, dtype, start)
    lengths = [I64(length) for length in shape]
    strides = [I64(item * int(np.prod(shape[axis + 1 :]))) for axis in range(len(shape))]
    if kind == "per_arm":
        lengths, strides = [n_arms, *lengths], [builder.mul(n_runs, I64(size * item)), *strides]
    elif kind == "runs":
        lengths, strides = [n_runs], [I64(item)]
    elif kind == "cells":
        lengths, strides = [n_arms, n_runs], [builder.mul(n_runs, I64(item)), I64(item)]
    view = context.make_array(seen_as)(context, builder)
    populate_array(view, start, lengths, strides, I64(item), None)
    return view._getvalue()


@lower_setattr_generic(SelfType)  # type: ignore[untyped-decorator]
def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    (self_type, value_type), (me, value) = signature.args, args
    kind, dtype, shape = self_type.fields.get(name, ("", None, ()))
    if kind not in ("per_run", "per_arm"):
        raise TypingError(primitives.cannot_assign(name))
    if kind == "per_arm" or shape:  # as in `self.counts *= 0.99`
        view, fill = (
            _get(context, builder, self_type, me, name),
            types.none(self_type.attribute(name), value_type),
        )
        context.compile_internal(builder, _fill, fill, [view, value])
        return
    cell = builder.gep(builder.extract_value(me, _position(self_type, name)), [builder.extract_value(me, 2)])
    context.pack_value(builder, dtype, context.cast(builder, value, value_type, dtype), cell)


def _fill(array: Any, values: Any) -> None:
    array[:] = values


def loader(self_type: SelfType, single_run: bool) -> Any:
    """A compiled function from the address of a table to `self`.

    The table holds the program's address, the numbers of arms and runs, and the fields' addresses. A single
    run gets code of its own, with no loops over runs.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        table = builder.inttoptr(args[0], I64.as_pointer())
        entries = (builder.load(builder.gep(table, [I64(index)])) for index in range(1, 10**6))
        n_arms, n_runs = next(entries), next(entries)
        builder.assume(builder.icmp_signed(">", n_arms, I64(0)))
        builder.assume(builder.icmp_signed(">", n_runs, I64(0 if single_run else 1)))
        me = _load(context, builder, self_type, entries)
        return builder.insert_value(builder.insert_value(me, n_arms, 0), I64(1) if single_run else n_runs, 1)

    return intrinsic(lambda typing_context, address: (self_type(types.int64), build))


def _load(context: Any, builder: Any, self_type: SelfType, addresses: Iterator[Any]) -> Any:
    me = context.get_constant_null(self_type)
    for name, (kind, dtype, _) in self_type.fields.items():
        pointer = builder.inttoptr(next(addresses), context.get_data_type(dtype).as_pointer())
        member = context.unpack_value(builder, dtype, pointer) if kind == "number" else pointer
        me = builder.insert_value(me, member, _position(self_type, name))
    for name, part in self_type.parts.items():
        me = builder.insert_value(me, _load(context, builder, part, addresses), _position(self_type, name))
    return me


# The primitives


def _lowering(primitive: Any, result: Callable[..., Any] = lambda *args: types.none) -> Callable[[Any], Any]:
    """`result` gives the primitive's type from those of its arguments."""
    typer = functools.wraps(primitive)(lambda *args: result(*args))
    type_callable(primitive)(lambda typing_context: typer)
    return lower_builtin(primitive, types.VarArg(types.Any))  # type: ignore[no-any-return]


def _integer(context: Any, builder: Any, signature: Any, args: Any, index: int) -> Any:
    return context.cast(builder, args[index], signature.args[index], types.int64)


@_lowering(primitives.moved_to, lambda me, run: me)
def _moved_to(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.insert_value(args[0], _integer(context, builder, signature, args, 1), 2)


@_lowering(primitives.one_run, lambda me, run, local: me)
def _one_run(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    values = cgutils.unpack_tuple(builder, args[2])
    local = builder.bitcast(cgutils.alloca_once(builder, ir.ArrayType(I64, len(values))), I64.as_pointer())
    for index, (value, kind) in enumerate(zip(values, signature.args[2], strict=True)):
        builder.store(context.cast(builder, value, kind, types.int64), builder.gep(local, [I64(index)]))
    return builder.insert_value(_moved_to(context, builder, signature, args), local, 3)


@_lowering(primitives.assume)
def _assume(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    builder.assume(args[0])
    return context.get_dummy_value()


@_lowering(primitives.square_root, lambda x: x)
def _square_root(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.call(
        builder.module.declare_intrinsic(
            "llvm.sqrt", [args[0].type], ir.FunctionType(args[0].type, [args[0].type])
        ),
        args,
    )


@_lowering(primitives.pointer_to, lambda address, like: types.CPointer(types.unliteral(like)))
def _pointer_to(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.inttoptr(args[0], context.get_value_type(signature.return_type))


@_lowering(primitives.call_program)
def _call_program(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind = context.call_conv.get_function_type(types.none, [types.int64])
    function = builder.inttoptr(builder.load(builder.inttoptr(args[0], I64.as_pointer())), kind.as_pointer())
    status, _ = context.call_conv.call_function(builder, function, types.none, [types.int64], args)
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)
    return context.get_dummy_value()


@_lowering(primitives.call_python, lambda identity, number: types.float64)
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


def _body_signature(body: Any, args: Any) -> Any:
    return cpu_target.typing_context.resolve_function_type(body, (types.int64, *args), {})


@_lowering(primitives.for_each, lambda count, body, args: _body_signature(body, args) and types.none)
def _for_each(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    _, body, arg_types = signature.args
    call = context.get_function(body, _body_signature(body, arg_types))
    doubles = 8 if "+avx512f" in context.codegen().magic_tuple()[2] else 4  # in a register
    width = primitives.LANES if any(map(_holds_32_bits, arg_types)) else doubles
    whole = builder.and_(args[0], I64(-primitives.LANES))
    for start, stop, lanes in (I64(0), whole, primitives.LANES), (whole, args[0], FEWEST_LANES):
        with _vector_loop(builder, start, stop, lanes, width) as index:
            call(builder, [index, *cgutils.unpack_tuple(builder, args[2])])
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
