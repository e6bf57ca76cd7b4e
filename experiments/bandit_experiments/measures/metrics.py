"""What is measured, and at which steps."""

import functools
from typing import NamedTuple

import numpy as np

from gym_bandits.core.arrays import Ints


class Metric(NamedTuple):
    label: str
    lower_is_better: bool = False
    share: bool = False  # between 0 and 1, and drawn as a percentage


# Tallies and stored results keep them in this order.
METRICS = {
    "step_reward": Metric("Average reward"),
    "step_optimal": Metric("Optimal action", share=True),
    "total_reward": Metric("Total reward"),
    "reward_rate": Metric("Reward a step so far"),
    "regret": Metric("Regret", lower_is_better=True),
    "regret_rate": Metric("Regret as a share of the best", lower_is_better=True, share=True),
    "optimal_rate": Metric("Optimal actions so far", share=True),
    "window_reward_rate": Metric("Reward a step in the window"),
}
EVERY_STEP = "step_reward", "step_optimal"
CUMULATIVE = tuple(metric for metric in METRICS if metric not in EVERY_STEP)

# These are worked out from regret, and not stored.
DRAWN = METRICS | {
    "step_regret": Metric("Regret a step", lower_is_better=True),  # only a curve
    "weak_regret": Metric("Weak regret", lower_is_better=True),  # only a final value
    "average_regret": Metric("Regret a step so far", lower_is_better=True),
}


@functools.lru_cache(maxsize=16)
def checkpoints(steps: int) -> Ints:
    """Where cumulative metrics are kept: at 400 to 1,000 even strides for linear axes, at every number
    with two significant digits for log axes, and at the end."""
    decades = 10 ** np.arange(len(str(steps)), dtype=np.int64)
    stride = next(stride for stride in np.outer(decades, [1, 2, 5]).flat if steps <= 1000 * stride)
    marks = np.concatenate([np.arange(stride, steps, stride), np.outer(decades, range(1, 100)).flat, [steps]])
    return np.unique(marks[marks <= steps]).astype(np.int64)


def is_round(steps: Ints) -> list[bool]:
    """Which of the checkpoints have two significant digits at most, or are the last."""
    return [len(str(step).rstrip("0")) <= 2 or step == steps[-1] for step in steps.tolist()]
