"""Print the tables of docs/performance.md: all of them, or those named."""

import tyro

from detectors import detectors
from grid import grid
from own_code import own_code
from scaling import memory, scaling
from speed import agents, command, compiling, headline, shapes, stable_baselines
from store import store

TABLES = {
    table.__name__: table
    for table in (
        headline,
        shapes,
        agents,
        own_code,
        detectors,
        stable_baselines,
        command,
        compiling,
        scaling,
        memory,
        grid,
        store,
    )
}


def main(tables: tuple[tyro.extras.literal_type_from_choices(TABLES), ...] = tuple(TABLES), /) -> None:
    for name in tables:
        print(f"\n{TABLES[name].__doc__}\n\n{TABLES[name]()}", flush=True)


tyro.cli(main, description=__doc__)
