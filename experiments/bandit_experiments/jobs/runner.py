"""`run` and `run_suite`: compare agents on one bandit, or on many."""

from collections.abc import Mapping
from concurrent.futures import Executor
from os import PathLike
from pathlib import Path
from typing import Any

from bandit_experiments.jobs.job import Job, Loop
from bandit_experiments.jobs.suite_job import Agents, SuiteJob
from bandit_experiments.results.results import Results
from bandit_experiments.results.suite import Suite
from bandit_experiments.study.case import Case
from bandit_experiments.study.experiment import RUNS, WINDOW, Experiment


def run(
    env_id: str,
    agents: Mapping[str, Any],
    *,
    runs: int = RUNS,
    steps: int | None = None,
    seed: int = 0,
    env_kwargs: Mapping[str, Any] | None = None,
    window: int = WINDOW,
    loop: Loop = "auto",
    workers: int | None = None,
    out: str | PathLike[str] | None = None,
    executor: Executor | None = None,
) -> Results:
    """Play `runs` episodes of `steps` steps with a copy of each agent, all on the same problems.

    Args:
        env_id: Any registered id whose `info` has this package's keys.
        agents: Names, and objects with `reset`, `act` and `update`, `Learner`s, or `Tuned` entries.
        runs: Independent episodes for each agent.
        steps: The length of each; by default the id's horizon.
        seed: With a run's index, it decides all of that run's random numbers.
        env_kwargs: Keywords for the environment.
        window: The steps that `window_reward_rate` looks back over.
        loop: "gym" for the standard `reset`/`step` loop, "compiled" for the compiled one, or "auto" for the
            compiled one wherever it can play. All give the same numbers.
        workers: Threads. By default built-in agents get one for each core, and your own Python code runs in
            the calling thread alone, in a fixed order. A number above 1 puts your code on the threads too.
        out: A folder that keeps finished work, and gets this study's `results.npz`. Only the runs that it
            lacks are played, so the same call goes on from there after a break.
        executor: Plays the tasks in place of our threads: a process pool, or a Dask client's executor.
    """
    experiment = Experiment(env_id, dict(env_kwargs or {}), runs, steps, seed, window)  # type: ignore[arg-type]
    return Job(experiment, agents, loop, workers).play(executor, None if out is None else Path(out))


def run_suite(
    cases: Mapping[str, Case],
    agents: Agents,
    *,
    runs: int = RUNS,
    seed: int = 0,
    window: int = WINDOW,
    loop: Loop = "auto",
    workers: int | None = None,
    out: str | PathLike[str] | None = None,
    executor: Executor | None = None,
) -> Suite:
    """`run` on each case, with the workers, the executor and the folder shared by all.

    Args:
        cases: Names and `Case`s, such as a `grid` of them.
        agents: As for `run`, or a function that gives the agents for a `Case`. Each case is tuned by itself.

    The other arguments are those of `run`.

    >>> from bandit_agents import UCB
    >>> from bandit_experiments import grid
    >>> cases = grid(Case, "Bandit10-Stationary-v0", n_arms=[2, 5], steps=100)
    >>> run_suite(cases, {"UCB": UCB()}, runs=10)["n_arms=5"].agents
    ['UCB']
    """
    job = SuiteJob(cases, agents, runs=runs, seed=seed, window=window, loop=loop, workers=workers)
    return job.play(executor, None if out is None else Path(out))
