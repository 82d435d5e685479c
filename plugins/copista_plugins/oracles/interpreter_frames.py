"""Describe a frame in JSON, so that `in_process.rebuilt` can make it again under another pandas."""

from typing import Any

import pandas as pd

from copista_plugins.oracles.cells import plain_cells, plain_value


def described(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Each column's label, cells and dtype."""
    return [{"label": _label(label), **_column(column)} for label, column in frame.items()]


def _label(label: Any) -> Any:
    return [plain_value(part) for part in label] if isinstance(label, tuple) else plain_value(label)


def _column(column: "pd.Series[Any]") -> dict[str, Any]:
    dtype = column.dtype
    common = {"cells": plain_cells(column), "dtype": str(dtype)}
    if isinstance(dtype, pd.CategoricalDtype):
        levels, codes = _column(pd.Series(dtype.categories)), column.cat.codes.tolist()
        return {**common, "kind": "category", "levels": levels, "codes": codes, "ordered": dtype.ordered}
    if isinstance(dtype, pd.IntervalDtype):
        intervals = pd.IntervalIndex(column.tolist(), dtype=dtype)
        left, right = _column(pd.Series(intervals.left)), _column(pd.Series(intervals.right))
        return {**common, "kind": "interval", "left": left, "right": right, "closed": intervals.closed}
    content = pd.api.types.infer_dtype(column)
    if content == "decimal":
        return {**common, "kind": "decimal", "texts": [None if pd.isna(cell) else str(cell) for cell in column]}
    if content == "date" or dtype.kind == "M":
        zone = getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None)
        return {**common, "kind": "date" if content == "date" else "datetime", "zone": zone and str(zone)}
    return {**common, "kind": "plain", "basic_dtype": _basic_dtype(column)}


def _basic_dtype(column: "pd.Series[Any]") -> str:
    """The numpy dtype that holds the column, with NaN for missing."""
    kind = column.dtype.kind
    if kind == "f" or (kind in "biu" and not column.hasnans):
        return str(getattr(column.dtype, "numpy_dtype", column.dtype))
    return "float64" if kind in "iu" else "object"
