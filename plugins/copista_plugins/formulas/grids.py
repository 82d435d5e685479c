"""The cells of a table: bands or levels of one or more inputs."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Self

import attrs
import numpy as np

from copista.plugin import Array, Points
from copista.programs import Round


@attrs.frozen(cache_hash=True)
class Input:
    """Something that a formula can read from a row: a column, or the ratio of two columns."""

    position: int
    levels: int = 0
    """How many levels it has. A number has none."""
    low: float = 0.0
    high: float = 0.0
    step: float = 0.0
    """The distance between neighbouring values of a number, or 0 if there is none."""
    has_missing: bool = False
    divisor: int | None = None
    units: Round | None = None
    """How the original rounds the column before it calculates with it. A table reads the column as it is."""

    def over(self, other: "Input") -> "Input":
        """Its ratio to another number."""
        has_missing = self.has_missing or other.has_missing or other.low <= 0 <= other.high
        high = self.high / max(other.low, (other.high - other.low) / 100)
        return Input(self.position, 0, min(self.low, 0), high, 0, has_missing, other.position)

    def of(self, points: Points) -> Array:
        """Its value in each row."""
        if self.divisor is None:
            return points[:, self.position]
        divisors = points[:, self.divisor]
        return np.asarray(points[:, self.position] / np.where(divisors == 0, np.nan, divisors))


@attrs.frozen(cache_hash=True)
class Axis:
    """An input divided into slots: its levels, or the bands that start at the cuts. Missing comes last."""

    input: Input
    cuts: tuple[float, ...] = ()

    @property
    def examples(self) -> Array:
        """A value from each slot."""
        present = np.arange(self.input.levels) if self.input.levels else [-np.inf, *self.cuts]
        return np.array([*present, *[np.nan] * self.input.has_missing], dtype=float)

    @property
    def size(self) -> int:
        return (self.input.levels or len(self.cuts) + 1) + self.input.has_missing

    def slots(self, values: Array) -> Array:
        """The slot of each value."""
        present = values if self.input.levels else np.searchsorted(self.cuts, values, side="right")
        return np.where(np.isnan(values), self.size - 1, present).astype(np.intp)


@attrs.frozen(eq=False, slots=False)
class Grid:
    """A division of all rows into numbered cells. Each cell is one or more combinations of the axes' slots."""

    axes: tuple[Axis, ...]
    cells: Array
    """The cell of each combination of slots."""

    @classmethod
    def of(cls, axis: Axis, cells: Iterable[int] | None = None) -> Self:
        """A grid on one axis. By default each slot is a cell."""
        return cls((axis,), np.arange(axis.size) if cells is None else np.array(list(cells), dtype=np.intp))

    @cached_property
    def count(self) -> int:
        return int(self.cells.max()) + 1

    @cached_property
    def lines(self) -> int:
        """About how many lines it takes to print: one for each run of a cell along the last axis, in distinct rows."""
        rows = (
            np.unique(self.cells.reshape(-1, self.cells.shape[-1]), axis=0) if self.axes else self.cells.reshape(1, 1)
        )
        return int(sum(len(set(row)) for row in rows.tolist()))

    @property
    def inputs(self) -> set[Input]:
        return {axis.input for axis in self.axes}

    def cells_of(self, points: Points) -> Array:
        """The cell of each row."""
        slots = tuple(axis.slots(axis.input.of(points)) for axis in self.axes)
        return np.broadcast_to(self.cells[slots], len(points))

    def cells_on(self, axes: Sequence[Axis]) -> Array:
        """The cell of each combination of the slots of `axes`, which have all of this grid's inputs and cuts."""
        inputs = [axis.input for axis in axes]
        slots = []
        for own in self.axes:
            at = inputs.index(own.input)
            shape = [-1 if other == at else 1 for other in range(len(axes))]
            slots.append(own.slots(axes[at].examples).reshape(shape))
        return np.broadcast_to(self.cells[tuple(slots)], [axis.size for axis in axes])

    def crossed(self, other: "Grid") -> tuple["Grid", Array, Array]:
        """The grid that separates whatever either does. For each of its cells, the cell here and that in `other`."""
        cuts: dict[Input, set[float]] = {}
        for axis in (*self.axes, *other.axes):
            cuts.setdefault(axis.input, set()).update(axis.cuts)
        axes = tuple(Axis(input, tuple(sorted(some))) for input, some in cuts.items())
        pairs = self.cells_on(axes) * other.count + other.cells_on(axes)
        distinct, cells = np.unique(pairs, return_inverse=True)
        return Grid(axes, cells.reshape(pairs.shape)), distinct // other.count, distinct % other.count

    def merged(self, groups: Array) -> "Grid":
        """The grid whose cells are the given group of each cell here, without the cuts and axes that divide nothing."""
        cells, axes = np.asarray(np.asarray(groups, dtype=np.intp)[self.cells]), list(self.axes)
        for at in reversed(range(len(axes))):
            slices = np.moveaxis(cells, at, 0)
            if (slices == slices[0]).all():
                cells = np.asarray(slices[0])
                del axes[at]
            elif cuts := axes[at].cuts:
                needed = [cut for cut in range(len(cuts)) if (slices[cut] != slices[cut + 1]).any()]
                kept = [0, *(cut + 1 for cut in needed), *range(len(cuts) + 1, axes[at].size)]
                cells = cells.take(kept, axis=at)
                axes[at] = Axis(axes[at].input, tuple(cuts[cut] for cut in needed))
        return Grid(tuple(axes), cells)

    def where_both(self, other: "Grid") -> "Grid":
        """Of two conditions, the one that both hold. A condition is a grid whose cell 1 has the rows where it holds."""
        grid, mine, theirs = self.crossed(other)
        return grid.merged((mine == 1) & (theirs == 1))

    def with_cut(self, axis: int, cut: int, value: float) -> "Grid":
        """The grid with one cut moved, no further than its neighbours."""
        old = self.axes[axis]
        new = Axis(old.input, (*old.cuts[:cut], value, *old.cuts[cut + 1 :]))
        return Grid((*self.axes[:axis], new, *self.axes[axis + 1 :]), self.cells)


WHOLE = Grid((), np.zeros((), dtype=np.intp))
"""The grid of a constant: one cell."""
