"""`self.random`: one number at a time, each a pure function of the run's seed and of where it is drawn."""

import math
from typing import Any

import numpy as np

from bandit_agents.machinery.local import ARM, DRAWN, GAVE_UP, NO_ARM, PATIENT, STEP, STREAM, TRIES
from gym_bandits.compiler.jit import jitable, pasted
from gym_bandits.compiler.maths import exp, f32, i32, log, log32, u32
from gym_bandits.compiler.primitives import for_each, square_root
from gym_bandits.core.arrays import Keys, aligned
from gym_bandits.core.philox import normal_pair, philox, uniform
from gym_bandits.core.streams import ARM_KEY, CHOICE, Cells, Words

WHOLE_SLOTS = 2**31  # from here on, a draw takes all four words of a slot; below, uniforms share them
NEXT_TRY = 2**48  # added to the step


class Draws:
    """Random numbers for one run."""

    key: Any
    normals: Any
    _local: Any

    def uniform(self) -> Any:
        """From U(0, 1), never 0 or 1."""
        index = self._count()
        a, b, c, d = philox(self.key, self._local[STREAM], self._local[STEP], index >> 2)
        return uniform((d if index & 1 else c) if index & 2 else (b if index & 1 else a))

    def integer(self, n: int) -> int:
        """One of 0 to n − 1, for n below 2³¹."""
        return int(i32(self.uniform() * n))

    def normal(self) -> float:
        """From N(0, 1)."""
        index = self._count()
        if index == 0 and self._local[ARM] != NO_ARM:
            return float(self.normals[self._local[ARM]])
        words = philox(self.key, self._local[STREAM], self._local[STEP], WHOLE_SLOTS + index)
        return float(normal_pair(words[0], words[1])[0])

    def beta(self, a: float, b: float) -> Any:
        """From Beta(a, b), exactly. NaN unless both shapes are above 0."""
        a, b, tries = float(a), float(b), self._local[TRIES]
        address = self.key, self._local[STREAM], self._local[STEP], WHOLE_SLOTS + self._count()
        if tries == PATIENT:
            return _beta(a, b, address)
        draw = _try_beta(a, b, address, 0)
        if tries > 1 and math.isnan(draw):
            draw = _try_beta(a, b, address, 1)
        if math.isnan(draw) | (a < 1) | (b < 1):
            self._local[GAVE_UP] = 1
            return 0.5
        return draw

    def _count(self) -> Any:
        self._local[DRAWN] += 1
        return self._local[DRAWN] - 1


@jitable
def _try_gamma(shape: float, normal: Any, word: Any) -> Any:
    """A gamma draw for a shape of 1 or more, or NaN if it is rejected (Marsaglia and Tsang, 2000)."""
    d: Any = f32(shape - 1 / 3)
    move = normal / square_root(f32(9) * d)
    root = f32(1) + move
    w, u = root - f32(1), (f32(i32(word >> 1)) + f32(0.5)) * f32(2.0**-31)
    surely = f32(0.75) * d * (w * w) * (w * w) < (f32(1) - u) * min(
        root, f32(1)
    )  # where logarithms are too coarse
    limit = f32(3) * d * (log32(root) - w + w * w * (f32(0.5) - w * f32(1 / 3)))
    return (shape - 1 / 3) * (1 + float(move)) ** 3 if (root > 0) & (surely | (log32(u) < limit)) else np.nan


@jitable
def _try_beta(a: float, b: float, address: Any, attempt: int) -> Any:
    key, stream, step, slot = address
    words = philox(key, stream, step + attempt * NEXT_TRY, slot)
    first, second = normal_pair(words[0], words[1])
    x, y = _try_gamma(a, first, words[2]), _try_gamma(b, second, words[3])
    return x / (x + y)


@jitable
def _beta(a: float, b: float, address: Any) -> Any:
    if not (0 < a < 1e30 and 0 < b < 1e30):
        return np.nan
    draw, attempt = np.nan, 0
    while math.isnan(draw):
        draw, attempt = _try_beta(a + (a < 1), b + (b < 1), address, attempt), attempt + 1
    if a >= 1 and b >= 1:
        return draw
    # A gamma draw of a shape s below 1 is one of shape s + 1, times a uniform to the power 1/s.
    key, stream, step, slot = address
    u, v, _, _ = philox(key, stream, step + attempt * NEXT_TRY, slot)
    log_odds = log(draw / (1 - draw)) + (a < 1) * log(uniform(u)) / a - (b < 1) * log(uniform(v)) / b
    return 1 / (1 + exp(-log_odds))


def room_for_normals(keys: Keys, n_arms: int) -> tuple[Keys, Words]:
    """A key for every four arms of each run, and the words[4, key] that `draw_normals` fills."""
    rows = np.arange(math.ceil(n_arms / 4), dtype=np.int64)
    row_keys = Cells(np.tile(keys, rows.size), rows.repeat(keys.size)).new_keys(ARM_KEY)
    return row_keys, aligned((4, row_keys.size), np.uint32)


@pasted
def draw_normals(self: Any) -> None:
    """The first normal that `score` draws for each arm. Made together, they cost a quarter as much."""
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
