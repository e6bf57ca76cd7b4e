"""Our own compiled functions. They allocate nothing, check no bounds and release the GIL."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

import numba
import numpy as np
from numba.extending import overload

from gym_bandits.compiler import cache
from gym_bandits.compiler.fingerprint import JITABLE, Fingerprint
from gym_bandits.compiler.internals import compiling, intrinsics, sequences  # noqa: F401  (they register themselves)

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

COMPILING = not numba.config.DISABLE_JIT
OPTIONS = {"error_model": "numpy", "boundscheck": False, "fastmath": False, **compiling.NO_ALLOCATION}


def jitable[F: Callable[..., Any]](function: F) -> F:
    """Let compiled code call `function`, which is inlined there. Called from Python, it stays Python."""
    return _register(function, forceinline=True)


def any_order[F: Callable[..., Any]](function: F) -> F:
    """`jitable` with sums in any order. Only for statistics over runs, never for a run's own numbers."""
    return _register(function, fastmath={"reassoc", "nsz"})


def inlined[F: Callable[..., Any]](function: F) -> F:
    """For a function with one caller, which it is compiled as a part of. That is quicker than `jitable`."""
    JITABLE[function] = "inlined"
    return cast(F, numba.njit(function, inline="always"))


def _register[F: Callable[..., Any]](function: F, **options: Any) -> F:
    JITABLE[function] = sorted(options)
    compiling.make_callable(function, OPTIONS | options)
    return function


def compiled_form_of(function: Callable[..., Any]) -> Callable[[F], F]:
    """Decorates a function that is given Numba's types, and returns what `function` does for them."""

    def register(chooser: F) -> F:
        JITABLE[function] = chooser
        overload(function, jit_options={"error_model": "numpy", "forceinline": True}, strict=False)(chooser)
        return chooser

    return register


class Kernel[**P, R]:
    """A compiled entry point: `kernel.call(...)`.

    The first call fixes the argument types, and later calls skip Numba's type checks, which cost more than
    a whole step of one run. So it is only ever given arrays and numbers that we made or converted ourselves.
    """

    def __init__(self, function: Callable[P, R]) -> None:
        self._function = function
        self.call: Callable[P, R] = self._compile_and_call if COMPILING else self._interpret

    def _compile_and_call(self, *args: P.args, **kwargs: P.kwargs) -> R:
        signature = tuple(map(numba.typeof, args))
        key = Fingerprint().digest(self._function), str(signature), _field_names(args)
        compiled = cache.compiled(key, lambda: self._function, signature, OPTIONS)
        self.call = cast(Callable[P, R], compiled.entry_point)
        return self.call(*args, **kwargs)

    def _interpret(self, *args: P.args, **kwargs: P.kwargs) -> R:
        with np.errstate(all="ignore"):  # compiled code gives infinity and NaN without a word
            return self._function(*args, **kwargs)


def _field_names(value: Any) -> tuple[Any, ...]:
    """Of named tuples, however nested. Their types' names leave these out."""
    return (getattr(value, "_fields", ()), *map(_field_names, value)) if isinstance(value, tuple) else ()
