"""The store of runs: all that a folder's results files and parts hold, found by key."""

import contextlib
import functools
import itertools
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import filelock
from numpy.lib.npyio import NpzFile

from bandit_experiments.measures.tally import Tally
from bandit_experiments.storage import archive, drawn, earlier
from bandit_experiments.storage.archive import RESULTS_FILE, Place, Study
from gym_bandits.atomic import UNFINISHED, replacing

PARTS, TUNING, LOCK = "parts", "tuning", ".lock"
MOST_OPEN_FILES = 32


class Entry(NamedTuple):
    """Some stored runs of one key."""

    key: str
    runs: range
    path: Path
    writer: str  # entries with the same writer were played, or checked, by one call of `run`
    regret_only: bool


class Store:
    """The caller holds the folder's lock. Runs in the `neighbours` folders are read too."""

    def __init__(self, folder: Path, neighbours: Iterable[Path] = ()) -> None:
        self._folder, self._writer, self._numbers = folder, secrets.token_hex(6), itertools.count()
        self._entries: dict[str, list[Entry]] = defaultdict(list)
        self._parts: dict[Path, dict[str, range]] = {}  # the runs in each part of an unfinished study
        self._opened = functools.lru_cache(MOST_OPEN_FILES)(_open)  # a suite's file is slow to open
        for each in folder, *neighbours:
            for path in each / RESULTS_FILE, *sorted(each.glob(f"{earlier.EARLIER}/*.npz"), reverse=True):
                self._index(path, writer=str(path))
            for path in *each.glob(f"{PARTS}/part-*.npz"), *each.glob(f"{TUNING}/part-*.npz"):
                self._index(path, writer=path.name.rpartition("-")[0])

    def find(self, key: str) -> list[Entry]:
        """In the order of their first runs, and the longest first."""
        return sorted(self._entries.get(key, ()), key=lambda entry: (entry.runs.start, -len(entry.runs)))

    def get(self, entry: Entry) -> Tally | None:
        """None if the file is damaged, or has gone."""
        with contextlib.suppress(ValueError, OSError), archive.reading(entry.path):
            arrays, places = self._opened(entry.path)
            if _runs_at(places[entry.key]) == entry.runs:
                return archive.tally_at(arrays, places[entry.key])
        return None

    def put(self, runs: range, tallies: Mapping[str, Tally], regret_only: bool) -> None:
        """Keep a finished task's tallies, which are given by key."""
        name = f"part-{self._writer}-{next(self._numbers):06}.npz"
        path = self._folder / (TUNING if regret_only else PARTS) / name
        with replacing(path) as file:
            archive.write_part(file, runs.start, tallies)
        if not regret_only:
            self._parts[path] = dict.fromkeys(tallies, runs)

    def finish(self, study: Study) -> None:
        """Write the study's results file, and delete the parts that are now in it."""
        self._opened.cache_clear()  # Windows cannot move an open file
        earlier.replace(self._folder / RESULTS_FILE, study, on_change=lambda: drawn.remove(self._folder))
        kept = {setup.key(name): setup.runs for setup, _ in study.cases.values() for name in setup.agents}
        for path, held in self._parts.items():
            if all(runs.stop <= kept.get(key, 0) for key, runs in held.items()):
                path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # there is none, or it is not empty
            (self._folder / PARTS).rmdir()

    def _index(self, path: Path, writer: str) -> None:
        with contextlib.suppress(ValueError, OSError), archive.reading(path):  # its runs are played again
            held = {key: _runs_at(place) for key, place in self._opened(path)[1].items()}
            for key, runs in held.items():
                self._entries[key].append(Entry(key, runs, path, writer, path.match(f"{TUNING}/part-*")))
            if held and path.parent == self._folder / PARTS:
                self._parts[path] = held


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the folder's only writer. A folder that is refused gains no file."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file, not a folder")
    with contextlib.suppress(FileNotFoundError), archive.opened(folder / RESULTS_FILE):
        pass  # a damaged or newer file is refused
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(
            f"another process is writing {folder}: wait for it, or if it has died, delete {folder / LOCK}"
        ) from None
    with lock:
        for inner in folder, folder / PARTS, folder / TUNING:
            for draft in inner.glob(UNFINISHED + "[0-9a-f]" * 16):
                draft.unlink()
        yield


def save(path: Path, study: Study) -> None:
    """To a file, or as the results file of a folder."""
    if not path.is_dir():
        path = path if path.name == RESULTS_FILE else path.resolve()
        if path.name != RESULTS_FILE:
            return earlier.replace(path, study)
        path = path.parent
    with locked(path):
        return Store(path).finish(study)


def _open(path: Path) -> tuple[NpzFile, dict[str, Place]]:
    arrays = archive.opened(path)
    return arrays, archive.places_in(arrays)


def _runs_at(place: Place) -> range:
    return range(place.first_run, place.first_run + place.runs)
