"""A user's real rows as the original must receive them. Points do not always hold all that the rows say."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from copista._base.words import quoted
from copista._space.levels import Constant, canonical_text
from copista._space.numbers import Ordered
from copista._space.space import Space


def note_on_unread(space: Space, table: Any) -> str:
    """What a summary says when a copy is wrong on rows that have columns which it cannot read. It is empty if none."""
    names = _unread_columns(space, space._matched(table))
    return (
        f"The copy cannot read {', '.join(map(quoted, names))}: the space has one value for it, and the real rows have "
        "others. If the original uses it, that causes errors on real rows which no budget will remove."
    ) * bool(names)


def _unread_columns(space: Space, cells: pd.DataFrame) -> list[str]:
    """The columns that the space holds constant, such as free text, and in which these rows have other values."""
    constants = [column for column in space.columns if isinstance(column, Constant)]
    return [column.name for column in constants if _has_other_values(column, cells[column.name])]


def as_given(space: Space, table: Any) -> pd.DataFrame:
    """The rows with the original's column labels and dtypes, and with every value as the table has it."""
    cells = space._matched(table).reset_index(drop=True)
    frame, unread = space.decode(space.encode(cells)), _unread_columns(space, cells)
    for column, (label, decoded) in zip(space.columns, list(frame.items()), strict=True):
        given = cells[column.name]
        if column.name in unread:
            is_from_file = decoded.dtype.kind in "iuf" and infer_dtype(given) in ("string", "mixed", "mixed-integer")
            numbers = pd.to_numeric(given, errors="coerce") if is_from_file else given
            frame[label] = numbers if numbers.count() == given.count() else given
        elif isinstance(column, Ordered) and _are_of_one_type(given, decoded):
            frame[label] = given  # float64 loses the last digits of long integers, decimals and times
    return frame


def _has_other_values(column: Constant, cells: "pd.Series[Any]") -> bool:
    present = cells.dropna()
    if len(present) < len(cells) and not column.missing:
        return True
    return bool(np.any(present.map(canonical_text) != canonical_text(column.value)))


def _are_of_one_type(given: "pd.Series[Any]", decoded: "pd.Series[Any]") -> bool:
    return given.dtype == decoded.dtype and infer_dtype(given) == infer_dtype(decoded)
