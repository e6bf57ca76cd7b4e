"""How a true value becomes a reward. A step's luck is the same for any arm. `self` is the batch."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gym_bandits.compiler.jit import inlined, jitable
from gym_bandits.compiler.primitives import assume, for_each, one_run, pointer_to
from gym_bandits.core.checks import ANY_REWARD
from gym_bandits.core.philox import normal_pair, philox, uniform
from gym_bandits.core.streams import REWARD
from gym_bandits.problems.loops import as_value, local_of
from gym_bandits.problems.step import ACTIONS, REGRETS, REWARDS, BadReward


@jitable
def _next_words(run: int, self: Any) -> Any:
    """Moves the run on to its next step."""
    self._batch_steps[run] += 1
    return philox(self._batch_keys[run], REWARD, self._batch_steps[run], 0)


@jitable
def _draw_uniform(run: int, self: Any) -> None:
    self._batch_luck[run] = uniform(_next_words(run, self)[0])


@inlined
def _advance_to_uniform(self: Any) -> None:
    for_each(self._n_runs, _draw_uniform, (self,))


@jitable
def _draw_words(run: int, self: Any) -> None:
    self._batch_words[run], self._batch_words[self._n_runs + run], _, _ = _next_words(run, self)


@jitable
def _make_normal(run: int, self: Any) -> None:
    self._batch_luck[run] = normal_pair(self._batch_words[run], self._batch_words[self._n_runs + run])[0]


@inlined
def _advance_to_normal(self: Any) -> None:
    for_each(self._n_runs, _draw_words, (self,))
    for_each(self._n_runs, _make_normal, (self,))


@jitable
def _pulled(self: Any) -> tuple[Any, Any, Any]:
    """The actions, the rewards and the regrets. The rewards hold the values pulled for now."""
    control, runs = self._batch_control, self._n_runs
    actions, rewards = pointer_to(control[ACTIONS], 0), pointer_to(control[REWARDS], 0.0)
    for run in range(runs):  # gathered apart, so that the next loop vectorises
        rewards[run] = self._batch_values[actions[run] * runs + run]
    return actions, rewards, pointer_to(control[REGRETS], 0.0)


@jitable
def _bernoulli(run: int, self: Any, actions: Any, rewards: Any, regrets: Any) -> None:
    value = rewards[run]
    rewards[run] = 1.0 if self._batch_luck[run] < value else 0.0
    regrets[run] = self._batch_best_value[run] - value


@inlined
def _pay_bernoulli(self: Any) -> None:
    for_each(self._n_runs, _bernoulli, (self, *_pulled(self)))


@jitable
def _gaussian(run: int, self: Any, actions: Any, rewards: Any, regrets: Any) -> None:
    value, std = rewards[run], self._batch_stds[actions[run]] if self._batch_stds_differ else self._batch_std
    rewards[run] = value + self._batch_luck[run] * std
    regrets[run] = self._batch_best_value[run] - value


@inlined
def _pay_gaussian(self: Any) -> None:
    for_each(self._n_runs, _gaussian, (self, *_pulled(self)))


@jitable
def _own(run: int, self: Any, actions: Any, rewards: Any, regrets: Any) -> None:
    value, arm = rewards[run], int(actions[run])
    assume((arm >= 0) & (arm < self.n_arms))
    rewards[run] = reward = as_value(one_run(self, run, local_of(self, run, REWARD)).pay(value, arm))
    regrets[run] = self._batch_best_value[run] - value
    if not np.abs(reward) <= ANY_REWARD[1]:
        raise BadReward


@inlined
def _pay_own(self: Any) -> None:
    for_each(self._n_runs, _own, (self, *_pulled(self)))


class Rewards(NamedTuple):
    """A kind of reward: its two stages, and the range that it is sure to lie in."""

    advance: Callable[[Any], None]
    pay: Callable[[Any], None]
    range: tuple[float, float]


BERNOULLI = Rewards(_advance_to_uniform, _pay_bernoulli, (0.0, 1.0))
GAUSSIAN = Rewards(_advance_to_normal, _pay_gaussian, ANY_REWARD)
OWN = Rewards(_advance_to_uniform, _pay_own, ANY_REWARD)  # from a walk's `pay`, which draws for itself
