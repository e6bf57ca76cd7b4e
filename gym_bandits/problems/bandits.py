"""A batch of runs of one problem. Both environments and the compiled loop take their steps here."""

import copy
import operator
from typing import Any

import numpy as np

from gym_bandits.compiler.jit import Kernel
from gym_bandits.compiler.origin import origin_of
from gym_bandits.core.arrays import Bools, Floats, Ints, Keys, aligned
from gym_bandits.core.checks import ANY_REWARD
from gym_bandits.core.streams import key_of
from gym_bandits.methods.errors import named
from gym_bandits.methods.memory import all_memory, restore
from gym_bandits.problems import step
from gym_bandits.problems.base import Problem
from gym_bandits.problems.custom import Custom
from gym_bandits.problems.linker import Batch, Linker

Saved = tuple[bytes, list[object]]  # the state of the runs, and each memory of the walk

_START, _STEP, _STEP_ONE = Kernel(step.start), Kernel(step.move_and_pay), Kernel(step.move_and_pay_one)


class Bandits:
    """A start or a step that fails leaves it as it was. With `best_arms` it keeps `best_arm` up to date."""

    def __init__(self, problem: Problem, n_runs: int, best_arms: bool = True) -> None:
        self.problem, self._best_arms = problem, best_arms
        self._state = aligned((len(Batch._fields) - 1 + problem.n_arms, n_runs))  # one array, to copy at once
        self._memory = {
            path: memory.allocate(owner, problem.n_arms, n_runs)
            for path, owner, memory in all_memory(problem)
        }
        self._make_workspace()

    def restart(self, runs: Bools | slice, keys: Keys, link_again: bool = True) -> None:
        """Start new episodes in some runs. An edit of the problem or of its code counts from here."""
        problem, batch = self.problem, self.batch
        if self._linker is None or (link_again and (self._has_users_code or not self._is_unchanged())):
            self._link()
        saved = self._save()
        batch.keys[runs], batch.steps[runs] = keys, 0
        batch.value_keys[runs] = keys if problem.problem_seed is None else key_of(problem.problem_seed)
        batch.active[:], batch.active[runs] = False, True
        batch.values[:, runs] = problem._fixed_start()[:, None]
        for path, owner, memory in all_memory(problem):
            memory.refill(self._memory[path], owner, runs)
        try:
            _START.call(self.control)
        except BaseException as error:
            raise self._undo(saved, error) from error.__cause__

    def step(self, actions: Ints) -> tuple[Floats, Floats]:
        """Move, and then pay one or more players' actions. Returns the rewards and the regrets."""
        if self._linker is None:
            self._link()
        rewards, regrets = np.empty(actions.size), np.empty(actions.size)
        saved = self._save() if self._has_users_code else None
        try:
            _STEP.call(self.control, self.n_runs, actions, rewards, regrets)
        except BaseException as error:
            raise self._undo(saved, error) from error.__cause__
        return rewards, regrets

    def step_one(self, action: int) -> tuple[float, float]:
        """`step` for a batch of one run."""
        if self._linker is None:
            self._link()
        saved = self._save() if self._has_users_code else None
        try:
            return _STEP_ONE.call(self.control, action)
        except BaseException as error:
            raise self._undo(saved, error) from error.__cause__

    def explained(self, error: Exception) -> Exception:
        """An error of a stage, in words that name the walk."""
        name, stage = type(self.problem).__name__, step.STAGES[self.control[step.STAGE]]
        steps, values = self.batch.steps, self.batch.values
        when = f"at step {steps.max()}" if steps.min() == steps.max() else f"by step {steps.max()}"
        if isinstance(error, step.BadReward):
            return ValueError(f"{name}.pay gave NaN, no number, or one beyond ±{ANY_REWARD[1]:g} {when}")
        if not isinstance(error, step.BadValue):
            return named(error, "the drift" if isinstance(self.problem, Custom) else f"{name}.{stage}", when)
        low, high = self.problem._value_limits()
        arm, run = np.argwhere(~((low <= values) & (values <= high)))[0]
        value = "NaN, or no number," if np.isnan(values[arm, run]) else values[arm, run]
        method = "next_value" if steps[run] else "first_value"
        return ValueError(
            f"{name}.{method} gave {value} for arm {arm} at step {steps[run]}; allowed: [{low:g}, {high:g}]"
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in ("problem", "_best_arms", "_state", "_memory")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Takes arrays of its own: those that come back from a file may be read-only."""
        vars(self).update(state)
        self._state, self._memory = aligned(self._state.shape), copy.deepcopy(self._memory)
        self._state[:] = state["_state"]
        self._make_workspace()

    def _make_workspace(self) -> None:
        rows = self._state
        self.batch = Batch._make([*rows[:2].view(np.uint64), *rows[2:5].view(np.int64), rows[5], rows[6:]])
        self.n_runs = rows.shape[1]
        self.flat_values = self.batch.values.ravel()  # a view, which is quicker to copy
        self.control = np.zeros(step.CONTROL_SIZE, np.int64)
        self._one_pull = np.zeros(3)  # the action and the outcomes of `step_one`
        self.control[step.ACTIONS : step.REGRETS + 1] = self._one_pull.ctypes.data + 8 * np.arange(3)
        self._has_users_code = origin_of(type(self.problem)) != "ours" or isinstance(self.problem, Custom)
        self._linker: Linker | None = None
        self._settings: list[object] = []  # that it was linked with

    def _link(self) -> None:
        linker, self._linker = self._linker, None  # if linking fails, no handle in `control` is good
        if linker is None or not self._is_unchanged():
            linker = Linker(self.problem, self.batch, self._memory, self.control, self._best_arms)
        linker.link()
        self._linker, self._settings = linker, list(vars(self.problem).values())

    def _is_unchanged(self) -> bool:
        return all(map(operator.is_, vars(self.problem).values(), self._settings))

    def _save(self) -> Saved:
        return self._state.tobytes(), [held.copy() for held in self._memory.values()]

    def _undo(self, saved: Saved | None, error: BaseException) -> BaseException:
        """Returns the error to raise. Our own problems never fail, so their steps save nothing."""
        explained = self.explained(error) if isinstance(error, Exception) else error
        if saved is not None:
            state, memory = saved
            self._state.flat = np.frombuffer(state)
            for held, before in zip(self._memory.values(), memory, strict=True):
                restore(held, before)
        return explained
