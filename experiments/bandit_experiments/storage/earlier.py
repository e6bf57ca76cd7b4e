"""Replacing a results file, and keeping the old one in `earlier/` if the new one lacks any of it."""

import dataclasses
import filecmp
import itertools
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from bandit_experiments.storage import archive
from bandit_experiments.storage.archive import Study
from gym_bandits.atomic import replacing, sync_name

EARLIER = "earlier"


def replace(path: Path, study: Study, on_change: Callable[[], None] = lambda: None) -> None:
    """Write `study` to `path`. `on_change` is called first, unless the file holds just that already."""
    path = path.resolve()
    old = _study_in(path)
    if old and _are_equal(old, study):
        return
    with replacing(path) as file:
        archive.write(file, study)
        file.flush()
        on_change()
        if path.is_file() and path.stat().st_size and not (old and _holds_all_of(study, old)):
            _keep(path)
    sync_name(path)


def _study_in(path: Path) -> Study | None:
    """None if there is no such file, or if it is not as we wrote it."""
    try:
        study = archive.read(path)
    except (ValueError, FileNotFoundError):
        return None
    with archive.opened(path) as arrays:
        return study if set(arrays) <= {"format_version", *archive.arrays_of(study)} else None


def _are_equal(first: Study, second: Study) -> bool:
    ours, theirs = archive.arrays_of(first), archive.arrays_of(second)
    return ours.keys() == theirs.keys() and all(
        np.array_equal(ours[name], theirs[name], equal_nan=True) for name in ours
    )


def _keep(path: Path) -> None:
    folder = path.parent / EARLIER
    folder.mkdir(exist_ok=True)
    filecmp.clear_cache()  # it would take a file of the same size and time for one that it has seen
    if any(filecmp.cmp(path, kept, shallow=False) for kept in folder.iterdir()):
        return
    date = time.strftime("%Y-%m-%d-%H%M%S", time.localtime(path.stat().st_mtime))
    names = (folder / f"{path.stem}-{date}-{number}{path.suffix}" for number in itertools.count(1))
    sync_name(path.rename(next(name for name in names if not name.exists())))


def _holds_all_of(new: Study, old: Study) -> bool:
    """Whether `new` is `old`, perhaps with more runs, agents or cases."""
    for case, (setup, tallies) in old.cases.items():
        if case not in new.cases:
            return False
        new_setup, new_tallies = new.cases[case]
        if not new_tallies.keys() >= tallies.keys():
            return False
        narrowed = new_setup.only({name: name for name in tallies})
        if dataclasses.replace(narrowed, runs=setup.runs) != setup:
            return False
        for name, tally in tallies.items():
            if not np.array_equal(tally.finals, new_tallies[name].finals[:, : setup.runs], equal_nan=True):
                return False
    return True
