"""A problem's stages, each compiled and bound to the arrays of one batch."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from gym_bandits.compiler.fingerprint import attributes_named_by
from gym_bandits.compiler.layout import Layout
from gym_bandits.compiler.members import Constant, Field, Members, Method, member_for
from gym_bandits.compiler.program import Program
from gym_bandits.compiler.uses import ignores_last_of, uses_in
from gym_bandits.core.arrays import Floats, Ints, Keys, aligned
from gym_bandits.core.streams import MOVE, START, WHETHER, Words
from gym_bandits.methods.advice import ADVICE
from gym_bandits.methods.binding import bind, draws_for, is_compiled
from gym_bandits.methods.memory import Path
from gym_bandits.methods.names import functions_behind
from gym_bandits.problems import loops, noise, rewards, step
from gym_bandits.problems.base import Problem
from gym_bandits.problems.custom import Custom

Loop = Callable[[Any], None]


class Batch(NamedTuple):
    """Where each run has got to."""

    keys: Keys
    value_keys: Keys  # which decide the true values: `keys`, unless there is a `problem_seed`
    steps: Ints
    active: Ints  # whether the run is being started, or moves at this step
    best_arm: Ints
    best_value: Floats
    values: Floats  # [arm, run]


class Linker:
    """For a problem whose settings stay as they are."""

    def __init__(
        self, problem: Problem, batch: Batch, memory: Mapping[Path, Any], control: Ints, best_arms: bool
    ) -> None:
        self._problem, self._batch, self._memory, self._control = problem, batch, memory, control
        self._best_arms = best_arms
        self._programs: dict[str, Program] = {}
        self._our_stages: dict[tuple[str, Loop], Program] = {}  # they hold none of the problem's code
        self._workspace = self._make_workspace()
        self._marks = Field("pointer", self._room_for_words())  # on the arms that move

    def link(self) -> None:
        """Put a handle for each stage into `control`. The problem's code counts as it is now."""
        self._members = self._bind(self._batch.value_keys)
        self._control[: len(step.STAGES)] = 0
        self._add_start()
        self._add("advance", self._problem.rewards.advance)
        self._add_move()
        self._add("best_value", loops.best_value)
        if self._best_arms:
            self._add("best_arm", loops.best_arm)
        self._add_pay()

    def _add_start(self) -> None:
        self._add_method("begin", loops.begin)
        if self._problem.means is None and self._add_method("first_value", loops.first_value):
            self._add_noise("start", START, "first_value", parameters=3)

    def _add_move(self) -> None:
        problem, known = self._problem, self._members.known
        if getattr(problem, "drift_every", None) != 1 and self._add_method("moves", loops.moves, "_moves"):
            known["_batch_moving_runs"] = known["_batch_active"]
        if (wanted := getattr(problem, "drifting_arms", None)) not in (None, problem.n_arms):
            known["_batch_moving_arms"] = self._marks
            own = {"_batch_words": self._marks, "_batch_drifting_arms": member_for(wanted)}
            self._add("choice_words", noise.draw_words, _batch_stream=member_for(WHETHER), **own)
            self._add("choose_arms", noise.choose_arms, **own)
        self._add_method("prepare", loops.prepare)
        if self._add_method("next_value", loops.next_value):
            self._add_noise("move", MOVE, "next_value", parameters=5)
        if isinstance(problem, Custom):
            arrays = self._batch.values, self._batch.value_keys, self._batch.steps
            self._put("next_value", lambda _: problem.move(*arrays), Layout(self._members, ()), False)
        self._control[step.ANY_MOVES] = self._control[step.MOVE : step.RANK].any()

    def _add_pay(self) -> None:
        if self._problem.rewards is not rewards.OWN:
            return self._add("pay", self._problem.rewards.pay)
        layout = Layout(self._bind(self._batch.keys), ["pay"])
        if changed := _memory_changed_by(layout):
            raise TypeError(
                f"{layout.name}.pay may change self.{changed}, but an action never changes a bandit: "
                "change its memory in prepare or next_value"
            )
        return self._put("pay", rewards.OWN.pay, layout, is_compiled(self._problem))

    def _add_noise(self, stage: str, stream: int, method: str, parameters: int) -> None:
        if not ignores_last_of(parameters, self._members.get(method).function.__code__):
            self._add(f"{stage}_words", noise.draw_words, _batch_stream=member_for(stream))
            if self._problem._noise_is_normal:
                self._add(f"{stage}_normals", noise.make_normals)

    def _add_method(self, stage: str, loop: Loop, method: str = "") -> bool:
        """False if the problem has no such method."""
        if has_it := isinstance(self._members.get(method or stage), Method):
            self._put(stage, loop, Layout(self._members, [method or stage]), is_compiled(self._problem))
        return has_it

    def _add(self, stage: str, loop: Loop, **own: object) -> None:
        """A stage that calls none of the problem's methods. `own` are members that only it has."""
        if (stage, loop) in self._our_stages:
            self._control[step.STAGES.index(stage)] = self._our_stages[stage, loop].handle
            return
        members = Members(self._problem, Problem, self._workspace | own, Problem.__mro__)
        self._put(stage, loop, Layout(members, ()), compiled=True)
        self._our_stages[stage, loop] = self._programs[stage]

    def _put(self, stage: str, loop: Loop, layout: Layout, compiled: bool) -> None:
        if compiled:
            layout.include(name for name in attributes_named_by(loop) if name.startswith("_batch_"))
        n_arms, n_runs = self._batch.values.shape
        self._programs[stage] = Program(loop, layout, n_arms, n_runs, ADVICE, compiled)
        self._control[step.STAGES.index(stage)] = self._programs[stage].handle

    def _bind(self, keys: Keys) -> Members:
        """`self`, whose random numbers follow from `keys`."""
        shared = {"_own_step": Field("per_run", self._batch.steps), "t": Method(_t, is_property=True)}
        members = bind(self._problem, self._memory, shared | {"random": draws_for(keys)})
        members.known |= self._workspace
        return members

    def _make_workspace(self) -> dict[str, object]:
        """What the stages see on `self`, besides the problem's own members."""
        problem, batch, words = self._problem, self._batch, self._room_for_words()
        stds = np.array(0.0 if problem.reward_std is None else problem.reward_std, ndmin=1)
        lowest, highest = problem._value_limits()
        rows = {f"_batch_{name}": Field("runs", row) for name, row in batch._asdict().items()}
        return rows | {
            "_batch_control": Field("pointer", self._control),
            "_batch_values": Field("pointer", batch.values),
            "_batch_new_values": Field("pointer", batch.values),  # by one name, LLVM makes slow masked stores
            "_batch_all_values": Field("cells", batch.values),
            "_batch_lowest": member_for(lowest),
            "_batch_highest": member_for(highest),
            "_batch_words": Field("pointer", words),
            "_batch_noise": Field("pointer", words.view(np.float32) if problem._noise_is_normal else words),
            "_batch_moving_runs": Constant(None),
            "_batch_moving_arms": Constant(None),
            "_batch_wanted": Field("runs", aligned(batch.keys.shape)),
            "_batch_luck": Field("runs", aligned(batch.keys.shape)),
            "_batch_std": member_for(stds[0]),
            "_batch_stds": Field("pointer", stds),
            "_batch_stds_differ": member_for(stds.size > 1),
        }

    def _room_for_words(self) -> Words:
        n_arms, n_runs = self._batch.values.shape
        return aligned((4 * math.ceil(n_arms / 4), n_runs), np.uint32)


def _t(self: Any) -> int:
    return int(self._own_step)


def _memory_changed_by(layout: Layout) -> str | None:
    """In doubt, memory that is handed on counts as changed."""
    for each in layout.with_parts():
        memory = {name for name, field in each.fields.items() if field.kind in ("per_run", "per_arm")}
        functions = functions_behind(method.function for method in each.methods.values()) if memory else []
        for use in (use for function in functions for use in uses_in(function.__code__)):
            if use.name in memory and (use.how == "written" or (use.how == "escaped" and layout.writes)):
                return use.name
    return None
