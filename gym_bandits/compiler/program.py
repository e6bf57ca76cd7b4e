"""A loop of ours around a method of the user's, compiled together and bound to their data."""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from gym_bandits.compiler import cache
from gym_bandits.compiler.explain import Advice, explain
from gym_bandits.compiler.fingerprint import Fingerprint, plain_function
from gym_bandits.compiler.internals import compiling, self_type
from gym_bandits.compiler.internals.pipeline import CHECKED
from gym_bandits.compiler.interpreted import Interpreter
from gym_bandits.compiler.jit import COMPILING, OPTIONS
from gym_bandits.compiler.layout import Layout
from gym_bandits.compiler.primitives import call_python, pointer_to


class CompileError(TypeError):
    """Numba cannot compile a method."""


class Program:
    """`loop(self)` for a batch. Compiled code runs it by `call_program(program.handle)`.

    It holds on to the arrays, so it must outlive every use of its handle. `advice` is for a `CompileError`.
    """

    def __init__(
        self,
        loop: Callable[[Any], None],
        layout: Layout,
        n_arms: int,
        n_runs: int,
        advice: Advice,
        compiled: bool = True,
    ) -> None:
        self._loop, self.layout, self._sizes = loop, layout, (n_arms, n_runs)
        self._interpreter = Interpreter(layout.members, n_arms, n_runs)
        if COMPILING and compiled:
            self._table = np.array([self._compile(advice), n_arms, n_runs, *layout.addresses()], np.int64)
        elif COMPILING:
            way_back = cache.compiled("call Python", lambda: _call_python, (numba.int64,), OPTIONS)
            self._table = np.array([compiling.address_of(way_back), id(self)], np.int64)
        self.handle: int = self._table.ctypes.data if COMPILING else id(self)

    def __call__(self, _: int = 0) -> int:
        """Run the loop as plain Python."""
        self._interpreter.run(plain_function(self._loop))
        return 0

    def _compile(self, advice: Advice) -> int:
        loop, layout = self._loop, self.layout

        def make() -> Callable[[int], None]:
            load = self_type.loader(self_type.self_type_of(layout, cache.digest_of, CHECKED))

            def program(table: int) -> None:
                loop(load(table))

            return program

        key = _digest_of(loop), layout.key
        try:
            return compiling.address_of(cache.compiled(key, make, (numba.int64,), OPTIONS, layout.portable))
        except MemoryError:
            raise
        except Exception as error:
            raise CompileError(explain(layout, str(error), advice)) from None


@functools.cache
def _digest_of(loop: Callable[[Any], None]) -> str:
    return Fingerprint().digest(loop)


def _call_python(table: int) -> None:
    call_python(pointer_to(table, 0)[1], 0)
