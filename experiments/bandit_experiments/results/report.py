"""A study's summary.csv, figures and self-contained report.html."""

import base64
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from bandit_experiments.output.files import OPTIONS, save_figure
from bandit_experiments.output.html import render
from bandit_experiments.output.names import LATEX, REPORT, SUMMARY
from bandit_experiments.output.plots import MOST_BANDS, Series, parameter_study
from bandit_experiments.output.table import Table
from bandit_experiments.results.results import Results
from bandit_experiments.results.suite import Suite
from bandit_experiments.study.description import as_code, code_in
from bandit_experiments.study.learner import Learner
from bandit_experiments.study.sweeps import Sweep, sweeps, varying
from gym_bandits.atomic import replacing
from gym_bandits.core.settings import OneOf

MOST_CURVES, MOST_SERIES, MOST_PANELS = 14, 7, 4  # that a reader can tell apart
MOST_TRACED_STEPS, MOST_TRACED_VALUES = 100_000, 10**7  # over all cases: some seconds, and 160 MB a run
MOST_CASES_TRACED, MOST_CASES_DRAWN, MOST_SECTIONS = 4, 12, 100
LONGEST_KEYWORDS = 20_000  # characters; a table's values may be far more


class Image(NamedTuple):
    text: str
    png: str  # in base 64


class Gallery(NamedTuple):
    """Where figures are saved: as PNG, which the page embeds, and in `format` too."""

    folder: Path
    format: str

    def add(self, stem: str, text: str, figure: Figure) -> Image:
        for suffix in dict.fromkeys(["png", self.format]):
            save_figure(figure, self.folder / f"{stem}.{suffix}")
        return Image(text, base64.b64encode((self.folder / f"{stem}.png").read_bytes()).decode())


def write_report(results: Results | Suite, folder: Path, format: str = "png") -> None:
    """With `format` "pdf" or "svg", each figure's file comes in that form as well as in PNG."""
    gallery = Gallery(folder, OneOf(*OPTIONS)("format", format))
    page = _suite_page(results, gallery) if isinstance(results, Suite) else _page(results, gallery)
    with replacing(folder / REPORT) as file:
        file.write(page.encode())


def _page(results: Results, gallery: Gallery) -> str:
    ranking, summary = results.ranking(), results.summary()
    summary.note = ""  # the ranking has it
    finals = {row[0]: row for row in summary.rows}
    summary.rows = [finals[row[0]] for row in ranking.rows]
    both = [[*finals[row[0]], *row[2:]] for row in ranking.rows]
    Table([*summary.columns, *ranking.columns[2:]], both).to_csv(gallery.folder / SUMMARY)

    ranks = {row[0]: rank for rank, row in enumerate(ranking.rows)}
    drawn = _drawn(results, ranking)
    curves = [
        gallery.add(
            "each_step", "Average reward and optimal action at each step", results.plot(agents=drawn)
        ),
        gallery.add(
            "so_far", "Regret and optimal actions so far", results.plot(["regret", "optimal_rate"], drawn)
        ),
    ]
    if studies := _studies(results, ranks):
        figure = parameter_study(results, "regret", studies)
        curves.append(gallery.add("parameters", "Final regret against each swept setting", figure))
    spread = []
    if results.setup.runs > 1:
        spread = [gallery.add("spread", "Final regret over runs", results.plot_box("regret", drawn))]
    return render(
        "report.html",
        heading=results.setup.heading,
        setup=results.setup,
        ranking=ranking,
        summary=summary,
        curves=curves,
        drawn=len(drawn),
        has_bands=results.setup.runs > 1 and len(drawn) <= MOST_BANDS,
        exact_bands=all(each.stretches.size for each in results.tallies.values()),
        spread=spread,
        quantiles=results.quantiles("regret"),
        traces=_traces(results, ranking.rows[0][0], gallery),
        choices=Table(CHOICE_COLUMNS, list(_choices(results))),
        recipe=_recipe(results, 'load("results.npz")'),
    )


def _suite_page(suite: Suite, gallery: Gallery) -> str:
    table, rankings = suite.table(), {case: results.ranking() for case, results in suite.items()}
    table.to_latex(gallery.folder / LATEX)
    _suite_summary(suite, rankings).to_csv(gallery.folder / SUMMARY)
    choices = [[case, *row] for case, results in suite.items() for row in _choices(results)]
    overview = suite.plot() if len(suite.agents) <= MOST_CURVES else suite.heat_map()
    with tempfile.TemporaryDirectory() as scratch:  # the cases' figures are only embedded
        sections = [
            _section(suite, case, rankings[case], Gallery(Path(scratch), "png"))
            for case in list(suite)[:MOST_SECTIONS]
        ]
    return render(
        "suite_report.html",
        heading=suite.title,
        setup=next(iter(suite.values())).setup,
        table=table if len(suite) <= max(5, len(suite.agents)) else table.transposed("case"),
        figure=gallery.add("suite", "Final regret in each case", overview),
        choices=Table(["case", *CHOICE_COLUMNS], choices),
        sections=sections,
        cases=len(suite),
        most_traced=MOST_CASES_TRACED,
        most_drawn=MOST_CASES_DRAWN,
    )


