"""Find the rows of a table that lie outside a space."""

from collections.abc import Iterable
from typing import Any, Self

import attrs
import numpy as np

from copista._base.arrays import Array, Points
from copista._base.words import quoted
from copista._space.levels import Leveled
from copista._space.numbers import Ordered
from copista._space.space import Space

_UNLISTED = "a level that the space does not list"
_MISSING = "a missing value where the space allows none"
_OUTSIDE = "a value outside the space's range"
_OUTCOMES = {
    _UNLISTED: "which is read as missing",
    _MISSING: "so that the copy never met one",
    _OUTSIDE: "where the copy extrapolates",
}
_MOST_NAMED = 5


@attrs.frozen(eq=False)
class Strays:
    """A table's rows as points, and those of them that a copy was not made for."""

    points: Points
    _found: dict[str, dict[str, Array]]
    """For each cause and each column that has it, whether each row has it."""

    @classmethod
    def of(cls, space: Space, table: Any, read: Iterable[int]) -> Self:
        """Only the columns at the positions `read` count."""
        cells = space._columns_of(table)
        points = space._encode_columns(cells)
        found: dict[str, dict[str, Array]] = {cause: {} for cause in _OUTCOMES}
        # These summaries show which columns need a look at each row. Usually none does.
        has_nan = np.asarray(np.isnan(points).any(axis=0))
        least = np.fmin.reduce(points, initial=np.inf).tolist()
        greatest = np.fmax.reduce(points, initial=-np.inf).tolist()

        for position in read:
            column, values = space.columns[position], points[:, position]
            if has_nan[position] and column.missing < 1:
                unlisted = np.isnan(values) & cells[position].notna().to_numpy() & isinstance(column, Leveled)
                found[_UNLISTED][column.name] = unlisted
                found[_MISSING][column.name] = np.isnan(values) & ~unlisted & (not column.missing)
            if isinstance(column, Ordered) and (
                least[position] < column.line.low or greatest[position] > column.line.high
            ):
                found[_OUTSIDE][column.name] = _outside(column, values)
        return cls(
            points, {cause: {name: rows for name, rows in of.items() if rows.any()} for cause, of in found.items()}
        )

    @property
    def ruled_out(self) -> Array:
        """Whether each row has an unlisted level, or a missing value where none is allowed."""
        return self._any(*self._found[_UNLISTED].values(), *self._found[_MISSING].values())

    def refusal(self) -> str:
        """Why some rows get no decision. Rows count from 1."""
        causes = [
            f'"{name}" has {cause}, in {"row" if rows.sum() == 1 else "rows"} {_listed(np.flatnonzero(rows) + 1)}.'
            for cause in (_MISSING, _UNLISTED)
            for name, rows in self._found[cause].items()
        ]
        more = [f"There are {len(causes) - _MOST_NAMED} more."] if len(causes) > _MOST_NAMED else []
        return (
            f"{self.ruled_out.sum():,} of {len(self.points):,} rows get no decision, as the original was never asked "
            f"about rows like them. {' '.join(causes[:_MOST_NAMED] + more)}"
        )

    def warning(self) -> str:
        """A sentence on each cause, or an empty text if there is none."""
        return " ".join(
            f"{self._any(*of.values()).sum():,} of {len(self.points):,} rows had {cause}, {_OUTCOMES[cause]} "
            f"({_listed(list(map(quoted, of)))})."
            for cause, of in self._found.items()
            if of
        )

    def _any(self, *masks: Array) -> Array:
        return np.asarray(np.any([np.zeros(len(self.points), dtype=bool), *masks], axis=0))


def _outside(column: Ordered, values: Array) -> Array:
    line = column.line
    # A time of day on a date column's last day is within its range.
    above = (values > line.high) & (values >= line.high + line.step)
    return ((values < line.low) | above) & ~np.isin(values, line.special)


def _listed(items: Any) -> str:
    more = f" and {len(items) - _MOST_NAMED:,} more" if len(items) > _MOST_NAMED else ""
    return ", ".join(map(str, items[:_MOST_NAMED])) + more
