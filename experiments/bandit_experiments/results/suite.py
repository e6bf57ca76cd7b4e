"""What `run_suite` returns."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from math import nan
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bandit_experiments.measures.statistics import Estimate
from bandit_experiments.output.table import Ranked, Table
from bandit_experiments.results.ranking import key_to_marks, marked
from bandit_experiments.results.results import Results, study_of
from bandit_experiments.storage import store
from bandit_experiments.study.sweeps import along_a_keyword
from bandit_experiments.study.tuning import edge_note

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from bandit_experiments.output.style import Labels, Log, Panels

MOST_PANELS, MOST_CASES_NAMED = 9, 3
ABSENT = Ranked(Estimate(nan, nan, nan), "untested")  # a gap in a line


class Suite(Mapping[str, Results]):
    """Each case's `Results`, by its name. `swept` has the keywords that set each case apart, if any do."""

    def __init__(
        self, results: Mapping[str, Results], swept: Mapping[str, Mapping[str, Any]] | None = None
    ) -> None:
        if not results:
            raise ValueError("a suite needs at least one case")
        self._results = dict(results)
        self.swept = {case: dict((swept or {}).get(case, {})) for case in results}

    def __getitem__(self, case: str) -> Results:
        return self._results[case]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    @property
    def agents(self) -> list[str]:
        """All that played any case."""
        return list(dict.fromkeys(agent for results in self.values() for agent in results.agents))

    @property
    def keywords(self) -> list[str]:
        """All that are swept in any case."""
        return list(dict.fromkeys(keyword for keywords in self.swept.values() for keyword in keywords))

    @property
    def title(self) -> str:
        """What was played, as a figure's heading."""
        ids = {results.setup.env_id for results in self.values()}
        runs = {results.setup.runs for results in self.values()}
        problem = f"{min(ids)}: " if len(ids) == 1 else ""
        each = f" of {min(runs):,} run{'s' * (min(runs) > 1)}" if len(runs) == 1 else ""
        return f"{problem}{len(self):,} case{'s' * (len(self) > 1)}{each}"

    def table(self, metric: str = "regret") -> Table:
        """Agents by cases: the final metric with its 95% interval, and each case's verdicts from `ranking`.

        A cell is empty where the agent did not play, or where the case has no such metric.
        """
        scores = self._scores(metric)
        rows = [[agent, *(scores[case].get(agent, "") for case in self)] for agent in self.agents]
        has_one_run = any(results.setup.runs == 1 for results in self.values())
        note = key_to_marks("paired tests, at 5% for each case", has_one_run)
        return Table(["agent", *self], rows, "\n".join([note, *self._edge_notes()]))

    def plot(
        self,
        metric: str = "regret",
        *,
        against: str | None = None,
        log: "Log | None" = None,
        ax: "Panels" = None,
        labels: "Labels" = None,
        title: str | None = None,
    ) -> "Figure":
        """The final metric against the swept keyword, with 95% intervals; for unrelated cases, `heat_map`.

        Of several keywords, the one with the most values (or `against`) goes along the axis, and the others
        make a panel each. `log` is "x", "y", "xy" or False; by default the values decide.
        """
        from bandit_experiments.output import looks, plots, style  # Matplotlib is slow to import

        scores = {case: played for case, played in self._scores(metric).items() if played}
        layout = along_a_keyword({case: self.swept[case] for case in scores}, against)
        if against is not None and layout is None:
            raise ValueError(
                f"against must be a swept keyword that gives each case a number of its own, got {against!r}; "
                f"this suite sweeps {', '.join(self.keywords) or 'nothing'}"
            )
        room = MOST_PANELS if ax is None else len(style.given(ax))
        if layout is None or (
            against is None and (len(layout[1]) > room or len(layout[1]) == len(scores) > 1)
        ):
            return self.heat_map(metric, ax=ax, labels=labels, title=title)

        keyword, groups = layout
        points = {
            heading: {
                agent: [(x, scores[case].get(agent, ABSENT).score) for case, x in cases.items()]
                for agent in self.agents
            }
            for heading, cases in groups.items()
        }
        lines = looks.lines(self.agents, taken=style.lines_in(ax))
        title = style.heading(title, self.title, ax)
        return plots.against_keyword(points, keyword, metric, lines, title, log, ax, labels)

    def heat_map(
        self,
        metric: str = "regret",
        *,
        ax: "Panels" = None,
        labels: "Labels" = None,
        title: str | None = None,
    ) -> "Figure":
        """`table` as a figure, coloured by how far each agent is from the best in that case."""
        from bandit_experiments.output import heat_map, style

        return heat_map.heat_map(
            self._scores(metric), self.agents, metric, style.heading(title, self.title, ax), ax, labels
        )

    def to_dataframe(self) -> "pd.DataFrame":
        """A row for each case, agent and run: `case`, the swept keywords, `agent`, `run` and the metrics.

        A keyword that shares its name with one of the other columns gets `env_` before it.
        """
        import pandas as pd  # slow to import

        frames = {case: results.to_dataframe() for case, results in self.items()}
        runs = pd.concat(frames.values(), ignore_index=True)
        cases = pd.DataFrame([{"case": case} for case in self])
        for keyword in self.keywords:
            column = f"env_{keyword}" if keyword in ("case", *runs.columns) else keyword
            cases[column] = pd.Series([self.swept[case].get(keyword) for case in self])
        repeated = cases.loc[cases.index.repeat([len(frame) for frame in frames.values()])]
        return pd.concat([repeated.reset_index(drop=True), runs], axis=1)

    def save(self, path: str | PathLike[str]) -> None:
        """Write one .npz file for `load`, as `Results.save` does."""
        store.save(Path(path), study_of(self, self.swept))

    def _repr_html_(self) -> str:
        return self.table()._repr_html_(f"{self.title}. Regret")

    def __repr__(self) -> str:
        return f"{self.title}. Regret:\n{self.table()}"

    def _edge_notes(self) -> Iterator[str]:
        """One for each agent, setting and direction, with the cases in which tuning ended at that edge."""
        found = defaultdict(list)
        for case, results in self.items():
            for entry, edges in results.edges.items():
                for setting, edge in edges.items():
                    found[entry, setting, edge].append(repr(case))
        for (entry, setting, edge), cases in sorted(found.items()):
            more = f" and {len(cases) - MOST_CASES_NAMED:,} more" if len(cases) > MOST_CASES_NAMED else ""
            yield edge_note(entry, setting, edge, f" in {', '.join(cases[:MOST_CASES_NAMED])}{more}")

    def _scores(self, metric: str) -> dict[str, dict[str, Ranked]]:
        """{case: {agent: its score}}. If no case has the metric, `ranking` says why."""
        holding = [case for case in self if metric in self[case].metrics] or list(self)
        return {case: marked(self[case]._standings(metric)) if case in holding else {} for case in self}
