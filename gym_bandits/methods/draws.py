"""`self.random`: one number at a time, each a pure function of the run's seed and of where it is drawn."""

import math
from typing import Any

import numpy as np

from gym_bandits.compiler.jit import jitable
from gym_bandits.compiler.maths import exp, f32, i32, log, log32, squared
from gym_bandits.compiler.primitives import square_root
from gym_bandits.core.philox import normal_pair, philox, uniform
from gym_bandits.methods.local import ARM, DRAWN, NO_ARM, STEP, STREAM, TRIES, UNLIMITED, Retry

WHOLE_SLOTS = 2**31  # from here on, a draw takes all four words of a slot; below, uniforms share them
NEXT_TRY = 2**48  # added to the step
LARGEST_SHAPE = 1e30  # of a gamma or beta draw, which is tested in float32


class Draws:
    """Random numbers for one run."""

    key: Any
    normals: Any
    _local: Any

    def uniform(self, low: float = 0.0, high: float = 1.0) -> Any:
        """From U(low, high). With the defaults it is never 0 or 1."""
        index = self._count()
        a, b, c, d = philox(self.key, self._local[STREAM], self._local[STEP], index >> 2)
        return low + (high - low) * uniform((d if index & 1 else c) if index & 2 else (b if index & 1 else a))

    def integer(self, n: int) -> int:
        """One of 0 to n − 1."""
        if not _is_a_count(n):
            raise ValueError("random.integer(n) needs a whole number from 1 to 2³¹")
        return _round_down(self.uniform() * n)

    def normal(self, mean: float = 0.0, std: float = 1.0) -> float:
        """From N(mean, std²)."""
        if std < 0:
            raise ValueError("random.normal(mean, std) needs a std of 0 or more")
        index = self._count()
        if index == 0 and self._local[ARM] != NO_ARM:
            return mean + std * float(self.normals[self._local[ARM]])
        words = philox(self.key, self._local[STREAM], self._local[STEP], WHOLE_SLOTS + index)
        return mean + std * float(normal_pair(words[0], words[1])[0])

    def exponential(self, scale: float = 1.0) -> Any:
        """From the exponential distribution whose mean is `scale`."""
        if scale < 0:
            raise ValueError("random.exponential(scale) needs a scale of 0 or more")
        return -scale * log(self.uniform())

    def gamma(self, shape: float, scale: float = 1.0) -> Any:
        """From the gamma distribution whose mean is shape × scale."""
        if not (0 < shape < LARGEST_SHAPE and scale >= 0):
            raise ValueError("random.gamma(shape, scale) needs a shape in (0, 1e30) and a scale of 0 or more")
        return scale * _draw_gamma(float(shape), self._address(), self._local[TRIES])

    def beta(self, a: float, b: float) -> Any:
        """From Beta(a, b)."""
        return _draw_beta(float(a), float(b), self._address(), self._local[TRIES])

    def categorical(self, weights: Any) -> int:
        """An index of `weights`, drawn in proportion to them."""
        total = 0.0
        for weight in weights:
            total += weight if weight >= 0 else np.nan
        if not 0 < total < np.inf:
            raise ValueError(
                "random.categorical(weights) needs weights of 0 or more with a finite sum above 0"
            )
        left, drawn = self.uniform() * total, 0
        for index, weight in enumerate(weights):
            drawn = index if left >= 0 and weight > 0 else drawn
            left -= weight
        return drawn

    def _address(self) -> Any:
        return self.key, self._local[STREAM], self._local[STEP], WHOLE_SLOTS + self._count()

    def _count(self) -> Any:
        self._local[DRAWN] += 1
        return self._local[DRAWN] - 1


@jitable
def _is_a_count(n: Any) -> Any:
    return (n >= 1) & (n <= 2**31) & (n % 1 == 0)


@jitable
def _round_down(x: float) -> int:
    """Of a number in [0, 2³¹). Only 32 bits vectorise on every processor."""
    return int(i32(x))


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
    cube = (1 + float(move)) * squared(1 + float(move))
    return (shape - 1 / 3) * cube if (root > 0) & (surely | (log32(u) < limit)) else np.nan


@jitable
def _words_of(address: Any, attempt: int) -> tuple[Any, Any, Any, Any]:
    key, stream, step, slot = address
    return philox(key, stream, step + attempt * NEXT_TRY, slot)


@jitable
def _try_beta(a: float, b: float, address: Any, attempt: int) -> Any:
    words = _words_of(address, attempt)
    first, second = normal_pair(words[0], words[1])
    x, y = _try_gamma(a, first, words[2]), _try_gamma(b, second, words[3])
    return x / (x + y)


@jitable
def _draw_beta(a: float, b: float, address: Any, tries: int) -> Any:
    if tries != UNLIMITED:
        draw = _try_beta(a, b, address, 0)
        if tries > 1 and math.isnan(draw):
            draw = _try_beta(a, b, address, 1)
        if math.isnan(draw) | (a < 1) | (b < 1) | (a + b >= LARGEST_SHAPE):
            raise Retry
        return draw
    if not (0 < a < LARGEST_SHAPE and 0 < b < LARGEST_SHAPE):
        raise ValueError("random.beta(a, b) needs both in (0, 1e30)")
    draw, attempt = np.nan, 0
    while math.isnan(draw):
        draw, attempt = _try_beta(a + (a < 1), b + (b < 1), address, attempt), attempt + 1
    if a >= 1 and b >= 1:
        return draw
    # A gamma draw of a shape s below 1 is one of shape s + 1, times a uniform to the power 1/s.
    u, v, _, _ = _words_of(address, attempt)
    log_odds = log(draw / (1 - draw)) + (a < 1) * log(uniform(u)) / a - (b < 1) * log(uniform(v)) / b
    return 1 / (1 + exp(-log_odds))


@jitable
def _gamma_attempt(shape: float, address: Any, attempt: int) -> Any:
    words = _words_of(address, attempt)
    draw = _try_gamma(shape + (shape < 1), normal_pair(words[0], words[1])[0], words[2])
    return draw * exp(log(uniform(words[3])) / shape) if shape < 1 else draw  # as for a beta draw


@jitable
def _draw_gamma(shape: float, address: Any, tries: int) -> Any:
    draw, attempt = _gamma_attempt(shape, address, 0), 1
    while math.isnan(draw):
        if tries != UNLIMITED:
            raise Retry
        draw, attempt = _gamma_attempt(shape, address, attempt), attempt + 1
    return draw
