"""Each agent's finished runs."""

from collections.abc import Iterable

from bandit_experiments.measures.tally import Merger, Tally


class Ledger:
    """Parts may arrive in any order. They are merged in the order of their runs, so rounding never varies."""

    def __init__(self, names: Iterable[str], runs: int) -> None:
        self._runs = runs
        self._early: dict[str, dict[int, Tally]] = {name: {} for name in names}  # by first run
        self._merged = {name: Merger() for name in self._early}  # the runs from 0 on, without a gap

    def tallies(self) -> dict[str, Tally]:
        """Of each agent that has any runs from 0 on."""
        return {name: merger.total() for name, merger in self._merged.items() if merger.runs}

    def add(self, name: str, first_run: int, tally: Tally) -> None:
        early = self._early[name]
        early[first_run] = tally
        while (part := early.pop(self._merged[name].runs, None)) is not None:
            self._merged[name].add(part)

    def missing(self, name: str) -> list[range]:
        gaps, reached = [], self._merged[name].runs
        for first_run, tally in sorted(self._early[name].items()):
            gaps.append(range(reached, first_run))
            reached = first_run + tally.runs
        return [gap for gap in (*gaps, range(reached, self._runs)) if gap]

    def lacks(self, name: str, run: int) -> bool:
        return any(run in gap for gap in self.missing(name))
