"""From points to the float32 features that a form reads."""

from collections.abc import Iterator
from typing import ClassVar, Self, TypeAlias

import attrs
import numpy as np

from copista._base.arrays import Array, Points
from copista._base.labelled import Labelled
from copista._forms.derived import Derived
from copista._space.levels import Leveled
from copista._space.numbers import Ordered
from copista._space.space import Space

_LARGEST = float(np.finfo(np.float32).max)
_ENOUGH_VALUES = 30


@attrs.frozen
class Scaled:
    """One feature: (value - shift) / scale, computed in float64 and then rounded."""

    kind: ClassVar[str] = "scaled"
    width: ClassVar[int] = 1
    column: int
    shift: float = 0.0
    scale: float = 1.0
    blank: tuple[float, ...] = ()
    """Special values, which give 0."""
    keep_missing: bool = False
    """Whether a missing value stays NaN. Otherwise it gives 0."""

    def _write(self, values: Array, out: Array) -> None:
        out[:, 0] = np.maximum(np.minimum((values - self.shift) / self.scale, _LARGEST), -_LARGEST)
        if not self.keep_missing:
            out[np.isnan(values)] = 0
        if self.blank:
            out[np.isin(values, self.blank)] = 0


@attrs.frozen
class Indicators:
    """One feature for each of `values` (numbers or level codes; None stands for missing): 1 where it is the value."""

    kind: ClassVar[str] = "indicators"
    column: int
    values: tuple[float | None, ...]

    @property
    def width(self) -> int:
        """The number of features."""
        return len(self.values)

    def _write(self, values: Array, out: Array) -> None:
        out[:] = values[:, None] == np.array(self.values, dtype=float)
        if None in self.values:
            out[:, self.values.index(None)] = np.isnan(values)


@attrs.frozen(eq=False)
class Lookup:
    """A row of features for each level code, and a last row for missing."""

    kind: ClassVar[str] = "lookup"
    column: int
    table: Array

    @property
    def width(self) -> int:
        """The number of features."""
        return int(self.table.shape[1])

    def _write(self, values: Array, out: Array) -> None:
        out[:] = self.table[np.nan_to_num(values, nan=-1).astype(np.intp)]


Block: TypeAlias = Scaled | Indicators | Lookup


@attrs.frozen(eq=False)
class Encoder:
    """Blocks of features, side by side. Each block reads one column of the points, by its position."""

    blocks: tuple[Block, ...]
    derived: tuple[Derived, ...] = ()
    """Columns that it computes first. They follow the columns of the points, and blocks read them like any other."""

    @classmethod
    def for_trees(cls, space: Space, data: Labelled, most_levels: int = 64) -> Self:
        """Numbers in their own units with missing as NaN, and an indicator for each level and special value.

        A column of more than `most_levels` levels becomes the class shares of each level in `data`.
        """
        return cls(tuple(_blocks(space, data, most_levels, standardise=False)))

    @classmethod
    def standardised(cls, space: Space, data: Labelled, most_levels: int = 256) -> Self:
        """As `for_trees`, with numbers in standard deviations, and an indicator for missing."""
        return cls(tuple(_blocks(space, data, most_levels, standardise=True)))

    @property
    def width(self) -> int:
        """The number of features."""
        return sum(block.width for block in self.blocks)

    def extended(self, points: Points) -> Points:
        """The points, with the values of the derived columns after their own."""
        return np.column_stack([points, *(one.values(points) for one in self.derived)]) if self.derived else points

    def extended_space(self, space: Space) -> Space:
        """The space of the extended points, in which each derived column is an ordinary real one."""
        return Space((*space.columns, *(one.column(space.columns) for one in self.derived))) if self.derived else space

    def encode(self, points: Points) -> Array:
        """The float32 features, with one row for each point."""
        points = self.extended(points)
        features = np.empty((len(points), self.width), dtype=np.float32)
        for start in range(0, len(points), 4096):  # rows that stay in the cache while their columns are walked
            rows, at = slice(start, start + 4096), 0
            by_column = np.empty(features[rows].shape, dtype=np.float32, order="F")
            for block in self.blocks:
                block._write(points[rows, block.column], by_column[:, at : at + block.width])
                at += block.width
            features[rows] = by_column
        return features


def _blocks(space: Space, data: Labelled, most_levels: int, standardise: bool) -> Iterator[Block]:
    for position, column in enumerate(space.columns):
        missing = (None,) if column.missing else ()
        if isinstance(column, Leveled):
            count = len(column.values)
            if count > most_levels:
                yield Lookup(position, _class_shares(data, position, count))
            else:
                first = int(count == 2 and not missing)  # the second of two levels says all
                yield Indicators(position, (*map(float, range(first, count)), *missing))
        elif isinstance(column, Ordered) and standardise:
            yield Scaled(position, *_centre_and_scale(column, position, data), column.line.special)
            if apart := (*column.line.special, *missing):
                yield Indicators(position, apart)
        elif isinstance(column, Ordered):
            # float32 cannot tell neighbouring values apart far from zero (dates), nor scikit-learn those under 1e-7.
            shift = column.line.low if abs(column.centre) > 1e3 * column.scale or column.type == "date" else 0.0
            scale = 1.0 if 1e-2 < column.scale < 1e30 else column.scale
            yield Scaled(position, shift, scale, keep_missing=True)
            # Neighbouring codes can round to one float32, and a rare code would share a bin with its neighbours.
            if column.line.special:
                yield Indicators(position, column.line.special)


def _centre_and_scale(column: Ordered, position: int, data: Labelled) -> tuple[float, float]:
    """Those of the description. A bare range has none, and its values often fill a small part of it."""
    line = column.line
    if line.std is not None or line.quantiles is not None or len(data) < _ENOUGH_VALUES:
        return column.centre, column.scale
    values = data.points[:, position]
    units = (values[~np.isnan(values) & ~np.isin(values, line.special)] - column.centre) / column.scale
    if len(units) < _ENOUGH_VALUES or (abs(units.mean()) < 0.3 and units.std() > 0.8):  # or they do fill it
        return column.centre, column.scale
    return column.centre + column.scale * float(units.mean()), column.scale * float(np.clip(units.std(), 0.05, 2))


def _class_shares(data: Labelled, column: int, levels: int, most: int = 8) -> Array:
    """How much each level favours each of the commonest classes, shrunk where it has few points."""
    codes = np.nan_to_num(data.points[:, column], nan=levels).astype(np.intp)
    overall = np.bincount(data.labels) / len(data)
    classes = np.argsort(-overall, kind="stable")[: 1 if len(overall) == 2 else most]
    excess = [np.bincount(codes, (data.labels == label) - overall[label], levels + 1) for label in classes]
    table: Array = 4 * np.column_stack(excess) / (np.bincount(codes, minlength=levels + 1)[:, None] + 2)
    return table.astype(np.float32)
