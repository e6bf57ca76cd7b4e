"""The Kullback–Leibler divergence of two Bernoulli distributions, for use inside a policy."""

import math

from gym_bandits.compiler.maths import quick_exp, quick_log, squared

NEAR_ONE = 1e-17  # a q nearer to 1 than this is 1


def kl(p: float, q: float) -> float:
    """p ln(p / q) + (1 − p) ln((1 − p) / (1 − q)), with 0 ln 0 = 0.

    >>> print(round(kl(0.5, 0.25), 4))
    0.1438
    """
    log = quick_log
    return p * (log(p) - log(q)) + (1 - p) * (log(1 - p) - log(1 - q))


def kl_upper_bound(p: float, radius: float) -> float:
    """The largest q with kl(p, q) ≤ radius, to within 10⁻⁷.

    Two steps of Halley's method find y = ln((1 − p) / (1 − q)), in which kl is convex and has no pole.

    >>> print(round(kl_upper_bound(0.25, kl(0.25, 0.5)), 6))
    0.5
    """
    p = min(max(p, 0.0), 1.0)
    rest = _first_guess(p, min(radius, 1e9))  # 1 − q
    y = quick_log((1 - p) / rest)
    step = _halley_step(p, radius, y, 1 - rest)
    better = rest * quick_exp(step)
    step = _halley_step(p, radius, y - step, 1 - better)
    best = better * (1 + step * (1 + step / 2))  # for so short a step, that is its exponential
    return 1.0 if not rest > NEAR_ONE else 1 - best if radius > 1e-15 else p


def _first_guess(p: float, radius: float) -> float:
    """1 − q: from kl ≈ (q − p)² / 2m(1 − m) at m = (2p + q) / 3, or else from kl's form as q nears 1."""
    lean, scale = radius * (1 - 2 * p) * (1 / 3), 1 + radius * (2 / 9)
    near = 1 - p - (lean + math.sqrt(squared(lean) + 2 * radius * p * (1 - p) * scale)) / scale
    far = (1 - p) * quick_exp(-radius / (1 - p)) / (1 + (math.e - 1) * math.sqrt(p))
    return max(near, far)


def _halley_step(p: float, radius: float, y: float, q: float) -> float:
    """How far y lies past the point at which kl(p, q) = radius."""
    excess = p * quick_log(p / q) + (1 - p) * y - radius
    return excess * q * (q - p) / (squared(q - p) - excess * p * (1 - q) / 2)
