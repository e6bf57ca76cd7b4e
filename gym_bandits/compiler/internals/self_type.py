"""`self` in compiled code: a struct of numbers and pointers, which vanishes once the methods are inlined."""

import inspect
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.errors import TypingError
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload_attribute,
    overload_method,
    register_model,
)
from numba.np.arrayobj import populate_array

from gym_bandits.compiler.members import cannot_assign

I64 = ir.IntType(64)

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
        self.held: set[str] = set()  # these two are for rebinding.py
        self.rebound: dict[str, Any] = {}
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


class SequenceType(SelfType, types.IterableType):  # type: ignore[misc]
    """A `self` with `__len__`, `__getitem__` and a `zero` of the type of its items. See `sequences.py`."""

    @property
    def iterator_type(self) -> Any:
        return types.List(self.attribute("zero")).iterator_type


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
        kind = type(
            "SelfType",
            (SequenceType if "__len__" in layout.methods and "zero" in layout.fields else SelfType,),
            {},
        )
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
        value = context.unpack_value(builder, dtype, start)
        if dtype == types.uint64:  # only a key has this type. No stage changes it, so draws share their work.
            value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value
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
        raise TypingError(cannot_assign(name))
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


def loader(self_type: SelfType) -> Any:
    """A compiled function from the address of a table to `self`.

    The table holds the program's address, the numbers of arms and runs, and the fields' addresses.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        table = builder.inttoptr(args[0], I64.as_pointer())
        entries = (builder.load(builder.gep(table, [I64(index)])) for index in range(1, 10**6))
        n_arms, n_runs = next(entries), next(entries)
        builder.assume(builder.icmp_signed(">", n_arms, I64(0)))
        builder.assume(builder.icmp_signed("<", n_arms, I64(2**31)))  # which settles many checks for overflow
        builder.assume(builder.icmp_signed(">", n_runs, I64(0)))
        me = _load(context, builder, self_type, entries)
        return builder.insert_value(builder.insert_value(me, n_arms, 0), n_runs, 1)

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
