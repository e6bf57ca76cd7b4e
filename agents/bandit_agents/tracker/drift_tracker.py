"""An agent that learns how fast its bandit changes. The method is our own: see docs/drift_tracker.md."""

import math

from bandit_agents.policy import Policy, per_arm, variable
from bandit_agents.tracker.kalman_filters import TINY, KalmanFilters
from bandit_agents.tracker.rewards_seen import RewardsSeen
from gym_bandits.compiler.maths import squared

RECHECKS = 50  # pulls of an arm that pays far more than ever seen: enough for a 1-in-10 prize to come again
STALE_LOSSES = 9  # STALE for two values: with less, a good arm that starts with a few losses is left too long
LENT = 25  # errors' worth of the usual noise, which an arm's own starts from
OWN_MEMORY = 500  # errors that an arm's own noise is averaged over


class DriftTracker(Policy):
    """Learns the drift and the noise from its own rewards, and plays the highest upper bound.

    It takes no argument, and plays alike when the rewards are shifted or rescaled.
    """

    # Fitted by benchmarks/fit_tracker.py. Variances are in units of the noise's.
    WIDTH = 2.02  # standard deviations in the bound, with ten arms and knowledge that lasts 100 steps
    BY_LIFETIME = 0.143  # more for each factor of e in that lifetime: what lasts is worth more to learn
    BY_ARMS = 0.055  # and in the arms: the best of many has more rivals to beat
    SETTLED = 8.6  # a variance under this ÷ the lifetime earns little bonus: pulls would teach too little
    SPREAD = 2.43  # the variance among the arms' values, as a multiple of that among their estimates,
    LEAST_SPREAD = 0.21  # plus this
    DOUBT = 0.095  # how fast doubt grows with the square of a rest, so that a lone change is found
    STALE = 1.7  # how many times its variance an arm gains by resting for all time, to undo bad luck
    PATIENCE = 7600.0  # the steps before those two count in full: a short run cannot repay them
    TRIED, TRIED_POWER = 2.78, 0.574  # by step t it has tried only TRIED · t^TRIED_POWER arms

    values = per_arm(0, read_only=True)  # each arm's estimate at its last pull; 0 for an untried arm
    counts = per_arm(0, read_only=True)
    _last_pull, _owed = per_arm(0), per_arm(0)  # it owes an arm pulls until its count reaches that
    _own_noise, _own_share = per_arm(0), per_arm(0)
    _tried, _sum, _squares = variable(0), variable(0), variable(0)  # of the estimates
    _noisy = variable(False, bool)  # whether any arm has paid two different rewards
    _seen, _filters = RewardsSeen(), KalmanFilters()

    # What `prepare` works out for `score`.
    _width, _settled, _centre, _precision = variable(0), variable(0), variable(0), variable(0)
    _doubt, _staleness, _untried, _fewest_pulls = variable(0), variable(0), variable(0), variable(0)

    def prepare(self) -> None:
        t, tens = self._seen.count + 1, max(self._tried, 1) / 10
        lifetime = 1 / (1 / t + math.sqrt(self._filters.drift))  # the steps for which what is learnt holds
        self._width = self.WIDTH + self.BY_LIFETIME * math.log(lifetime / 100) + self.BY_ARMS * math.log(tens)
        self._settled = self.SETTLED / lifetime

        self._centre = self._sum / (10 * tens)
        spread = max(self._squares / (10 * tens) - squared(self._centre), 0) / (self._filters.noise + TINY)
        spread = min(spread, 1e12)
        self._precision = 1 / (self.SPREAD * spread + self.LEAST_SPREAD)

        # A resting arm may move by about as much as arms differ, but not past a leader that always wins.
        room = min(5 * (1 - self._seen.as_probability(self._seen.mean)), 1) if self._seen.two_valued else 1
        reach = room * spread / (1 + 1.5 * math.sqrt(spread))
        self._doubt = self.DOUBT * reach / (100 * squared(tens) * (t + self.PATIENCE))
        self._staleness = self.STALE / (t + self.PATIENCE * tens)
        if self._seen.two_valued:
            self._staleness = STALE_LOSSES / (t + self.PATIENCE * tens / 2)

        may_try = max(10, self.TRIED * math.exp(self.TRIED_POWER * math.log(t)))
        self._untried = math.inf if self._tried < may_try else -math.inf
        self._fewest_pulls = 0 if self._noisy else math.sqrt(t) / (5 * tens)  # a rare prize may be hiding

    def score(self, arm: int) -> float:
        rest = self._seen.count + 1 - self._last_pull[arm]
        variance = self._filters.variance[arm] * (1 + self._staleness * rest)
        variance += self._filters.drift * rest + self._doubt * squared(rest)
        # The less is known of an arm, the more it is taken to be like the others.
        mean = self._centre + (self._filters.mean[arm] - self._centre) / (1 + variance * self._precision)
        radius = squared(self._width * variance) / (variance + self._settled)

        bound, seen = mean + math.sqrt(radius * self._noise_of(arm)), self._seen
        if seen.two_valued:
            bound = seen.lowest + (seen.highest - seen.lowest) * _wilson(seen.as_probability(mean), radius)
        is_owed = self.counts[arm] < max(self._fewest_pulls, self._owed[arm])
        return self._untried if self.counts[arm] == 0 else math.inf if is_owed else bound

    def observe(self, arm: int, reward: float) -> None:
        is_outlier = self.counts[arm] > 0 and self._seen.is_outlier(reward)
        reward, before = self._seen.add(reward, is_outlier), self._filters.mean[arm]
        if is_outlier and reward > before:
            self._owed[arm] = self.counts[arm] + RECHECKS
        rest, self._last_pull[arm] = self._seen.count - self._last_pull[arm], self._seen.count
        self.counts[arm] += 1
        self._tried += self.counts[arm] == 1
        self._noisy = self._noisy or (self.counts[arm] > 1 and reward != before)

        if self.counts[arm] == 1 or not self._noisy:
            self._filters.start_arm(arm, reward, self.counts[arm], self._seen)
        else:
            loudness = self._noise_of(arm) / (self._filters.noise + TINY)
            self._learn_noise(arm, reward - before, rest)
            self._filters.update(arm, reward, rest, self._doubt * squared(rest), loudness, self._seen)
        self.values[arm] = self._seen.first + self._filters.mean[arm]
        self._sum += self._filters.mean[arm] - before
        self._squares += squared(self._filters.mean[arm]) - squared(before)

    def _noise_of(self, arm: int) -> float:
        return self._filters.noise + self._own_share[arm] * (self._own_noise[arm] - self._filters.noise)

    def _learn_noise(self, arm: int, error: float, rest: float) -> None:
        expected = self._filters.variance[arm] + self._filters.drift * rest + self._doubt * squared(rest)
        errors = self.counts[arm] - 1
        self._own_noise[arm] += (squared(error) / (1 + expected) - self._own_noise[arm]) / min(
            errors, OWN_MEMORY
        )
        self._own_share[arm] = errors / (errors + LENT)


def _wilson(probability: float, radius: float) -> float:
    """The largest q with (q − p)² ≤ radius · q(1 − q): Wilson's (1927) upper bound."""
    p = min(max(probability, 0.0), 1.0)
    return (p + radius / 2 + math.sqrt(radius * (p * (1 - p) + radius / 4))) / (1 + radius)
