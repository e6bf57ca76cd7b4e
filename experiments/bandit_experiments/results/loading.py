"""Results and suites from their files."""

from os import PathLike
from pathlib import Path
from typing import Any

from bandit_experiments.results.results import Results
from bandit_experiments.results.suite import Suite
from bandit_experiments.storage import archive


def load(path: str | PathLike[str]) -> Any:
    """Read what `save` wrote, or a study's folder: `Results`, or a `Suite` if that is what was saved."""
    cases, swept, edges = archive.read(
        Path(path, archive.RESULTS_FILE) if Path(path).is_dir() else Path(path)
    )
    results = {
        case: Results(setup, tallies, edges=edges.get(case)) for case, (setup, tallies) in cases.items()
    }
    if swept is not None:
        return Suite(results, swept)
    if results[""].setup.first_run:
        raise ValueError(f"{path} is a part of an unfinished study; run that study again to finish it")
    return results[""]
