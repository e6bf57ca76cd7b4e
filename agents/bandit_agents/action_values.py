"""The estimates of action-value methods (Sutton and Barto, sections 2.2 to 2.6)."""

from bandit_agents.policy import Policy, per_arm, value_at


class ActionValues(Policy):
    """The base of `Greedy`, `EpsilonGreedy` and `Softmax`, which learn alike and differ in how they choose.

    Each of them has the settings `initial_value` and `step_size`. The step size is a constant, a schedule of
    the arm's own pulls, or None for the sample average.
    """

    values = per_arm("initial_value")  # Q(a)
    counts = per_arm(0, int)  # N(a)

    def observe(self, arm: int, reward: float) -> None:
        n = self.counts[arm] + 1
        step_size = 1 / n if self.step_size is None else value_at(self.step_size, n)  # type: ignore[attr-defined]
        self.values[arm] += step_size * (reward - self.values[arm])  # 2.3, 2.5
        self.counts[arm] = n
