"""Weak regret (Auer, Cesa-Bianchi, Freund and Schapire, 2002): the loss against the best single arm.

It is an agent's regret, less that of the arm which is best to pull at every step. An action never changes a
bandit, so that arm's regret comes from the true values alone, and is the same for all agents.
"""

import contextlib

import numpy as np

from bandit_experiments.results.trace import experiment_of
from bandit_experiments.simulation.gym_loop import make_vec
from bandit_experiments.storage.identity import Identifier
from bandit_experiments.storage.provenance import Setup
from bandit_experiments.study.experiment import Experiment, run_seeds
from gym_bandits.core.arrays import Floats

VALUES_PER_BATCH = 100_000
CANNOT = "weak_regret needs the true values to be played again, but"


def regret_of_the_best_arm(setup: Setup, experiment: Experiment | None) -> Floats:
    """One value a run. Results from a file have no `experiment`, so it is made again from `setup`."""
    experiment = experiment or _rebuilt(setup)
    _check_unchanged(setup, experiment)
    seeds = run_seeds(setup.seed, range(setup.runs)).tolist()
    size = max(1, VALUES_PER_BATCH // experiment.n_arms)
    batches = (seeds[first : first + size] for first in range(0, setup.runs, size))
    return np.concatenate([_regret_of_each_arm(experiment, batch).min(axis=1) for batch in batches])


def _regret_of_each_arm(experiment: Experiment, seeds: list[int]) -> Floats:
    """[run, arm]: the regret of pulling that arm at every step."""
    regrets, actions = np.zeros((len(seeds), experiment.n_arms)), np.zeros(len(seeds), np.int64)
    with contextlib.closing(make_vec(experiment, len(seeds))) as env:
        env.reset(seed=seeds)  # type: ignore[arg-type]
        for _ in range(experiment.steps):
            *_, info = env.step(actions)
            values = np.asfortranarray(info["true_values"])  # for a quick maximum over few arms
            regrets += values.max(axis=1, keepdims=True) - values
    return regrets


def _rebuilt(setup: Setup) -> Experiment:
    try:
        return experiment_of(setup, {})
    except ValueError as error:
        raise ValueError(
            f"{CANNOT} {setup.env_id} cannot be made from the file alone. Import the code that registers it, "
            "or call run again with the same out folder"
        ) from error


def _check_unchanged(setup: Setup, experiment: Experiment) -> None:
    """Refuse an environment whose true values may differ from those that the agents met."""
    if not experiment.native:
        raise ValueError(
            f"{CANNOT} {setup.env_id} has wrappers or comes from another package, "
            "so they may depend on the actions"
        )
    then, now = setup.env_identity, Identifier().of_environment(experiment)
    if not (now["users_code"] or (then and then["users_code"])):
        return  # our own ids keep their numbers in every release
    if not then or then["digest"] != now["digest"]:
        raise ValueError(
            f"{CANNOT} the code of {setup.env_id}, or what it runs on, has changed since: run the study again"
        )
    seeds = run_seeds(setup.seed, range(1)).tolist()
    if not np.array_equal(_regret_of_each_arm(experiment, seeds), _regret_of_each_arm(experiment, seeds)):
        raise ValueError(f"{CANNOT} {setup.env_id} uses random numbers that do not come from the run's seed")
