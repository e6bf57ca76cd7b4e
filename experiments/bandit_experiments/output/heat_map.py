"""Agents by cases, coloured by how far each agent is from the best in that case."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps, rcParams
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from bandit_experiments.measures.metrics import DRAWN
from bandit_experiments.output.looks import is_default
from bandit_experiments.output.style import (
    LETTER_WIDTH,
    Labels,
    Panels,
    inches,
    panels,
    plain,
    shortened_apart,
    write,
)
from bandit_experiments.output.table import MARKS, Ranked
from gym_bandits.core.arrays import Floats

WORST_RATIO = 16
CELL_WIDTH, CELL_HEIGHT = 3.9, 2  # in font sizes
SMALLEST_FONT = 4  # points; cells too small for that show their marks alone
MOST_WIDTH, MOST_HEIGHT = 16, 12  # inches; beyond them the cells shrink


def heat_map(
    scores: Mapping[str, Mapping[str, Ranked]],
    agents: Sequence[str],
    metric: str,
    title: str,
    ax: Panels,
    labels: Labels,
) -> Figure:
    """`scores` is {case: {agent: its score}}. Cases differ in scale, so each column has its own colours."""
    means = np.array(
        [[case[a].score.mean if a in case else np.nan for case in scores.values()] for a in agents]
    )
    distances, norm, meaning = _from_the_best(means, DRAWN[metric].lower_is_better)
    quantity = (labels or {}).get(metric, DRAWN[metric].label)
    rows, columns = shortened_apart(agents, 40, 1), shortened_apart(scores, 40, 1)
    font = inches("xtick.labelsize")
    left, below = (max(map(len, names)) * font * LETTER_WIDTH for names in (rows, columns))

    figure, (panel,) = panels(1, title, ax=ax)
    if ax is None and is_default("figure.figsize"):
        width = max(6.4, left + 1.3 + len(columns) * CELL_WIDTH * font)
        height = max(3, 0.7 * below + 1.2 + len(rows) * CELL_HEIGHT * font)
        figure.set_size_inches(min(width, MOST_WIDTH), min(height, MOST_HEIGHT))
    colours = colormaps["cividis_r" if is_default("image.cmap") else rcParams["image.cmap"]]
    image = panel.imshow(
        distances, cmap=colours, norm=norm, aspect="auto", origin="upper", interpolation="none"
    )
    panel.grid(False)
    slanted = below > 0.9 * (panel.bbox.width / figure.dpi - left) / len(columns)
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    # Slanted names need more room than level ones.
    most_columns, most_rows = MOST_WIDTH / (2.2 * font), MOST_HEIGHT / (1.5 * font)
    _name_ticks(panel.xaxis, list(zip(scores, columns, strict=True)), most_columns, labels, slant)
    _name_ticks(panel.yaxis, list(zip(agents, rows, strict=True)), most_rows, labels, {})
    panel.set_xlabel(f"{quantity}: * best, † tied with it")
    bar = panel.figure.colorbar(image, ax=panel, label=meaning, fraction=0.05, pad=0.02, aspect=30)
    if isinstance(norm, LogNorm):
        bar.set_ticks([1, 2, 4, 8, WORST_RATIO], labels=["1", "2", "4", "8", f"{WORST_RATIO}+"])
        bar.minorticks_off()

    if layout := figure.get_layout_engine():  # the cells' size decides their font's
        layout.execute(figure)
    room = min(panel.bbox.width / len(columns) / CELL_WIDTH, panel.bbox.height / len(rows) / 1.3) / figure.dpi
    size = 72 * min(0.9 * font, room)
    if (
        72 * min(panel.bbox.width / len(columns), panel.bbox.height / len(rows)) / figure.dpi
        < SMALLEST_FONT / 2
    ):
        panel.set_xlabel(quantity)  # even the marks would cover the colours
        return figure
    for column, case in enumerate(scores.values()):
        for agent, (score, verdict) in case.items():
            row = agents.index(agent)
            number = _short(score.mean, DRAWN[metric].share) if size >= SMALLEST_FONT else ""
            is_dark = np.dot(colours(norm(distances[row, column]))[:3], [0.3, 0.59, 0.11]) < 0.5
            panel.text(
                column,
                row,
                number + MARKS[verdict],
                ha="center",
                va="center",
                size=max(size, SMALLEST_FONT),
                color="white" if is_dark else "black",
                weight="bold" if verdict == "best" else "normal",
                in_layout=False,
                **plain(),
            )
    return figure


def _name_ticks(
    axis: Axis, names: Sequence[tuple[str, str]], most: float, labels: Labels, style: Mapping[str, Any]
) -> None:
    """`names` holds each name and its short form. Of more than `most`, every second or third is shown."""
    stride = math.ceil(len(names) / most)
    shown = names[::stride]
    axis.set_ticks(range(0, len(names), stride), [(labels or {}).get(*pair) for pair in shown], **style)
    for text, (name, short) in zip(axis.get_ticklabels(), shown, strict=True):
        write(text, name, labels, short)


def _from_the_best(means: Floats, is_regret: bool) -> tuple[Floats, Normalize, str]:
    """Regrets compare as ratios. Rewards may have any sign, so they go from a case's best to its worst."""
    lowest, highest = np.fmin.reduce(means), np.fmax.reduce(means)
    if is_regret:
        ratios = (np.maximum(means, 0) + 1e-12) / (np.maximum(lowest, 0) + 1e-12)
        return np.minimum(ratios, WORST_RATIO), LogNorm(1, WORST_RATIO), "× the case's best"
    spans = np.where(highest > lowest, highest - lowest, 1)
    return (highest - means) / spans, Normalize(0, 1), "Best (0) to worst (1)"


def _short(mean: float, share: bool) -> str:
    if share:
        return f"{100 * mean:.3g}%"
    rounded = float(f"{mean:.3g}")
    return (
        EngFormatter(sep="", usetex=False, useMathText=False)(rounded)
        if abs(rounded) >= 1000
        else f"{mean:.{3 if abs(mean) >= 1 else 2}g}"
    )
