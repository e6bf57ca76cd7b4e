"""Exp3 and Exp3.S.

Auer, Cesa-Bianchi, Freund and Schapire, "The nonstochastic multiarmed bandit problem" (2002).
"""

from bandit_agents.exponential_weights import add_gain, add_gain_and_share
from bandit_agents.policy import Policy, per_arm, variable
from bandit_agents.pulls import WaitingPulls
from gym_bandits.core.settings import Fraction, Probability


class Exp3(Policy):
    """For rewards in [0, 1], even an adversary's. Plays by exponential weights, and explores at rate γ.

    With `share` above 0 it is Exp3.S, which can follow a best arm that changes: after each update, every arm
    gains e·α/K of the total weight as it stood before.
    """

    gamma: Fraction  # γ
    share: Probability = 0.0  # α

    _weights = per_arm(1)  # w(a)
    _log_weights = per_arm(0)
    _total = variable(lambda self: self.n_arms)  # Σw
    _pulls = WaitingPulls()

    selection = "proportional"
    reward_range = 0.0, 1.0
    fixed_settings = ("share",)

    def score(self, arm: int) -> float:
        return (1 - self.gamma) * self._weights[arm] / self._total + self.gamma / self.n_arms

    def pick(self, best: int) -> int:
        self._pulls.add(best, self.probability[best])
        return best

    def observe(self, arm: int, reward: float) -> None:
        probability = self._pulls.take(arm) if self._pulls.waits_for(arm) else self.probability[arm]
        gain = self.gamma * reward / (probability * self.n_arms)
        if self.share > 0:
            self._total = add_gain_and_share(self._weights, self._total, arm, gain, self.share)
        else:
            self._total = add_gain(self._weights, self._log_weights, self._total, arm, gain)

    probabilities = Policy.score_probabilities
