"""Rebuild a batch from the description that `interpreter_frames` wrote, with the dtypes that this pandas has."""

import decimal
from typing import Any


def frame_of(columns: Any) -> Any:
    """The batch as a pandas frame."""
    import pandas as pd

    labels = [tuple(one["label"]) if isinstance(one["label"], list) else one["label"] for one in columns]
    frame = pd.concat([_series(column) for column in columns], axis=1)
    frame.columns = pd.Index(labels)
    return frame


def matrix_of(columns: Any) -> Any:
    """The batch as a numpy array: of floats or, if it has text, of objects. This needs no pandas."""
    import numpy as np

    has_text = any(isinstance(cell, str) for column in columns for cell in column.get("levels", column)["cells"])
    return np.array([_with_nan(column["cells"]) for column in columns], object if has_text else float).T


def _with_nan(cells: Any) -> Any:
    return [float("nan") if cell is None else cell for cell in cells]


def _series(column: Any) -> Any:
    import pandas as pd

    kind = column["kind"]
    if kind == "category":
        levels = pd.Index(_series(column["levels"]))
        return pd.Series(pd.Categorical.from_codes(column["codes"], levels, column["ordered"]))
    if kind == "interval":
        ends = _series(column["left"]), _series(column["right"])
        return pd.Series(pd.IntervalIndex.from_arrays(*ends, closed=column["closed"]))
    series = _in_basic_dtype(column)
    # Every pandas has the basic dtype, so that stands in for one that this pandas lacks.
    if column["dtype"] in ("object", str(series.dtype)) or (column["dtype"] == "str" and not _has_text_dtype()):
        return series
    try:
        source = pd.Series(column["cells"], dtype=object) if kind == "plain" else series
        return source.astype(column["dtype"])
    except (ImportError, NotImplementedError, TypeError, ValueError):
        return series


def _in_basic_dtype(column: Any) -> Any:
    import pandas as pd

    kind, cells = column["kind"], column["cells"]
    if kind == "decimal":
        return pd.Series([None if text is None else decimal.Decimal(text) for text in column["texts"]], dtype=object)
    if kind == "plain":
        return pd.Series(_with_nan(cells), dtype=column["basic_dtype"])
    moments = pd.Series(pd.to_datetime(cells, utc=bool(column["zone"])))
    if kind == "date":
        return moments.dt.date
    return moments.dt.tz_convert(column["zone"]) if column["zone"] else moments


def _has_text_dtype() -> bool:
    """Before pandas 3, "str" meant a conversion that turns a missing value into "nan"."""
    import pandas as pd

    return int(pd.__version__.partition(".")[0]) >= 3
