"""Values, labels and tables as a reader sees them."""

import datetime
import math
from collections.abc import Sequence

import numpy as np

from copista._space.dates import DAY, Date
from copista.features import quoted
from copista.plugin import Column, Leveled

_EPOCH = datetime.datetime(1970, 1, 1)


def number(value: float) -> str:
    """The fewest digits that give the value back."""
    exact = int(value) if value.is_integer() and abs(value) < 1e16 else value
    return f"{exact:,}" if abs(value) >= 10_000 else str(exact)


def cell(column: Column, value: float) -> str:
    """A cell of a point, in its column's own terms."""
    if math.isnan(value):
        return "missing"
    if isinstance(column, Leveled):
        return quoted(column.values[int(value)])
    if isinstance(column, Date):
        moment = _EPOCH + datetime.timedelta(seconds=float(value))
        return str(moment.date() if column.line.step == DAY and not value % DAY else moment)
    return number(float(value))


def table(rows: Sequence[Sequence[str]], words: int) -> list[str]:
    """Lines whose first `words` columns are set to the left, and the rest to the right."""
    widths = np.max([[len(text) for text in row] for row in rows], axis=0)
    return [
        "   ".join(f"{text:{'<' if at < words else '>'}{widths[at]}}" for at, text in enumerate(row)).rstrip()
        for row in rows
    ]
