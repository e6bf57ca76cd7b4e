"""The frame of every figure: panels, axes, a legend clear of the data, and text that stays text.

Sizes and fonts come from `rcParams`. Our colours, grid and spines apply where those are at their defaults.
"""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal

import matplotlib.pyplot as plt
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import PercentFormatter

from bandit_experiments.measures.metrics import DRAWN
from bandit_experiments.output.latex import escaped
from bandit_experiments.output.looks import Line, is_default
from gym_bandits.core.settings import OneOf

Labels = Mapping[str, str] | None  # what to write for a name, with Matplotlib's mathematics
Panels = Axes | Iterable[Axes] | None
Log = bool | Literal["x", "y", "xy"]

# Matplotlib's own font has no Chinese, Japanese or Korean, so it borrows from any of these that is installed.
WIDE_FONTS = sorted(
    {"Noto Sans CJK JP", "Noto Sans CJK SC", "Microsoft YaHei", "Arial Unicode MS", "WenQuanYi Zen Hei"}
    & set(font_manager.get_font_names())
)
LETTER_WIDTH = 0.56  # of an average letter, as a share of the font's size


class ShownOnce(Figure):
    """A notebook shows a cell's value, and then every figure that is still open."""

    def _repr_mimebundle_(self, **_: object) -> None:
        """IPython calls this as it shows the figure, and then draws it in its usual way."""
        if plt.get_backend().endswith("inline"):
            plt.close(self)


def plain() -> dict[str, Any]:
    """The properties of text that is shown as it is."""
    return {"parse_math": False, "usetex": False, "fontfamily": [*plt.rcParams["font.family"], *WIDE_FONTS]}


def write(text: Text, name: str, labels: Labels = None, default: str | None = None) -> None:
    """Set `text` to the user's label for `name`, or else as plain text to `default` or the name itself."""
    if labels is not None and not isinstance(labels, Mapping):
        raise ValueError(f"labels must map names to labels, got {labels!r}")
    if labels and name in labels:
        text.set(text=labels[name], fontfamily=plain()["fontfamily"])
    else:
        text.set(text=name if default is None else default, **plain())


def inches(size: Any) -> float:
    """The size of the font that `rcParams[size]` sets."""
    return font_manager.FontProperties(size=plt.rcParams[size]).get_size_in_points() / 72


def shortened(name: str, width: int, lines: int = 2) -> str:
    """`name` wrapped to `lines` lines. The middle goes if it must: names in a grid differ at their ends."""
    room = width * lines - 6 * (lines - 1)
    return textwrap.fill(name if len(name) <= room else f"{name[: room // 3]}…{name[-room // 2 :]}", width)


def shortened_apart(names: Collection[str], width: int, lines: int = 2) -> list[str]:
    """Each name `shortened`, and no two alike.

    If two would be, the long names lose the words that they share. Any that are still alike get numbers.
    """
    shown = {name: shortened(name, width, lines) for name in names}
    if len(set(shown.values())) < len(shown):
        cut = _without_shared_words([name for name in names if "…" in shown[name]])
        shown |= {name: shortened(rest, width, lines) for name, rest in cut.items()}
    uses = Counter(shown.values())
    return [text if uses[text] == 1 else f"{text} #{place}" for place, text in enumerate(shown.values(), 1)]


def _without_shared_words(names: Collection[str]) -> dict[str, str]:
    """Each name, with an ellipsis for the words that all of them have. The first word stays."""
    words = {name: re.split(r"(?<=[ (])", name) for name in names}
    uses = Counter(word for each in words.values() for word in set(each))
    return {
        name: re.sub("…+", "…", first + "".join("…" if uses[word] == len(names) else word for word in rest))
        for name, (first, *rest) in words.items()
    }


def panels(count: int, title: str, columns: int = 1, ax: Panels = None) -> tuple[Figure, list[Axes]]:
    """A new figure and its `count` panels, or the panels `ax` as they are and their figure."""
    if ax is not None:
        axes = given(ax)
        if len(axes) != count:
            raise ValueError(f"this figure has {count} panel{'s' * (count > 1)}, but ax holds {len(axes)}")
        if title:
            axes[0].set_title(title, **plain())
        figure = axes[0].get_figure(root=True)
        assert figure is not None
        return figure, axes

    rows, (width, height) = math.ceil(count / columns), plt.rcParams["figure.figsize"]
    if is_default("figure.figsize"):
        width, height = width * (1 + 0.8 * (columns - 1)), 2.9 * rows + 0.8
    else:
        height *= max(1, rows / 2)
    figure = plt.figure(figsize=(width, height), layout="constrained", FigureClass=ShownOnce)
    if title:
        font = inches("axes.titlesize" if is_default("figure.titlesize") else "figure.titlesize")
        letters = max(int(width / (font * LETTER_WIDTH)), 10)
        figure.suptitle(textwrap.fill(title, letters), size=72 * font, **plain())
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for panel in axes:
        for side in "left", "bottom":  # slow to measure, and the labels lie beyond them
            panel.spines[side].set_in_layout(False)
        if is_default("axes.spines.top", "axes.spines.right", "xtick.top", "ytick.right"):
            panel.spines[["top", "right"]].set_visible(False)
        if is_default("axes.grid", "grid.alpha", "grid.color"):
            panel.grid(alpha=0.25)
    return figure, axes


