"""`len`, indexing and iteration for a part of `self`, such as a history."""

import operator
from typing import Any

import numpy as np
from numba import types
from numba.extending import lower_builtin, overload, type_callable

from gym_bandits.compiler.internals.self_type import SelfType, SequenceType

INLINED: dict[str, Any] = {"jit_options": {"forceinline": True}, "strict": False}


@overload(len, **INLINED)  # type: ignore[untyped-decorator]
def _length(part: Any) -> Any:
    return (lambda part: part.__len__()) if isinstance(part, SelfType) else None


@type_callable(bool)  # type: ignore[untyped-decorator]
def _truth(context: Any) -> Any:
    return lambda part: types.boolean if isinstance(part, SequenceType) else None


@lower_builtin(bool, SequenceType)  # type: ignore[untyped-decorator]
def _has_items(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return context.compile_internal(builder, lambda part: len(part) > 0, signature, args)


@overload(operator.not_, **INLINED)  # type: ignore[untyped-decorator]
def _is_empty(part: Any) -> Any:
    return (lambda part: len(part) == 0) if isinstance(part, SequenceType) else None


@overload(operator.getitem, **INLINED)  # type: ignore[untyped-decorator]
def _item(part: Any, index: Any) -> Any:
    if isinstance(part, SequenceType) and isinstance(index, types.SliceType):
        return lambda part, index: [part[each] for each in range(*index.indices(len(part)))]
    return (lambda part, index: part.__getitem__(index)) if isinstance(part, SelfType) else None


@lower_builtin("getiter", SequenceType)  # type: ignore[untyped-decorator]
def _iterate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Over a list of the items."""
    listed = signature.return_type.container
    items = context.compile_internal(builder, lambda part: part[:], listed(*signature.args), args)
    iterator = context.get_function("getiter", signature.return_type(listed))(builder, [items])
    context.nrt.decref(builder, listed, items)
    return iterator


def _over_a_list(function: Any) -> None:
    @overload(function, **INLINED)  # type: ignore[untyped-decorator]
    def of_part(part: Any) -> Any:
        return (lambda part: function(part[:])) if isinstance(part, SequenceType) else None


for _builtin in max, min, sum:
    _over_a_list(_builtin)


def _accept_sequences(function: Any) -> None:
    """Numba's own form of the function takes only arrays."""

    @overload(function, **INLINED)  # type: ignore[untyped-decorator]
    def of_items(items: Any) -> Any:
        is_known = function is np.array and isinstance(items, types.List)
        if isinstance(items, SequenceType | types.List) and not is_known:
            return lambda items: function(np.array(items[:]))
        return None


for _function in np.array, np.max, np.mean, np.median, np.min, np.std, np.sum, np.var:
    _accept_sequences(_function)
