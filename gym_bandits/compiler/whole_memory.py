"""Memory of ints and bools in plain Python. Where NumPy would wrap or drop a fraction, it raises an error."""

import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from gym_bandits.compiler.internals.whole_numbers import BY_ZERO, FRACTION, LIMIT, TOO_LARGE, WHOLE_POWERS

GROWING = np.add, np.subtract, np.multiply, np.power, np.square, np.floor_divide, np.remainder


def guarded(value: Any) -> Any:
    """An array or an item of memory, with the checks that its type needs."""
    if type(value) is np.int64:
        return Whole(value)
    return value.view(WholeArray) if type(value) is np.ndarray and value.dtype.kind in "ibV" else value


def check_store(value: Any, dtype: np.dtype[Any]) -> None:
    if dtype.names:
        for item, name in zip(value, dtype.names, strict=True):
            check_store(item, dtype[name])
    elif dtype.kind in "ib" and (given := np.asarray(value)).dtype.kind in "fu":
        if (np.floor(given) != given).any():
            raise FRACTION[0](FRACTION[1])
        if (abs(given) >= LIMIT).any():
            raise TOO_LARGE[0](TOO_LARGE[1])


class Whole(np.int64):
    """Python's arithmetic with other whole numbers, and NumPy's with floats, so that x / 0 is infinite."""

    def __neg__(self) -> Any:
        return Whole(-int(self))

    def __abs__(self) -> Any:
        return Whole(abs(int(self)))


def _power(base: Any, exponent: Any) -> Any:
    """As in compiled code, only a small exponent leaves a whole number whole."""
    is_small = isinstance(exponent, int) and exponent in WHOLE_POWERS
    return base**exponent if is_small else np.multiply(base, 1.0) ** exponent


def _exact(operation: Callable[[Any, Any], Any], reflected: bool) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        is_whole = isinstance(other, int | np.integer | np.bool_)
        a, b = (int(self), int(other)) if is_whole else (np.int64(self), other)
        result = operation(b, a) if reflected else operation(a, b)
        return Whole(result) if type(result) is int else result

    return method


for _name in "add", "sub", "mul", "floordiv", "mod", "lshift", "pow":
    _operation = _power if _name == "pow" else getattr(operator, _name)
    setattr(Whole, f"__{_name}__", _exact(_operation, reflected=False))
    setattr(Whole, f"__r{_name}__", _exact(_operation, reflected=True))


class WholeArray(np.ndarray):
    def __getitem__(self, index: Any) -> Any:
        return guarded(super().__getitem__(index))

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __setitem__(self, index: Any, value: Any) -> None:
        check_store(value, self.dtype)
        super().__setitem__(index, value)

    def fill(self, value: Any) -> None:
        self[...] = value

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        plain = [np.asarray(each) if isinstance(each, WholeArray) else each for each in inputs]
        if ufunc in GROWING and method != "at" and all(np.asarray(each).dtype.kind in "ib" for each in plain):
            axis = {"axis": keywords["axis"]} if "axis" in keywords else {}
            in_floats = getattr(ufunc, method)(*(np.asarray(each, float) for each in plain), **axis)
            if not np.all(abs(in_floats) < LIMIT):
                kind, message = BY_ZERO if ufunc in (np.floor_divide, np.remainder) else TOO_LARGE
                raise kind(message)
        if "out" in keywords:
            keywords["out"] = tuple(map(np.asarray, keywords["out"]))
        return guarded(getattr(ufunc, method)(*plain, **keywords))
