"""Write CSV that is safe to open in a spreadsheet."""

import csv
from typing import Any, TextIO

import numpy as np
import pandas as pd

from copista_plugins.tables.numbers import PLAIN

FORMULA_SIGNS = ("=", "+", "-", "@")


def write_csv(frame: pd.DataFrame, stream: TextIO) -> None:
    """Write a header and the rows. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    header = _escaped(pd.Series([str(label) for label in frame.columns], dtype=object))
    has_returns = _has_returns(header)
    safe = frame.set_axis(header.tolist(), axis=1)
    for place, (_, column) in enumerate(frame.items()):
        if column.dtype.kind not in "biufMm":
            cells = _escaped(column)
            has_returns = has_returns or _has_returns(cells)
            safe.isetitem(place, cells.array)
    # Before Python 3.13 the csv module leaves a lone carriage return unquoted, and it would start a new row.
    quoting: Any = csv.QUOTE_ALL if has_returns else csv.QUOTE_MINIMAL
    safe.to_csv(stream, index=False, lineterminator="\n", quoting=quoting)


def _escaped(column: "pd.Series[Any]") -> "pd.Series[str]":
    """The cells as text, with an apostrophe before each formula. A number such as -1 and a lone sign are none."""
    text = column.astype(object).astype("string").reset_index(drop=True)
    trimmed = text.str.lstrip()
    signed = trimmed.str.startswith(FORMULA_SIGNS) & (trimmed.str.len() > 1)
    suspects = text[(signed | text.str.startswith(("\t", "\r"))).fillna(False)]
    formulas = suspects[~suspects.str.strip(" ").str.fullmatch(PLAIN)]
    text[formulas.index] = "'" + formulas
    return text


def _has_returns(cells: "pd.Series[str]") -> bool:
    return bool(np.any(cells.str.contains("\r", regex=False).fillna(False)))
