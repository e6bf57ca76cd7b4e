"""Figures of how a final metric varies from run to run."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from bandit_experiments.output.looks import Line, fitted, is_default, marked
from bandit_experiments.output.style import (
    Labels,
    Log,
    Panels,
    inches,
    label_metric,
    legend,
    line_label,
    log_axes,
    make_log,
    panels,
    shortened_apart,
    write,
)
from gym_bandits.core.arrays import Floats

MOST_POINTS = 2000  # of one agent's runs; more only make a slower figure and a larger file


def boxes(
    finals: Mapping[str, Floats],
    metric: str,
    looks: Mapping[str, Line],
    title: str,
    log: bool,
    ax: Panels,
    labels: Labels,
) -> Figure:
    """Quartiles, whiskers at 5% and 95%, the mean as a diamond, and the runs beyond the whiskers as dots."""
    figure, (panel,) = panels(1, title, ax=ax)
    if ax is None and is_default("figure.figsize"):
        figure.set_figheight(1.5 + len(finals) * 2.4 * inches("ytick.labelsize"))
    ink = plt.rcParams["text.color"]
    parts = panel.boxplot(
        list(finals.values()),
        orientation="horizontal",
        whis=(5, 95),
        widths=0.6,
        patch_artist=True,
        showmeans=True,
        medianprops={"color": ink, "linewidth": 1.5},
        meanprops={"marker": "D", "markersize": 4, "markerfacecolor": "white", "markeredgecolor": ink},
        flierprops={
            "marker": ".",
            "markersize": 3,
            "markeredgewidth": 0,
            "markerfacecolor": ink,
            "alpha": 0.5,
        },
    )
    for agent, box, dots in zip(finals, parts["boxes"], parts["fliers"], strict=True):
        box.set_facecolor((looks[agent]["color"], 0.45))
        beyond = _evenly_ranked(dots.get_xdata())[0]
        dots.set_data(beyond, dots.get_ydata()[: beyond.size])
    names = [(labels or {}).get(*pair) for pair in zip(finals, shortened_apart(finals, 32), strict=True)]
    panel.set_yticks(range(1, len(names) + 1), names)
    for text, agent, name in zip(panel.get_yticklabels(), finals, names, strict=True):
        write(text, agent, labels, name)
    panel.yaxis.set_inverted(True)
    if log:
        make_log(panel, "x", np.concatenate(list(finals.values())))
    label_metric(panel, metric, labels, "x")
    return figure


def distributions(
    finals: Mapping[str, Floats],
    metric: str,
    looks: Mapping[str, Line],
    title: str,
    log: Log,
    ax: Panels,
    labels: Labels,
) -> Figure:
    """For each value of the metric, the share of runs that ended at or under it."""
    logs = log_axes(log)
    figure, (panel,) = panels(1, title, ax=ax)
    looks = fitted(looks, panel)
    for index, (agent, runs) in enumerate(finals.items()):
        values, shares = _evenly_ranked(runs)
        values, shares = np.append(values[0], values), np.append(0, shares)
        at, label = marked(panel, shares, False, index, len(finals)), line_label(agent, labels)
        panel.plot(values, shares, drawstyle="steps-post", markevery=at, label=label, **looks[agent])
    if "x" in logs:
        make_log(panel, "x", np.concatenate(list(finals.values())))
    if "y" in logs:
        make_log(panel, "y", shares)
    else:
        panel.yaxis.set_major_formatter(PercentFormatter(xmax=1))
    write(panel.yaxis.label, "share", labels, "Runs at or under")
    label_metric(panel, metric, labels, "x")
    legend(figure, looks, labels, ax)
    return figure


def _evenly_ranked(values: Floats) -> tuple[Floats, Floats]:
    """The values in rising order, thinned with both ends kept, and the share of values up to each."""
    ranks = np.linspace(0, len(values) - 1, min(len(values), MOST_POINTS)).round().astype(int)
    return np.sort(values)[ranks], (ranks + 1) / len(values)
