"""Count the rows of a table that lie outside a space."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from copista._base.arrays import Array, Points
from copista._space.levels import Leveled
from copista._space.numbers import Ordered
from copista._space.space import Space

_UNLISTED = "a level that the space does not list, which is read as missing"
_MISSING = "a missing value where the space has none, so that the copy never met one"
_OUTSIDE = "a value outside the space's range, where the copy extrapolates"
_MOST_NAMES = 5


def describe_strays(space: Space, cells: Sequence["pd.Series[Any]"], points: Points) -> str:
    """Sentences on the rows that the copy was not made for, or an empty text if there is none.

    `cells` holds the table's column for each of the space's, and `points` the same rows encoded.
    """
    if not len(points):
        return ""
    found: dict[str, dict[str, Array]] = {_UNLISTED: {}, _MISSING: {}, _OUTSIDE: {}}
    # These summaries show which columns need a look at each row. Usually none does.
    has_nan = np.asarray(np.isnan(points).any(axis=0))
    least, greatest = np.fmin.reduce(points).tolist(), np.fmax.reduce(points).tolist()

    for position, column in enumerate(space.columns):
        values = points[:, position]
        if has_nan[position] and isinstance(column, Leveled) and column.missing < 1:
            unlisted = np.isnan(values) & cells[position].notna().to_numpy()
            found[_UNLISTED][column.name] = unlisted
            if not column.missing:
                found[_MISSING][column.name] = np.isnan(values) & ~unlisted
        elif has_nan[position] and not column.missing:
            found[_MISSING][column.name] = np.isnan(values)
        if isinstance(column, Ordered) and (least[position] < column.line.low or greatest[position] > column.line.high):
            found[_OUTSIDE][column.name] = _outside(column, values)
    return " ".join(filter(None, (_sentence(cause, rows) for cause, rows in found.items())))


def _outside(column: Ordered, values: Array) -> Array:
    line = column.line
    # A time of day on a date column's last day is within its range.
    above = (values > line.high) & (values >= line.high + line.step)
    return ((values < line.low) | above) & ~np.isin(values, line.special)


def _sentence(cause: str, rows_by_column: dict[str, Array]) -> str:
    names = [f'"{name}"' for name, rows in rows_by_column.items() if rows.any()]
    if not names:
        return ""
    affected = np.any(list(rows_by_column.values()), axis=0)
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return f"{affected.sum():,} of {len(affected):,} rows had {cause} ({', '.join(names[:_MOST_NAMES])}{more})."
