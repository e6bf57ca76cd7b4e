"""A policy's stages, each compiled and bound to the memory of one batch."""

import weakref
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from bandit_agents.machinery import loops, step, tournament
from bandit_agents.machinery.draws import Draws, draw_normals, room_for_normals
from bandit_agents.machinery.listing import Listing, Schedule
from bandit_agents.machinery.memory import Part, Path, attributes_of, declared_by
from bandit_agents.machinery.selection import SELECTIONS
from bandit_agents.machinery.snapshot import own_classes
from gym_bandits.compiler.explain import Advice
from gym_bandits.compiler.fingerprint import attributes_named_by
from gym_bandits.compiler.layout import Layout
from gym_bandits.compiler.members import Constant, Field, Members, member_for
from gym_bandits.compiler.program import Program
from gym_bandits.core.arrays import Floats, Ints, Keys, aligned

METHODS = "prepare", "score", "pick", "age", "observe", "observe_each"
COSTLY = {"exp", "log", "quick_exp", "quick_log"}  # a `score` that names one is a long formula
ADVICE = Advice(
    "bandit_agents",
    {
        "ignores the seed": "take numbers from self.random",
        r"self\.(\w+) cannot be set": r"declare \1 = variable(0), or to fill an array, write self.\1[:] = 0",
    },
    "For code that Numba cannot compile, subclass Agent and write NumPy, or wrap plain Python in PerRun.",
)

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


