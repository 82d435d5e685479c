"""Values, labels and tables as a reader sees them."""

import datetime
import math
from collections.abc import Sequence

from copista.features import quoted
from copista.plugin import Column, Leveled, Ordered

DAY = 86_400.0
"""In the seconds in which a point holds a date."""

_EPOCH = datetime.datetime(1970, 1, 1)
_WIDEST = 70  # a longer text sticks out of its column, so that it does not widen every other line


def number(value: float) -> str:
    """The fewest digits that give the value back."""
    exact = int(value) if value.is_integer() and abs(value) < 1e16 else value
    return f"{exact:,}" if abs(value) >= 10_000 else str(exact)


def cell(column: Column | None, value: float) -> str:
    """A cell of a point, in its column's own terms. A quantity that is computed has no column."""
    if math.isnan(value):
        return "missing"
    if isinstance(column, Leveled):
        return quoted(column.values[int(value)])
    if isinstance(column, Ordered) and column.type == "date":
        moment = _EPOCH + datetime.timedelta(seconds=float(value))
        return str(moment.date() if column.line.step == DAY and not value % DAY else moment)
    return number(float(value) if column else float(f"{value:.12g}"))


def table(rows: Sequence[Sequence[str]], words: int) -> list[str]:
    """Lines whose first `words` columns are set to the left, and the rest to the right."""
    widths = [
        max((len(text) for text in texts if len(text) <= _WIDEST), default=0) for texts in zip(*rows, strict=True)
    ]
    return [
        "   ".join(f"{text:{'<' if at < words else '>'}{widths[at]}}" for at, text in enumerate(row)).rstrip()
        for row in rows
    ]
