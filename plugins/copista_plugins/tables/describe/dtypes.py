"""Record a column's dtype and label, so that the original gets the kind of frame that it was trained on."""

import math
from typing import Any

import numpy as np
import pandas as pd

from copista import InputError, Space


def with_dtype(spec: dict[str, Any], column: "pd.Series[Any]") -> dict[str, Any]:
    """The description, with a `pandas_dtype` if a batch would otherwise have another dtype than the column.

    A batch is really made and compared with the column, so a dtype that cannot be given back is refused here.
    """
    if _gives_back(spec, column):
        return spec
    is_category = spec.get("dtype") == "category"
    name = _dtype_name(column.cat.categories if is_category else column)
    typed = spec | {"pandas_dtype": name}
    try:
        if _gives_back(typed, column):
            return typed
    except InputError:
        pass
    what = f"categories of the dtype {name}" if is_category else f"the dtype {name}"
    raise InputError(
        f"has {what}, which a space cannot give back to the original. "
        "Turn the column into numbers, booleans, text or dates, or leave it out."
    )


def stored_level(level: Any) -> Any:
    """A level as a space holds it. An interval, a date or the like is held as its text."""
    return level if _is_plain(level) else str(level)


def label_keys(label: Any) -> dict[str, Any]:
    """The keys that keep a column's label. Text needs none, since it is the column's name."""
    if isinstance(label, str):
        return {}
    if all(map(_is_plain, label if isinstance(label, tuple) else [label])):
        return {"pandas_label": label}
    raise InputError(
        f"its label is a {type(label).__name__} that a space cannot hold. "
        "A label must be text, a finite number, a boolean or a tuple of those: rename the column."
    )


def _is_plain(value: Any) -> bool:
    if isinstance(value, float | np.floating):
        return math.isfinite(value)
    return isinstance(value, str | int | np.integer | np.bool_)


def _gives_back(spec: dict[str, Any], column: "pd.Series[Any]") -> bool:
    try:
        space = Space.from_dict({"it": spec})
    except InputError as error:
        raise InputError("; ".join(fault.removeprefix("columns.it.") for fault in error.faults)) from None
    # The first level, or the least value.
    batch = space.decode(space.snap(np.array([[-np.inf]])))["it"]
    if spec["type"] == "constant" and isinstance(column.dtype, pd.CategoricalDtype):
        # The levels of an identifier are left out of the space on purpose.
        return isinstance(batch.dtype, pd.CategoricalDtype)
    if batch.dtype != column.dtype:
        return False
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return _holds_decimals(column) == _holds_decimals(batch)
    ours, theirs = batch.cat.categories, column.cat.categories
    return bool(ours.dtype == theirs.dtype and ours.equals(theirs))


def _holds_decimals(cells: "pd.Series[Any] | pd.Index[Any]") -> bool:
    return cells.dtype == object and pd.api.types.infer_dtype(cells) == "decimal"


def _dtype_name(cells: "pd.Series[Any] | pd.Index[Any]") -> str:
    """The value of `pandas_dtype` for these cells. Where pandas prints two dtypes alike, the names here differ."""
    dtype = cells.dtype
    if isinstance(dtype, pd.StringDtype):
        return f"{'string' if dtype.na_value is pd.NA else 'str'}[{dtype.storage}]"
    if isinstance(dtype, pd.ArrowDtype) and str(dtype) == "string[pyarrow]":
        return "utf8[pyarrow]"
    if _holds_decimals(cells):
        return "decimal"
    if isinstance(cells, pd.Index) and dtype == np.dtype(object) and cells.inferred_type == "date":
        return "date"
    return str(dtype)
