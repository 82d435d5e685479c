"""Labelled points in bins, and the search for the best split of some of them."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import attrs
import numpy as np

from copista import Space
from copista.plugin import Array, Column, Labelled, Leveled, Ordered

Merit: TypeAlias = Callable[[Array], Array]
"""How good one side of a split is, from its weight in each group (the first axis)."""

_FINE, _COARSE = 1023, 23
_GLANCE = 4_000  # points that are enough to rank the columns


def purity(weights: Array) -> Array:
    """The weight less its Gini impurity."""
    return np.asarray((weights * weights).sum(axis=0) / (weights.sum(axis=0) + 1e-9))


def majority(weights: Array) -> Array:
    return np.asarray(weights.max(axis=0))


@attrs.frozen(eq=False)
class Split:
    column: int
    goes_left: Array
    """For each of the column's bins."""
    gain: float = 0.0


class Bins:
    """Each column in fine bins, on which it is split, and in coarse ones, on which it is ranked against the others.

    A column's last bin holds missing. A level is a fine bin of its own.
    """

    def __init__(self, space: Space, data: Labelled, classes: int) -> None:
        self.labels, self.classes = data.labels, classes
        self.class_weights = np.zeros(classes)
        self.class_weights[data.labels] = data.weights
        self.leveled = np.array([isinstance(column, Leveled) for column in space.columns])
        self.ends: list[Array] = []
        """For each column, the greatest value in each bin."""
        self.fine: list[Array] = []
        self._coarse = np.empty(data.points.shape, dtype=np.int32)
        self.work = 0
        """About the microseconds spent so far. A clock would make the copy depend on the machine."""
        for at, column in enumerate(space.columns):
            values = np.ascontiguousarray(data.points[:, at])
            ends = _ends(column, values)
            self.ends.append(ends)
            self.fine.append(np.searchsorted(ends, values).astype(np.int32))  # NaN sorts last
            self._coarse[:, at] = at * (_COARSE + 1) + self._coarse_bins(at)[self.fine[at]]

    def weights(self, rows: Array) -> Array:
        """Of each class."""
        return np.bincount(self.labels[rows], minlength=self.classes) * self.class_weights

    def sides(self, split: Split, rows: Array) -> Array:
        """Which rows go left."""
        self.work += 10 + len(rows) // 70
        return np.asarray(split.goes_left.take(self.fine[split.column].take(rows)))

    def ranked(self, rows: Array, groups: Array, merit: Merit) -> Array:
        """The columns, from the one that seems to part the groups best."""
        stride = len(rows) // _GLANCE + 1
        rows, groups, columns = rows[::stride], groups[::stride], len(self.fine)
        size, count = columns * (_COARSE + 1), int(groups.max()) + 1
        cells = self._coarse[rows] + (groups * size)[:, None]
        weights = np.repeat(self.class_weights[self.labels[rows]], columns) if np.ptp(self.class_weights) else None
        tally = np.bincount(cells.ravel(), weights, count * size).reshape(count, columns, -1).astype(float)
        self.work += 100 + cells.size // 200 + tally.size // 40
        if self.leveled.any():
            levels = tally[:, self.leveled]
            tally[:, self.leveled] = np.take_along_axis(levels, _lined_up(levels)[None], axis=2)
        return np.argsort(-_merits(tally, merit).max(axis=(0, 2)), kind="stable")

    def best(self, column: int, rows: Array, groups: Array, merit: Merit) -> Split:
        """The split of one column that parts the groups best. A line's low end goes left."""
        size, count = len(self.ends[column]) + 1, int(groups.max()) + 1
        cells = groups * size + self.fine[column].take(rows)
        tally = np.bincount(cells, self.class_weights.take(self.labels.take(rows)), count * size).reshape(count, 1, -1)
        self.work += 70 + len(rows) // 60 + tally.size // 60
        order = _lined_up(tally)[0] if self.leveled[column] else np.arange(size)
        merits = _merits(tally[:, :, order], merit)[:, 0]
        missing_left, last = np.unravel_index(merits.argmax(), merits.shape)
        goes_left = np.zeros(size, dtype=bool)
        goes_left[order[: last + 1]] = True
        goes_left[-1] = missing_left
        return Split(column, goes_left, float(merits.max() - merit(tally.sum(axis=2))[0]))

    def splits(self, rows: Array, groups: Array, merit: Merit, count: int) -> Iterator[Split]:
        """The best split of each of the `count` most promising columns."""
        return (self.best(int(at), rows, groups, merit) for at in self.ranked(rows, groups, merit)[:count])

    def _coarse_bins(self, at: int) -> Array:
        size = len(self.ends[at])
        rank = np.arange(size)
        if self.leveled[at] and size > _COARSE:
            tally = np.bincount(self.labels * (size + 1) + self.fine[at], minlength=self.classes * (size + 1))
            rank = np.argsort(_lined_up(tally.reshape(self.classes, 1, -1))[0])[:-1]
        return np.append(rank * _COARSE // size, _COARSE)


def _ends(column: Column, values: Array) -> Array:
    if isinstance(column, Leveled):
        return np.arange(len(column.values), dtype=float)
    present = np.sort(values[~np.isnan(values)])
    ends, alone = np.unique(present), np.array(column.line.special if isinstance(column, Ordered) else [])
    if len(ends) > _FINE:
        ends, picks = np.unique(present[np.linspace(0, len(present) - 1, _FINE).astype(np.intp)], return_counts=True)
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
    right = left[:, :, -1:] - left
    if not missing.any():
        return np.asarray(merit(left) + merit(right))[None]
    return np.stack([merit(left) + merit(right + missing), merit(left + missing) + merit(right)])
