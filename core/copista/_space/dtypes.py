"""Convert cells to the pandas dtype that a column's `pandas_dtype` names.

The names are pandas' own, with a few more for the dtypes that pandas cannot build from text. docs/tables.md lists them.
"""

import datetime
import decimal
import importlib.util
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

CAST_ERRORS = (ArithmeticError, NotImplementedError, TypeError, ValueError)
"""What pandas and pyarrow raise when a dtype cannot hold a value."""

# Columns of dtype object whose cells are of one Python class.
_OBJECTS: dict[str, Callable[[str], Any]] = {"decimal": decimal.Decimal, "date": datetime.date.fromisoformat}
_NAN_TEXT = re.compile(r"str\[(python|pyarrow)\]")
_ARROW_DECIMAL = re.compile(r"(decimal\d+)\((\d+), (-?\d+)\)\[pyarrow\]")
_ARROW_DICTIONARY = re.compile(r"dictionary<values=(\w+), indices=(\w+), ordered=([01])>\[pyarrow\]")


def is_installed(name: str) -> bool:
    """Whether this environment can make the dtype. A saved copy must also open where it cannot."""
    return "pyarrow" not in name or importlib.util.find_spec("pyarrow") is not None


def cast(cells: "pd.Series[Any]", name: str) -> "pd.Series[Any]":
    """The cells in the named dtype. It raises one of `CAST_ERRORS` where pandas cannot convert them."""
    if name in _OBJECTS:
        return _each(cells, _OBJECTS[name])
    dtype = _dtype(name)
    if isinstance(dtype, pd.IntervalDtype):
        return _each(cells, lambda text: _interval(text, dtype)).astype(dtype)
    if _ARROW_DICTIONARY.fullmatch(name):
        import pyarrow

        # The dictionary lists the values in the order in which they first appear.
        encoded = pyarrow.array(cells, from_pandas=True).dictionary_encode()
        return pd.Series(encoded.cast(dtype.pyarrow_dtype), dtype=dtype)
    with np.errstate(all="ignore"):
        converted: pd.Series[Any] = cells.astype(dtype)
    return converted


def _dtype(name: str) -> Any:
    if found := _NAN_TEXT.fullmatch(name):
        storage: Any = found[1]
        return pd.StringDtype(storage, na_value=np.nan)
    if found := _ARROW_DECIMAL.fullmatch(name):
        import pyarrow

        return pd.ArrowDtype(getattr(pyarrow, found[1])(int(found[2]), int(found[3])))
    if found := _ARROW_DICTIONARY.fullmatch(name):
        import pyarrow

        values, indices = pyarrow.type_for_alias(found[1]), pyarrow.type_for_alias(found[2])
        return pd.ArrowDtype(pyarrow.dictionary(indices, values, ordered=found[3] == "1"))
    dtype = pd.api.types.pandas_dtype(name)
    # pandas 2 reads "str" as numpy's text, which would turn a missing value into "nan".
    return np.dtype(object) if isinstance(dtype, np.dtypes.StrDType) else dtype


def _each(cells: "pd.Series[Any]", read: Callable[[str], Any]) -> "pd.Series[Any]":
    return pd.Series([None if pd.isna(cell) else read(str(cell)) for cell in cells], dtype=object)


def _interval(text: str, dtype: pd.IntervalDtype) -> "pd.Interval[Any]":
    """An interval from the text that pandas prints for it, such as "(0, 10]"."""
    ends = pd.Series(text[1:-1].split(", "), dtype=object)
    left, right = cast(ends, str(dtype.subtype)).tolist()
    closed: Any = {"(]": "right", "[)": "left", "[]": "both", "()": "neither"}.get(text[0] + text[-1])
    return pd.Interval(left, right, closed)
