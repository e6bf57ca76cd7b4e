"""A policy's stages, each compiled and bound to the memory of one batch."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from bandit_agents.machinery import loops, step, tournament
from bandit_agents.machinery.locality import scores_are_local
from bandit_agents.machinery.normals import draw_normals, room_for_normals
from bandit_agents.machinery.schedule_table import Schedule, ScheduleTable
from bandit_agents.machinery.selection import SELECTIONS
from bandit_agents.machinery.slips import METHODS, check_methods
from gym_bandits.compiler.fingerprint import attributes_named_by
from gym_bandits.compiler.jit import COMPILING
from gym_bandits.compiler.layout import Layout
from gym_bandits.compiler.members import Constant, Field, Members, Method, member_for
from gym_bandits.compiler.program import Program
from gym_bandits.compiler.uses import returned_item
from gym_bandits.core.arrays import Floats, Ints, Keys, aligned
from gym_bandits.methods.advice import ADVICE
from gym_bandits.methods.binding import bind, draws_for, is_compiled
from gym_bandits.methods.draws import Draws
from gym_bandits.methods.memory import Path

NO_HORIZON = "self.horizon was read, but none was given: write reset(space, seed, horizon=...)"

Function = TypeVar("Function")


def only_with(setting: str) -> Callable[[Function], Function]:
    """Marks a method of a step, such as `pick`, that has nothing to do while `setting` is None.

    The step then leaves it out. The method still tests the setting, for a subclass that calls it.
    """

    def mark(method: Function) -> Function:
        vars(method)["only_with"] = setting
        return method

    return mark


class Batch(NamedTuple):
    """What the stages of a step hand to each other."""

    control: Ints
    keys: Keys
    actions: Ints
    rewards: Floats
    scores: Floats  # [arm, run]; the selection may turn them into probabilities
    horizon: int | None


class Linker:
    """Making one puts a handle for each stage into the batch's control array.

    It holds the policy only weakly, so that a batch's memory goes as soon as its policy does. `fixed` holds
    the settings that go before the policy's own. `shown` says if a user holds any memory.
    """

    def __init__(
        self, policy: object, fixed: dict[str, Any], memory: dict[Path, Any], batch: Batch, shown: bool
    ) -> None:
        self._batch, self._selection = batch, fixed["selection"]
        self._compiled, self._draws = is_compiled(policy), draws_for(batch.keys)
        self._programs: dict[str, Program] = {}
        self.tables: list[ScheduleTable] = []
        self._members = self._bind(policy, fixed, memory)
        self._schedule_fields, self._listed_with = [each.fields for each in self.tables], list[Any]()
        layouts = {method: Layout(self._members, [method]) for method in METHODS if self._has_work(method)}
        check_methods(policy, layouts)

        rating = [layouts[method] for method in step.RATING if method in layouts]
        self.rating_draws = any(
            "random" in each.attributes for layout in rating for each in layout.with_parts()
        )
        self.rating_writes = not (self._compiled and all(map(_only_reads, rating)))
        self.learns_from_probabilities = self._selection != "highest" and any(
            "probability" in layouts[each].fields for each in step.LEARNING if each in layouts
        )
        many_arms = len(batch.scores) >= tournament.FEWEST_ARMS and self._selection == "highest"
        self.has_trees = many_arms and self._compiled and not shown and scores_are_local(layouts)

        self.scores = batch.scores
        if self._selection == "highest" and not self.has_trees and (held := _plain_scores(layouts["score"])):
            self._members.known["_batch_all_scores"] = Field(
                "cells", held.array
            )  # to copy them is a fifth of a step
            self.scores, _ = held.array, layouts.pop("score")
        for stage, loop in SELECTIONS[self._selection].items() if not self.has_trees else ():
            self._add(stage, loop)
        if self.has_trees:
            self._members.known |= tournament.new_trees(*batch.scores.shape)
            self._add("select", tournament.winner)
            self._add("rescore", tournament.rescore, Layout(self._members, ["score"]))
        for method, layout in layouts.items():
            self._add(method, self._loop_for(method, layout), layout)

    def restart(self) -> None:
        """Get ready for new keys."""
        self._forget_scores()
        if "draw_normals" in self._programs:
            keys, _ = room_for_normals(self._batch.keys, len(self._batch.scores))
            self._members.known["_batch_normal_keys"].array[:] = keys

    def follow_schedules(self) -> None:
        """Forget the listed values if a field of a schedule has been set since."""
        try:
            if self._schedule_fields == self._listed_with:
                return
        except (ValueError, RuntimeError):  # a new array or tensor, which compares to no single answer
            pass
        self._listed_with = [dict(fields) for fields in self._schedule_fields]
        for table in self.tables:
            table.start_again()
        self._forget_scores()

    def follow(self, name: str, value: object) -> bool:
        """Take a new value of an attribute. False if that needs other code."""
        if name not in self._members.known:
            return not callable(value)
        old, new = self._members.known[name], member_for(value)
        both_numbers = isinstance(old, Field) and isinstance(new, Field) and old.kind == new.kind == "number"
        if not both_numbers or old.array.dtype != new.array.dtype:  # type: ignore[union-attr]
            return False
        old.array[0] = value
        self._forget_scores()
        return True

    def _has_work(self, name: str) -> bool:
        method = self._members.get(name)
        setting = getattr(getattr(method, "function", None), "only_with", None)
        needed = setting and self._members.get(setting)
        return method is not None and not (isinstance(needed, Constant) and needed.value is None)

    def _forget_scores(self) -> None:
        if self.has_trees:
            self._members.known["_batch_built"].array[0] = 0

    def _loop_for(self, method: str, layout: Layout) -> Callable[[Any], None]:
        """The quickest that is sure to give the method its meaning."""
        in_any_order = COMPILING and self._compiled and _only_reads(layout)
        parts = {part.kind for part in layout.parts.values()}
        has_slow_branches = Schedule in parts or (Draws in parts and {"beta", "gamma"} & layout.attributes)
        if method == "score" and self.has_trees:
            return tournament.build
        if in_any_order and has_slow_branches and method in ("score", "pick"):
            return loops.score_with_retries if method == "score" else loops.pick_with_retries
        return loops.score_in_order if method == "score" and not in_any_order else getattr(loops, method)

    def _add(self, stage: str, loop: Callable[[Any], None], layout: Layout | None = None) -> None:
        """Without a `layout`, the stage calls none of the policy's methods."""
        compiled, layout = self._compiled or layout is None, layout or Layout(self._members, ())
        if stage == "score" and any("normal" in each.attributes for each in layout.with_parts()):
            self._add_normals()
            layout = Layout(self._members, [stage])
        layout.include(name for name in attributes_named_by(loop) if name.startswith("_batch_"))
        n_arms, n_runs = self._batch.scores.shape
        self._programs[stage] = program = Program(loop, layout, n_arms, n_runs, ADVICE, compiled)
        self._batch.control[step.STAGES.index(stage)] = program.handle

    def _add_normals(self) -> None:
        n_arms, n_runs = self._batch.scores.shape
        keys, words = room_for_normals(self._batch.keys, n_arms)
        self._members.known |= {
            "_batch_normal_keys": Field("pointer", keys),
            "_batch_normal_words": Field("pointer", words),
        }
        self._draws.known["normals"] = Field("per_arm", words.view(np.float32).reshape(-1, n_runs))
        self._add("draw_normals", draw_normals)

    def _bind(self, policy: object, fixed: dict[str, Any], memory: dict[Path, Any]) -> Members:
        def tabulated(name: str, schedule: Callable[[int], Any]) -> Members:
            self.tables.append(ScheduleTable(name, schedule))
            return self.tables[-1].member()

        horizon = (
            member_for(self._batch.horizon) if self._batch.horizon else Method(_no_horizon, is_property=True)
        )
        shared = {"t": self._count(step.T), "horizon": horizon, "random": self._draws}
        members = bind(policy, memory, shared, fixed, tabulated if self._compiled else None)
        members.known = (
            self._workspace() | {name: member_for(it) for name, it in fixed.items()} | members.known
        )
        members.known["random"] = self._draws  # and not the batch's, which `Agent.reset` has set
        return members

    def _workspace(self) -> dict[str, Any]:
        """What the stages see on `self`, besides the policy's own members."""
        batch, by_probabilities = self._batch, self._selection != "highest"
        n_arms, n_runs = batch.scores.shape
        return {
            "_batch_draw": self._count(step.DRAW),
            "_batch_t": self._count(step.T),
            "_batch_first_draw": Constant(int(by_probabilities)),  # sampling an arm takes the one before
            "_batch_keys": Field("runs", batch.keys),
            "_batch_actions": Field("runs", batch.actions),
            "_batch_leaders": Field("runs", batch.actions),  # by one name, LLVM makes slow masked stores
            "_batch_rewards": Field("runs", batch.rewards),
            "_batch_scratch": Field("runs", aligned((n_runs,))),
            "_batch_skips": Field("runs", aligned((n_runs,), np.int64)),
            "_batch_all_scores": Field("cells", batch.scores),
            "_batch_flat_scores": Field("pointer", batch.scores),
            "_batch_arm_of": Field("pointer", np.arange(n_arms, dtype=np.int64).repeat(n_runs)),
            "_batch_cells": Field("pointer", np.empty(batch.scores.size, np.int64)),
        } | ({"probability": Field("per_arm", batch.scores)} if by_probabilities else {})

    def _count(self, index: int) -> Field:
        return Field("number", self._batch.control[index : index + 1])


def _only_reads(layout: Layout) -> bool:
    """Whether a call of the method leaves no trace, so that it may be abandoned or repeated."""
    has_effects = layout.writes or "print" in layout.globals
    return not has_effects and all(part.kind in (Draws, Schedule) for part in layout.parts.values())


def _plain_scores(layout: Layout) -> Field | None:
    """The memory that holds the scores, if `score` is only `return self.values[arm]` or the like."""
    held = layout.fields.get(returned_item(layout.methods["score"].function.__code__) or "")
    holds_floats = held and held.kind == "per_arm" and held.array.ndim == 2 and held.array.dtype == float
    return held if holds_floats else None


def _no_horizon(self: Any) -> int:
    if self.n_arms:  # always, but Numba needs a number to be returned
        raise AttributeError(NO_HORIZON)
    return self.n_arms
