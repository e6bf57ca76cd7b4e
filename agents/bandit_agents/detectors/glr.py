"""The detector of GLR-klUCB: the generalised likelihood ratio test for Bernoulli rewards.

Besson, Kaufmann, Maillard and Seznec, "Efficient change-point detection for tackling piecewise-stationary
bandits" (2022).
"""

import math
from typing import Annotated, Any

from bandit_agents.detectors.detector import Detector
from bandit_agents.divergence import kl
from bandit_agents.policy import history, per_arm
from gym_bandits.compiler.maths import squared
from gym_bandits.core.settings import Fraction, OneOf, Probability

MARGIN = 1e-3  # of headroom, for rounding
TINY = 1e-300  # in place of a variance of 0


class GLR(Detector):
    """For rewards in [0, 1]. Restarts when two means explain an arm's n rewards far better than one.

    That is when, for some split s, s·kl(mean before, mean) + (n − s)·kl(mean after, mean) > ln(n^1.5 / δ).
    It restarts that arm, or all with `scope="all"`, and explores in turn.

    Two short cuts change no alarm. The statistic is convex in the point (s, sum of the first s rewards), so
    only the corners of those points' convex hull are kept. And a reward r raises it by at most
    r·kl(1, m) + (1 − r)·kl(0, m), where m is the mean at the last test, so the next test can wait until
    these have used up the headroom that was left.
    """

    delta: Fraction  # δ
    exploration: Probability
    scope: Annotated[str, OneOf("arm", "all")] = "arm"

    counts = per_arm(0)  # n
    sums = per_arm(0)
    latest = per_arm(0)  # reward
    lower_hull = history(float, float, per_arm=True)  # (s, sum of the first s rewards)
    upper_hull = history(float, float, per_arm=True)
    headroom = per_arm(0)  # the threshold is at least this far above the statistic
    surprise = per_arm(0, size=2)  # kl(0, m) and kl(1, m)

    reward_range = 0.0, 1.0

    def alarm(self, arm: int, reward: float) -> bool:
        if reward > self.latest[arm]:  # the path of the sums bends upwards here
            _add_corner(self.lower_hull[arm], self.counts[arm], self.sums[arm], 1)
        elif reward < self.latest[arm]:
            _add_corner(self.upper_hull[arm], self.counts[arm], self.sums[arm], -1)
        self.counts[arm] += 1
        self.sums[arm] += reward
        self.latest[arm] = reward
        self.headroom[arm] -= (1 - reward) * self.surprise[arm, 0] + reward * self.surprise[arm, 1]
        return self.headroom[arm] < MARGIN and self._test(arm)

    def forget(self, arm: int) -> None:
        self.counts[arm] = self.sums[arm] = self.headroom[arm] = 0
        self.lower_hull[arm].clear()
        self.upper_hull[arm].clear()

    def pick(self, best: int) -> int:
        return self.in_turn(best, self.exploration)

    def _test(self, arm: int) -> bool:
        n, total = self.counts[arm], self.sums[arm]
        threshold = 1.5 * math.log(n) - math.log(self.delta)
        statistic = max(
            _best_split(self.lower_hull[arm], n, total, threshold / 2),
            _best_split(self.upper_hull[arm], n, total, threshold / 2),
        )
        self.headroom[arm] = threshold - statistic
        self.surprise[arm, 0], self.surprise[arm, 1] = kl(0.0, total / n), kl(1.0, total / n)
        return statistic > threshold


def _best_split(hull: Any, n: float, total: float, harmless: float) -> float:
    """The largest statistic at any corner. Up to `harmless`, a quicker bound from above stands in for it."""
    best, mean = 0.0, total / n
    for corner in range(len(hull)):
        s, head = hull[corner]
        before, after = head / s, min((total - head) / (n - s), 1.0)
        statistic = s * _kl_at_most(before, mean) + (n - s) * _kl_at_most(after, mean)
        if statistic > harmless:
            statistic = s * kl(before, mean) + (n - s) * kl(after, mean)
        best = max(best, statistic)
    return best


def _kl_at_most(p: float, q: float) -> float:
    """kl(p, q) ≤ (p − q)² / 2v, where v is the smaller variance, and also ≤ (p − q)² / q(1 − q)."""
    return squared(p - q) / max(2 * min(p * (1 - p), q * (1 - q)), q * (1 - q), TINY)


def _add_corner(hull: Any, s: float, head: float, bend: int) -> None:
    """Extend a hull that starts at (0, 0) and bends up (1) or down (−1). Hidden corners go."""
    while len(hull):
        s1, head1 = hull[-1]
        s0, head0 = (hull[-2][0], hull[-2][1]) if len(hull) > 1 else (0.0, 0.0)
        if bend * ((head - head1) * (s1 - s0) - (head1 - head0) * (s - s1)) > 0:
            break
        hull.pop()
    if s > 0:
        hull.append((s, head))
