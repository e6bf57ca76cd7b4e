"""The figure of one run: the estimates as they chase the true values, and the pulls beneath."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Protocol

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from mpl_toolkits.axes_grid1 import make_axes_locatable
from numpy.typing import NDArray

from bandit_experiments.output.looks import COLOURS
from bandit_experiments.output.style import Labels, Panels, given, panels, shortened_apart, write
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.settings import Number, OneOf

MOST_COLOURED, MOST_GREY, MOST_ROWS = 5, 30, 12  # arms
MOST_POINTS, MOST_BINS = 2000, 500  # along the steps
LONGEST_NAME, GREY = 20, "0.55"
MEMORY_HEIGHT = 0.5  # as a share of the top panel's

Arms = Iterable[int | str] | int | str


class Steps(Protocol):
    """What the figure needs of a `Trace`."""

    arm_names: list[str] | None
    actions: Ints
    regrets: Floats
    true_values: Floats
    values: Floats | None

    def memory(self, name: str) -> NDArray[Any]: ...


def plot_trace(
    trace: Steps, ax: Panels, labels: Labels, title: str, arms: Arms | None, memory: str | None
) -> Figure:
    n_arms = trace.true_values.shape[1]
    names = trace.arm_names or [f"arm {arm}" for arm in range(n_arms)]
    # An arm that ties for best and is pulled counts as the best one.
    best = np.where(trace.regrets == 0, trace.actions, trace.true_values.argmax(axis=1))
    ranked = np.argsort(-np.bincount(np.r_[trace.actions, best], minlength=n_arms), kind="stable").tolist()
    coloured = sorted(ranked[:MOST_COLOURED]) if arms is None else _numbers_of(arms, names)
    others = [arm for arm in ranked if arm not in coloured]
    colours = dict(zip(coloured, COLOURS, strict=False))
    rows = list(range(n_arms)) if n_arms <= MOST_ROWS else sorted([*coloured, *others][: MOST_ROWS - 1])
    remembered = {} if memory is None else {memory: _drawable_memory(trace, memory)}

    heights = [MEMORY_HEIGHT] * len(remembered) + [0.15 + 0.06 * len(rows)]
    figure, (above, *between, below) = _stacked_panels(title, ax, heights)
    _draw_values(above, trace, colours, others[:MOST_GREY])
    for panel, (name, held) in zip(between, remembered.items(), strict=True):
        _draw_memory(panel, held, colours)
        write(panel.yaxis.label, name, labels)
    _draw_pulls(below, trace.actions, best, rows, n_arms, colours)

    ticks = [names[arm] for arm in rows] + [f"{n_arms - len(rows):,} others"] * (len(rows) < n_arms)
    shown = list(dict.fromkeys([*ticks, *(names[arm] for arm in colours)]))
    short = dict(zip(shown, shortened_apart(shown, LONGEST_NAME, lines=1), strict=True))
    for arm, height in zip(colours, _apart(above, trace.true_values[-1, list(colours)]), strict=True):
        text = above.text(1.01, height, "", transform=above.transAxes, va="center", color=colours[arm])
        text.set_fontsize(rcParams["legend.fontsize"])
        write(text, names[arm], labels, short[names[arm]])
    below.set_yticks(range(len(ticks)), [(labels or {}).get(name, short[name]) for name in ticks])
    for tick, name in zip(below.get_yticklabels(), ticks, strict=True):
        write(tick, name, labels, short[name])
    return figure


def _numbers_of(arms: Arms, names: list[str]) -> list[int]:
    """The numbers of the arms that the user asked for, each once."""
    listed = [arms] if isinstance(arms, str) or not isinstance(arms, Iterable) else arms
    as_name, as_number = OneOf(*names), Number(0, len(names) - 1, whole=True)
    numbers = [
        names.index(as_name("an arm", arm)) if isinstance(arm, str) else as_number("an arm", arm)
        for arm in listed
    ]
    numbers = list(dict.fromkeys(numbers))
    if not 1 <= len(numbers) <= len(COLOURS):
        raise ValueError(f"arms must hold from 1 to {len(COLOURS)} arms, a colour each, got {len(numbers)}")
    return numbers


def _drawable_memory(trace: Steps, name: str) -> NDArray[Any]:
    held = trace.memory(name)
    if held.shape not in (trace.actions.shape, trace.true_values.shape):
        raise ValueError(
            f"only one number, or one for each arm, can be drawn, and {name!r} has shape {held.shape[1:]}: "
            f"draw a part of trace.memory({name!r}) yourself"
        )
    return held


def _stacked_panels(title: str, ax: Panels, heights: list[float]) -> tuple[Figure, list[Axes]]:
    """Our own, the caller's, or the caller's one cut up. `heights` are shares of the top panel's."""
    axes = None if ax is None else given(ax)
    if axes and len(axes) == 1:
        divider = make_axes_locatable(axes[0])
        axes += [divider.append_axes("bottom", f"{height:.0%}", pad=0.1) for height in heights]
    figure, axes = panels(1 + len(heights), title, ax=axes)
    if ax is None:
        grid: Any = axes[0].get_gridspec()
        grid.set_height_ratios([1, *heights])
    for panel in axes[:-1]:
        panel.tick_params(labelbottom=False)
    return figure, axes


