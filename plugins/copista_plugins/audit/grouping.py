"""A column's values as a few named groups."""

from typing import Self

import attrs
import numpy as np

from copista import Space
from copista.plugin import Array, Labels, Leveled, Points
from copista_plugins.readable.text.words import cell


@attrs.frozen(eq=False)
class Grouping:
    """The rows of an audit, divided into groups by one column."""

    codes: Labels
    """Each row's group. Every group has a row."""
    names: tuple[str, ...]

    @classmethod
    def of(cls, space: Space, points: Points, name: str, bands: int, most: int) -> Self:
        """Levels, missing and special values stand alone, and numbers fall into `bands` of about equal size.

        Past `most` groups, the smallest become one.
        """
        at = space.names.index(name)
        column, values, banded = space.columns[at], points[:, at], space.on_line(points)[:, at]
        banded &= len(np.unique(values[banded])) > bands
        keys = values.copy()
        if banded.any():  # a band goes by its greatest value
            ends = np.quantile(values[banded], np.arange(1, bands + 1) / bands, method="inverted_cdf")
            keys[banded] = ends[np.searchsorted(ends, values[banded])]
        distinct, codes = np.unique(keys, return_inverse=True)

        def named(code: int) -> str:
            low, high = values[codes == code].min(), float(distinct[code])
            if isinstance(column, Leveled) and not np.isnan(high):
                return str(column.values[int(high)])
            return f"{cell(column, low)} to {cell(column, high)}" if low < high else cell(column, high)

        if len(distinct) <= most:
            return cls(codes, tuple(map(named, range(len(distinct)))))
        kept = np.sort(np.argsort(-np.bincount(codes), kind="stable")[: most - 1])
        pooled = np.where(np.isin(codes, kept), np.searchsorted(kept, codes), most - 1)
        return cls(pooled, (*map(named, kept), f"{len(distinct) - len(kept):,} others"))

    @property
    def sizes(self) -> Array:
        """The number of rows in each group."""
        return np.bincount(self.codes)

    def donors(self, rng: np.random.Generator) -> Array:
        """For each row, the position of a random row of another group. There must be two groups."""
        found = np.empty(len(self.codes), dtype=np.intp)
        for code, size in enumerate(self.sizes):
            found[self.codes == code] = rng.choice(np.flatnonzero(self.codes != code), size)
        return found
