"""Which agent to pick: DriftTracker, as it comes, against every other family tuned to each problem.

Long problems get a half to a sixteenth of --runs. Finished work is kept in --out, so a second call resumes.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from bandit_agents import Agent, DriftTracker
from bandit_experiments import Case, Results, Suite, Table, Tuned, run_suite
from bandit_experiments.script import Options, save_figure, save_table, start
from leaderboard_problems import BENCHMARKS, HELD_OUT, SEEN
from leaderboard_rivals import rivals

TRACKER = "DriftTracker"
GROUPS = {"seen": SEEN, "held out": HELD_OUT}
SHORT = 2500  # the steps of a ten-armed problem that gets all the runs
SCORED_PER_TUNING_RUN = 4


@dataclass(kw_only=True)
class LeaderboardOptions(Options):
    problems: tuple[str, ...] = ()
    """The names of the problems to play; by default all."""


def cost(case: Case) -> int:
    """How many times fewer runs a problem gets: a power of two, by its steps and arms."""
    size = case.steps * max(case.n_arms / 10, 1) / SHORT
    return int(2 ** np.clip(round(math.log2(size)), 0, 4))


def play(names: Iterable[str], runs: int, options: Options) -> Suite:
    """One suite, of problems that get the same number of runs."""
    cases, entries = {}, {}
    for name in names:
        case, scale, _ = BENCHMARKS[name]
        steps = case.steps if options.steps is None else options.steps
        cases[name] = case = Case(case.env_id, steps, **case.env_kwargs)
        tuning_runs = math.ceil(runs / SCORED_PER_TUNING_RUN)
        tuned: dict[str, Agent | Tuned] = {
            family: Tuned(candidates, tuning_runs) for family, candidates in rivals(case, scale).items()
        }
        entries[case] = {TRACKER: DriftTracker()} | tuned
    out = options.out / "runs"
    return run_suite(cases, entries.__getitem__, runs=runs, seed=options.seed, loop=options.loop, out=out)


def regret(results: Results, agent: str) -> float:
    return float(results.final("regret", agent).mean())


def best_rival(results: Results) -> str:
    """Picked on the scored runs, so any luck in the pick is the rivals'."""
    return min(results.chosen, key=lambda family: regret(results, family))


def ratio(results: Results, agent: str) -> float:
    """An agent's regret over the best rival's. In a very short run both may be 0."""
    return (regret(results, agent) + 1e-9) / (regret(results, best_rival(results)) + 1e-9)


def standings(suite: Suite) -> Table:
    rows = []
    for name, results in suite.items():
        rival = best_rival(results)
        scores = {agent: score for agent, score, *_ in results.ranking().rows}
        rows.append(
            [
                name,
                "seen" if name in SEEN else "held out",
                results.setup.runs,
                scores[TRACKER],
                scores[rival],
                ratio(results, TRACKER),
                results.compare(TRACKER, rival, "regret").p_value,
                results.chosen[rival],
            ]
        )
    return Table(["problem", "group", "runs", TRACKER, "best rival", "ratio", "p", "its settings"], rows)


def mean_ratios(suite: Suite) -> Table:
    rows = []
    for agent in suite.agents:
        played = {name: ratio(results, agent) for name, results in suite.items() if agent in results.agents}
        groups = [[played[name] for name in played if name in group] for group in GROUPS.values()]
        means = [geometric_mean(ratios) if ratios else "" for ratios in groups]
        rows.append([agent, len(played), *means, max(played.values())])
    return Table(["agent", "problems", *GROUPS, "worst"], rows)


def heat_map(suite: Suite) -> Figure:
    agents = suite.agents
    ratios = np.array(
        [
            [ratio(each, agent) if agent in each.agents else np.nan for agent in agents]
            for each in suite.values()
        ]
    )
    figure, panel = plt.subplots(figsize=(10.5, 2.4 + 0.27 * len(suite)), layout="constrained")
    panel.imshow(ratios, cmap="cividis_r", norm=LogNorm(0.7, 10), aspect="auto")
    for (row, column), value in np.ndenumerate(ratios):
        if not np.isnan(value):
            text = f"{value:.2f}" if column == 0 and value < 10 else f"{value:.{int(value < 9.95)}f}"
            weight = "bold" if value == np.nanmin(ratios[row]) else "normal"
            colour = "white" if value > 2.5 else "black"
            panel.text(column, row, text, ha="center", va="center", size=9, color=colour, weight=weight)
    panel.set_xticks(range(len(agents)), agents, rotation=40, ha="left", rotation_mode="anchor")
    panel.set_yticks(
        range(len(suite)), [f"{name} (held out)" if name in HELD_OUT else name for name in suite]
    )
    panel.tick_params(top=True, labeltop=True, bottom=False, labelbottom=False)
    panel.axvline(0.5, color="white", linewidth=4)
    panel.axhline(len(SEEN.keys() & suite.keys()) - 0.5, color="white", linewidth=4)
    panel.spines[:].set_visible(False)
    panel.set_xlabel(
        "Regret ÷ that of the best tuned rival. Bold is the lowest; blank needs rewards in [0, 1]."
    )
    return figure


def main(options: LeaderboardOptions) -> None:
    if unknown := set(options.problems) - BENCHMARKS.keys():
        raise ValueError(f"no problem is named {min(unknown)!r}; choose from {list(BENCHMARKS)}")
    names = [name for name in BENCHMARKS if name in (options.problems or BENCHMARKS)]
    runs = {name: math.ceil(options.runs / cost(BENCHMARKS[name].case)) for name in names}
    played: dict[str, Results] = {}
    for count in sorted(set(runs.values())):
        played |= play([name for name in names if runs[name] == count], count, options)
    suite = Suite({name: played[name] for name in names})

    settings = [[name, *pair] for name in suite for pair in suite[name].chosen.items()]
    Table(["problem", "family", "settings"], settings).to_csv(options.out / "settings.csv")
    suite.table("regret").to_csv(options.out / "regrets.csv")
    save_table(standings(suite), options.out / "leaderboard.csv", "Mean regret")
    save_table(mean_ratios(suite), options.out / "ratios.csv", "Regret ÷ the best rival's: geometric means")
    save_figure(heat_map(suite), options.figure_path("leaderboard"))


if __name__ == "__main__":
    start(main, LeaderboardOptions(runs=1024, loop="compiled", out=Path("results/leaderboard")))
