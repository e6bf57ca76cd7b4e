"""The first normal that `score` draws for each arm. Made together, they cost a quarter as much."""

import math
from typing import Any

import numpy as np

from gym_bandits.compiler.jit import inlined, jitable
from gym_bandits.compiler.maths import f32, u32
from gym_bandits.compiler.primitives import for_each
from gym_bandits.core.arrays import Keys, aligned
from gym_bandits.core.philox import normal_pair, philox
from gym_bandits.core.streams import ARM_KEY, CHOICE, Cells, Words


def room_for_normals(keys: Keys, n_arms: int) -> tuple[Keys, Words]:
    """A key for every four arms of each run, and the words[4, key] that `draw_normals` fills."""
    rows = np.arange(math.ceil(n_arms / 4), dtype=np.int64)
    row_keys = Cells(np.tile(keys, rows.size), rows.repeat(keys.size)).new_keys(ARM_KEY)
    return row_keys, aligned((4, row_keys.size), np.uint32)


@inlined
def draw_normals(self: Any) -> None:
    size = (self.n_arms + 3) // 4 * self._n_runs
    for_each(size, _draw_words, (self, size))
    for_each(2 * size, _make_normals, (self, size))


@jitable
def _draw_words(index: int, self: Any, size: int) -> None:
    words = philox(self._batch_normal_keys[index], CHOICE, self._batch_draw, 0)
    for row in range(4):
        self._batch_normal_words[row * size + index] = words[row]


@jitable
def _make_normals(index: int, self: Any, size: int) -> None:
    x, y = normal_pair(self._batch_normal_words[index], self._batch_normal_words[2 * size + index])
    self._batch_normal_words[index], self._batch_normal_words[2 * size + index] = (
        f32(x).view(u32),
        f32(y).view(u32),
    )
