"""A text file of values, split into cells. What could be read in two ways is refused."""

import csv
import io
import math
import re
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd

from gym_bandits.core.arrays import Floats
from gym_bandits.problems.table_columns import LAYOUT, UNNAMED, as_dates, brief, find_arms, is_an_index

MAX_BYTES = 50_000_000
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
SEPARATORS = "\t;, "  # the first has priority, since the later ones also occur inside cells
PREAMBLE = re.compile(r'\A("?sep=[^\r\n]*)?(\s*)(?:# )?')  # Excel's hint, and numpy.savetxt's header mark
NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+))(?:[eE]([+-]?\d{1,4}))?\s*(%?)")
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 may be above a thousand
TRUTHS = {"true": 1.0, "false": 0.0}


def read_file(path: Path, columns: object) -> tuple[Floats, list[str] | None]:
    """The values[step, arm], and the arms' names if the file has a header."""
    with path.expanduser().open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError(
            f"it is over {MAX_BYTES // 10**6} MB: load it yourself, and pass the values as table"
        )
    decoded = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=1).best()
    if decoded is None or "\0" in str(decoded):
        raise ValueError("it is not a text file such as CSV: load it yourself, and pass the values as table")
    lines = [line.strip(" \n") for line in io.StringIO(PREAMBLE.sub(r"\2", str(decoded)), newline=None)]
    try:
        separator = _separator(lines)
        cells = _cells(_split(lines, separator), trim_left=columns is None)  # positions count empty columns
    except csv.Error as error:
        raise ValueError(f"it cannot be split into cells: {error}") from None
    numbers = _numbers(cells.to_numpy())
    if header := _has_header(cells, numbers, columns):
        cells, numbers = cells.set_axis(cells.iloc[0].tolist(), axis=1).iloc[1:], numbers[1:]
    arms = find_arms(cells, numbers, columns, "line")
    _check_decimal_marks(cells.iloc[:, arms], separator)
    return numbers[:, arms], list(cells.columns[arms]) if header else None


def _number(text: str) -> float:
    """NaN for anything else. 12% is read as 12e-2, which is 0.12 to the last bit."""
    if not (match := NUMBER.fullmatch(text.replace("−", "-"))):
        return TRUTHS.get(text.lower(), math.nan)
    digits, exponent, percent = match.groups()
    return float(f"{digits.replace(',', '.')}e{int(exponent or 0) - 2 * len(percent)}")


def _numbers(texts: Any) -> Floats:
    codes, distinct = pd.factorize(np.ravel(np.asarray(texts, object)))
    return np.array([_number(text) for text in distinct])[codes].reshape(np.shape(texts))  # type: ignore[no-any-return]


def _split(lines: list[str], separator: str) -> dict[int, list[str]]:
    """The cells by their line's number. An empty line means nothing."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return {reader.line_num: [cell.strip() for cell in row] for row in reader if row}  # noqa: B035


def _separator(lines: list[str]) -> str:
    """The first that splits most of the last lines, which no title or header can mislead."""
    last = [line for line in lines if line.strip(SEPARATORS)][-5:]
    for separator in SEPARATORS:
        if 2 * sum(any(row[1:]) for row in _split(last, separator).values()) > len(last):
            return separator
    return ","


def _cells(rows: dict[int, list[str]], trim_left: bool) -> Any:
    """The table as a DataFrame of texts by line, without a title or the empty cells around it."""
    if not (filled := [line for line, row in rows.items() if any(row)]):
        raise ValueError("it is empty")
    top = _first_line({line: list(filter(None, rows[line])) for line in filled[:20]})
    rows = {line: row for line, row in rows.items() if top <= line <= filled[-1]}
    used = {position for row in rows.values() for position, cell in enumerate(row) if cell}
    left, width = min(used) if trim_left else 0, max(used) + 1
    for line, row in rows.items():
        if len(row) < width:
            raise ValueError(
                f"line {line} is too short: it has {len(row)} of {width} columns. "
                "Mend it, or remove it if it is a title or a note"
            )
    return pd.DataFrame([row[left:width] for row in rows.values()], list(rows), dtype=object)


def _first_line(rows: dict[int, list[str]]) -> int:
    """A title is text above a line of names, with fewer cells than that or an empty line between them."""
    top = min(rows)
    for line, row in rows.items():
        if not np.isnan(_numbers(row)).all():
            break
        if line - 1 not in rows or len(rows[line - 1]) < len(row):
            top = line
    return top


def _has_header(cells: Any, numbers: Floats, columns: Any) -> bool:
    first, is_number = cells.iloc[0].tolist(), ~np.isnan(numbers[0])
    if not is_number.any() or (np.iterable(columns) and any(isinstance(each, str) for each in columns)):
        return True
    if not is_number[0] and not as_dates(cells.iloc[:1, 0]):  # as in ",0,1" and "week,1,2"
        if (first[0] in UNNAMED and is_an_index(numbers[1:, 0])) or as_dates(cells.iloc[1:, 0]):
            return True
        doubtful = first[0] != ""
    else:
        whole = [all(map(str.isdigit, row)) for row in cells.iloc[:100, is_number].to_numpy()]
        gaps = np.diff(numbers[0, is_number])
        doubtful = whole[0] and gaps.size > 0 and ((gaps == 1).all() or not any(whole[1:]))
        doubtful = doubtful and len(whole) > 1 and len(set(first)) == len(first) and gaps.max() > 0
    if doubtful:
        raise ValueError(
            f"line {cells.index[0]} may be a header or values: {brief(first)}. If it is a header, "
            f"list the arms' names in columns=, as text; if not, put a header above it. {LAYOUT}"
        )
    return False


def _check_decimal_marks(cells: Any, separator: str) -> None:
    distinct = pd.unique(cells.to_numpy().ravel())
    points, commas = ([text for text in distinct if mark in text] for mark in ".,")
    doubtful = commas or (points if separator == ";" else [])
    if points and commas:
        reason = f"{points[0]!r} is written with a point"
    elif doubtful and all(map(GROUPED.fullmatch, doubtful)):
        reason = "that mark may set off decimals or thousands"
    else:
        return
    row, arm = np.argwhere(cells.to_numpy() == doubtful[0])[0]
    raise ValueError(
        f"line {cells.index[row]}, column {cells.columns[arm]!r} is {doubtful[0]!r}, and {reason}: "
        "save the file with commas between columns, decimal points, and no marks for thousands"
    )