def _suite_summary(suite: Suite, rankings: Mapping[str, Table]) -> Table:
    """A row for each case and agent. A metric that a case lacks is left blank."""
    rows: list[dict[str, Any]] = []
    for case, ranking in rankings.items():
        summary = suite[case].summary()
        finals = {row[0]: dict(zip(summary.columns, row, strict=True)) for row in summary.rows}
        for row in ranking.rows:
            verdict = dict(zip(ranking.columns, row, strict=True))
            tuning = {"chosen": suite[case].chosen.get(row[0], ""), "edge": _edges(suite[case], row[0])}
            rows.append({"case": case, **finals[row[0]], **verdict, **tuning})
    columns = max((list(row) for row in rows), key=len)
    return Table(columns, [[row.get(column, "") for column in columns] for row in rows])


def _section(suite: Suite, case: str, ranking: Table, gallery: Gallery) -> dict[str, Any]:
    results, figures, traces = suite[case], [], None
    if len(suite) <= MOST_CASES_DRAWN:
        drawn = _drawn(results, ranking)
        figures.append(gallery.add("so_far", f"Regret so far: {case}", results.plot("regret", drawn)))
    if len(suite) <= MOST_CASES_TRACED:
        if results.setup.runs > 1:
            figures.append(
                gallery.add("spread", f"Regret over runs: {case}", results.plot_box("regret", drawn))
            )
        traces = _traces(results, ranking.rows[0][0], gallery, len(suite))
    return {
        "name": case,
        "heading": results.setup.heading,
        "ranking": ranking,
        "figures": figures,
        "traces": traces,
        "recipe": _recipe(results, f'load("results.npz")[{case!r}]'),
    }


def _drawn(results: Results, ranking: Table) -> list[str]:
    few = len(results.agents) <= MOST_CURVES
    return results.agents if few else [row[0] for row in ranking.rows[:MOST_SERIES]]


def _traces(results: Results, best: str, gallery: Gallery, cases: int = 1) -> dict[str, Any]:
    """The best agent's median and worst run, or why they are left out."""
    order = np.argsort(results.final("regret", best), kind="stable").tolist()
    runs = {order[-1]: "worst"} | {order[(len(order) - 1) // 2]: "median"}
    shown: dict[str, Any] = {"agent": best, "runs": sorted(runs, key=runs.__getitem__), "why_not_shown": None}
    try:
        steps = results.setup.steps * cases
        if steps > MOST_TRACED_STEPS or steps * results._played().n_arms > MOST_TRACED_VALUES:
            raise ValueError("its runs are too large to play again here, but results.trace can show one")
        if isinstance(results._agents.get(best), Learner):
            raise ValueError("it would have to be trained again, which results.trace can do")
        traces = [results.trace(best, run=run) for run in shown["runs"]]
    except Exception as error:  # users' code runs here, and a finished study should still get its report
        return shown | {"why_not_shown": str(error)}
    images = [
        gallery.add(f"{runs[each.run]}_run", f"The {runs[each.run]} run", each.plot()) for each in traces
    ]
    return shown | {"figures": images}


CHOICE_COLUMNS = (
    "agent",
    "chosen",
    "candidates",
    "regret in tuning",
    "runner-up",
    "its regret",
    "edge of the grid",
)


def _choices(results: Results) -> Iterator[list[Any]]:
    for entry, winner in results.chosen.items():
        regrets = results.setup.tuning.get(entry, {})
        second = min((name for name in regrets if name != winner), key=regrets.__getitem__, default="")
        yield [
            entry,
            winner,
            len(regrets),
            regrets.get(winner, ""),
            second,
            regrets.get(second, ""),
            _edges(results, entry),
        ]


def _edges(results: Results, entry: str) -> str:
    return ", ".join(f"{edge} edge of {setting}" for setting, edge in results.edges.get(entry, {}).items())


def _recipe(results: Results, loading: str) -> dict[str, Any]:
    """The parts of a program that gives these results. `loading` is the Python that reads them."""
    setup = results.setup
    keywords = (
        f"{name!r}: {as_code(value)}" for name, value in setup.env_kwargs.items() if name != "problem"
    )
    env_kwargs = f"{{{', '.join(keywords)}}}"
    loads = len(env_kwargs) > LONGEST_KEYWORDS
    return {
        "setup": setup,
        "agents": {repr(name): as_code(agent) for name, agent in setup.agents.items()},
        "code": sorted(set(code_in([setup.agents, setup.env_kwargs]))),
        "env_id": repr(setup.env_id),
        "env_kwargs": f"{loading}.setup.env_kwargs" if loads else env_kwargs,
        "loads": loads,
    }


def _studies(results: Results, ranks: dict[str, int]) -> dict[str, Series]:
    """For each swept setting, the sweeps that hold the best agents."""
    by_setting = defaultdict(list)
    for sweep in sweeps(results.setup.agents):
        by_setting[sweep.setting].append(sweep)
    studies: dict[str, Series] = {}
    for setting, every in list(by_setting.items())[:MOST_PANELS]:
        best = sorted(every, key=lambda sweep: min(ranks[agent] for agent in sweep.values))[:MOST_SERIES]
        shown = [sweep for sweep in every if sweep in best]  # in the study's own order
        note = "" if shown == every else f" (the best {len(shown)} of {len(every)} sweeps)"
        studies[setting + note] = _labelled(shown)
    return studies


def _labelled(panel: list[Sweep]) -> Series:
    """Each sweep is called by its agents' type, and the settings that set it apart from the others."""
    apart = varying({str(index): sweep.fixed for index, sweep in enumerate(panel)})
    return {
        as_code(settings | {"type": sweep.fixed["type"]}).removesuffix("()"): sweep.values
        for sweep, settings in zip(panel, apart.values(), strict=True)
    }
