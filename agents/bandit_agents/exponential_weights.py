"""Two ways to multiply one arm's weight by exp(gain), so that no weight overflows or is lost for good.

Both return the new sum of the weights. To divide all weights alike changes no probability.
"""

import math

from gym_bandits.core.arrays import Floats

LARGEST_LOG_WEIGHT = 20


def add_gain(weights: Floats, log_weights: Floats, total: float, arm: int, gain: float) -> float:
    """Exp3's update. The logarithms keep a weight that is too small for a float."""
    log_weights[arm] += gain
    weight = math.exp(log_weights[arm])
    total += weight - weights[arm]
    weights[arm] = weight
    if log_weights[arm] > LARGEST_LOG_WEIGHT:
        log_factor, total = log_weights[arm], 0.0
        for each in range(len(weights)):
            log_weights[each] -= log_factor
            weights[each] = math.exp(log_weights[each])
            total += weights[each]
    return total


def add_gain_and_share(weights: Floats, total: float, arm: int, gain: float, share: float) -> float:
    """Exp3.S's update, in units of the last total. Every arm gains a share, so none can vanish."""
    weights[arm] *= math.exp(gain)
    scale, total = 1 / total, 0.0
    for each in range(len(weights)):
        weights[each] = weights[each] * scale + math.e * share / len(weights)
        total += weights[each]
    return total
