"""The few operations that compiled code needs beyond Numba's own, as they work in plain Python.

`internals/intrinsics.py` has their machine code. These run with `compiled = False` or NUMBA_DISABLE_JIT=1.
"""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

from gym_bandits.compiler.whole_memory import guarded

LANES = 16  # calls that `for_each` makes at once: several vectors, so that none waits on its own last result


def one_run(self: Any, run: int, local: tuple[int, ...]) -> Any:
    """`self` as the given run sees it, with fresh numbers in `_local`, which its parts share.

    Those are on the caller's stack, so the caller must not return the result.
    """
    return self._moved_to(run, list(local))


def moved_to(self: Any, run: int) -> Any:
    """`one_run` that keeps the same `_local`."""
    return self._moved_to(run, self._local)


def for_each(count: int, body: Callable[..., None], args: tuple[Any, ...]) -> None:
    """`body(index, *args)` for each index. No call may touch what another writes, so they vectorise."""
    for index in range(count):
        body(index, *args)


def result_or(otherwise: Any, body: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    """`body(*args)`, or `otherwise` if that raises or cannot safely be tried. Only compiled code tries it."""
    return otherwise


def assume(fact: bool) -> None:
    """Tell the optimiser something that is sure to be true."""
    assert fact


def square_root(x: float) -> Any:
    """The processor's instruction. Numba calls the C library, which vectorises only outside a branch."""
    return np.sqrt(x)


def pointer_to(address: int, like: Any) -> Any:
    """The numbers from `address` on, of the same type as `like`."""
    memory = memoryview((ctypes.c_char * 2**48).from_address(int(address)))
    return guarded(np.frombuffer(memory, np.asarray(like).dtype, 2**40))


def array_at(address: int, size: int, like: Any) -> Any:
    """`pointer_to` as an array that knows its size."""
    return pointer_to(address, like)[:size]


def call_program(handle: int) -> None:
    """Run the `Program` that has this handle."""
    ctypes.cast(int(handle), ctypes.py_object).value()


def call_python(identity: int, number: int) -> float:
    """Call the Python object with this `id`, which must be alive. It may raise."""
    return float(ctypes.cast(int(identity), ctypes.py_object).value(int(number)))