def _fit_to_steps(panel: Axes, steps: int) -> None:
    panel.set_xlim(0.5, steps + 0.5)
    panel.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    panel.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def _draw_memory(panel: Axes, held: NDArray[Any], colours: Mapping[int, str]) -> None:
    """Every step is drawn, since a detector's statistic may peak for only one."""
    steps = np.arange(1, len(held) + 1)
    look = {"linewidth": 0.7 * rcParams["lines.linewidth"], "drawstyle": "steps-post"}
    if held.ndim == 1:
        panel.plot(steps, held, color=rcParams["text.color"], **look)
    else:
        for arm, colour in colours.items():
            panel.plot(steps, held[:, arm], color=colour, **look)
    _fit_to_steps(panel, len(held))


def _draw_values(panel: Axes, trace: Steps, colours: Mapping[int, str], grey: list[int]) -> None:
    steps = len(trace.actions)
    rows = np.linspace(0, steps - 1, min(steps, MOST_POINTS)).round().astype(int)
    width, marker = rcParams["lines.linewidth"], "." if steps == 1 else ""
    true = {"linewidth": 2 * width, "alpha": 0.4, "marker": marker}
    estimate = {"linewidth": 0.7 * width, "marker": marker, "drawstyle": "steps-post"}
    for arm in grey:
        panel.plot(rows + 1, trace.true_values[rows, arm], color=GREY, linewidth=0.5 * width, alpha=0.5)
    for arm, colour in colours.items():
        panel.plot(rows + 1, trace.true_values[rows, arm], color=colour, **true)
    ink = rcParams["text.color"]
    key = [Line2D([], [], color=ink, label="True value", **true)]
    if trace.values is not None:
        low, high = panel.get_ylim()
        estimates = trace.values[rows][:, [*colours]]
        for column, colour in zip(estimates.T, colours.values(), strict=True):
            panel.plot(rows + 1, column, color=colour, **estimate)
        key.append(Line2D([], [], color=ink, label="Estimate", **estimate))
        if np.isfinite(estimates).any():  # a few wild ones would flatten the rest
            least, most = np.quantile(estimates[np.isfinite(estimates)], [0.02, 0.98])
            margin, (bottom, top) = 0.6 * (most - least), panel.get_ylim()
            panel.set_ylim(max(bottom, min(low, least - margin)), min(top, max(high, most + margin)))
    if grey:
        key.append(Line2D([], [], color=GREY, linewidth=0.5 * width, label="Other arms"))
    key.append(Line2D([], [], color=ink, linewidth=0.7 * width, linestyle=":", label="Best arm"))
    panel.legend(
        handles=key, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False, columnspacing=1
    )
    panel.set_ylabel("Value")
    _fit_to_steps(panel, steps)


def _draw_pulls(
    panel: Axes, actions: Ints, best: Ints, rows: list[int], n_arms: int, colours: Mapping[int, str]
) -> None:
    """A row for each arm, as dark as its share of the pulls, and a line through the best arm's row."""
    steps, height = len(actions), min(n_arms, len(rows) + 1)
    row_of = np.full(n_arms, len(rows))
    row_of[rows] = range(len(rows))
    stride = math.ceil(steps / MOST_BINS)
    pulls = np.zeros((height, math.ceil(steps / stride)))
    np.add.at(pulls, (row_of[actions], np.arange(steps) // stride), 1)
    image = np.empty((*pulls.shape, 4))
    image[..., :3] = np.array([[to_rgb(colours.get(arm, GREY))] for arm in [*rows, -1][:height]])
    image[..., 3] = np.sqrt(pulls / pulls.sum(axis=0))  # so that a lone pull still shows
    extent = 0.5, pulls.shape[1] * stride + 0.5, height - 0.5, -0.5
    panel.imshow(image, aspect="auto", interpolation="nearest", extent=extent)
    seen = np.linspace(0, steps - 1, min(steps, MOST_BINS)).round().astype(int)
    look = {"color": rcParams["text.color"], "linewidth": 0.7 * rcParams["lines.linewidth"]}
    panel.plot(seen + 1, row_of[best[seen]], drawstyle="steps-mid", linestyle=":", **look)
    panel.set(xlabel="Step", ylabel="Pulls")
    _fit_to_steps(panel, steps)
    panel.grid(False)


def _apart(panel: Axes, ends: Floats, gap: float = 0.07) -> Floats:
    """Heights in the panel, from 0 to 1, as near to `ends` as labels can stand."""
    low, high = panel.get_ylim()
    order, stack = np.argsort(ends), gap * np.arange(len(ends))
    lifted = np.maximum.accumulate((ends[order] - low) / (high - low) - stack) + stack
    heights = np.empty(len(ends))
    heights[order] = np.minimum(lifted, 1 - stack[::-1])
    return heights
