"""One policy's batch of runs: its memory, its clock, and its steps."""

import copy
from typing import Any, ClassVar, Protocol

import numpy as np

from bandit_agents.machinery import step, tournament
from bandit_agents.machinery.linker import Batch, Linker
from bandit_agents.machinery.selection import SELECTIONS, Selection
from gym_bandits.compiler.jit import Kernel
from gym_bandits.core.arrays import Floats, Ints, Keys, aligned
from gym_bandits.core.checks import all_within
from gym_bandits.core.settings import OneOf
from gym_bandits.methods.errors import named
from gym_bandits.methods.memory import Part, all_memory, attributes_of, restore

WORKSPACE_BYTES = 32 + tournament.BYTES  # for an arm of a run

_INT, _FLOAT = np.dtype(np.int64), np.dtype(np.float64)


def _are_allowed(actions: Ints, n_arms: int, rewards: Floats, low: float, high: float) -> bool:
    return all_within(actions, 0, n_arms - 1) and all_within(rewards, low, high)


_BEGIN, _RATE, _CHOOSE, _LEARN = map(Kernel, (step.begin, step.rate, step.choose, step.learn))
_ARE_ALLOWED = Kernel(_are_allowed)


class Playable(Protocol):
    """What an engine asks of a `Policy`, besides the methods that it compiles."""

    selection: ClassVar[Selection]
    fixed_settings: ClassVar[tuple[str, ...]]

    def accepted_rewards(self) -> tuple[float, float]: ...


