"""Compare bandit agents, and get a ranking, figures and a report."""

import contextlib
import hashlib
import json
import logging
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError, Executor
from pathlib import Path
from typing import Annotated, Any, Literal

import gymnasium as gym
import tyro

from bandit_experiments.cli.catalogue import REQUIRED, keywords_of, problem_kind, settings_of
from bandit_experiments.cli.imports import imported
from bandit_experiments.cli.study import make_job
from bandit_experiments.jobs.job import Job, check_workers
from bandit_experiments.jobs.notices import tell
from bandit_experiments.jobs.suite_job import SuiteJob
from bandit_experiments.output.names import REPORT
from bandit_experiments.output.table import Table
from bandit_experiments.results.loading import load
from bandit_experiments.results.results import Results
from bandit_experiments.results.suite import Suite
from bandit_experiments.storage import drawn
from bandit_experiments.storage.archive import RESULTS_FILE
from bandit_experiments.storage.store import PARTS, locked
from bandit_experiments.study.description import as_code, describe
from bandit_experiments.study.experiment import Experiment
from gym_bandits.core.settings import checks_of
from gym_bandits.problems.table import Tabulated

Whole = Annotated[int | float | None, tyro.conf.arg(metavar="N", help_behavior_hint="")]  # 1e5 is one too
Agents = Annotated[
    tyro.conf.UseAppendAction[tuple[str, ...]], tyro.conf.arg(metavar="AGENT", help_behavior_hint="")
]
Folder = Annotated[Path | None, tyro.conf.arg(metavar="DIR", help_behavior_hint="")]
Address = Annotated[str | None, tyro.conf.arg(metavar="ADDRESS", help_behavior_hint="")]
Files = Annotated[
    tyro.conf.UseAppendAction[tuple[Path, ...]],
    tyro.conf.arg(
        name="import",
        metavar="FILE",
        help="A Python file with your own agents, schedules, parts and ids. It is run. Repeatable.",
        help_behavior_hint="",
    ),
]
Format = Annotated[
    Literal["png", "pdf", "svg"], tyro.conf.arg(help="Of the figures; PNGs are written in any case.")
]


def list_all(files: Files = ()) -> None:
    """Show the environments, agents, schedules and parts, with their settings and defaults."""
    with imported(files) as catalogue:
        ids = [[name, _steps_of(name) or "", _spelt(keywords_of(name))] for name in catalogue.ids]
        print(Table(["environment", "steps", "keywords"], ids))
        groups = {"agent": catalogue.agents, "schedule": catalogue.schedules, "part": catalogue.parts}
        for title, kinds in groups.items():
            if rows := [[name, _spelt(settings_of(kind))] for name, kind in kinds.items()]:
                print(f"\n{Table([title, 'settings'], rows)}")


def run(
    study: Annotated[str, tyro.conf.arg(metavar="ID|FILE")],
    /,
    agent: Agents = (),
    runs: Whole = None,
    steps: Whole = None,
    seed: Whole = None,
    workers: Whole = None,
    out: Folder = None,
    scheduler: Address = None,
    files: Files = (),
    format: Format = "png",
) -> None:
    """Run an environment's standard experiment, or a study file. After a break, the same command goes on.

    Args:
        study: An environment's id, or a .toml file.
        agent: Such as "UCB(c=1)", or "Tuned(UCB(c=[0.5, 1]))". Repeatable; replaces the study's own.
        runs: Independent runs for each agent.
        steps: Steps in a run.
        seed: Decides every random number.
        workers: Threads; by default one for each core, and one for your own Python code.
        out: The folder for results; by default one of its own under results/.
        scheduler: A Dask scheduler, whose workers then do the work.
    """
    given = {"runs": runs, "steps": steps, "seed": seed}
    sizes = {
        key: checks_of(Experiment)[key](f"--{key}", value)
        for key, value in given.items()
        if value is not None
    }
    with imported(files) as catalogue:
        job = make_job(study, agent, sizes, check_workers("--workers", workers), catalogue)
        folder = out or _own_folder(job)
        neighbours = [] if out else [other for other in folder.parent.glob("*/") if other != folder]
        with _cluster(scheduler) as executor:
            results = job.play(executor, folder, neighbours)
        with locked(folder):
            page = _draw(results, folder, format)
    _show(results, page)


