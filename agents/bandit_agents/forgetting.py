"""The ways in which `SampleAverages` keeps each arm's count and sum of rewards.

The window and the discount are from Garivier and Moulines, "On upper-confidence bound policies for switching
bandit problems" (2011).
"""

from bandit_agents.policy import Part, history, per_arm, variable
from gym_bandits.core.arrays import Floats

FORGOTTEN = 1e-200  # a smaller count becomes 0, before it turns subnormal and slows the processor
TOLERANCE = 1e-9  # the share of a window's sum that may be rounding


class Totals(Part):
    """Forgets nothing."""

    def steps(self) -> float:
        """The sum of the remembered counts, plus one."""
        return self.t

    def add(self, counts: Floats, sums: Floats, arm: int, reward: float) -> int:
        """Take in a reward. Returns the arm that forgot one to make room, or else `arm`."""
        counts[arm] += 1
        sums[arm] += reward
        return arm


class SlidingWindow(Totals):
    """Remembers the last `length` steps."""

    length: int

    past = history(int, float, maxlen="length")  # (arm, reward)
    rounding = per_arm(0)  # how far each sum may have strayed

    def steps(self) -> float:
        return min(self.t, self.length + 1)

    def add(self, counts: Floats, sums: Floats, arm: int, reward: float) -> int:
        changed = self._forget_the_oldest(counts, sums) if len(self.past) == self.length else arm
        self.past.append((arm, reward))
        counts[arm] += 1
        self._add_to_sum(sums, arm, reward)
        return changed

    def _forget_the_oldest(self, counts: Floats, sums: Floats) -> int:
        arm, reward = self.past.popleft()
        counts[arm] -= 1
        self._add_to_sum(sums, arm, -reward)
        if self.rounding[arm] > TOLERANCE * abs(sums[arm]):  # as after a vast reward: add up afresh
            sums[arm] = self.rounding[arm] = 0
            for step in range(len(self.past) if counts[arm] else 0):
                pulled, paid = self.past[step]
                sums[arm] += paid if pulled == arm else 0.0
        return arm

    def _add_to_sum(self, sums: Floats, arm: int, reward: float) -> None:
        before, after = sums[arm], sums[arm] + reward
        self.rounding[arm] += abs(after - before - reward) + abs(after - reward - before)
        sums[arm] = after


class Discounting(Totals):
    """Multiplies all counts and sums by `factor` at each step."""

    factor: float

    remembered = variable(0)  # the sum of the counts

    def steps(self) -> float:
        return self.remembered + 1

    def age(self, counts: Floats, sums: Floats, arm: int) -> None:
        kept = self.factor if counts[arm] > FORGOTTEN else 0.0
        counts[arm] *= kept
        sums[arm] *= kept

    def add(self, counts: Floats, sums: Floats, arm: int, reward: float) -> int:
        self.remembered = self.remembered * self.factor + 1
        return super().add(counts, sums, arm, reward)


class Restarts(Totals):
    """Remembers each arm's rewards since that arm was last cleared."""

    forgotten = variable(0)  # how many rewards

    def steps(self) -> float:
        return self.t - self.forgotten

    def clear(self, counts: Floats, sums: Floats, arm: int) -> None:
        self.forgotten += counts[arm]
        counts[arm] = sums[arm] = 0