class Linker:
    """It holds the policy only weakly, so that a batch's memory goes as soon as its policy does.

    `fixed` holds the settings that go before the policy's own. `shown` says if a user holds any memory.
    """

    def __init__(
        self, policy: Any, fixed: dict[str, Any], memory: dict[Path, Any], batch: Batch, shown: bool
    ) -> None:
        self._batch, self._memory, self._selection = batch, memory, fixed["selection"]
        self._programs: dict[str, Program] = {}
        self.listings: list[Listing] = []
        self.learns_from_probabilities = False
        no_normals = Field("per_arm", np.empty((0, batch.keys.size), np.float32))
        self._draws = Members(Draws(), Draws, {"key": Field("per_run", batch.keys), "normals": no_normals})
        given = self._workspace() | {name: member_for(value) for name, value in fixed.items()}
        many_arms = len(batch.scores) >= tournament.FEWEST_ARMS and self._selection == "highest"
        self.has_trees = many_arms and not shown and _scores_are_local(policy)
        given |= tournament.new_trees(*batch.scores.shape) if self.has_trees else {}
        self._members = self._members_of(policy, (), given, attributes_of(policy) | fixed)
        self._schedule_fields, self._listed_with = [each.fields for each in self.listings], list[Any]()

    def restart(self) -> bool:
        """Get ready for new keys. False if a method, or what it reads, may have been edited."""
        if not all(program.layout.still_holds() for program in self._programs.values()):
            return False
        self._listed_with = []
        self._forget_scores()
        if "draw_normals" in self._programs:
            keys, _ = room_for_normals(self._batch.keys, len(self._batch.scores))
            self._members.known["_batch_normal_keys"].array[:] = keys
        return True

    def follow_schedules(self) -> None:
        """Forget the listed values if a field of a schedule has been set since."""
        try:
            if self._schedule_fields == self._listed_with:
                return
        except (ValueError, RuntimeError):  # a new array or tensor, which compares to no single answer
            pass
        self._listed_with = [dict(fields) for fields in self._schedule_fields]
        for listing in self.listings:
            listing.start_again()
        self._forget_scores()

    def link(self, stages: tuple[str, ...]) -> None:
        """Put a handle for each of these stages into the batch's control array."""
        for stage in stages:
            if self.has_trees and stage in tournament.STAGES:
                self._add(
                    stage, tournament.STAGES[stage], Layout(self._members, ["score"] * (stage != "select"))
                )
            elif stage in SELECTIONS[self._selection]:
                self._add(stage, SELECTIONS[self._selection][stage], Layout(self._members, ()))
            elif stage in METHODS and self._has_work(stage):
                self._add_method(stage)

    def follow(self, name: str, value: Any) -> bool:
        """Take a new value of an attribute. False if that needs other code."""
        if name not in self._members.known or name == "t":  # `t` is ours, whatever a subclass calls so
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

    def _add_method(self, method: str) -> None:
        layout = Layout(self._members, [method])
        parts = {part.name for part in layout.parts.values()}
        only_reads = not layout.writes and parts <= {Draws.__name__, Schedule.__name__}
        named = layout.attributes | layout.globals
        hurry = only_reads and ("beta" in named or Schedule.__name__ in parts)
        loop = getattr(loops, f"{method}_in_a_hurry" if hurry and method in ("score", "pick") else method)
        if method == "score" and not hurry:
            loop = (
                loops.score_in_order if not only_reads else loops.score_at_length if named & COSTLY else loop
            )
        if method == "score" and _draws_normals([layout]):
            self._add_normals()
            layout = Layout(self._members, [method])
        self.learns_from_probabilities |= method in step.LEARNING and "probability" in layout.fields
        self._add(method, loop, layout)

    def _add_normals(self) -> None:
        n_arms, n_runs = self._batch.scores.shape
        keys, words = room_for_normals(self._batch.keys, n_arms)
        self._members.known |= {
            "_batch_normal_keys": Field("pointer", keys),
            "_batch_normal_words": Field("pointer", words),
        }
        self._draws.known["normals"] = Field("per_arm", words.view(np.float32).reshape(-1, n_runs))
        self._add("draw_normals", draw_normals, Layout(self._members, ()))

    def _add(self, stage: str, loop: Callable[[Any], None], layout: Layout) -> None:
        if self.has_trees and "random" in layout.parts and stage in tournament.STAGES:
            raise ValueError(f"{layout.name}.score draws random numbers, so local_scores cannot be True")
        layout.include(name for name in attributes_named_by(loop) if name.startswith("_batch_"))
        self._programs[stage] = program = Program(
            loop, layout, len(self._batch.scores), self._batch.keys.size, ADVICE
        )
        self._batch.control[step.STAGES.index(stage)] = program.handle

    def _workspace(self) -> dict[str, Any]:
        """What the stages see on `self`, besides the policy's own members."""
        batch, by_probabilities = self._batch, self._selection != "highest"
        n_arms, n_runs = batch.scores.shape
        return {
            "_batch_draw": self._count(step.DRAW),
            "_batch_rewards_learnt": self._count(step.REWARDS_LEARNT),
            "_batch_first_draw": member_for(int(by_probabilities)),  # sampling an arm takes the one before
            "_batch_keys": Field("runs", batch.keys),
            "_batch_actions": Field("runs", batch.actions),
            "_batch_rewards": Field("runs", batch.rewards),
            "_batch_scratch": Field("runs", aligned((n_runs,))),
            "_batch_ties": Field("runs", aligned((n_runs,), np.int64)),
            "_batch_scores": Field("per_arm", batch.scores),
            "_batch_all_scores": Field("cells", batch.scores),
            "_batch_flat_scores": Field("pointer", batch.scores),
            "_batch_arm_of": Field("pointer", np.arange(n_arms, dtype=np.int64).repeat(n_runs)),
            "_batch_cells": Field("pointer", np.empty(batch.scores.size, np.int64)),
        } | ({"probability": Field("per_arm", batch.scores)} if by_probabilities else {})

    def _members_of(
        self, owner: Any, path: Path, given: dict[str, Any], attributes: dict[str, Any]
    ) -> Members:
        kind = type(owner)
        for name, value in attributes.items():
            if isinstance(value, Part):
                given[name] = self._members_of(value, (*path, name), {}, attributes_of(value))
            elif callable(value):
                self.listings.append(Listing(name, value))
                given[name] = self.listings[-1].member()
        given |= {
            name: memory.member(self._memory[*path, name]) for name, memory in declared_by(kind).items()
        }
        given |= {"t": self._count(step.T), "random": self._draws}
        hidden = set(kind.__mro__).difference(own_classes(owner))
        return Members(owner if path else weakref.proxy(owner), kind, given, hidden)

    def _count(self, index: int) -> Field:
        return Field("number", self._batch.control[index : index + 1])


def _scores_are_local(policy: Any) -> bool:
    """A class's word for it does not bind a subclass that has methods of its own."""
    for kind in own_classes(policy):
        if "local_scores" in vars(kind):
            return bool(policy.local_scores)
        if any(
            callable(value) or isinstance(value, property)
            for name, value in vars(kind).items()
            if name[:2] != "__"
        ):
            return False
    return False


def _draws_normals(layouts: Iterable[Layout]) -> bool:
    return any("normal" in each.attributes or _draws_normals(each.parts.values()) for each in layouts)