def report(
    folder: Annotated[Path, tyro.conf.arg(metavar="DIR")], /, files: Files = (), format: Format = "png"
) -> None:
    """Draw a study's table, figures and report again from its stored results.

    Args:
        folder: The folder that holds results.npz.
    """
    if not (folder / RESULTS_FILE).is_file():
        unfinished = "; its study is unfinished, so run that again" if (folder / PARTS).is_dir() else ""
        raise ValueError(f"{folder} is not a folder with a {RESULTS_FILE}{unfinished}")
    with imported(files), locked(folder):
        results = load(folder)
        page = _draw(results, folder, format)
    _show(results, page)


def run_command() -> None:
    """Read the command line, and do as it says."""
    commands: dict[str, Any] = {"list": list_all, "run": run, "report": report}
    tyro.extras.subcommand_cli_from_dict(commands, prog="gym-bandits", description=__doc__)


def _steps_of(env_id: str) -> int | None:
    """The id's horizon, or else the length of its table."""
    own = keywords_of(env_id)["horizon"] if problem_kind(env_id) is Tabulated else None
    return gym.spec(env_id).max_episode_steps or own


def _spelt(settings: Mapping[str, Any]) -> str:
    return ", ".join(
        name if it is REQUIRED else f"{name}={as_code(describe(it))}" for name, it in settings.items()
    )


def _own_folder(job: Job | SuiteJob) -> Path:
    jobs = job.jobs if isinstance(job, SuiteJob) else {"": job}
    study = json.dumps({case: _summary(each) for case, each in jobs.items()})
    kind = "suite" if isinstance(job, SuiteJob) else job.setup.env_id.replace("/", "-").replace(":", "-")
    return Path("results", f"{kind}-{hashlib.sha256(study.encode()).hexdigest()[:8]}")


def _summary(job: Job) -> list[Any]:
    """What was asked for. It leaves out the code, so that a study keeps its folder after an edit."""
    setup = job.setup
    return [
        setup.env_id,
        setup.env_kwargs,
        setup.runs,
        setup.steps,
        setup.seed,
        setup.window,
        setup.agents,
    ]


def _show(results: Results | Suite, page: Path) -> None:
    if isinstance(results, Suite):
        heading, table = results.title, results.table()
    else:
        heading, table = results.setup.heading, results.ranking()
    print(f"{heading}\n\n{table}\n\nThe report is {page}")


def _draw(results: Results | Suite, folder: Path, format: str) -> Path:
    """Returns the path of the report."""
    import matplotlib  # slow to import, so `list` and `--help` go without

    matplotlib.use("agg")
    from bandit_experiments.results.report import write_report

    with warnings.catch_warnings(), tempfile.TemporaryDirectory() as scratch:
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the tables show any name in full
        write_report(results, Path(scratch), format)
        names = drawn.publish(folder, {path.name: path.read_bytes() for path in Path(scratch).iterdir()})
    for name, given in names.items():
        if given != name:
            tell(f"{folder / name} is not as we wrote it, so it is kept, and ours is {given}")
    return folder / names[REPORT]


@contextlib.contextmanager
def _cluster(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import resolve_address

        logging.disable()  # Dask and the libraries under it would log a traceback for each error
        client: Any = Client(resolve_address(address), timeout=10, set_as_default=False)
    except ImportError:
        raise ValueError('--scheduler needs Dask: install this package with its "dask" extra') from None
    except (OSError, ValueError) as error:
        raise ValueError(f"--scheduler: cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            print(f"waiting for workers to join {address}", file=sys.stderr)
        try:
            yield client.get_executor(pure=False)
        except Exception as error:  # a client that has lost its scheduler raises many kinds
            if client.status == "running" and not isinstance(
                error, CancelledError | KilledWorker | ImportError
            ):
                raise
            raise OSError(f"the cluster failed ({error!r}); the same command goes on from here") from None
