"""Getting some agents' runs on one problem: from the store where it has them, and by playing the rest."""

from collections.abc import Callable, Generator, Mapping

import numpy as np

from bandit_experiments.jobs.notices import tell
from bandit_experiments.measures.tally import Tally, only_regrets
from bandit_experiments.simulation.ledger import Ledger
from bandit_experiments.simulation.tasks import Task
from bandit_experiments.simulation.workers import Stage, Tallies
from bandit_experiments.storage.provenance import Setup
from bandit_experiments.storage.store import Entry, Store

Planner = Callable[[Mapping[str, list[range]]], list[Task]]  # from each agent's missing runs to their tasks


def collect(
    setup: Setup, plan: Planner, store: Store | None, tuning: bool
) -> Generator[Stage, None, Tallies]:
    """Yields the stages to play, and returns each agent's tally. Tuning needs only each run's regret."""
    ledger = Ledger(setup.agents, setup.runs)
    keys = {name: key for name in setup.agents if store and (key := setup.key(name))}
    if store:
        found = {name: _usable(store.find(key), setup.runs, tuning) for name, key in keys.items()}
        found |= yield from _checked({n: found[n] for n in found if setup.has_users_code(n)}, plan, store)
        for name, entries in found.items():
            for entry in entries:
                if ledger.lacks(name, entry.runs.start) and (tally := store.get(entry)):
                    tally = only_regrets(tally, setup.runs - entry.runs.start) if tuning else tally
                    ledger.add(name, entry.runs.start, tally)

    def finished(task: Task, tallies: Tallies) -> None:
        if store and (keyed := {keys[name]: tally for name, tally in tallies.items() if name in keys}):
            store.put(task.runs, keyed, tuning)
        for name, tally in tallies.items():
            ledger.add(name, task.runs.start, tally)

    tasks = plan({name: ledger.missing(name) for name in setup.agents})
    yield Stage(tasks, finished, len(setup.agents) * setup.runs * setup.steps, is_last=not tuning)
    return ledger.tallies()


def _usable(entries: list[Entry], runs: int, tuning: bool) -> list[Entry]:
    """Curves are means over all of an entry's runs, so only regrets can be taken in part."""
    if tuning:
        return [entry for entry in entries if entry.runs.start < runs]
    return [entry for entry in entries if entry.runs.stop <= runs and not entry.regret_only]


def _checked(
    found: Mapping[str, list[Entry]], plan: Planner, store: Store
) -> Generator[Stage, None, dict[str, list[Entry]]]:
    """Plays the first run that each writer stored again, and drops all of that writer's unless it repeats."""
    samples = {name: {each.writer: each for each in reversed(found[name])}.values() for name in found}
    replayed: dict[tuple[str, int], Tally] = {}

    def finished(task: Task, tallies: Tallies) -> None:
        replayed.update({(name, task.runs.start): tally for name, tally in tallies.items()})

    runs = {name: list({entry.runs[:1] for entry in samples[name]}) for name in found}
    yield Stage(plan(runs), finished, agent_steps=0)
    trusted = {}
    for name, entries in found.items():
        writers = {
            e.writer for e in samples[name] if _starts_with(store.get(e), replayed[name, e.runs.start])
        }
        trusted[name] = [entry for entry in entries if entry.writer in writers]
        if entries and not writers:
            tell(f"a stored run of {name!r} gave other numbers when it was played again, so none is used")
    return trusted


def _starts_with(stored: Tally | None, run: Tally) -> bool:
    if stored is None:
        return False
    finals = stored.finals if run.has_curves else only_regrets(stored).finals
    return np.array_equal(finals[:, :1], run.finals, equal_nan=True)
