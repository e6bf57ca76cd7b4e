"""Figures of means: over time, and against a setting."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bandit_experiments.measures.statistics import Curve, Estimate, estimate
from bandit_experiments.output.looks import Line, lines, marked
from bandit_experiments.output.style import (
    Labels,
    Log,
    Panels,
    label_metric,
    legend,
    line_label,
    lines_in,
    log_axes,
    make_log,
    panels,
    write,
)
from bandit_experiments.study.sweeps import sweeps
from gym_bandits.core.arrays import Floats

Series = Mapping[str, Mapping[str, float]]  # {label: {agent: its value of the setting}}
Points = Mapping[str, Sequence[tuple[float, Estimate]]]  # {label: [(a setting's value, the metric there)]}

FEWEST_ORDERED = 5  # a shorter sweep is clearer in distinct colours
MOST_BANDS = 5  # more would hide the lines, which get error bars at their markers instead
MOST_TICKS = 8


class Finals(Protocol):
    @property
    def title(self) -> str: ...

    def final(self, metric: str, agent: str) -> Floats: ...


def agents_lines(agents: Mapping[str, Any], ax: Panels) -> dict[str, Line]:
    """A look for each described agent. The longest sweep among them gets the colour scale."""
    swept = next((list(sweep.values) for sweep in sweeps(agents)), [])
    return lines(list(agents), swept if len(swept) >= FEWEST_ORDERED else [], lines_in(ax))


def curves(
    drawn: Mapping[str, Mapping[str, Curve]],
    looks: Mapping[str, Line],
    title: str,
    log: Log,
    ax: Panels,
    labels: Labels,
) -> Figure:
    """A panel for each metric of `drawn`, which is {metric: {agent: its curve}}."""
    logs = log_axes(log)
    figure, axes = panels(len(drawn), title, 1 if len(drawn) <= 3 else 2, ax)
    for panel, (metric, agents) in zip(axes, drawn.items(), strict=True):
        for index, (agent, (steps, mean, low, high)) in enumerate(agents.items()):
            look, at = looks[agent], marked(steps, "x" in logs, index, len(agents))
            if len(agents) <= MOST_BANDS:
                panel.fill_between(steps, low, high, color=look["color"], alpha=0.18, linewidth=0)
            else:
                panel.vlines(steps[at], low[at], high[at], color=look["color"], linewidth=0.8)
            panel.plot(steps, mean, markevery=at, label=line_label(agent, labels), **look)
        for axis in logs:
            make_log(panel, axis, [curve.steps if axis == "x" else curve.mean for curve in agents.values()])
        write(panel.xaxis.label, "step", labels, "Step")
        label_metric(panel, metric, labels)
    legend(figure, looks, labels, ax)
    return figure


def parameter_study(results: Finals, metric: str, studies: Mapping[str, Series]) -> Figure:
    """A final metric against a setting: a panel for each of `studies`, which is keyed by its axis label."""
    figure, axes = panels(len(studies), results.title)
    looks = lines(list(dict.fromkeys(label for series in studies.values() for label in series)))
    for panel, (setting, series) in zip(axes, studies.items(), strict=True):
        points = {
            label: [(value, estimate(results.final(metric, agent))) for agent, value in values.items()]
            for label, values in series.items()
        }
        _draw_points(panel, points, looks, None)
        if _suits_log(values := [value for line in points.values() for value, _ in line], 10):
            _log_setting(panel, values)
        write(panel.xaxis.label, setting)
        label_metric(panel, metric)
    legend(figure, looks)
    return figure


def against_keyword(
    groups: Mapping[str, Points],
    keyword: str,
    metric: str,
    looks: Mapping[str, Line],
    title: str,
    log: Log | None,
    ax: Panels,
    labels: Labels,
) -> Figure:
    """A final metric against a keyword of the cases: a panel for each of `groups`, all on the same scales."""
    every = [point for points in groups.values() for line in points.values() for point in line]
    every = [(value, score) for value, score in every if not np.isnan(score.mean)]  # less the gaps
    values, means = sorted({value for value, _ in every}), [score.mean for _, score in every]
    if log is not None:
        logs = log_axes(log)
    elif _suits_log(values, 8):
        logs = "xy" if min(means) > 0 and max(means) >= 30 * min(means) else "x"
    else:
        logs = ""
    figure, axes = panels(len(groups), title, 2 if len(groups) in (2, 4) else min(len(groups), 3), ax)
    for panel in axes[1:]:
        panel.sharey(axes[0])
    for panel, points in zip(axes, groups.values(), strict=True):
        _draw_points(panel, points, looks, labels)
    for panel, heading in zip(axes, groups, strict=True):
        if "x" in logs:
            _log_setting(panel, values)
        if "y" in logs:
            make_log(panel, "y", [*means, *(score.high for _, score in every)])
        if len(values) <= MOST_TICKS and _far_apart(
            panel.xaxis.get_transform().transform(np.array(values, float))
        ):
            panel.set_xticks(values, [f"{value:,.7g}" for value in values])
            panel.xaxis.minorticks_off()
        if heading:
            write(panel.set_title(""), heading, labels)
        write(panel.xaxis.label, keyword, labels)
        label_metric(panel, metric, labels)
    legend(figure, looks, labels, ax)
    return figure


def _draw_points(panel: Axes, points: Points, looks: Mapping[str, Line], labels: Labels) -> None:
    for name, line in points.items():
        values, (mean, low, high) = [value for value, _ in line], np.transpose([score for _, score in line])
        panel.vlines(values, low, high, color=looks[name]["color"], linewidth=0.8)
        panel.plot(values, mean, label=line_label(name, labels), **looks[name])


def _suits_log(values: Sequence[float], ratio: float) -> bool:
    """Whether the values span `ratio` or more, and lie more evenly on a log axis than on a linear one."""
    positive = np.unique([value for value in values if value > 0])
    if min(values) < 0 or positive.size < 2 or positive[-1] < ratio * positive[0]:
        return False
    return positive.size == 2 or _widest_gap(np.log(positive)) < _widest_gap(positive)


def _widest_gap(rising: Floats) -> float:
    return float(np.diff(rising).max() / np.ptp(rising))


def _far_apart(rising: Floats) -> bool:
    """Whether ticks at these places leave room for their labels."""
    return bool((np.diff(rising) >= np.ptp(rising) / 10).all())


def _log_setting(panel: Axes, values: Sequence[float]) -> None:
    """A setting of 0 keeps its place, on a linear stretch up to the next value."""
    if min(values) > 0:
        panel.set_xscale("log")
    else:
        panel.set_xscale("symlog", linthresh=min((abs(v) for v in values if v), default=1), linscale=0.6)
    panel.autoscale(axis="x")
