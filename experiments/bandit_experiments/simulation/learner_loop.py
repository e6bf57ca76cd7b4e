"""A `Learner`'s loop is its own, so its environment keeps the score."""

import contextlib
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_experiments.measures.recorder import Outcomes
from bandit_experiments.measures.tally import Tally
from bandit_experiments.simulation.gym_loop import Scorer, check_step
from bandit_experiments.study.experiment import Experiment
from bandit_experiments.study.learner import Learner

BLOCK_STEPS = 1024  # kept before the recorder takes them
FEWEST_SPARE_STEPS = 2048  # one of PPO's rollouts


class _Stop(BaseException):
    """Ends a learner. It is not an `Exception`, so that a learner's own handlers let it through."""


class ScoredEnv(gym.Wrapper[Any, Any, Any, Any]):
    """One run, which no `reset` can restart or reseed. After it come ordinary episodes, which do not count.

    Those let a learner finish a rollout and return. One that goes on and on is stopped.
    """

    def __init__(self, experiment: Experiment, seed: int, tick: Callable[[int], None]) -> None:
        super().__init__(gym.make(experiment.spec, **experiment.make_keywords))
        self._experiment, self._tick = experiment, tick
        self._most_steps = experiment.steps + max(experiment.steps, FEWEST_SPARE_STEPS)
        self._rows: list[tuple[float, float, bool, float]] = []
        self._latest, self._ended = self.env.reset(seed=seed), False
        self.error: Exception | None = None  # of the study, and not the learner's to handle
        self.scorer, self.steps_taken = Scorer(experiment, agents=1, runs=1), 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        if self.steps_taken >= self._experiment.steps:
            self._latest, self._ended = self.env.reset(seed=seed, options=options), False
        observation, info = self._latest
        return observation, dict(info)

    def step(self, action: object) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        if self.steps_taken == self._most_steps or self.error is not None:
            raise _Stop
        if self._ended:  # a problem may mean nothing past its horizon
            self.reset()
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._latest, self._ended = (observation, info), terminated or truncated
        self.steps_taken += 1
        scored = self.steps_taken <= self._experiment.steps
        try:
            if scored:
                self._score(float(reward), info)
            self._tick(int(scored))
        except Exception as error:
            self.error = error
            raise _Stop from None
        return observation, reward, terminated, truncated, info

    def _score(self, reward: float, info: dict[str, Any]) -> None:
        check_step(self._experiment, self.steps_taken, self._ended, info)
        best_value = np.maximum.reduce(info["true_values"], axis=None) if self.scorer.bernoulli else np.nan
        self._rows.append((reward, info["regret"], not info["is_optimal"], best_value))
        if len(self._rows) == BLOCK_STEPS or self.steps_taken == self._experiment.steps:
            rewards, regrets, misses, best_values = np.array(self._rows, np.float64).T.copy()[..., None, None]
            self.scorer.record(Outcomes(rewards, regrets, misses), best_values[:, 0])
            self._rows.clear()


def play(
    experiment: Experiment, name: str, learner: Learner, seed: int, tick: Callable[[int], None]
) -> Tally:
    short_seed = seed % 2**32  # NumPy's global generator, which many learners seed, takes no more
    with ScoredEnv(experiment, seed, tick) as env, contextlib.suppress(_Stop):
        env.action_space.seed(short_seed)
        learner.train(env, short_seed)
    if env.error is not None:
        raise env.error
    if env.steps_taken < experiment.steps:
        raise ValueError(
            f"the learner {name!r} stopped after {env.steps_taken:,} of {experiment.steps:,} steps: "
            "train it for longer, or give fewer steps"
        )
    return env.scorer.recorder.tallies()[0]
