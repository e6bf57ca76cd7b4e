"""The stages that draw a number for each arm of each run, laid out as in `Cells`. `self` is the batch."""

from typing import Any

from gym_bandits.compiler.jit import inlined, jitable
from gym_bandits.compiler.maths import f32, u32
from gym_bandits.compiler.primitives import for_each
from gym_bandits.core.philox import normal_pair, philox, uniform


@jitable
def _draw_slot(run: int, self: Any, slot: int, slots: int) -> None:
    words = philox(self._batch_value_keys[run], self._batch_stream, self._batch_steps[run], slot)
    for row in range(4):
        self._batch_words[(row * slots + slot) * self._n_runs + run] = words[row]


@jitable
def _draw_run(slot: int, self: Any, run: int, slots: int) -> None:
    _draw_slot(run, self, slot, slots)


@inlined
def draw_words(self: Any) -> None:
    """Four words come from each slot. With few runs and many arms, it is the slots that fill the vectors."""
    slots = (self.n_arms + 3) // 4
    if self._n_runs >= min(slots, 4):
        for slot in range(slots):
            for_each(self._n_runs, _draw_slot, (self, slot, slots))
    else:
        for run in range(self._n_runs):
            for_each(slots, _draw_run, (self, run, slots))


@jitable
def _make_pair(first: int, self: Any, half: int) -> None:
    x, y = normal_pair(self._batch_words[first], self._batch_words[half + first])
    self._batch_words[first], self._batch_words[half + first] = f32(x).view(u32), f32(y).view(u32)


@inlined
def make_normals(self: Any) -> None:
    """Turn the words into the bits of float32 normals."""
    half = (self.n_arms + 1) // 2 * self._n_runs
    for_each(half, _make_pair, (self, half))


@jitable
def _choose_arm(run: int, self: Any, arm: int) -> None:
    cell, wanted = arm * self._n_runs + run, self._batch_wanted[run] if arm else self._batch_drifting_arms
    is_chosen = uniform(self._batch_words[cell]) * (self.n_arms - arm) < wanted
    self._batch_words[cell], self._batch_wanted[run] = is_chosen, wanted - is_chosen


@inlined
def choose_arms(self: Any) -> None:
    """Turn the words into marks on `drifting_arms` arms, by Knuth's selection sampling."""
    for arm in range(self.n_arms):
        for_each(self._n_runs, _choose_arm, (self, arm))
