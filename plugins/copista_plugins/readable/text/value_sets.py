"""The words for a set of one quantity's values."""

import math
from collections.abc import Iterable, Iterator
from typing import Self

import attrs
import numpy as np

from copista.plugin import Array, Ordered
from copista_plugins.probing.round_numbers import digits, simplest
from copista_plugins.readable.text.words import cell
from copista_plugins.tabulating import Cells, End

_LISTED = 6  # levels, above which a set may be named by those that it lacks
_MOST_DIGITS = 12  # a threshold with more comes from a float32
_FLOAT32_STEP = 6e-8


@attrs.frozen(eq=False)
class ValueSets:
    """A set of values is a mask over the cells."""

    name: str
    cells: Cells

    @classmethod
    def of(cls, name: str, cells: Cells) -> Self:
        """Without the ranges that hold no whole value, in a column of whole numbers or dates."""
        if not (isinstance(cells.column, Ordered) and (step := cells.column.line.step)):
            return cls(name, cells)
        distinct = {math.floor(end.last / step): end for end in cells.ends[-2::-1]}
        return cls(name, attrs.evolve(cells, ends=(*(distinct[key] for key in sorted(distinct)), cells.ends[-1])))

    def condition(self, mask: Array, value: float = 0.0) -> str:
        """The words for a set. "or missing" is left out if the column has no missing values and `value` is not one."""
        return " or ".join(self.alternatives(mask, value))

    def alternatives(self, mask: Array, value: float = 0.0) -> list[str]:
        """The parts of `condition`, of which one must hold."""
        name, cells = self.name, self.cells
        singles = mask[len(cells.ends) : -1]
        if mask[:-1].all():
            return [f"any {name}" if mask[-1] else f"{name} is not missing"]
        if not mask[:-1].any():
            return [f"{name} is missing" if mask[-1] else "no row"]
        parts = list(self._ranges(mask[: len(cells.ends)], cells.singles[~singles]))
        # A single value that lies in one of the set's ranges needs no mention of its own.
        listed = cells.singles[singles & ~mask[cells.ranges(cells.singles)] if cells.ends else singles]
        if not cells.ends and len(listed) > max(_LISTED, len(singles) / 2):
            parts.append(f"{name} not in {self._set(cells.singles[~singles])}")
        elif len(listed) > 1:
            parts.append(f"{name} in {self._set(listed)}")
        elif len(listed):
            parts.append(f"{name} = {cell(cells.column, listed[0])}")
        return [*parts, "missing"] if mask[-1] and (self.can_be_missing or math.isnan(value)) else parts

    @property
    def can_be_missing(self) -> bool:
        return not self.cells.column or bool(self.cells.column.missing)

    def _ranges(self, mask: Array, excepted: Array) -> Iterator[str]:
        for first, stop in np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2):
            low, high = self.cells.ends[first - 1] if first else End(-math.inf), self.cells.ends[stop - 1]
            words = self._range(self._printed(low), self._printed(high))
            inside = excepted[(low.last < excepted) & (excepted <= high.last)]
            yield f"{words} except {self._set(inside)}" if len(inside) else words

    def _range(self, low: End, high: End) -> str:
        name, column = self.name, self.cells.column
        if math.isinf(high.cut):
            return (
                f"any {name}"
                if math.isinf(low.cut)
                else f"{name} {'>' if low.is_closed else '>='} {cell(column, low.cut)}"
            )
        if low.cut == high.cut:
            return f"{name} = {cell(column, low.cut)}"
        upper = f"{name} {'<=' if high.is_closed else '<'} {cell(column, high.cut)}"
        return upper if math.isinf(low.cut) else f"{cell(column, low.cut)} {'<' if low.is_closed else '<='} {upper}"

    def _printed(self, end: End) -> End:
        """The end as a whole number, or else without the digits that a float32 does not have."""
        line = self.cells.column.line if isinstance(self.cells.column, Ordered) else None
        if math.isinf(end.cut):
            return end
        if line and line.step:
            return End(math.floor(end.last / line.step) * line.step) if end.cut % line.step else end
        if digits(end.cut) <= _MOST_DIGITS and not 0 < abs(end.cut) < 1e-40:
            return end
        margin = _FLOAT32_STEP * max(min(abs(end.cut), line.high - line.low if line else math.inf), 1e-30)
        below, above = (
            simplest(end.last - margin, end.last),
            simplest(math.nextafter(end.last, math.inf), end.last + margin),
        )
        return End(above, False) if below and digits(above) < digits(below) else End(below)

    def _set(self, values: Iterable[float]) -> str:
        return f"{{{', '.join(cell(self.cells.column, value) for value in values)}}}"
