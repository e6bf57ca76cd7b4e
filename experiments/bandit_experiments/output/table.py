"""A table for a terminal, a notebook, CSV, pandas or LaTeX. Text in it stays text."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from bandit_experiments.measures.statistics import Estimate
from bandit_experiments.output import latex
from bandit_experiments.output.html import render
from gym_bandits.atomic import replacing
from gym_bandits.core.settings import Number, OneOf

if TYPE_CHECKING:
    import pandas as pd

MARKS = {"best": "*", "tie": "†", "untested": "?", "worse": ""}
FORMULA_STARTS = ("=", "+", "-", "@")  # a spreadsheet would run a cell that starts so


class PValue(float):
    """Shown to four decimals, and never as 0."""


class Ranked(NamedTuple):
    """An agent's score, and how it stands to the best: one of `MARKS`."""

    score: Estimate
    verdict: str


@dataclass(repr=False)
class Table:
    """Cells are text, numbers or estimates. An estimate shows as its mean ± half its 95% interval."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    note: str = ""  # shown with the table

    def __repr__(self) -> str:
        table = rich.table.Table(box=rich.box.MARKDOWN, show_edge=False, pad_edge=False)
        for column, numeric in zip(self.columns, self.numeric, strict=True):
            table.add_column(Text(column), justify="right" if numeric else "left")
        for row in self.texts():
            table.add_row(*map(Text, row))
        text = io.StringIO()
        Console(file=text, width=10_000, color_system=None, force_jupyter=False).print(table)
        lines = [line.rstrip() for line in text.getvalue().splitlines()]
        return "\n".join([*lines, "", self.note] if self.note else lines)

    def _repr_html_(self, caption: str = "") -> str:
        return render("table.html", table=self, caption="\n".join(filter(None, [caption, self.note])))

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds any numbers."""
        return [any(not isinstance(row[i], str) for row in self.rows) for i in range(len(self.columns))]

    def texts(self) -> list[list[str]]:
        """The rows as they are shown."""
        return [[_text(cell) for cell in row] for row in self.rows]

    def to_csv(self, path: str | PathLike[str]) -> None:
        """Numbers keep all their digits. An estimate takes three columns, and its verdict a fourth."""
        text = io.StringIO()
        csv.writer(text).writerows(map(_csv_field, row) for row in self._flat_rows())
        # Excel reads UTF-8 only after a byte-order mark.
        with replacing(Path(path)) as file:
            file.write(text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig"))

    def to_dataframe(self) -> "pd.DataFrame":
        """The columns of `to_csv`. An empty cell is a missing value."""
        import pandas as pd  # slow to import

        header, *rows = self._flat_rows()
        return pd.DataFrame(
            [[None if field == "" else field for field in row] for row in rows], columns=header
        )

    def to_latex(
        self,
        path: str | PathLike[str] | None = None,
        *,
        labels: Mapping[str, str] | None = None,
        columns: str | Iterable[str] | None = None,
        digits: int | None = None,
        booktabs: bool = False,
        width: int | None = latex.PAGE_WIDTH,
    ) -> str:
        r"""A `tabular`, also written to `path` if there is one. The note follows it as a comment.

        Text is escaped. `labels` replaces names and headings with LaTeX of your own. `columns` names those
        that follow the first, and `digits` is the number of decimals. Only `booktabs` rules need a package.
        A table of more than `width` characters goes on in another `tabular` below, unless that is None.

        >>> print(Table(["agent", "p"], [["50% & α", 0.5]]).to_latex(labels={"p": "$p$"}), end="")
        \begin{tabular}{lr}
        \hline
        agent & $p$ \\
        \hline
        50\% \& \ensuremath{\alpha} & 0.5 \\
        \hline
        \end{tabular}
        """
        digits = Number(0, 17, whole=True, optional=True)("digits", digits)
        width = Number(1, whole=True, optional=True)("width", width)
        shown = self if columns is None else self._with_only(columns)
        rows = [[_latex(cell, labels or {}, digits) for cell in row] for row in (shown.columns, *shown.rows)]
        text = latex.tabulars(rows, shown.numeric, booktabs, width) + latex.comment(self.note)
        if path is not None:
            with replacing(Path(path)) as file:
                file.write(text.encode())
        return text

    def transposed(self, heading: str = "") -> "Table":
        """Rows as columns, under the names in the first column. `heading` goes above the old headings."""
        first, *rest = zip(self.columns, *self.rows, strict=True)
        return Table([heading, *map(_text, first[1:])], rest, self.note)

    def _with_only(self, columns: str | Iterable[str]) -> "Table":
        """The first column, which names the rows, and then these."""
        names = [columns] if isinstance(columns, str) else columns
        chosen = [self.columns.index(OneOf(*self.columns)("a column", name)) for name in names]
        header, *rows = ([row[i] for i in dict.fromkeys([0, *chosen])] for row in (self.columns, *self.rows))
        return Table(header, rows, self.note)

    def _flat_rows(self) -> Iterator[list[Any]]:
        """The header and then each row, with one plain value to a field."""
        widths = [
            max((len(_fields(row[i])) for row in self.rows), default=1) for i in range(len(self.columns))
        ]
        endings = "", "_low", "_high", "_verdict"
        yield [
            name + end for name, width in zip(self.columns, widths, strict=True) for end in endings[:width]
        ]
        for row in self.rows:
            padded = ((*_fields(cell), "", "", "")[:width] for cell, width in zip(row, widths, strict=True))
            yield [field for fields in padded for field in fields]


def _fields(cell: object) -> tuple[Any, ...]:
    if isinstance(cell, Ranked):
        return *cell.score, cell.verdict
    return cell if isinstance(cell, Estimate) else (cell,)


def _csv_field(field: Any) -> Any:
    if isinstance(field, str):
        return f"'{field}" if field.lstrip().startswith(FORMULA_STARTS) else field
    return "" if math.isnan(field) else field


def _latex(cell: object, labels: Mapping[str, str], digits: int | None) -> str:
    if isinstance(cell, str):
        return labels.get(cell, latex.escaped(cell))
    if isinstance(cell, Ranked):
        return latex.VERDICTS[cell.verdict] % _latex(cell.score, labels, digits)
    return latex.number(_text(cell, digits))


def _text(cell: object, digits: int | None = None) -> str:
    """Without `digits`, an estimate has as many decimals as show two digits of its margin."""
    if isinstance(cell, Ranked):
        return f"{_text(cell.score)} {MARKS[cell.verdict]}".rstrip()
    if isinstance(cell, Estimate):
        half = (cell.high - cell.low) / 2
        if not half > 1e-12 * abs(cell.mean):
            return _text(cell.mean, digits)
        decimals = max(0, 1 - math.floor(math.log10(half))) if digits is None else digits
        return f"{cell.mean:z,.{decimals}f} ± {half:,.{decimals}f}"
    if isinstance(cell, PValue) and not math.isnan(cell):
        return f"{cell:.4f}" if cell >= 1e-4 else "under 0.0001"
    if isinstance(cell, float) and digits is not None and not math.isnan(cell):
        return f"{cell:z,.{digits}f}"
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:,.0f}" if 1e3 <= abs(cell) < 1e15 else f"{cell:.4g}"
    return f"{cell:,}" if isinstance(cell, int) else str(cell)
