"""The results file: NumPy's .npz, without pickles. docs/storage.md describes the format."""

import contextlib
import errno
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from bandit_experiments.measures.metrics import checkpoints
from bandit_experiments.measures.tally import NO_CURVES, Tally, shapes
from bandit_experiments.storage.provenance import Setup
from bandit_experiments.study.description import describe
from bandit_experiments.study.tuning import Edges

FORMAT_VERSION = 2
RESULTS_FILE = "results.npz"

Arrays = dict[str, NDArray[np.generic]]


class Study(NamedTuple):
    """What a results file holds. Unless it is a suite's, it has one case, named "", and `swept` is None."""

    cases: Mapping[str, tuple[Setup, Mapping[str, Tally]]]
    swept: Mapping[str, Mapping[str, object]] | None = None
    edges: Mapping[str, Edges] = {}  # by case


class Place(NamedTuple):
    """Some runs of one agent in a file. Their arrays are named `{prefix}{field}_{index}`."""

    first_run: int
    runs: int
    prefix: str
    agent: int


def write(file: BinaryIO, study: Study) -> None:
    _save(file, arrays_of(study))


def write_part(file: BinaryIO, first_run: int, tallies: Mapping[str, Tally]) -> None:
    """A finished task's tallies, by their keys. A part has no names and no setup."""
    arrays: Arrays = {}
    places = {}
    for index, (key, tally) in enumerate(tallies.items()):
        places[key] = Place(first_run, tally.runs, "", index)
        arrays |= _named(tally, places[key])
    _save(file, arrays | {"keys": _as_json(places)})


def arrays_of(study: Study) -> Arrays:
    arrays: Arrays = {}
    places = {}
    if study.swept is not None:
        arrays["suite"] = _as_json({"cases": list(study.cases), "swept": describe(study.swept)})
    if edges := {case: edges for case, edges in study.edges.items() if edges}:
        arrays["edges"] = _as_json(edges)
    for case, (setup, tallies) in enumerate(study.cases.values()):
        prefix = "" if study.swept is None else f"case_{case}_"
        arrays[f"{prefix}setup"] = _as_json(vars(setup))
        arrays[f"{prefix}checkpoints"] = checkpoints(setup.steps)
        for index, name in enumerate(setup.agents):
            place = Place(0, setup.runs, prefix, index)
            arrays |= _named(tallies[name], place)
            if key := setup.key(name):
                places[key] = place
    return arrays | {"keys": _as_json(places)}


def read(path: Path) -> Study:
    with opened(path) as arrays, reading(path):
        edges = json.loads(arrays["edges"].tobytes()) if "edges" in arrays else {}
        if "suite" not in arrays:
            return Study({"": _case_in(arrays, "")}, None, edges)
        suite = json.loads(arrays["suite"].tobytes())
        cases = {name: _case_in(arrays, f"case_{case}_") for case, name in enumerate(suite["cases"])}
        return Study(cases, suite["swept"], edges)


def opened(path: Path) -> NpzFile:
    """The file's arrays, each of which is read when it is asked for."""
    with reading(path):
        arrays = NpzFile(path, allow_pickle=False)  # type: ignore[arg-type]
        assert arrays.zip is not None
        for entry in arrays.zip.infolist():  # a damaged name would pass for an array that is absent
            arrays.zip.open(entry).close()
        version = int(arrays["format_version"])
        if version <= FORMAT_VERSION and not any(name in arrays for name in ("setup", "suite", "keys")):
            raise ValueError("it has no setup")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{path} is in a newer format (version {version}; this release reads up to {FORMAT_VERSION}): "
            "upgrade gymnasium-bandits"
        )
    return arrays


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """A broken zip can raise nearly anything, which this turns into one `ValueError`."""
    try:
        yield
    except (MemoryError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        if getattr(error, "errno", None) == errno.ENOMEM:
            raise MemoryError from error
        raise ValueError(f"{path} is damaged, or is not a results file ({error})") from error


def places_in(arrays: NpzFile) -> dict[str, Place]:
    """The runs that can be found by a key. Files from before release 0.3.0 have none."""
    places = json.loads(arrays["keys"].tobytes()) if "keys" in arrays else {}
    return {key: Place(*place) for key, place in places.items()}


def tally_at(arrays: NpzFile, place: Place) -> Tally:
    names = (f"{place.prefix}{field}_{place.agent}" for field in Tally._fields)
    return Tally(*(arrays[name] for name in names if name in arrays))


def _named(tally: Tally, place: Place) -> Arrays:
    fields = tally._asdict().items()
    return {f"{place.prefix}{field}_{place.agent}": array for field, array in fields if array.size}


def _as_json(data: object) -> NDArray[np.uint8]:
    return np.frombuffer(json.dumps(data).encode(), np.uint8)


def _save(file: BinaryIO, arrays: Arrays) -> None:
    np.savez(file, format_version=FORMAT_VERSION, **arrays)  # type: ignore[arg-type]


def _case_in(arrays: NpzFile, prefix: str) -> tuple[Setup, dict[str, Tally]]:
    setup, tallies = Setup(**json.loads(arrays[f"{prefix}setup"].tobytes())), {}
    for index, name in enumerate(setup.agents):
        tallies[name] = tally_at(arrays, Place(setup.first_run, setup.runs, prefix, index))
        found, expected = tuple(array.shape for array in tallies[name]), shapes(setup.runs, setup.steps)
        if found not in (expected, (*expected[:-1], NO_CURVES.shape)):  # the stretches may be absent
            raise ValueError(f"the arrays of {name!r} have the wrong shapes")
    return setup, tallies
