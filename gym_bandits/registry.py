"""The ids. Problems are named by strings, so that registering them imports nothing heavy."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym

ENTRY_POINT = "gym_bandits.envs.single:BanditEnv"
VECTOR_ENTRY_POINT = "gym_bandits.envs.vector:BanditVectorEnv"
PROBLEMS = "gym_bandits.problems"

# id: (problem, horizon)
BUILT_IN = {
    "Bandit10-Stationary-v0": ("stationary:Stationary", 1_000),
    "Bandit10-Drift-v0": ("drift:Drift", 10_000),
    "Bandit10-ReflectedBernoulli-v0": ("reflected:ReflectedBernoulli", 100_000),
    "Bandit10-Bernoulli-v0": ("bernoulli:Bernoulli", 10_000),
    "Bandit10-Switching-v0": ("switching:Switching", 10_000),
    "Bandit4-Restless-v0": ("restless:Restless", 300),
    "Bandit-Table-v0": ("table:Tabulated", None),  # a table ends its own episode
}


def register(
    id: str, drift: Callable[..., Any], *, max_episode_steps: int = 10_000, **keywords: object
) -> None:
    """Register a bandit whose true values move as `drift` says: a subclass of `Walk`, or a function.

    A `gym_bandits.problems.Walk` is compiled. A function `drift(values, t, random)` runs as NumPy.
    `values` is shaped (runs, arms), and `t` holds each run's step, from 1. `random.uniform()` and
    `random.normal()` give one number a run, or with an argument n, shape (runs, n). `drift` returns the new
    values, or changes `values` in place. It must treat each run on its own, and keep no state.

    The keywords are defaults for `make`: `n_arms`, `means`, `reward` ("gaussian" or "bernoulli"),
    `reward_std`, `problem_seed`, and a walk's settings. Without `means` or a walk's `first_value`, Gaussian
    arms start at 0 and Bernoulli arms at i/(K+1).
    """
    from gym_bandits.envs.common import make_problem  # loads Numba, which `import gym_bandits` must not
    from gym_bandits.envs.names import name_of
    from gym_bandits.problems import Walk

    if isinstance(drift, Walk):
        raise TypeError(f"give the class {type(drift).__name__} itself, and its settings as keywords")
    if isinstance(drift, type) and issubclass(drift, Walk):
        problem: Any = name_of(drift)
    else:
        problem, keywords = f"{PROBLEMS}.custom:Custom", {"drift": drift, **keywords}
    make_problem(problem, **keywords)  # so that bad keywords fail here
    _register_problem(id, problem, max_episode_steps, keywords)


def _register_problem(env_id: str, problem: object, horizon: int | None, keywords: dict[str, Any]) -> None:
    gym.register(
        env_id,
        entry_point=ENTRY_POINT,
        vector_entry_point=VECTOR_ENTRY_POINT,
        max_episode_steps=horizon,
        kwargs={"problem": problem, **keywords},
        # The environments check order and input themselves, and each wrapper would slow every step.
        order_enforce=False,
        disable_env_checker=True,
    )


def register_built_in() -> None:
    for env_id, (problem, horizon) in BUILT_IN.items():
        _register_problem(env_id, f"{PROBLEMS}.{problem}", horizon, {})