class Engine:
    """Its methods take the policy as an argument, so that the two make no cycle of references."""

    _linker: Linker | None

    def __init__(self, policy: Playable, keys: Keys, n_arms: int, horizon: int | None) -> None:
        self.name, self.keys, self.n_arms, self.horizon = type(policy).__name__, keys, n_arms, horizon
        self.reward_range = policy.accepted_rewards()
        self.control = np.array([0] * len(step.STAGES) + [1, 1], np.int64)
        self.fixed = {  # the settings that wait for the next reset
            name: copy.deepcopy(value)
            for name, value in attributes_of(policy).items()
            if name in policy.fixed_settings or isinstance(value, Part)
        }
        self.fixed["selection"] = OneOf(*SELECTIONS)("selection", policy.selection)
        self.memory = {
            path: memory.allocate(owner, n_arms, keys.size) for path, owner, memory in all_memory(policy)
        }
        self._make_workspace()
        self.link(policy)
        self._run(_BEGIN)

    def restart(self, policy: Playable, keys: Keys) -> None:
        """Start as many new runs in the same memory and with the same code, which is far quicker."""
        self.keys[:], self.control[step.T :], self._scores[:], self._rated = keys, 1, 0, False
        for path, owner, memory in all_memory(policy):
            memory.refill(self.memory[path], owner)
        self.link(policy).restart()
        self._run(_BEGIN)

    def show(self, name: str) -> Any:
        """The policy's memory of this name, which its user may then write to at any time."""
        self._shown = True
        if self._linker and self._linker.has_trees:
            self._unlink()
        return self.memory[name,]

    def __getstate__(self) -> dict[str, Any]:
        remade = "actions", "rewards", "_linker"
        return {name: value for name, value in vars(self).items() if name not in remade}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Takes arrays of its own: those that come back from a file may be read-only."""
        vars(self).update(state)
        self.keys, self.control = _own(self.keys), _own(self.control)
        self.memory = {path: _own(held) for path, held in self.memory.items()}
        self._make_workspace()
        self._scores[:], self._rated = state["_scores"], state["_rated"]

    def choose(self, policy: Playable) -> None:
        """Leave each run's action in `actions`."""
        if not self._is_ready:
            self.link(policy)
        self._rated = False
        try:
            _CHOOSE.call(self.control)
        except Exception as error:
            raise self.explained(error) from error.__cause__
        self._rated = True

    def take(self, actions: object, rewards: object) -> bool:
        """Quickly fill `actions` and `rewards`. False unless both are valid arrays of just their types."""
        if not (
            type(actions) is type(rewards) is np.ndarray
            and actions.dtype is _INT
            and rewards.dtype is _FLOAT
            and actions.shape == rewards.shape == self.keys.shape
        ):
            return False
        self.actions[...], self.rewards[...] = actions, rewards
        return _ARE_ALLOWED.call(self.actions, self.n_arms, self.rewards, *self.reward_range)

    def learn(self, policy: Playable) -> None:
        """Take in `actions` and `rewards`."""
        if not self._is_ready:
            self.link(policy)
        if not self._rated and self.link(policy).learns_from_probabilities:
            self._scores[:] = self._rating(policy)
        self._rated = False
        try:
            _LEARN.call(self.control)
        except Exception as error:
            raise self.explained(error) from error.__cause__

    def probabilities(self, policy: Playable) -> Floats:
        """The probability[arm, run] that the scores give each arm."""
        if self.link(policy).rating_draws:
            raise TypeError(f"{self.name} draws its scores at random, so they give no probabilities")
        scores = self._rating(policy)
        if self.fixed["selection"] != "highest":
            return scores
        if np.isnan(scores).any():
            raise self._bad_score(scores)
        best = scores == scores.max(axis=0)
        return np.asarray(best / best.sum(axis=0))

    def link(self, policy: Playable) -> Linker:
        """Make `control` ready for `step.choose` and `step.learn`."""
        if self._linker is None:
            batch = Batch(self.control, self.keys, self.actions, self.rewards, self._scores, self.horizon)
            self._linker = Linker(policy, self.fixed, self.memory, batch, self._shown)
            self._is_ready = not self._linker.tables  # else each step first looks for an edited schedule
        self._linker.follow_schedules()
        return self._linker

    def follow(self, name: str, old: object, new: object) -> None:
        """Take a change of one of the policy's attributes."""
        if isinstance(new, Part):
            self.fixed.setdefault(name, old)
        if name not in self.fixed and self._linker and not self._linker.follow(name, new):
            self._unlink()

    def explained(self, error: Exception) -> Exception:
        """An error of a stage, in words that name the policy."""
        when = f"at step {self.control[step.T]}"
        if isinstance(error, step.BadPick):
            return ValueError(f"{self.name}.pick returned no arm from 0 to {self.n_arms - 1} {when}")
        return (
            self._bad_score(self._linker.scores if self._linker else self._scores)
            if isinstance(error, step.BadScore)
            else named(error, self.name, when)
        )

    def _bad_score(self, scores: Floats) -> ValueError:
        nans = np.isnan(scores).any(axis=1)
        fault = "a negative weight, or no finite sum above 0"
        if nans.any():
            fault = f"NaN, or no number, for arm {nans.argmax()}"
        return ValueError(f"{self.name}.score gave {fault} at step {self.control[step.T]}")

    def _rating(self, policy: Playable) -> Floats:
        """The scores or probabilities that the next choice will use. Working them out changes nothing."""
        linker, scores = self.link(policy), self._scores.copy()
        saved = {path: held.copy() for path, held in self.memory.items() if linker.rating_writes}
        try:
            self._run(_RATE)
            return linker.scores.copy()
        finally:
            if not linker.has_trees:  # whose scores are kept up to date from here on
                self._scores[:] = scores
            for path, held in saved.items():
                restore(self.memory[path], held)

    def _run(self, kernel: Kernel[[Ints], None]) -> None:
        try:
            kernel.call(self.control)
        except Exception as error:
            raise self.explained(error) from error.__cause__

    def _make_workspace(self) -> None:
        self.actions, self.rewards = aligned(self.keys.shape, np.int64), aligned(self.keys.shape)
        self._scores, self._shown = aligned((self.n_arms, self.keys.size)), False
        self._rated = False  # whether `_scores` are those of a choice that waits for its reward
        self._unlink()

    def _unlink(self) -> None:
        self.control[: len(step.STAGES)] = 0
        self._linker = None
        self._is_ready = False


def _own(held: object) -> Any:
    if not isinstance(held, np.ndarray):
        return held
    array = aligned(held.shape, held.dtype)
    array[...] = held
    return array
