"""A walk's methods, compiled and run for one batch."""

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_bandits.compiler.jit import Kernel
from gym_bandits.compiler.layout import Layout
from gym_bandits.compiler.members import Field, Members
from gym_bandits.compiler.program import Program
from gym_bandits.core.arrays import Bools, Floats, Ints
from gym_bandits.core.streams import START, Cells
from gym_bandits.methods.advice import ADVICE
from gym_bandits.problems import walk_loops
from gym_bandits.problems.base import CutShort, Problem, WithBest, distinct_runs
from gym_bandits.problems.walk_loops import DONE, JOB_SIZE, STAY
from gym_bandits.problems.walk_noise import walk_noise

FARTHEST = 1e120  # of a Gaussian arm: the largest settings never get there, and its square is finite
HINT = "run with NUMBA_DISABLE_JIT=1 to see the line"


_RUN = Kernel(walk_loops.run_program)


class Walker:
    """The `Motion` of a walk, which is a subclass of `base`. Each method is compiled at its first use."""

    def __init__(self, walk: Any, base: Any) -> None:
        self._walk, self._base = walk, base
        self._range = (0.0, 1.0) if walk.bernoulli else (-FARTHEST, FARTHEST)
        self._job = np.zeros(JOB_SIZE, np.int64)
        self._programs: dict[tuple[str, int], Program] = {}
        self._settings: list[Any] = []  # that the programs were made with

    def __reduce__(self) -> tuple[Any, ...]:
        return Walker, (self._walk, self._base)

    def start(self, cells: Cells) -> Floats:
        walk = self._walk
        if type(walk).first_value is self._base.first_value:  # the same values, with nothing to compile
            return Problem.start(walk, cells)
        values = np.empty((walk.n_arms, cells.keys.size))
        try:
            return self._run("first_value", values, cells.normals(START, walk.n_arms), cells).values[:, 0]
        except CutShort as cut:
            error = cut.error
        raise error

    def moves_at(self, steps: Ints) -> Bools | None:
        every = self._walk.drift_every
        return None if every == 1 else (distinct_runs(steps) % every == 0).any(axis=1)

    def move(self, values: Floats, cells: Cells) -> WithBest:
        walk = self._walk
        noise = walk_noise(cells, walk.n_arms, walk.drifting_arms)
        if walk.drift_every > 1 and distinct_runs(cells.steps.reshape(-1, values.shape[1])).shape[1] > 1:
            np.copyto(noise, STAY, where=cells.steps % walk.drift_every != 0)  # others move at these steps
        moved = self._run("next_value", values, noise, cells)
        values[:] = moved.values[:, -1]
        return moved

    def _run(self, method: str, values: Floats, noise: NDArray[np.float32], cells: Cells) -> WithBest:
        """The values that `method` gives."""
        n_arms, n_runs = values.shape
        program = self._program(method, n_runs)
        block = cells.empty((n_arms, cells.keys.size // n_runs, n_runs))
        best = cells.empty(block.shape[1:])
        try:
            _RUN.call(program.handle, self._job, values, noise, cells.steps, block, best)
        except Exception as error:
            done = int(self._job[DONE])
            steps = cells.steps.reshape(-1, n_runs)[done]
            raise CutShort(done, self._blame(method, error, block[:, done], steps)) from None
        return WithBest(block, best)

    def _program(self, method: str, n_runs: int) -> Program:
        settings = vars(self._walk).values()
        if len(settings) != len(self._settings) or not all(map(operator.is_, settings, self._settings)):
            self._programs, self._settings = {}, list(settings)
        if (method, n_runs) not in self._programs:
            given = {
                "_job": Field("pointer", self._job),
                "_low": Field("number", np.array(self._range[:1])),
                "_high": Field("number", np.array(self._range[1:])),
            }
            names = [method, *given]
            layout = Layout(Members(self._walk, type(self._walk), given, Problem.__mro__), names)
            program = Program(
                getattr(walk_loops, method), layout, self._walk.n_arms, n_runs, ADVICE, self._walk.compiled
            )
            self._programs = {key: each for key, each in self._programs.items() if key[0] != method}
            self._programs[method, n_runs] = program
        return self._programs[method, n_runs]

    def _blame(self, method: str, error: Exception, values: Floats, steps: Ints) -> Exception:
        """The error in words that name the walk. `values` and `steps` are those of the step that failed."""
        name, (low, high) = f"{type(self._walk).__name__}.{method}", self._range
        if isinstance(error, walk_loops.BadValue):
            arm, run = np.argwhere(~((low <= values) & (values <= high)))[0]
            value = "NaN, or no number," if np.isnan(values[arm, run]) else values[arm, run]
            return ValueError(
                f"{name} gave {value} for arm {arm} at step {steps[run]}; allowed: [{low:g}, {high:g}]"
            )
        when = f"at step {steps.max()}" if steps.min() == steps.max() else f"by step {steps.max()}"
        if not isinstance(error, IndexError):
            error.add_note(f"Raised in {name} {when}; {HINT}.")
            return error
        named = IndexError(f"{name} used an index out of range {when} ({error}); {HINT}")
        named.__cause__ = error
        return named
