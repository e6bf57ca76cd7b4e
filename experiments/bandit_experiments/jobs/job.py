"""A checked experiment with its agents, and how one or many are played to the end."""

import contextlib
import copy
import dataclasses
import os
import statistics
from collections.abc import Generator, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, Literal

from bandit_experiments.jobs.collecting import collect
from bandit_experiments.jobs.notices import tell_of_unfollowed_code
from bandit_experiments.results.results import Results, study_of
from bandit_experiments.simulation import compiled_loop
from bandit_experiments.simulation.budget import Budget, results_bytes
from bandit_experiments.simulation.free_memory import free_memory
from bandit_experiments.simulation.tasks import Task, has_users_code, is_users_env, plan
from bandit_experiments.simulation.workers import Stage, Tallies, Threads, play_all
from bandit_experiments.storage.provenance import Setup
from bandit_experiments.storage.store import Store, locked
from bandit_experiments.study.experiment import Experiment
from bandit_experiments.study.roster import check_can_be_sent, copies_of, players_of
from bandit_experiments.study.tuning import Tuned, edges_of, trial_name
from gym_bandits.core.settings import Number, OneOf

Loop = Literal["auto", "gym", "compiled"]

TUNING_SEED_SHIFT = 2**64  # different seeds share no runs

check_workers = Number(1, 4096, whole=True, optional=True)


class Job:
    """Making one checks everything that can be checked, and does no work.

    `memory` is for a case of a suite: the bytes that are free, and those that all the cases' results take.
    """

    def __init__(
        self,
        experiment: Experiment,
        agents: Mapping[str, Any],
        loop: Loop,
        workers: int | None,
        memory: tuple[int, int] | None = None,
    ) -> None:
        self.players = players_of(agents)
        OneOf("auto", "gym", "compiled")("loop", loop)
        self.experiment, self.agents = experiment, dict(agents)
        self.tuned = {name: agent for name, agent in agents.items() if isinstance(agent, Tuned)}
        self.compiled = {
            name: _is_compiled(experiment, name, agent, loop) for name, agent in self.players.items()
        }
        workers = check_workers("workers", workers)
        # To ask for threads is to say that one's own code is safe on them.
        self.keep_code_here = workers is None and has_users_code(experiment, self.players.values())
        self.workers = workers or (1 if is_users_env(experiment) else _cores())
        free, kept = memory or (free_memory(), results_bytes(experiment, len(agents)))
        tuning_runs = sum(entry.runs * len(entry.candidates) for entry in self.tuned.values())
        self.budget = Budget(experiment, self.players, free, kept + 8 * tuning_runs)
        self.agent_steps = (tuning_runs + len(agents) * experiment.runs) * experiment.steps
        self.setup = Setup.of(experiment, self.players)  # with every candidate

    def play(self, executor: Executor | None, out: Path | None, neighbours: Iterable[Path] = ()) -> Results:
        return play_jobs({"": self}, None, executor, out, neighbours)[""]

    def stages(self, case: str, threads: int, store: Store | None) -> Iterator[Stage]:
        """The tuning, and then the scored runs. After the last stage, `self.results` is there."""
        self._case, self._threads, self._store = case, threads, store
        regrets = yield from self._tune()
        chosen = {name: min(means, key=means.__getitem__) for name, means in regrets.items()}
        players = {name: trial_name(name, chosen[name]) if name in chosen else name for name in self.agents}
        tallies = yield from self._collect(self.experiment, players, tuning=False)
        setup = dataclasses.replace(self.setup.only(players), chosen=chosen, tuning=regrets)
        agents = copies_of({name: self.players[player] for name, player in players.items()})
        edges = {name: edges_of(self.tuned[name], winner) for name, winner in chosen.items()}
        self.results = Results(setup, tallies, edges=edges, agents=agents, experiment=self.experiment)

    def _tune(self) -> Generator[Stage, None, dict[str, dict[str, float]]]:
        """Each candidate's mean regret in a study on other seeds."""
        trials: Tallies = {}
        for runs in {entry.runs for entry in self.tuned.values()}:
            other = copy.copy(self.experiment)
            other.runs, other.seed = runs, other.seed + TUNING_SEED_SHIFT
            entries = {name: entry for name, entry in self.tuned.items() if entry.runs == runs}
            candidates = [trial_name(name, each) for name in entries for each in entries[name].candidates]
            trials |= yield from self._collect(other, {name: name for name in candidates}, tuning=True)
        means = {name: statistics.fmean(tally.finals[0]) for name, tally in trials.items()}
        return {
            name: {each: means[trial_name(name, each)] for each in entry.candidates}
            for name, entry in self.tuned.items()
        }

    def _collect(
        self, experiment: Experiment, players: Mapping[str, str], tuning: bool
    ) -> Generator[Stage, None, Tallies]:
        """`players` maps the names that they play under to their names in `self.players`."""
        agents = {name: self.players[player] for name, player in players.items()}
        compiled = {name: self.compiled[player] for name, player in players.items()}

        def tasks_for(missing: Mapping[str, list[range]]) -> list[Task]:
            tasks = plan(experiment, agents, compiled, missing, self.workers, tuning)
            return [
                dataclasses.replace(task, case=self._case) for task in self.budget.fit(tasks, self._threads)
            ]

        setup = dataclasses.replace(self.setup.only(players), runs=experiment.runs, seed=experiment.seed)
        return collect(setup, tasks_for, self._store, tuning)


def play_jobs(
    jobs: Mapping[str, Job],
    swept: Mapping[str, Mapping[str, object]] | None,
    executor: Executor | None,
    out: Path | None,
    neighbours: Iterable[Path] = (),
) -> dict[str, Results]:
    """The cases of a `Study`. Runs that are stored in `out` or in the folders `neighbours` are not played."""
    for job in jobs.values() if executor is not None else ():
        check_can_be_sent(job.players)
    wanted = max(job.workers for job in jobs.values())
    room = min(job.budget.most_workers() for job in jobs.values())
    threads = Threads(min(wanted, room), any(job.keep_code_here for job in jobs.values()))
    with locked(out) if out else contextlib.nullcontext():
        store = Store(out, neighbours) if out else None
        if store:
            tell_of_unfollowed_code(job.setup for job in jobs.values())
        stages = [job.stages(case, threads.workers, store) for case, job in jobs.items()]
        play_all(stages, sum(job.agent_steps for job in jobs.values()), threads, executor)
        results = {case: job.results for case, job in jobs.items()}
        if store:
            store.finish(study_of(results, swept))
    return results


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _is_compiled(experiment: Experiment, name: str, agent: object, loop: Loop) -> bool:
    reason = compiled_loop.why_not_compiled(experiment, agent)
    if reason and loop == "compiled":
        raise ValueError(f'loop="compiled" cannot play {name!r}: {reason}; use loop="auto" or "gym"')
    return loop != "gym" and not reason
