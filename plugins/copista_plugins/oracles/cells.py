"""A frame's cells as values that JSON can hold, and a reply's as an answer."""

import datetime
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from copista import OracleError


def plain_cells(column: "pd.Series[Any]") -> list[Any]:
    """None for missing, and ISO 8601 for dates."""
    cells = column.tolist()
    for at in np.flatnonzero(pd.isna(column.array)):
        cells[at] = None
    if column.dtype.kind in "biuf":
        return cells
    return [cell.isoformat() if isinstance(cell, datetime.date) else cell for cell in cells]


def plain_rows(frame: pd.DataFrame) -> list[list[Any]]:
    return [list(row) for row in zip(*(plain_cells(column) for _, column in frame.items()), strict=True)]


def as_answer(items: Any, scores: bool, setting: str) -> Any:
    """A list with an item for each row. Items that are objects hold one value, or else a score for each class."""
    if not (isinstance(items, list) and items and all(isinstance(item, Mapping) for item in items)):
        return items
    if not scores and len(items[0]) != 1:
        raise OracleError(f"the original gave {shown(items[0])} for a row: set {setting} to say which is the label")
    if len(items[0]) == 1:
        return [next(iter(item.values()), None) for item in items]
    # Sorted, since JSON does not keep an object's order from one reply to the next.
    return pd.DataFrame(items).sort_index(axis=1)


def shown(value: Any) -> str:
    """The outline of a part of a reply. Its values are left out, as a server may echo a token."""
    if isinstance(value, Mapping):
        return f"an object with the keys {', '.join(map(str, value)):.200}" if value else "an empty object"
    return f"a list of {len(value):,}" if isinstance(value, list) else "a single value"
