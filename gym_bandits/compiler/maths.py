"""Elementary functions as polynomials.

A call to the C library stops a loop from vectorising, and its last bit differs between systems.
These use only IEEE arithmetic, so they give the same bits on every machine and in every batch size.
"""

import math
from typing import Any

import numpy as np
from numba import types

from gym_bandits.compiler.jit import compiled_form_of, jitable
from gym_bandits.compiler.primitives import square_root

f32, i32, u32 = np.float32, np.int32, np.uint32

# Taylor coefficients, highest power first.
LOG_32 = tuple(f32(2 / n) for n in (7, 5, 3, 1))
SIN_32 = tuple(f32((-1) ** n / math.factorial(2 * n + 1)) for n in (4, 3, 2, 1, 0))
COS_32 = tuple(f32((-1) ** n / math.factorial(2 * n)) for n in (4, 3, 2, 1, 0))
EXP = tuple(tuple(1 / math.factorial(n) for n in range(top, -1, -2)) for top in (11, 10))

# 2 atanh(x) / x in powers of x², the odd ones and the even: a Chebyshev fit for x up to 3 − √8.
LOG = (
    (0.1814018072580257, 0.2857142412922546, 0.6666666666666201),
    (0.16621900871123024, 0.22222862838621404, 0.4000000001126081, 2.0),
)

LN_2 = math.log(2)
ROOT_HALF_BITS, ROOT_HALF_BITS_32 = np.sqrt(0.5).view(np.int64), f32(math.sqrt(0.5)).view(i32)
ROUNDER = 1.5 * 2**52  # added to a float, it leaves the nearest integer in the sum's low bits
ROUNDER_BITS, ONE_BITS = np.array([ROUNDER, 1]).view(np.int64)


@jitable
def squared(x: float) -> float:
    """The same bits on every machine, compiled or not. Python's `x ** 2` calls the C library."""
    return x * x


@jitable
def polynomial(x: Any, coefficients: tuple[Any, ...]) -> Any:
    """Horner's rule."""
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total


@jitable
def _in_two_chains(x: float, coefficients: tuple[Any, ...]) -> Any:
    """Horner's rule on the even and on the odd powers, which a processor can work on at once."""
    square = x * x
    return x * polynomial(square, coefficients[0]) + polynomial(square, coefficients[1])


@jitable
def _exp_parts(x: float) -> tuple[Any, Any]:
    """k and eʳ, where eˣ = 2ᵏ·eʳ with r near 0."""
    rounded = x * (1 / LN_2) + ROUNDER
    return np.float64(rounded).view(np.int64) - ROUNDER_BITS, _in_two_chains(
        x - (rounded - ROUNDER) * LN_2, EXP
    )


@jitable
def _two_to(power: Any) -> Any:
    return np.int64((power + 1023) << 52).view(np.float64)


@jitable
def quick_exp(x: float) -> Any:
    """`exp` for x below 700, and a little faster. It is 0 from −700 down."""
    power, rest = _exp_parts(x)
    result = _two_to(power) * rest
    return 0.0 if x <= -700 else result


@jitable
def _exp(x: float) -> Any:
    power, rest = _exp_parts(-750.0 if x < -750 else 750.0 if x > 750 else x)
    return rest * _two_to(power >> 1) * _two_to(power - (power >> 1))  # in halves, to reach 0 and infinity


@jitable
def quick_log(x: float) -> Any:
    """`log` for a finite x from 10⁻³⁰⁷ up, and a little faster. At 0 it is −709.

    x = m·2ᵉ with m near 1, and ln m = 2 atanh((m − 1) / (m + 1)).
    """
    bits = np.float64(x).view(np.int64)
    biased = np.int64(np.uint64(bits + (ONE_BITS - ROOT_HALF_BITS)) >> np.uint64(52))  # e + 1023
    mantissa = np.int64(bits - (biased << 52) + ONE_BITS).view(np.float64)
    exponent = np.int64(biased + ROUNDER_BITS).view(np.float64) - (ROUNDER + 1023)
    ratio = (mantissa - 1) / (mantissa + 1)
    return exponent * LN_2 + ratio * _in_two_chains(ratio * ratio, LOG)


@jitable
def _log(x: float) -> Any:
    tiny = x < 2.0**-1000
    result = quick_log(x * (2.0**100 if tiny else 1.0)) - (100 * LN_2 if tiny else 0.0)
    at_an_end = -np.inf if x == 0 else np.nan if x < 0 else x
    return result if (x > 0) & (x < np.inf) else at_an_end


def exp(x: Any) -> Any:
    """eˣ to 13 digits, with NumPy's results at the ends. It stands in for `math.exp` and `np.exp`."""
    return np.exp(x) if np.ndim(x) else _exp(np.float64(x))


def log(x: Any, base: Any = None) -> Any:
    """ln x to 14 digits, with NumPy's results at the ends. It stands in for `math.log` and `np.log`."""
    if base is not None:  # by the C library, so that `int(math.log(9, 3))` is Python's
        a, b = (np.float64(math.log(each) if each > 0 else _log(np.float64(each))) for each in (x, base))
        return a / b
    return np.log(x) if np.ndim(x) else _log(np.float64(x))


def sqrt(x: Any) -> Any:
    """It stands in for `math.sqrt` and `np.sqrt`."""
    return np.sqrt(x)


# What stands in for each function that would call the C library, and so stop a loop from vectorising.
STAND_INS = [(getattr(library, ours.__name__), ours) for library in (math, np) for ours in (exp, log, sqrt)]


@compiled_form_of(sqrt)
def _compiled_sqrt(x: Any) -> Any:
    return (lambda x: np.sqrt(x)) if isinstance(x, types.Array) else (lambda x: square_root(np.float64(x)))


@compiled_form_of(exp)
def _compiled_exp(x: Any) -> Any:
    return (lambda x: np.exp(x)) if isinstance(x, types.Array) else (lambda x: _exp(np.float64(x)))


@compiled_form_of(log)
def _compiled_log(x: Any, base: Any = None) -> Any:
    if isinstance(x, types.Array):
        return lambda x, base=None: np.log(x)
    if isinstance(base, types.Number | types.Boolean | types.Optional):
        return lambda x, base=None: math.log(np.float64(x)) / math.log(np.float64(base))
    return lambda x, base=None: _log(np.float64(x))


@jitable
def log32(x: np.float32) -> Any:
    """`log` in float32, for twice the lanes."""
    bits = f32(x).view(i32)
    exponent = i32(i32(bits - ROOT_HALF_BITS_32) >> 23)
    mantissa = i32(bits - (exponent << 23)).view(f32)
    ratio = (mantissa - f32(1)) / (mantissa + f32(1))
    return f32(exponent) * f32(LN_2) + ratio * polynomial(ratio * ratio, LOG_32)


@jitable
def sin_cos32(angle: np.float32) -> tuple[Any, Any]:
    """Sine and cosine of an angle within ±π/4."""
    square = angle * angle
    return angle * polynomial(square, SIN_32), polynomial(square, COS_32)
