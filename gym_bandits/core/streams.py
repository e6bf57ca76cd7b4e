"""Seeds, and arrays of random numbers for a batch of runs."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_bandits.compiler.jit import Kernel, jitable
from gym_bandits.compiler.maths import f32, u32
from gym_bandits.compiler.primitives import for_each
from gym_bandits.core.arrays import Floats, Ints, Keys
from gym_bandits.core.philox import normal_pair, philox, uniform
from gym_bandits.core.settings import Number

Seeds = int | Sequence[int | None] | NDArray[np.integer[Any]] | None
Words = NDArray[np.uint32]

# One stream for each use, so that no two uses of one seed share a number.
START, MOVE, WHETHER, REWARD, NEXT_EPISODE, RUN_SEED, TIE, CHOICE, ARM_KEY, USER_AGENT, USER_DRIFT = range(11)
PREPARE, SCORE, AGE, OBSERVE, OBSERVE_EACH, BEGIN = range(11, 17)  # for the methods of a policy
WALK_BEGIN, FIRST_VALUE, WALK_PREPARE, NEXT_VALUE = range(17, 21)  # and of a walk

check_seed = Number(0, whole=True)


def key_of(seed: Any) -> int:
    """A seed as a 64-bit key. None draws one from the operating system."""
    if seed is not None and (seed := check_seed("seed", seed)) < 2**64:
        return int(seed)
    return int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])


def seed_list(seeds: Seeds, n_runs: int) -> list[int | None]:
    """Gymnasium's rule: an int gives run i the seed `seed + i`, and a list gives each run its own."""
    if seeds is None:
        return [None] * n_runs
    if not np.iterable(seeds):
        first = check_seed("seed", seeds)
        return list(range(first, first + n_runs))
    listed = list(seeds)
    if len(listed) != n_runs:
        raise ValueError(f"seed must list one seed for each of {n_runs} runs, got {len(listed)}")
    return listed


def keys_of(seeds: Sequence[int | None]) -> Keys:
    return np.array([s if type(s) is int and 0 <= s < 2**64 else key_of(s) for s in seeds], np.uint64)


@jitable
def _draw_words(
    cell: int, keys: Keys, stream: int, steps: Ints, slot: int, a: Words, b: Words, c: Words, d: Words
) -> None:
    a[cell], b[cell], c[cell], d[cell] = philox(keys[cell], stream, steps[cell], slot)


@jitable
def fill_words(keys: Keys, stream: int, steps: Ints, words: Words) -> None:
    """Fill words[4, slots, cells] with each cell's words for its key and step."""
    for slot in range(words.shape[1]):
        a, b, c, d = words[0, slot], words[1, slot], words[2, slot], words[3, slot]
        for_each(keys.size, _draw_words, (keys, stream, steps, slot, a, b, c, d))


@jitable
def _make_pair(index: int, first: Words, second: Words) -> None:
    x, y = normal_pair(first[index], second[index])
    first[index], second[index] = f32(x).view(u32), f32(y).view(u32)


@jitable
def make_normal(first: Words, second: Words) -> None:
    """Turn pairs of words into the bits of float32 normals, in place."""
    for_each(first.size, _make_pair, (first, second))


@jitable
def fill_normals(keys: Keys, stream: int, steps: Ints, words: Words, pairs: Words) -> None:
    """`fill_words`, then `make_normal` on pairs[2, n], which is a view of the start of `words`."""
    fill_words(keys, stream, steps, words)
    make_normal(pairs[0], pairs[1])


def _fill_uniforms(keys: Keys, stream: int, steps: Ints, words: Words, flat: Words, out: Floats) -> None:
    fill_words(keys, stream, steps, words)
    for index in range(out.size):
        out[index] = uniform(flat[index])


_WORDS, _NORMALS, _UNIFORMS = Kernel(fill_words), Kernel(fill_normals), Kernel(_fill_uniforms)


class Cells(NamedTuple):
    """Addresses of random numbers: a key and a step for each cell. Draws are shaped (n, cells)."""

    keys: Keys
    steps: Ints

    def words(self, stream: int, n: int) -> Words:
        words, rows = self._room(n)
        _WORDS.call(self.keys, stream, self.steps, words)
        return rows[:n]

    def normals(self, stream: int, n: int) -> NDArray[np.float32]:
        words, rows = self._room(n)
        _NORMALS.call(self.keys, stream, self.steps, words, rows[: n + n % 2].reshape(2, -1))
        return rows[:n].view(np.float32)

    def uniforms(self, stream: int, n: int) -> Floats:
        words, uniforms = self._room(n)[0], np.empty((n, self.keys.size))
        _UNIFORMS.call(self.keys, stream, self.steps, words, words.ravel(), uniforms.ravel())
        return uniforms

    def new_keys(self, stream: int) -> Keys:
        """One unrelated key for each cell."""
        low, high = self.words(stream, 2).astype(np.uint64)
        return np.asarray(low | high << np.uint64(32))

    def _room(self, n: int) -> tuple[Words, Words]:
        """Room for at least n words a cell, as [4, slots, cells] and as [word, cell]."""
        words = np.empty((4, math.ceil(n / 4), self.keys.size), np.uint32)
        return words, words.reshape(-1, self.keys.size)


def at_start(keys: Keys) -> Cells:
    return Cells(keys, np.zeros(keys.size, np.int64))


def next_episode(keys: Keys) -> Keys:
    """The keys of the episodes that follow a reset without a seed."""
    return at_start(keys).new_keys(NEXT_EPISODE)


def reset_keys(seeds: Sequence[int | None], before: Keys | None) -> Keys:
    """The keys after a reset. A run without a seed follows on from its key `before`, if it has one."""
    if before is None or before.size != len(seeds) or None not in seeds:
        return keys_of(seeds)
    unseeded = [seed is None for seed in seeds]
    return np.where(unseeded, next_episode(before), keys_of([seed or 0 for seed in seeds]))


class Random:
    """Random numbers for users' agents and drifts: each run draws from a stream of its own."""

    CALLS_PER_STEP = 2**20

    def __init__(self, cells: Cells, stream: int) -> None:
        self._keys, self._stream = cells.keys, stream
        self._position = cells.steps * self.CALLS_PER_STEP

    def uniform(self, n: int | None = None) -> Floats:
        """Draws from U(0, 1): one a run, or `n` a run in shape (runs, n)."""
        return self._draw(Cells.uniforms, n)

    def normal(self, n: int | None = None) -> Floats:
        """Draws from N(0, 1): one a run, or `n` a run in shape (runs, n)."""
        return self._draw(Cells.normals, n)

    def _draw(self, method: Any, n: int | None) -> Floats:
        count = 1 if n is None else Number(1, 1e9, whole=True)("n, the draws for each run,", n)
        draws: Floats = method(Cells(self._keys, self._position), self._stream, count)
        self._position += 1
        return np.asarray(draws[0] if n is None else draws.T, np.float64)
