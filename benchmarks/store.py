"""What a folder of stored runs saves."""

import tempfile
from functools import partial
from pathlib import Path

from bandit_agents import UCB, EpsilonGreedy
from bandit_experiments import Tuned, grid, run
from bandit_experiments.output.table import Table
from timing import interleaved

EARLIER_STUDIES = 50


class Recency(EpsilonGreedy):
    def observe(self, arm, reward):
        self.values[arm] += 0.1 * (reward - self.values[arm])


def store() -> Table:
    """The time to rename an agent or go back to it, as a share of playing it: 2,000 runs of 10,000 steps."""
    play, rows = partial(run, "Bandit10-Drift-v0"), []
    entries = {"built in": UCB(), "your own": Recency(), "tuned": Tuned(grid(UCB, c=[0.5, 1, 2, 4]))}
    for kind, agent in entries.items():
        with tempfile.TemporaryDirectory() as folder:
            stored = partial(play, out=Path(folder))
            for seed in range(1, EARLIER_STUDIES):
                stored({"other": UCB()}, runs=2, seed=seed)

            def change(*studies, stored=stored):
                for agents in studies:
                    stored(agents)

            playing, renaming, going_back = interleaved(
                partial(play, {"a": agent}),
                partial(change, {"b": agent}, {"a": agent}),
                partial(change, {"a": UCB(3)}, {"a": agent}),
            )
        rows.append([kind, round(renaming / 2 / playing, 2), round(going_back / 2 / playing, 2)])
    return Table(["agent", "renaming", "going back"], rows)
