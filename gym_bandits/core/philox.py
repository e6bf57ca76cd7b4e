"""Random numbers by address: Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).

A number is a pure function of a run's key, a stream, a step and a slot. With no state to carry, it is the
same whichever runs share its batch.
"""

import math
from typing import Any

import numpy as np

from gym_bandits.compiler.jit import jitable
from gym_bandits.compiler.maths import f32, i32, log32, sin_cos32, u32
from gym_bandits.compiler.primitives import square_root

u64 = np.uint64

MULTIPLIERS = u64(0xD2511F53), u64(0xCD9E8D57)
KEY_STEPS = u64(0x9E3779B9), u64(0xBB67AE85)
HALF, LOW_HALF = u64(32), u64(0xFFFFFFFF)


@jitable
def philox(key: Any, stream: int, step: Any, slot: Any) -> tuple[Any, Any, Any, Any]:
    """Four independent 32-bit words."""
    # Philox's counter takes what varies along a loop, so that its key schedule is worked out once.
    # Words ride in the low halves of 64-bit lanes, where the vector units multiply them.
    a, b, c, d = u64(step), u64(step) >> HALF, u64(key), u64(key) >> HALF
    low_key, high_key = u64(slot), u64(stream)
    for _ in range(10):
        first, second = MULTIPLIERS[0] * (a & LOW_HALF), MULTIPLIERS[1] * (c & LOW_HALF)
        a, b, c, d = (second >> HALF) ^ b ^ low_key, second, (first >> HALF) ^ d ^ high_key, first
        low_key, high_key = low_key + KEY_STEPS[0], high_key + KEY_STEPS[1]
    return u32(a), u32(b), u32(c), u32(d)


@jitable
def uniform(word: Any) -> float:
    """A word as a number strictly between 0 and 1."""
    return (float(i32(word)) + (2.0**31 + 0.5)) * 2.0**-32


@jitable
def normal_pair(first: Any, second: Any) -> tuple[Any, Any]:
    """Two words as two independent standard normals (Box and Muller, 1958), at most 6.66 in size."""
    radius = square_root(f32(-2) * log32((f32(i32(first >> 1)) + f32(0.5)) * f32(2.0**-31)))
    # An angle in one quarter of the circle; two spare bits choose the quarter.
    sine, cosine = sin_cos32(f32(i32(second | 1)) * f32(math.pi / 4 * 2.0**-31))
    radius = -radius if i32(first) & 1 else radius
    x, y = (sine, cosine) if i32(second) & 1 else (cosine, sine)
    return radius * x, radius * y
