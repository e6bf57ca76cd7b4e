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
from bandit_experiments.storage.atomic import replacing, sync_name

EARLIER = "earlier"


def replace(path: Path, study: Study, on_change: Callable[[], None] = lambda: None) -> None:
    """Write `study` to `path`. `on_change` is called first, unless the file holds just that already."""
    path = path.resolve()
    with replacing(path) as file:
        archive.write(file, study)
        file.flush()
        is_taken = path.is_file() and path.stat().st_size > 0
        if not (is_taken and _have_same_bytes(path, Path(file.name))):
            on_change()
            if is_taken and not _holds_all_of(study, path):
                _keep(path)
    sync_name(path)


def _keep(path: Path) -> None:
    folder = path.parent / EARLIER
    folder.mkdir(exist_ok=True)
    if any(_have_same_bytes(path, kept) for kept in folder.iterdir()):
        return
    date = time.strftime("%Y-%m-%d-%H%M%S", time.localtime(path.stat().st_mtime))
    names = (folder / f"{path.stem}-{date}-{number}{path.suffix}" for number in itertools.count(1))
    sync_name(path.rename(next(name for name in names if not name.exists())))


def _have_same_bytes(first: Path, second: Path) -> bool:
    filecmp.clear_cache()  # it would take a file of the same size and time for the one that it has seen
    return filecmp.cmp(first, second, shallow=False)


def _holds_all_of(new: Study, path: Path) -> bool:
    """Whether `new` is the file's study, perhaps with more runs, agents or cases."""
    try:
        old = archive.read(path)
    except ValueError:
        return False
    with archive.opened(path) as arrays:
        if set(arrays) - {"format_version", *archive.arrays_of(old)}:  # the user has added some
            return False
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
