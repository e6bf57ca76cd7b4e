"""How lines differ: in colour, and for print in their dashes and markers too."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes

from gym_bandits.core.arrays import Floats, Ints

Line = dict[str, Any]

# Okabe and Ito's colours, less the yellow that fades on white.
COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"
BESIDE_A_SCALE = COLOURS[1], COLOURS[3], COLOURS[6]  # those that viridis lacks
DASHES = "-", "--", "-.", ":"
MARKERS = "o", "s", "^", "D", "v", "P", "X"  # filled, and then hollow
MARKER_SIZE, FULL_WIDTH = 5, 4.9  # points, in a panel of at least this many inches
MARKERS_AN_INCH = 8  # of all lines together
FEWEST_MARKERS, MOST_MARKERS = 2, 6  # on one line


def is_default(*settings: Any) -> bool:
    """Whether the user has left these `rcParams` alone."""
    return all(mpl.rcParams[setting] == mpl.rcParamsDefault[setting] for setting in settings)


def lines(names: Sequence[str], ordered: Sequence[str] = (), taken: int = 0) -> dict[str, Line]:
    """For each name, the keywords of `Axes.plot` that give its line a look; 28 differ without colour.

    The `ordered` names run along one colour scale.
    Whatever the user's `axes.prop_cycle` sets comes first. `taken` looks are in use already, and skipped.
    """
    if not is_default("axes.prop_cycle"):
        cycle, ordered = list(mpl.rcParams["axes.prop_cycle"]), ()
    else:
        cycle = [{"color": colour} for colour in (BESIDE_A_SCALE if ordered else COLOURS)]
    scale = mpl.colormaps["viridis"](np.linspace(0, 0.88, len(ordered)))
    looks: dict[str, Line] = {name: {"color": colour} for name, colour in zip(ordered, scale, strict=True)}
    rest = [name for name in names if name not in looks]
    looks |= {name: cycle[index % len(cycle)] for index, name in enumerate(rest, taken)}
    return {name: _shape(index) | looks[name] for index, name in enumerate(names, taken)}


def _shape(index: int) -> Line:
    lap, marker = divmod(index, len(MARKERS))
    shape: Line = {"color": "black", "linestyle": DASHES[index % len(DASHES)], "marker": MARKERS[marker]}
    if lap % 2:
        shape["markerfacecolor"] = "white"
    if is_default("lines.markersize"):
        shape["markersize"] = MARKER_SIZE
    if is_default("lines.linewidth"):
        shape["linewidth"] = 1.2
    return shape


def _width(panel: Axes) -> float:
    """In inches."""
    return panel.bbox.width / panel.figure.dpi


def fitted(looks: Mapping[str, Line], panel: Axes) -> dict[str, Line]:
    """The looks with smaller markers if the panel is narrow. A size that the user has set is kept."""
    if not is_default("lines.markersize") or "markersize" in mpl.rcParams["axes.prop_cycle"].keys:
        return dict(looks)
    scale = float(np.clip(_width(panel) / FULL_WIDTH, 0.6, 1))
    edge = scale * mpl.rcParams["lines.markeredgewidth"]
    sizes = {"markersize": scale * MARKER_SIZE, "markeredgewidth": edge}
    return {name: look | sizes for name, look in looks.items()}


def marked(panel: Axes, x: Floats | Ints, log: bool, line: int, lines: int) -> list[int]:
    """Which points of a rising `x` get a marker: evenly spaced, and staggered from one line to the next."""
    along = np.log(np.maximum(x, x[x > 0].min())) if log and x[-1] > 0 else x
    # Neighbours in a sweep run close together, so their markers go nearly half a gap apart.
    offset = (line // 2 + line % 2 * ((lines + 1) // 2) + 0.5) / lines
    count = np.clip(round(MARKERS_AN_INCH * _width(panel) / lines), FEWEST_MARKERS, MOST_MARKERS)
    shares = (np.arange(count) + offset) / count
    return sorted(set(np.searchsorted(along, along[0] + shares * (along[-1] - along[0])).tolist()))
