"""The values of a column, in the groups that a form cannot tell apart, and the words for a set of them."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Self

import attrs
import numpy as np

from copista.features import printable
from copista.forms import Block, Encoder, Indicators, Scaled
from copista.plugin import Array, Column, Leveled
from copista_plugins.readable.text.words import cell

_LISTED = 6  # levels, above which a set may be named by those that it lacks


@attrs.frozen
class End:
    """The upper end of a range of numbers."""

    last: float
    """The greatest value in the range."""
    below: float | None = None
    """If given, the range is printed as "< below", and not as "<= last"."""

    @property
    def printed(self) -> float:
        """The number that the reader sees."""
        return self.last if self.below is None else self.below


@attrs.frozen(eq=False)
class Cells:
    """In order: the ranges of numbers, the single values (levels, or special values), and missing.

    A set of values is a mask over the cells.
    """

    column: Column
    ends: tuple[End, ...]
    """Of each range. The last is infinite; a column of levels has none."""
    singles: Array

    @classmethod
    def of(cls, column: Column, blocks: Iterable[Block], ends: Iterable[End] = ()) -> Self:
        """The cells of a column that these blocks read, and that is cut at these ends."""
        if isinstance(column, Leveled):
            return cls(column, (), np.arange(len(column.values), dtype=float))
        singles: set[float] = set()
        for block in blocks:
            if isinstance(block, Scaled):
                singles.update(block.blank)
            elif isinstance(block, Indicators):
                singles.update(value for value in block.values if value is not None)
        distinct = {end.last: end for end in (*ends, End(math.inf))}
        return cls(column, tuple(distinct[last] for last in sorted(distinct)), np.array(sorted(singles), dtype=float))

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def values(self) -> Array:
        """One value from each cell."""
        return np.concatenate([[end.last for end in self.ends], self.singles, [np.nan]])

    def positions(self, values: Array) -> Array:
        """The cell that holds each value."""
        ranges = len(self.ends)
        in_range = np.searchsorted(self.values[:ranges], values)
        present = np.where(np.isin(values, self.singles), ranges + np.searchsorted(self.singles, values), in_range)
        return np.where(np.isnan(values), len(self) - 1, present)

    def encoded(self, block: Block) -> Array:
        """The block's features for each cell."""
        features, ranges = encoded(block, self.values), len(self.ends)
        # A range may end at a special value, which must not speak for it.
        if isinstance(block, Scaled):
            features[:ranges] = encoded(attrs.evolve(block, blank=()), self.values[:ranges])
        else:
            features[:ranges] = 0
        return features

    def condition(self, mask: Array, value: float = 0.0) -> str:
        """The words for a set. "or missing" is left out if the column has no missing values and `value` is not one."""
        return " or ".join(self.alternatives(mask, value))

    def alternatives(self, mask: Array, value: float = 0.0) -> list[str]:
        """The parts of `condition`, of which one must hold."""
        name, singles = printable(self.column.name), mask[len(self.ends) : -1]
        if mask[:-1].all():
            return [f"any {name}" if mask[-1] else f"{name} is not missing"]
        if not mask[:-1].any():
            return [f"{name} is missing" if mask[-1] else "no row"]
        parts = list(self._ranges(name, mask[: len(self.ends)], self.singles[~singles]))
        listed = self.singles[singles & ~self._in_ranges(mask)]
        if not self.ends and len(listed) > max(_LISTED, len(singles) / 2):
            parts.append(f"{name} not in {self._set(self.singles[~singles])}")
        elif len(listed) > 1:
            parts.append(f"{name} in {self._set(listed)}")
        elif len(listed):
            parts.append(f"{name} = {cell(self.column, listed[0])}")
        return [*parts, "missing"] if mask[-1] and (self.column.missing or math.isnan(value)) else parts

    def _in_ranges(self, mask: Array) -> Array:
        """Which single values lie in one of the set's ranges, and so need no mention of their own."""
        if not self.ends:
            return np.zeros(len(self.singles), dtype=bool)
        return np.asarray(mask[np.searchsorted(self.values[: len(self.ends)], self.singles)])

    def _ranges(self, name: str, mask: Array, excepted: Array) -> Iterator[str]:
        for first, stop in np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2):
            low, high = self.ends[first - 1] if first else End(-math.inf), self.ends[stop - 1]
            words = self._range(name, low, high)
            inside = excepted[(low.last < excepted) & (excepted <= high.last)]
            yield f"{words} except {self._set(inside)}" if len(inside) else words

    def _range(self, name: str, low: End, high: End) -> str:
        if math.isinf(high.last):
            sign = ">" if low.below is None else ">="
            return f"any {name}" if math.isinf(low.last) else f"{name} {sign} {cell(self.column, low.printed)}"
        if low.printed == high.printed:
            return f"{name} = {cell(self.column, low.printed)}"
        upper = f"{name} {'<=' if high.below is None else '<'} {cell(self.column, high.printed)}"
        sign = "<" if low.below is None else "<="
        return upper if math.isinf(low.last) else f"{cell(self.column, low.printed)} {sign} {upper}"

    def _set(self, values: Iterable[float]) -> str:
        return f"{{{', '.join(cell(self.column, value) for value in values)}}}"


def encoded(block: Block, values: Array) -> Array:
    """The block's features for these values of its column."""
    return Encoder((attrs.evolve(block, column=0),)).encode(values[:, None])