def heading(title: str | None, default: str, ax: Panels) -> str:
    """The user's own panels get a title only if they ask for one."""
    return title if title is not None else default if ax is None else ""


def given(ax: Axes | Iterable[Axes]) -> list[Axes]:
    axes = list(np.ravel(np.array(list(ax) if isinstance(ax, Iterable) else ax, dtype=object)))
    if not axes or not all(isinstance(panel, Axes) for panel in axes):
        raise ValueError(f"ax must be Matplotlib's Axes, or several of them, got {ax!r}")
    return axes


def lines_in(ax: Panels) -> int:
    """How many lines with a label the user's panel holds already."""
    return 0 if ax is None else sum(not str(line.get_label()).startswith("_") for line in given(ax)[0].lines)


def log_axes(log: Log) -> str:
    """The letters of the logarithmic axes."""
    log = OneOf(False, True, "x", "y", "xy")("log", log)
    return log if isinstance(log, str) else "x" if log else ""


def make_log(panel: Axes, axis: str, values: Any) -> None:
    """Make an axis logarithmic, and fit it to the positive `values` and lines. Without any, leave it."""
    drawn = (line.get_xydata() for line in panel.lines if line.get_transform() is panel.transData)
    values = np.concatenate([np.ravel(values), *(np.asarray(xy)[:, "xy".index(axis)] for xy in drawn)])
    if (values := values[values > 0]).size:
        low, high = values.min(), values.max()
        margin = max((high / low) ** 0.05, 1.1)
        panel.set(**{f"{axis}lim": (low / margin, high * margin)})
        panel.set(**{f"{axis}scale": "log"})
        if high > 1000 * low:  # minor ticks would crowd, and they take most of the time to draw
            getattr(panel, f"{axis}axis").minorticks_off()


def label_metric(panel: Axes, metric: str, labels: Labels = None, axis: str = "y") -> None:
    line = getattr(panel, f"{axis}axis")
    write(line.label, metric, labels, DRAWN[metric].label)
    if DRAWN[metric].share and line.get_scale() == "linear":
        low, high = line.get_view_interval()
        if low < -0.02 or high > 1.02:  # an interval from few runs may reach past the ends
            panel.set(**{f"{axis}lim": (max(low, -0.02), min(high, 1.02))})
        line.set_major_formatter(PercentFormatter(xmax=1))


def line_label(name: str, labels: Labels) -> str:
    """For a legend that the user makes, which LaTeX or Matplotlib's mathematics will read."""
    if labels and name in labels:
        return labels[name]
    return escaped(name) if plt.rcParams["text.usetex"] else name.replace("$", r"\$")


def legend(figure: Figure, looks: Mapping[str, Line], labels: Labels = None, ax: Panels = None) -> None:
    """Put the legend under our panels, or in the first of the user's, after what that holds already."""
    handles: list[Any] = [Line2D([], [], **look) for look in looks.values()]
    letters = max(int(figure.get_figwidth() / (inches("legend.fontsize") * LETTER_WIDTH)), 20)
    names = shortened_apart(looks, letters - 8)
    options: dict[str, Any] = {"handlelength": 3} if is_default("legend.handlelength") else {}
    if ax is not None:
        panel = given(ax)[0]
        ours = panel.lines[-len(looks) :]
        theirs = [
            pair for pair in zip(*panel.get_legend_handles_labels(), strict=True) if pair[0] not in ours
        ]
        handles, texts = [pair[0] for pair in theirs] + handles, [pair[1] for pair in theirs] + names
        box = panel.legend(handles, texts, **options)
    else:
        shown = [(labels or {}).get(name, short) for name, short in zip(looks, names, strict=True)]
        widest = max(len(line) for text in shown for line in text.split("\n"))
        columns = max(1, min(letters // (widest + 9), len(names)))
        rows = math.ceil(sum(text.count("\n") + 1 for text in shown) / columns)
        # A size that the user chose is kept, unless the legend would take over a third of it.
        spare = 0 if is_default("figure.figsize") else figure.get_figheight() / 3
        figure.set_figheight(figure.get_figheight() + max(0, rows * 1.55 * inches("legend.fontsize") - spare))
        options |= {"frameon": False} if is_default("legend.frameon") else {}
        box = figure.legend(handles, names, loc="outside lower center", ncols=columns, **options)
    for text, name, short in zip(box.get_texts()[-len(names) :], looks, names, strict=True):
        write(text, name, labels, short)
