"""Points in bins, and the search for the best split of some of them."""

from collections.abc import Callable
from typing import Self, TypeAlias

import attrs
import numpy as np

from copista import Space
from copista.plugin import Array, Column, Labelled, Leveled, Ordered

Merit: TypeAlias = Callable[[Array, Array], Array]
"""How good a split is, from the weight of each group (the first axis) on its left and on its right."""

_FINE, _COARSE = 1023, 23
_ENOUGH_TO_RANK = 4_000  # points


def purity(left: Array, right: Array) -> Array:
    """The weight less its Gini impurity."""
    return np.asarray(sum((side * side).sum(axis=0) / (side.sum(axis=0) + 1e-9) for side in (left, right)))


def majority(left: Array, right: Array) -> Array:
    """The weight of the largest group on each side."""
    return np.asarray(left.max(axis=0) + right.max(axis=0))


@attrs.frozen(eq=False)
class Split:
    """A test of one column."""

    column: int
    goes_left: Array
    """For each of the column's bins."""
    gain: float = 0.0


@attrs.frozen(eq=False)
class Groups:
    """Some of the points, in the groups that a split should part. A point's weight may be shared among several."""

    rows: Array
    codes: Array
    """The groups of each row, as (rows, groups of one row)."""
    weights: Array
    """The row's weight in each of those."""

    @classmethod
    def of(cls, rows: Array, codes: Array, weights: Array) -> Self:
        """With one group and one weight for each row."""
        return cls(rows, codes.astype(np.intp, copy=False)[:, None], weights[:, None])

    def __getitem__(self, which: Array | slice) -> Self:
        return type(self)(self.rows[which], self.codes[which], self.weights[which])


class Bins:
    """Each column in fine bins, on which it is split, and in coarse ones, on which it is ranked against the others.

    A column's last bin holds missing. A level is a fine bin of its own.
    """

    def __init__(self, space: Space, data: Labelled, fine: int = _FINE) -> None:
        self.space, self.data = space, data
        self.leveled = np.array([isinstance(column, Leveled) for column in space.columns])
        self.ends: list[Array] = []
        """For each column, the greatest value in each bin."""
        self.fine: list[Array] = []
        """For each column, the bin of each point."""
        self._coarse = np.empty(data.points.shape, dtype=np.int32)
        self.work = 0
        """About the microseconds spent so far. A clock would make the copy depend on the machine."""
        for at, column in enumerate(space.columns):
            values = np.ascontiguousarray(data.points[:, at])
            ends = _ends(column, values, fine)
            self.ends.append(ends)
            self.fine.append(np.searchsorted(ends, values).astype(np.int32))  # NaN sorts last
            self._coarse[:, at] = at * (_COARSE + 1) + self._coarse_bins(at)[self.fine[at]]

    def sides(self, split: Split, rows: Array) -> Array:
        """Which rows go left."""
        self.work += 10 + len(rows) // 70
        return np.asarray(split.goes_left.take(self.fine[split.column].take(rows)))

    def ranked(self, groups: Groups, merit: Merit) -> Array:
        """The columns, from the one that seems to part the groups best."""
        groups, columns = groups[:: len(groups.rows) // _ENOUGH_TO_RANK + 1], len(self.fine)
        size, count = columns * (_COARSE + 1), max(int(groups.codes.max()) + 1, 2)
        cells = self._coarse[groups.rows][:, None] + (groups.codes * size)[:, :, None]
        weights = np.repeat(groups.weights, columns) if np.ptp(groups.weights) else None
        tally = np.bincount(cells.ravel(), weights, count * size).reshape(count, columns, -1).astype(float)
        self.work += 100 + cells.size // 200 + tally.size // 40
        if self.leveled.any():
            levels = tally[:, self.leveled]
            tally[:, self.leveled] = np.take_along_axis(levels, _lined_up(levels)[None], axis=2)
        return np.argsort(-_merits(tally, merit).max(axis=(0, 2)), kind="stable")

    def best(self, column: int, groups: Groups, merit: Merit) -> Split:
        """The split of one column that parts the groups best. Low numbers go left."""
        size, count = len(self.ends[column]) + 1, max(int(groups.codes.max()) + 1, 2)
        cells = groups.codes * size + self.fine[column].take(groups.rows)[:, None]
        tally = np.bincount(cells.ravel(), groups.weights.ravel(), count * size).reshape(count, 1, -1)
        self.work += 70 + cells.size // 60 + tally.size // 60
        order = _lined_up(tally)[0] if self.leveled[column] else np.arange(size)
        merits = _merits(tally[:, :, order], merit)[:, 0]
        missing_left, last = np.unravel_index(merits.argmax(), merits.shape)
        goes_left = np.zeros(size, dtype=bool)
        goes_left[order[: last + 1]] = True
        goes_left[-1] = missing_left
        whole = tally.sum(axis=2)
        return Split(column, goes_left, float(merits.max() - merit(whole, 0 * whole)[0]))

    def _coarse_bins(self, at: int) -> Array:
        size = len(self.ends[at])
        rank = np.arange(size)
        if self.leveled[at] and size > _COARSE:
            labels, classes = self.data.labels, self.data.labels.max() + 1
            tally = np.bincount(labels * (size + 1) + self.fine[at], minlength=classes * (size + 1))
            rank = np.argsort(_lined_up(tally.reshape(classes, 1, -1))[0])[:-1]
        return np.append(rank * _COARSE // size, _COARSE)


def _ends(column: Column, values: Array, most: int) -> Array:
    if isinstance(column, Leveled):
        return np.arange(len(column.values), dtype=float)
    present = np.sort(values[~np.isnan(values)])
    ends, alone = np.unique(present), np.array(column.line.special if isinstance(column, Ordered) else [])
    if len(ends) > most:
        ends, picks = np.unique(present[np.linspace(0, len(present) - 1, most).astype(np.intp)], return_counts=True)
        alone = np.append(alone, ends[picks > 1])
    # A special or common value has a bin to itself, so the value below it ends one too.
    below = np.searchsorted(present, alone) - 1
    return np.unique(np.concatenate([ends[:-1], alone, present[below[below >= 0]], [np.inf]]))


def _lined_up(tally: Array) -> Array:
    """Each column's bins by their share of the group that varies most, with missing still last.

    For two groups the best set of levels is a run from one end of this order (Breiman and others, 1984).
    """
    sizes = tally.sum(axis=0) + 1e-9
    excess = tally / sizes - tally.sum(axis=2, keepdims=True) / sizes.sum(axis=1, keepdims=True)
    key = excess[(sizes * excess**2).sum(axis=2).argmax(axis=0), np.arange(tally.shape[1])]
    key[:, -1] = np.inf
    return np.argsort(key, axis=1, kind="stable")


def _merits(tally: Array, merit: Merit) -> Array:
    """From weights by (group, column, bin), the merit by (whether missing goes left, column, last bin on the left)."""
    left, missing = tally[:, :, :-1].cumsum(axis=2), tally[:, :, -1:]
    right = np.maximum(left[:, :, -1:] - left, 0)
    if not missing.any():
        return merit(left, right)[None]
    return np.stack([merit(left, right + missing), merit(left + missing, right)])
