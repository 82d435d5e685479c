"""Take any common kind of table as a pandas frame, with its column names."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from copista._base.errors import InputError

_KINDS = "a frame (pandas, polars, pyarrow and others), a mapping of columns, a list of mappings or a matrix"


def as_frame(table: Any, names: Sequence[str] | None = None) -> pd.DataFrame:
    """A table as a pandas frame. A pandas frame is returned as it is.

    Args:
        table: An eager or lazy frame of a library that narwhals knows (polars, pyarrow, DuckDB, Dask and others),
            a structured array, a mapping of columns, one row or a list of rows with named fields, or a bare matrix.
        names: The column names for a bare matrix, which has none. Without them its columns are numbered from 0.
    """
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, str | bytes | PathLike):
        raise InputError(f"rows must be {_KINDS}; got {table!r:.80}. Read the file first.")
    frame = _from_another_library(table)
    if frame is not None:
        return frame

    frame = _from_plain_data(table)
    if names is None or not isinstance(frame.columns, pd.RangeIndex):
        return frame
    if frame.shape[1] != len(names):
        raise InputError(f"rows without column names must have {len(names)} values; got {frame.shape[1]}")
    return frame.set_axis(list(names), axis=1)


def _from_another_library(table: Any) -> pd.DataFrame | None:
    """The table converted by narwhals, or None if it is not a frame."""
    if isinstance(table, np.ndarray | Mapping | Sequence | pd.Series):
        return None
    import narwhals  # only the users of other libraries wait for it

    try:
        frame = narwhals.from_native(table, pass_through=True)
        if isinstance(frame, narwhals.LazyFrame):
            frame = frame.collect()
        if isinstance(frame, narwhals.DataFrame):
            return frame.to_pandas()
        if hasattr(table, "__arrow_c_stream__") and not narwhals.dependencies.is_into_series(table):
            return narwhals.from_arrow(table, backend="pyarrow").to_pandas()
    except ImportError as error:
        raise InputError(f"reading a {type(table).__name__} needs pyarrow: pip install 'copista[tables]'") from error
    return None


def _from_plain_data(table: Any) -> pd.DataFrame:
    if _is_one_row(table):
        table = [table]
    if isinstance(table, list | tuple | Iterator):
        table = [_fields(row) for row in table]
    if hasattr(table, "to_pandas") and isinstance(converted := table.to_pandas(), pd.DataFrame):
        return converted  # a table that narwhals does not know
    if hasattr(table, "toarray"):  # a sparse matrix
        table = table.toarray()
    try:
        return pd.DataFrame(table)
    except (TypeError, ValueError) as error:
        raise InputError(f"rows must be {_KINDS}; this {type(table).__name__} is not: {error}") from error


def _is_one_row(table: Any) -> bool:
    if isinstance(table, pd.Series):
        return True
    fields = _fields(table)
    return isinstance(fields, Mapping) and not any(np.ndim(value) for value in fields.values())


def _fields(row: Any) -> Any:
    """A row with named fields as a dict, since pandas reads some such rows by position. Any other row is unchanged."""
    if isinstance(row, np.void) and row.dtype.names:
        return dict(zip(row.dtype.names, row.item(), strict=True))
    if isinstance(row, tuple) and hasattr(row, "__fields__"):  # Spark's Row
        return dict(zip(row.__fields__, row, strict=True))
    if hasattr(row, "_asdict"):
        return row._asdict()
    return dict(row) if hasattr(row, "keys") else row
