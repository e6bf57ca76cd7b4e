"""For an experiment script: its options, its start from the command line, and the files that it writes."""

import gc
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import tyro

from bandit_experiments.exits import plain_exits
from bandit_experiments.jobs.job import Loop
from bandit_experiments.jobs.runner import run
from bandit_experiments.output.files import file_name, save_figure, save_table
from bandit_experiments.results.results import Results
from bandit_experiments.study.experiment import RUNS

__all__ = ["Options", "Output", "file_name", "save_figure", "save_table", "start"]


@dataclass(kw_only=True)
class Output:
    """Where a script's files go. Each field is an option on the command line, as are a subclass's."""

    out: Path
    """The folder for figures and tables."""
    format: Literal["png", "pdf", "svg"] = "png"
    """The figures' file format."""

    def figure_path(self, name: str) -> Path:
        """The file for the figure `name`, in the chosen folder and format."""
        return self.out / f"{name}.{self.format}"


@dataclass(kw_only=True)
class Options(Output):
    """The options of a script that plays an experiment."""

    runs: int = RUNS
    """Independent runs for each agent."""
    steps: int | None = None
    """Steps in a run; by default the experiment's full size."""
    seed: int = 0
    """Decides every random number."""
    loop: Loop = "gym"
    """The standard reset/step loop, or the faster compiled one. The numbers are the same."""

    def run(self, env_id: str, agents: Mapping[str, Any], **settings: Any) -> Results:
        """`bandit_experiments.run` with these options, unless `settings` say otherwise."""
        sizes: dict[str, Any] = {"runs": self.runs, "steps": self.steps, "seed": self.seed, "loop": self.loop}
        return run(env_id, agents, **sizes | settings)


AnyOptions = TypeVar("AnyOptions", bound=Output)


def start[AnyOptions: Output](main: Callable[[AnyOptions], None], defaults: AnyOptions) -> None:
    """Call `main` with `defaults` as the command line changes them. Bad input ends with one message."""
    gc.freeze()  # or the collector would search all the imported modules again for every few figures
    with plain_exits():
        options = tyro.cli(type(defaults), default=defaults, description=sys.modules[main.__module__].__doc__)
        options.out.mkdir(parents=True, exist_ok=True)
        main(options)
        print(f"\nFigures and tables are in {options.out}")
