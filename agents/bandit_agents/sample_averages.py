"""Each arm's average reward: of all its rewards, of a sliding window, with a discount, or since a restart."""

import math
from dataclasses import field
from typing import Annotated, Any, ClassVar

from bandit_agents.detectors.detector import Detector
from bandit_agents.forgetting import Discounting, Restarts, SlidingWindow, Totals
from bandit_agents.policy import Policy, only_with, per_arm, variable
from gym_bandits.core.settings import Number


def _detector(name: str, value: object) -> Detector | None:
    if value is None or isinstance(value, Detector):
        return value
    raise ValueError(f"{name} must be a change detector, such as GLR(0.01, 0.01), got {value!r}")


Window = Annotated[int | None, Number(1, 1e18, whole=True, optional=True)]
Discount = Annotated[float | None, Number(0, 1, above=True, optional=True)]
Restart = Annotated[Detector | None, _detector]

WAYS_TO_FORGET = "window", "discount", "restart"


class SampleAverages(Policy):
    """A policy that keeps `counts`, `values` and `log_t`, so that a subclass need only write `score`.

    With `window` it remembers that many steps. With `discount` it multiplies all counts by that at each
    step. With `restart`, a change detector, it remembers each arm's rewards since that arm's last restart.
    t is then the sum of the remembered counts, plus one.
    """

    window: Window = field(default=None, kw_only=True)
    discount: Discount = field(default=None, kw_only=True)
    restart: Restart = field(default=None, kw_only=True)

    values = per_arm(0, read_only=True)  # Q(a)
    counts = per_arm(0, read_only=True)  # N(a)
    log_t = variable(0)  # ln t

    _sums = per_arm(0)
    _totals: ClassVar[Any] = Totals()

    fixed_settings = WAYS_TO_FORGET

    def prepare(self) -> None:
        self.log_t = math.log(self._totals.steps())

    @only_with("restart")
    def pick(self, best: int) -> int:
        if self.restart is not None:
            return self.restart.pick(best)
        return best

    @only_with("discount")
    def age(self, arm: int) -> None:
        if self.discount is not None:
            self._totals.age(self.counts, self._sums, arm)

    def observe(self, arm: int, reward: float) -> None:
        other = self._totals.add(self.counts, self._sums, arm, reward)
        self._estimate(arm)
        if other != arm:
            self._estimate(other)
        if self.restart is not None:
            for changed in self.restart.arms_to_restart(arm, reward):
                self._totals.clear(self.counts, self._sums, changed)
                self._estimate(changed)

    def _estimate(self, arm: int) -> None:
        self.values[arm] = self._sums[arm] / self.counts[arm] if self.counts[arm] else 0.0  # 2.1

    def __init_subclass__(cls, **keywords: object) -> None:
        super().__init_subclass__(**keywords)
        cls._totals = _totals_for(cls)  # for a constructor that leaves the settings at their defaults

    def __setattr__(self, name: str, value: object) -> None:
        if value is not None and name in WAYS_TO_FORGET:
            for other in WAYS_TO_FORGET:
                if other != name and (given := vars(self).get(other)) is not None:
                    raise ValueError(f"give {other} or {name}, not both: got {given!r} and {value!r}")
        super().__setattr__(name, value)
        if name in WAYS_TO_FORGET:
            super().__setattr__("_totals", _totals_for(self))


def _totals_for(settings: SampleAverages | type[SampleAverages]) -> Totals:
    if settings.window is not None:
        return SlidingWindow(settings.window)
    if settings.discount is not None:
        return Discounting(settings.discount)
    return Totals() if settings.restart is None else Restarts()
