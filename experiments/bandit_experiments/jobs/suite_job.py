"""Checked cases with their agents, played as one."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from bandit_experiments.jobs.job import Job, Loop, play_jobs
from bandit_experiments.results.suite import Suite
from bandit_experiments.simulation.budget import results_bytes
from bandit_experiments.simulation.free_memory import free_memory
from bandit_experiments.study.case import Case
from bandit_experiments.study.experiment import RUNS, WINDOW
from bandit_experiments.study.grids import MAX_GRID, swept_keywords
from bandit_experiments.study.roster import check_name, count_players
from gym_bandits.core.settings import Number

Agents = Mapping[str, Any] | Callable[[Case], Mapping[str, Any]]

MAX_PAIRS = 100_000  # of a case and an agent or a candidate


class SuiteJob:
    """Making one checks everything that can be checked, and does no work."""

    def __init__(
        self,
        cases: Mapping[str, Case],
        agents: Agents,
        *,
        runs: int = RUNS,
        seed: int = 0,
        window: int = WINDOW,
        loop: Loop = "auto",
        workers: int | None = None,
    ) -> None:
        _check_cases(cases)
        rosters = _rosters(cases, agents)
        experiments = {}
        for name, case in cases.items():
            with _naming(name):
                experiments[name] = case.experiment(runs, seed, window)
        memory = free_memory(), sum(results_bytes(experiments[name], len(rosters[name])) for name in cases)
        self.jobs: dict[str, Job] = {}
        for name in cases:
            with _naming(name):
                self.jobs[name] = Job(experiments[name], rosters[name], loop, workers, memory)
        self.swept = swept_keywords(cases, experiments)

    def play(self, executor: Executor | None, out: Path | None, neighbours: Iterable[Path] = ()) -> Suite:
        return Suite(play_jobs(self.jobs, self.swept, executor, out, neighbours), self.swept)


def _check_cases(cases: Mapping[str, Case]) -> None:
    if not isinstance(cases, Mapping):
        raise TypeError(
            f"cases must be a dict of names and Cases, such as a grid, got {type(cases).__name__}"
        )
    Number(1, MAX_GRID, whole=True)("the number of cases", len(cases))
    for name, case in cases.items():
        check_name("a case", name)
        if not isinstance(case, Case):
            raise TypeError(f"case {name!r} must be a Case(env_id, ...), got {type(case).__name__}")


def _rosters(cases: Mapping[str, Case], agents: Agents) -> dict[str, Mapping[str, Any]]:
    """Each case's agents."""
    rosters, pairs = {}, 0
    for name, case in cases.items():
        with _naming(name):
            rosters[name] = agents(case) if callable(agents) else agents
            pairs += count_players(rosters[name])
        if pairs > MAX_PAIRS:
            raise ValueError(
                f"cases × agents, candidates included, may be up to {MAX_PAIRS:,}, and the first "
                f"{len(rosters):,} of {len(cases):,} cases make {pairs:,}: use fewer of either"
            )
    return rosters


@contextlib.contextmanager
def _naming(case: str) -> Iterator[None]:
    """Says which case a refusal is about."""
    try:
        yield
    except (TypeError, ValueError) as error:
        raise (TypeError if isinstance(error, TypeError) else ValueError)(
            f"case {case!r}: {error}"
        ) from error
