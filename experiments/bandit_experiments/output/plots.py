"""Figures of means: over time, and against a setting."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bandit_experiments.measures.metrics import EVERY_STEP
from bandit_experiments.measures.statistics import Curve, Estimate, estimate
from bandit_experiments.output.looks import Line, fitted, lines, marked
from bandit_experiments.output.style import (
    LETTER_WIDTH,
    Labels,
    Log,
    Panels,
    inches,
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
CROWDED_POINTS = 40  # on each of more lines than that, if they show single steps, whose noise would hide them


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
    looks = fitted(looks, axes[0])
    for panel, (metric, agents) in zip(axes, drawn.items(), strict=True):
        crowded = len(agents) > MOST_BANDS
        for index, (agent, curve) in enumerate(agents.items()):
            steps, mean, low, high = (
                _averaged(curve, "x" in logs) if crowded and metric in EVERY_STEP else curve
            )
            look, at = looks[agent], marked(panel, steps, "x" in logs, index, len(agents))
            if crowded:
                panel.vlines(steps[at], low[at], high[at], color=look["color"], linewidth=0.8)
            else:
                panel.fill_between(steps, low, high, color=look["color"], alpha=0.18, linewidth=0)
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
    looks = fitted(looks, axes[0])
    for panel, (setting, series) in zip(axes, studies.items(), strict=True):
        points = {
            label: [(value, estimate(results.final(metric, agent))) for agent, value in values.items()]
            for label, values in series.items()
        }
        _draw_points(panel, points, looks, None)
        values = sorted({value for line in points.values() for value, _ in line})
        if _suits_log(values, 10):
            _log_setting(panel, values)
        _tick_values(panel, values)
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
    looks = fitted(looks, axes[0])
    for panel in axes[1:]:
        panel.sharey(axes[0])
    for panel, points in zip(axes, groups.values(), strict=True):
        _draw_points(panel, points, looks, labels)
    for panel, heading in zip(axes, groups, strict=True):
        if "x" in logs:
            _log_setting(panel, values)
        if "y" in logs:
            make_log(panel, "y", [*means, *(score.high for _, score in every)])
        _tick_values(panel, values)
        if heading:
            write(panel.set_title(""), heading, labels)
        write(panel.xaxis.label, keyword, labels)
        label_metric(panel, metric, labels)
    legend(figure, looks, labels, ax)
    return figure


def _averaged(curve: Curve, log: bool) -> Curve:
    """Fewer points, evenly spaced along the axis. Each is the mean of the steps since the point before.

    A point that joins several has no interval, because that would need each run's own mean.
    """
    last = curve.steps[-1]
    wanted = np.geomspace(1, last, CROWDED_POINTS) if log else np.linspace(0, last, CROWDED_POINTS + 1)[1:]
    kept = np.unique(np.searchsorted(curve.steps, wanted))
    steps, lengths = curve.steps[kept], np.diff(curve.steps, prepend=0)
    mean = np.diff(np.cumsum(curve.mean * lengths)[kept], prepend=0) / np.diff(steps, prepend=0)
    is_single = np.diff(kept, prepend=-1) == 1
    return Curve(steps, mean, *(np.where(is_single, end[kept], np.nan) for end in (curve.low, curve.high)))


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


def _tick_values(panel: Axes, rising: Sequence[float]) -> None:
    """Put ticks at those of the values that have room for a label.

    A linear axis without room for all keeps Matplotlib's ticks. On a logarithmic one, those may collide.
    """
    panel.get_xlim()  # brings the limits up to date
    points = np.column_stack([rising, np.ones(len(rising))])
    places = panel.get_xaxis_transform().transform(points)[:, 0] / panel.figure.dpi
    letter = inches("xtick.labelsize") * LETTER_WIDTH
    ticks, free_from = {}, -np.inf
    for value, place in zip(rising, places, strict=True):
        label = _tick_label(value)
        half = (len(label) + 2) * letter / 2
        if place - half >= free_from:
            ticks[value], free_from = label, place + half
    if panel.get_xscale() != "linear" or len(set(ticks.values())) == len(rising):
        panel.set_xticks(list(ticks), list(ticks.values()))
        panel.xaxis.minorticks_off()


def _tick_label(value: float) -> str:
    """The value in full, or to three digits if it has more than six."""
    is_short = float(f"{value:.6g}") == float(f"{value:.12g}")
    return f"{value if is_short else float(f'{value:.3g}'):,.7g}"


def _log_setting(panel: Axes, values: Sequence[float]) -> None:
    """A setting of 0 keeps its place, on a linear stretch up to the next value."""
    if min(values) > 0:
        panel.set_xscale("log")
    else:
        panel.set_xscale("symlog", linthresh=min((abs(v) for v in values if v), default=1), linscale=0.6)
    panel.autoscale(axis="x")
