"""Write CSV that is safe to open in a spreadsheet."""

import csv
import re
from typing import TextIO

import pandas as pd

from copista_plugins.tables.numbers import PLAIN

FORMULA = re.compile(r"[\t\r]|\s*[=+\-@].", re.DOTALL)
NUMBER = re.compile(PLAIN)


def write_csv(frame: pd.DataFrame, stream: TextIO) -> None:
    """Write a header and the rows. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    safe = frame.rename(columns=_as_text)
    returns = any("\r" in str(name) for name in frame.columns)
    for place, (_, column) in enumerate(frame.items()):
        if column.dtype.kind not in "biufMm":
            cells = [_as_text(cell) for cell in column.tolist()]
            returns = returns or any(isinstance(cell, str) and "\r" in cell for cell in cells)
            safe.isetitem(place, pd.array(cells, dtype=object))
    # Before Python 3.13 the csv module leaves a lone carriage return unquoted, and it would start a new row.
    safe.to_csv(stream, index=False, lineterminator="\n", quoting=csv.QUOTE_ALL if returns else csv.QUOTE_MINIMAL)


def _as_text(cell: object) -> object:
    if isinstance(cell, str) and FORMULA.match(cell) and not NUMBER.fullmatch(cell.strip(" ")):
        return "'" + cell
    return cell
