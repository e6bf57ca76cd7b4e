"""Functions of arrays and lists, for where Numba's own give other results than NumPy's or Python's.

`internals/checks.py` compiles each one when a method first needs it.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import overload, register_jitable

BLOCK, LANES = 128, 8  # of NumPy's pairwise sum


def as_floats(items: Any) -> Any:
    """A number as a float, or an array or any other sequence as an array of floats."""
    return np.asarray(items, np.float64)


@overload(as_floats, strict=False)  # type: ignore[untyped-decorator]
def _compiled_as_floats(items: Any) -> Any:
    if isinstance(items, types.Number | types.Boolean):
        return lambda items: np.float64(items)
    if isinstance(items, types.Array):
        return lambda items: items.astype(np.float64)
    if isinstance(getattr(items, "dtype", None), types.Sequence):
        return lambda items: np.asarray(items).astype(np.float64)

    def of_sequence(items: Any) -> Any:
        floats = np.empty(len(items))
        for index, item in enumerate(items):
            floats[index] = item
        return floats

    return of_sequence


def are_whole(items: Any, limit: float) -> Any:
    """Whether a number, or all in a sequence, are whole and below the limit in size."""
    return _are_whole(items, limit)


def _are_whole(items: Any, limit: float) -> Any:
    raise NotImplementedError("only compiled code calls it")


@overload(_are_whole, strict=False)  # type: ignore[untyped-decorator]
def _compiled_are_whole(items: Any, limit: Any) -> Any:
    def of_sequence(items: Any, limit: float) -> Any:
        faults = 0
        for item in as_floats(items).flat:
            faults += not _are_whole(item, limit)
        return faults == 0

    if isinstance(items, types.Number):
        return lambda items, limit: abs(items) < limit and np.floor(items) == items
    return of_sequence


def are_within(items: Any, limit: float) -> Any:
    return _are_whole(np.trunc(items), limit)


@functools.cache
def fits_after(function: Any, n_arguments: int) -> Callable[..., Any]:
    """A test of whether `function` of whole numbers gives whole numbers below a limit. It works in floats."""

    def of_one(a: Any, limit: float) -> Any:
        return _are_whole(function(as_floats(a)), limit)

    def of_two(a: Any, b: Any, limit: float) -> Any:
        return _are_whole(function(as_floats(a), as_floats(b)), limit)

    return _named_after(function, of_one if n_arguments == 1 else of_two)


@functools.cache
def in_place(operation: Any) -> Callable[..., Any]:
    """NumPy reads all of the right side first, which matters if the two sides overlap."""

    def with_a_copy(target: Any, other: Any) -> Any:
        return operation(target, other.copy())

    return _named_after(operation, with_a_copy)


def _named_after(inner: Any, function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiled code is linked by name."""
    function.__qualname__ += f"_{inner.__name__}"
    return function


@numba.njit  # type: ignore[untyped-decorator]
def _pairwise(items: Any, start: int, stop: int) -> Any:
    """The sum of items[start:stop], in NumPy's order."""
    count, total = stop - start, 0.0
    if count > BLOCK:
        middle = start + count // 2 // LANES * LANES
        return _pairwise(items, start, middle) + _pairwise(items, middle, stop)
    rest = stop - count % LANES
    if rest > start:
        a = b = c = d = e = f = g = h = 0.0
        for at in range(start, rest, LANES):
            a, b, c, d = a + items[at], b + items[at + 1], c + items[at + 2], d + items[at + 3]
            e, f, g, h = e + items[at + 4], f + items[at + 5], g + items[at + 6], h + items[at + 7]
        total = ((a + b) + (c + d)) + ((e + f) + (g + h))
    for at in range(rest, stop):
        total += items[at]
    return total


def _flat(items: Any) -> Any:
    return as_floats(items).ravel()


@overload(_flat, strict=False)  # type: ignore[untyped-decorator]
def _compiled_flat(items: Any) -> Any:
    if isinstance(items, types.Array) and items.dtype == types.float64:
        if items.ndim == 1:
            return lambda items: items
        return (lambda items: items.T.ravel()) if items.layout == "F" else (lambda items: items.ravel())
    return lambda items: as_floats(items).ravel()


@register_jitable  # type: ignore[untyped-decorator]
def total(items: Any) -> Any:
    flat = _flat(items)
    return _pairwise(flat, 0, len(flat))


def totals_along(table: Any, axis: int) -> Any:
    """NumPy adds pairwise only along the axis whose items lie closest."""
    if not -2 <= axis < 2:
        raise ValueError("axis is out of bounds for an array of dimension 2")
    rows = table[::1, ::1] if axis % 2 else table.T[::1, ::1]
    is_pairwise = len(rows) == 1 or abs(rows.strides[1]) <= abs(rows.strides[0])
    sums = np.zeros(len(rows))
    for index, row in enumerate(rows):
        sums[index] = total(row) if is_pairwise else sum(row)
    return sums


def mean(items: Any) -> Any:
    flat = _flat(items)
    return total(flat) / len(flat)


def variance(items: Any) -> Any:
    flat = _flat(items)
    return _squared_errors(flat) / len(flat)


def deviation(items: Any) -> Any:
    flat = _flat(items)
    return np.sqrt(_squared_errors(flat) / len(flat))


@register_jitable  # type: ignore[untyped-decorator]
def _squared_errors(flat: Any) -> Any:
    errors = flat - np.divide(total(flat), len(flat))
    return total(errors * errors)


def largest(items: Any) -> Any:
    """Python's `max`, which keeps a NaN only if it comes first."""
    best, count = 0.0, 0
    for item in items:
        best, count = item if count == 0 or item > best else best, count + 1
    if count == 0:
        raise ValueError("max() of an empty sequence")
    return best


def smallest(items: Any) -> Any:
    best, count = 0.0, 0
    for item in items:
        best, count = item if count == 0 or item < best else best, count + 1
    if count == 0:
        raise ValueError("min() of an empty sequence")
    return best


# What takes the place of each function, when it makes one float of a sequence.
OF_FLOATS = {np.sum: total, np.mean: mean, np.var: variance, np.std: deviation, max: largest, min: smallest}
