"""From a study file, or an id, to a checked job."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bandit_agents import Policy
from bandit_experiments.cli.cases import Family, find_id
from bandit_experiments.cli.catalogue import Catalogue
from bandit_experiments.cli.entries import agents_of
from bandit_experiments.cli.names import with_keys, within
from bandit_experiments.cli.standard import standard_study
from bandit_experiments.jobs.job import Job
from bandit_experiments.jobs.suite_job import SuiteJob
from bandit_experiments.study.case import Case
from bandit_experiments.study.experiment import RUNS, WINDOW, Experiment
from bandit_experiments.study.grids import MAX_GRID
from bandit_experiments.study.tuning import Tuned

KEYS = "env", "runs", "steps", "seed", "window", "env_kwargs", "cases", "agents"
MAX_BYTES = 10**6


def make_job(
    target: str,
    agents: Sequence[str],
    sizes: Mapping[str, Any],
    workers: int | None,
    catalogue: Catalogue | None = None,
) -> Job | SuiteJob:
    """`agents` and `sizes` are from the command line, and replace the study's own."""
    catalogue = catalogue or Catalogue.built_in()
    is_file = target.lower().endswith(".toml") or Path(target).is_file()
    study = _read(Path(target)) if is_file else standard_study(find_id(target, catalogue))
    with within(target):
        study = with_keys("key", study, KEYS) | dict(sizes)
        families = _families(study, catalogue, Path(target).parent, sizes)
        if (n_cases := sum(family.size for family in families.values())) > MAX_GRID:
            raise ValueError(f"that makes {n_cases:,} cases, and a study may have {MAX_GRID:,}")
        first = next(iter(families.values()))
        entries = _listed(study.get("agents", standard_study(first.env_id)["agents"]))
        placed = [(f"agents #{number}", entry) for number, entry in enumerate(entries, 1)]
        own = agents_of(placed, catalogue, 1 if agents else n_cases)
    chosen = agents_of([(f"--agent {text[:100]!r}", text) for text in agents], catalogue, n_cases) or own
    defaults = {"runs": RUNS, "seed": 0, "window": WINDOW}
    shared = {key: study.get(key, default) for key, default in defaults.items()}
    with within(target):
        cases = _cases(families)
        if "cases" not in study and not first.sweeps:
            [case] = cases.values()
            experiment = case.experiment(**shared)
            _check_rewards(experiment, chosen)
            return Job(experiment, chosen, "auto", workers)
        suite = SuiteJob(cases, chosen, **shared, loop="auto", workers=workers)
        for job in suite.jobs.values():
            _check_rewards(job.experiment, chosen)
        return suite


def _read(path: Path) -> dict[str, Any]:
    with within(path):
        try:
            with path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
            if len(data) > MAX_BYTES:
                raise ValueError("a study file may hold at most 1 MB")
            return tomllib.loads(data.decode("utf-8-sig"))
        except OSError as error:
            raise ValueError(f"cannot read it: {error.strerror}") from None
        except UnicodeDecodeError:
            raise ValueError("is not UTF-8 text; save it with the encoding UTF-8") from None
        except tomllib.TOMLDecodeError as error:
            raise ValueError(f"is not valid TOML: {error}") from None


def _listed(entries: object) -> list[Any]:
    """[agents] with single brackets is a list of one."""
    return entries if isinstance(entries, list) else [entries]


def _families(
    study: Mapping[str, Any], catalogue: Catalogue, folder: Path, sizes: Mapping[str, Any]
) -> dict[str, Family]:
    """By their place in the file."""
    if "cases" not in study:
        return {"": Family.of(study, {}, catalogue, folder)}
    if study["cases"] == []:
        raise ValueError("cases must list at least one case")
    families = {}
    for number, case in enumerate(_listed(study["cases"]), 1):
        with within(place := f"cases #{number}"):
            family = families[place] = Family.of(study, case, catalogue, folder)
        if "steps" in sizes:
            family.settings["steps"] = sizes["steps"]
    return families


def _cases(families: Mapping[str, Family]) -> dict[str, Case]:
    cases: dict[str, Case] = {}
    for place, family in families.items():
        with within(place):
            made = family.cases(among_others=len(families) > 1)
            if twice := made.keys() & cases.keys():
                raise ValueError(f"two cases have the name {min(twice)!r}; give each a name of its own")
        cases.update(made)
    return made if len(families) == 1 else cases  # a grid knows what it sweeps


def _check_rewards(experiment: Experiment, agents: Mapping[str, Any]) -> None:
    """Gaussian noise leaves [0, 1] sooner or later, and later would waste the work before it."""
    if experiment.problem and np.any(experiment.problem.reward_std):
        for name, entry in agents.items():
            for agent in entry.candidates.values() if isinstance(entry, Tuned) else [entry]:
                if isinstance(agent, Policy) and agent.accepted_rewards() == (0, 1):
                    raise ValueError(
                        f"{name} needs rewards in [0, 1], but {experiment.env_id} pays Gaussian ones"
                    )
