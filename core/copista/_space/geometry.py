"""Moving among points of mixed types."""

import math
from functools import cached_property

import attrs
import numpy as np

from copista._base.arrays import Array, Points
from copista._space.column import Column, Shape
from copista._space.numbers import Ordered


@attrs.frozen
class Geometry:
    """Operations on points of mixed types, so that a sampler never has to know a column's type.

    A cell is *on a line* when it is an ordinary value of a numeric or date column. Levels, missing and special values
    are not: nothing lies between two of them, and any two that differ are one unit apart.
    """

    columns: tuple[Column, ...]
    """The columns, in the order in which the original takes them."""

    @cached_property
    def scales(self) -> Array:
        """Each column's unit of distance: its standard deviation, or 1 for levels."""
        return np.array([column.scale if isinstance(column, Ordered) else 1.0 for column in self.columns])

    def on_line(self, points: Points) -> Array:
        """Which cells can be moved by a small amount: numbers and dates that are neither missing nor special."""
        movable: Array = ~np.isnan(points)
        for position, column in enumerate(self.columns):
            if not isinstance(column, Ordered):
                movable[:, position] = False
            elif column.line.special:
                movable[:, position] &= ~np.isin(points[:, position], column.line.special)
        return movable

    def quantile(self, unit: Array, shape: Shape = "described") -> Points:
        """Map points of the unit cube to the space, each column through its own distribution.

        `shape` is "described" (all that the space says), "uniform" or "normal" (its mean and std, cut to the range).
        """
        points = np.empty(unit.shape)
        for position, column in enumerate(self.columns):
            points[:, position] = column._quantile(unit[:, position], shape)
        return points

    def draw(self, size: int, rng: np.random.Generator, shape: Shape = "described") -> Points:
        """Random points whose columns are independent. They may break the constraints. `shape` is as in `quantile`."""
        return self.quantile(rng.random((len(self.columns), size)).T, shape)

    def snap(self, points: Points) -> Points:
        """The nearest valid points: in range, rounded where a column is whole, and missing only where allowed."""
        snapped = np.empty(points.shape)
        for start in range(0, len(points), 4096):  # a block that stays in the cache while its columns are walked
            block = slice(start, start + 4096)
            for position, column in enumerate(self.columns):
                snapped[block, position] = column._snap(points[block, position])
        return snapped

    def between(self, start: Points, end: Points, share: float | Array, rng: np.random.Generator) -> Points:
        """Points `share` of the way from each start to its end: one share for all, or one for each row.

        Where nothing lies between the two cells, as with levels, the end's value is taken with probability `share`.
        """
        share = np.reshape(share, (-1, 1))
        points: Points = start + share * (end - start)
        jumps = ~(self.on_line(start) & self.on_line(end))
        if jumps.any():
            points = np.where(jumps, np.where(rng.random(start.shape) < share, end, start), points)
        return self.snap(points)

    def midpoint(self, start: Points, end: Points, rng: np.random.Generator) -> Points:
        """The points halfway from each start to its end. A level is taken from one of the two at random."""
        return self.between(start, end, 0.5, rng)

    def perturb(self, points: Points, scale: float | Array, rng: np.random.Generator) -> Points:
        """Points near these, with noise of `scale` standard deviations: one scale for all, or one for each row.

        Each cell is also drawn afresh with probability `scale**2 / 2`. That is how a level changes, how a value goes
        missing, and how an integer with few values changes although small noise would be rounded away.
        """
        scale = np.reshape(scale, (-1, 1))
        moved = np.where(self.on_line(points), points + scale * self.scales * rng.standard_normal(points.shape), points)
        afresh = rng.random(points.shape) < scale**2 / 2
        return self.snap(np.where(afresh, self.draw(len(points), rng), moved))

    def distance(self, start: Points, end: Points) -> Array:
        """The Euclidean distance from each start to its end, in the columns' units."""
        differ = (start != end) & ~(np.isnan(start) & np.isnan(end))
        gaps = np.where(self.on_line(start) & self.on_line(end), (start - end) / self.scales, differ)
        return np.asarray(np.linalg.norm(gaps, axis=1))

    @property
    def count(self) -> float:
        """How many distinct points there are, constraints aside; infinite when a column is real."""
        varying = (column for column in self.columns if column.missing < 1)
        return math.prod((float(column._count() + (column.missing > 0)) for column in varying), start=1.0)

    def _listing(self) -> Points:
        """Every point of a finite space."""
        points = np.empty((1, 0))
        for column in self.columns:
            values = np.append(column._listing() if column.missing < 1 else [], [np.nan] * (column.missing > 0))
            points = np.column_stack([np.repeat(points, len(values), axis=0), np.tile(values, len(points))])
        return points
