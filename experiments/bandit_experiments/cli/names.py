"""Looking up what users type: in any letter case, with the nearest name for a typo."""

import contextlib
import difflib
import reprlib
from collections.abc import Collection, Iterator, Mapping
from typing import Any


def find(kind: str, typed: object, allowed: Collection[str]) -> str:
    """The allowed name that `typed` means."""
    if isinstance(typed, str) and typed in allowed:  # a user's settings may differ only in case, as k and K
        return typed
    folded = {name.casefold(): name for name in allowed}
    text = typed.strip().casefold() if isinstance(typed, str) else ""
    if text in folded:
        return folded[text]
    nearest = difflib.get_close_matches(text[:100], folded, n=1, cutoff=0.5)
    hint = f"; did you mean {folded[nearest[0]]!r}?" if nearest else "."
    shown = repr(typed[:100]) if isinstance(typed, str) else reprlib.repr(typed)
    raise ValueError(f"unknown {kind} {shown}{hint} Allowed: {', '.join(allowed) or 'none'}")


def with_keys(kind: str, table: object, allowed: Collection[str]) -> dict[str, Any]:
    """`table` with its keys spelt as in `allowed`."""
    if not isinstance(table, Mapping):
        raise ValueError(f"must be a table of {kind}s, got {reprlib.repr(table)}")
    spelt: dict[str, Any] = {}
    for typed, value in table.items():
        if (key := find(kind, typed, allowed)) in spelt:
            raise ValueError(f"{key} is given twice")
        spelt[key] = value
    return spelt


@contextlib.contextmanager
def within(place: object) -> Iterator[None]:
    """Say where bad input was."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise ValueError(f"{place}: {error}" if place else str(error)) from None
    except RecursionError:
        raise ValueError(f"{place}: is nested too deeply") from None
