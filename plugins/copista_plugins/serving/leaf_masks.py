"""Find a row's leaf in many small trees without walking them, as QuickScorer does (Lucchese and others, 2015).

Each leaf of a tree is a bit, from left to right. A split that sends the row right clears the bits of its left side, and
the lowest bit that no split clears is the row's leaf. What one value of a feature clears in each tree is a row of a
table, so the time grows with the number of features and not with the depth.
"""

from functools import reduce
from typing import Self

import numpy as np

from copista.forms import Trees
from copista.plugin import Array
from copista_plugins.serving.cut_counter import CutCounter

_BITS = 32
_MOST_TABLES, _MOST_CELLS = 20, 2**23  # past which a walk is faster
_MOST_JOINT_ROWS = 729  # in a table that several features share
_TREES, _ROWS = 64, 512  # at once, so that the work stays in the processor's cache


class LeafMasks:
    """An ensemble whose leaves hold one value each, as tables of bits."""

    @classmethod
    def of(cls, trees: Trees) -> Self | None:
        """None if a tree has too many leaves, or the ensemble too many features."""
        owners, firsts, sizes = _leaf_ranges(trees)
        shares_nodes = sizes[trees.roots].sum() != np.sum((trees.left < 0) & (owners >= 0))
        if shares_nodes or sizes.max() > _BITS:
            return None
        splits = np.flatnonzero((trees.left >= 0) & (owners >= 0))
        used = trees.feature[splits]
        cuts = {int(at): np.unique(trees.threshold[splits[used == at]]) for at in np.unique(used)}
        groups, rows = _grouped(cuts)
        if not 0 < len(groups) <= _MOST_TABLES or rows * len(trees.roots) > _MOST_CELLS:
            return None
        return cls(trees, cuts, groups, (owners, firsts, sizes))

    def __init__(
        self, trees: Trees, cuts: dict[int, Array], groups: list[list[int]], ranges: tuple[Array, Array, Array]
    ) -> None:
        (owners, firsts, sizes), count = ranges, len(trees.roots)
        self._groups, self._bias = groups, trees.bias.astype(float)
        self._counters = {feature: CutCounter(own) for feature, own in cuts.items()}

        def table(feature: int) -> Array:
            """A row for each number of cuts that a value lies above, and a last row for NaN."""
            splits = np.flatnonzero((trees.left >= 0) & (owners >= 0) & (trees.feature == feature))
            kept = ~(((1 << sizes[trees.left[splits]]) - 1) << firsts[splits]).astype(np.uint32)
            masks = np.full((len(cuts[feature]) + 2, count), 2**_BITS - 1, np.uint32)
            np.bitwise_and.at(
                masks, (np.searchsorted(cuts[feature], trees.threshold[splits]) + 1, owners[splits]), kept
            )
            np.bitwise_and.accumulate(masks[:-1], out=masks[:-1])
            missing_right = ~trees.missing_left[splits]
            np.bitwise_and.at(masks[-1], owners[splits[missing_right]], kept[missing_right])
            return masks

        tables = [reduce(lambda a, b: (a[:, None] & b).reshape(-1, count), map(table, group)) for group in groups]
        leaves, values = np.flatnonzero((trees.left < 0) & (owners >= 0)), np.zeros((count, _BITS), np.float32)
        values[owners[leaves], firsts[leaves]] = trees.values[leaves, 0]
        self.error = (_TREES + 2) * 2.0**-24 * float(np.abs(values).max(axis=1).sum())
        """The most by which an output can be off, since a few dozen leaves at a time are added in float32."""
        self._outputs = np.unique(trees.outputs)
        adds_to = (trees.outputs[:, None] == self._outputs).astype(np.float32)
        self._parts = [
            ([one[:, some].copy() for one in tables], values[some], adds_to[some])
            for some in (slice(at, at + _TREES) for at in range(0, count, _TREES))
        ]

    def outputs(self, features: Array) -> Array:
        """What `Trees.scores` gives."""
        codes = np.array([self._rows_in_table(features, group) for group in self._groups])
        sums = np.zeros((len(features), len(self._outputs)))
        for (first, *others), values, adds_to in self._parts:
            before = _BITS * np.arange(len(values)) - 1
            for rows in (slice(at, at + _ROWS) for at in range(0, len(features), _ROWS)):
                masks = first.take(codes[0, rows], axis=0)
                for table, code in zip(others, codes[1:, rows], strict=True):
                    masks &= table.take(code, axis=0)
                masks ^= masks - 1  # the lowest bit, and all below it
                sums[rows] += values.take(np.bitwise_count(masks) + before, mode="wrap") @ adds_to
        outputs = np.tile(self._bias, (len(features), 1))
        outputs[:, self._outputs] += sums
        return outputs

    def _rows_in_table(self, features: Array, group: list[int]) -> Array:
        rows = np.zeros(len(features), np.intp)
        for feature in group:
            counter, values = self._counters[feature], features[:, feature].astype(np.float32)
            rows = rows * (len(counter.cuts) + 2) + counter.below(values) + np.isnan(values)
        return rows


def _grouped(cuts: dict[int, Array]) -> tuple[list[list[int]], int]:
    """Features with few cuts, such as levels, share a table. Also returns the rows of all the tables."""
    groups: list[list[int]] = []
    rows: list[int] = []
    for feature in sorted(cuts, key=lambda feature: len(cuts[feature])):
        if not groups or rows[-1] * (len(cuts[feature]) + 2) > _MOST_JOINT_ROWS:
            groups, rows = [*groups, []], [*rows, 1]
        groups[-1].append(feature)
        rows[-1] *= len(cuts[feature]) + 2
    return groups, sum(rows)


def _leaf_ranges(trees: Trees) -> tuple[Array, Array, Array]:
    """For each node: its tree or -1, the position of its leftmost leaf in that tree, and its number of leaves."""
    owners, firsts, sizes = (np.full(len(trees.left), start, np.int64) for start in (-1, 0, 1))
    owners[trees.roots], levels, nodes = np.arange(len(trees.roots)), [], trees.roots
    while len(inner := nodes[trees.left[nodes] >= 0]):
        levels.append(inner)
        nodes = np.append(trees.left[inner], trees.right[inner])
    for inner in reversed(levels):
        sizes[inner] = sizes[trees.left[inner]] + sizes[trees.right[inner]]
    for inner in levels:
        left, right = trees.left[inner], trees.right[inner]
        owners[left] = owners[right] = owners[inner]
        firsts[left], firsts[right] = firsts[inner], firsts[inner] + sizes[left]
    return owners, firsts, sizes
