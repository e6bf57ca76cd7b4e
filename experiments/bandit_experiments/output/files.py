"""Writing figures and tables to a folder."""

import re
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from bandit_experiments.output.table import Table
from gym_bandits.atomic import replacing
from gym_bandits.core.settings import OneOf

# Without a date, the same figure makes the same file.
OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}
TRUETYPE = 42  # Matplotlib's default is Type 3 fonts, which conferences reject


def file_name(text: str) -> str:
    """`text` as part of a file name that is safe on every system."""
    return re.sub(r"[^\w.=-]+", "_", text).strip("._-")[:60]


def save_figure(figure: Figure, path: Path) -> None:
    """Write the figure in the format that the path's suffix names, and close it."""
    kind = OneOf(*OPTIONS)("a figure's format", path.suffix.removeprefix(".").lower())
    if layout := figure.get_layout_engine():  # left to `savefig`, this costs a whole drawing more
        layout.execute(figure)
        figure.set_layout_engine(None)
    with replacing(path) as file, plt.rc_context({"svg.hashsalt": path.name, "pdf.fonttype": TRUETYPE}):
        figure.savefig(file, format=kind, **OPTIONS[kind])
    plt.close(figure)


def save_table(table: Table, path: Path, title: str) -> None:
    """Print the table, and write it as CSV."""
    print(f"\n{title}\n\n{table}")
    table.to_csv(path)
