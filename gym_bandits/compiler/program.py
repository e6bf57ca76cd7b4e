"""A loop of ours around a method of the user's, compiled together and bound to their data."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from gym_bandits.compiler import cache, internals
from gym_bandits.compiler.explain import Advice, explain
from gym_bandits.compiler.fingerprint import Fingerprint
from gym_bandits.compiler.jit import COMPILING, OPTIONS
from gym_bandits.compiler.layout import Layout
from gym_bandits.compiler.primitives import OneRun
from gym_bandits.compiler.rewrite import CHECKED


class CompileError(TypeError):
    """Numba cannot compile a method."""


class Program:
    """`loop(self)` for a batch. Compiled code runs it by `call_program(program.handle)`.

    It holds on to the arrays, so it must outlive every use of its handle. `advice` is for a `CompileError`.
    """

    def __init__(
        self, loop: Callable[[Any], None], layout: Layout, n_arms: int, n_runs: int, advice: Advice
    ) -> None:
        self._loop, self.layout, self._sizes = loop, layout, (n_arms, n_runs)
        if COMPILING:
            self._table = np.array([self._compile(advice), n_arms, n_runs, *layout.addresses()], np.int64)
        self.handle: int = self._table.ctypes.data if COMPILING else id(self)

    def interpret(self) -> None:
        self._loop(OneRun(self.layout, *self._sizes))

    def _compile(self, advice: Advice) -> int:
        loop, layout, single_run = self._loop, self.layout, self._sizes[1] == 1

        def make() -> Callable[[int], None]:
            load = internals.loader(internals.self_type_of(layout, cache.digest_of, CHECKED), single_run)

            def program(table: int) -> None:
                loop(load(table))

            return program

        key = Fingerprint().digest(loop), layout.key, single_run
        try:
            return internals.address_of(cache.compiled(key, make, (numba.int64,), OPTIONS, layout.portable))
        except MemoryError:
            raise
        except Exception as error:
            raise CompileError(explain(layout, str(error), advice)) from None
