"""Turn a frame into plain values for JSON or a matrix of numbers, and a JSON reply into an answer."""

import datetime
import decimal
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from copista import OracleError
from copista.plugin import Array
from copista_plugins.oracles.fields import scores_among, sorted_keys
from copista_plugins.oracles.in_process.columns import as_numbers


def plain_value(value: Any) -> Any:
    """A cell as JSON can hold it. A date is in ISO 8601, and an interval is its text."""
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        return float(value)
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float | None) else str(value)


def plain_cells(column: "pd.Series[Any]") -> list[Any]:
    """The column's cells as plain values, with None for missing."""
    # As objects, so that a category of integers with a missing value does not become floats.
    cells = column.astype(object).tolist()
    for at in np.flatnonzero(column.isna()):
        cells[at] = None
    return cells if column.dtype.kind in "biuf" else [plain_value(cell) for cell in cells]


def text_names(frame: pd.DataFrame) -> list[str]:
    """The columns' names, as the space has them. A frame's labels may be numbers or tuples."""
    return [str(label) for label in frame.columns]


def plain_rows(frame: pd.DataFrame) -> list[list[Any]]:
    return [list(row) for row in zip(*(plain_cells(column) for _, column in frame.items()), strict=True)]


def number_matrix(frame: pd.DataFrame, reader: str) -> Array:
    """The frame as float64, with NaN for missing. `reader` names what needs it, for the error."""
    columns = []
    for label, column in frame.items():
        try:
            columns.append(as_numbers(column).to_numpy(float))
        except (TypeError, ValueError) as error:
            raise OracleError(f'{reader} takes numbers only, and the column "{label}" has others: {error}') from None
    return np.column_stack(columns)


def as_answer(items: Any, scores: bool) -> Any:
    """An answer from a list with an item for each row: a value, a list of scores, or an object that holds either.

    A row that is null gets a missing value for each class. Of an object with a label and scores, `scores` says which
    is wanted; without it, an object of several fields is left whole.
    """
    given = [item for item in items if item is not None] if isinstance(items, list) else []
    if given and all(isinstance(item, list) for item in given):
        return [[None] * len(given[0]) if item is None else item for item in items]
    if not given or not all(isinstance(item, Mapping) for item in given):
        return items
    names = dict.fromkeys(name for item in given for name in item)
    fields = {name: [item.get(name) if item else None for item in items] for name in names}
    fields = scores_among(fields) if scores else fields
    if len(fields) <= 1:
        return as_answer(next(iter(fields.values()), [None] * len(items)), scores)
    return sorted_keys(pd.DataFrame(fields)) if scores else items


def outline(value: Any) -> str:
    """The shape of a part of a reply, in words."""
    if isinstance(value, Mapping):
        return f"an object with the keys {', '.join(map(str, value)):.200}" if value else "an empty object"
    return f"a list of {len(value):,}" if isinstance(value, list) else "a single value"
