"""Count the rows of a table that lie outside a space."""

import numpy as np
import pandas as pd

from copista._base.arrays import Array, Points
from copista._space.numbers import Ordered
from copista._space.space import Space

_RULES = (
    "a level that the space does not list, which is read as missing",
    "a missing value where the space has none, so that the copy never met one",
    "a value outside the space's range, where the copy extrapolates",
)


def describe_strays(space: Space, frame: pd.DataFrame, points: Points) -> str:
    """Sentences on the rows of `frame`, encoded as `points`, that the copy was not made for. Empty if there is none."""
    given, absent = frame.notna().to_numpy(), np.isnan(points)
    missing = np.array([column.missing for column in space.columns])
    outside = np.zeros(points.shape, dtype=bool)
    for position, column in enumerate(space.columns):
        if isinstance(column, Ordered):
            values, line = points[:, position], column.line
            beyond = (values < line.low) | (values > line.high) & (values >= line.high + line.step)
            outside[:, position] = beyond & ~np.isin(values, line.special)
    found = (absent & given & (missing < 1), absent & ~given & (missing == 0), outside)
    return " ".join(_sentence(space, cells, rule) for cells, rule in zip(found, _RULES, strict=True) if cells.any())


def _sentence(space: Space, cells: Array, rule: str) -> str:
    names = [f'"{space.names[at]}"' for at in np.flatnonzero(cells.any(axis=0))]
    listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
    return f"{cells.any(axis=1).sum():,} of {len(cells):,} rows had {rule} ({listed})."
