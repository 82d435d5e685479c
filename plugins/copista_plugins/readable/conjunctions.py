"""The search for one rule's conditions: the box of points whose gains have the greatest sum."""

from collections.abc import Sequence

import attrs
import numpy as np

from copista.plugin import Array
from copista_plugins.readable.bins import Bins, Groups, Merit, Split


@attrs.frozen(eq=False)
class Test:
    """One side of a split."""

    split: Split
    left: bool
    holds: Array
    """For each point."""


def _net_gain(left: Array, right: Array) -> Array:
    """Of the better side. Group 1 holds the points that gain, and group 0 those that lose."""
    return np.asarray(np.maximum(left[1] - left[0], right[1] - right[0]))


def _root_gain(left: Array, right: Array) -> Array:
    """Unlike the net gain, this rises as a rule grows purer, while it still loses (Cohen and Singer, 1999)."""
    return _net_gain(np.sqrt(left), np.sqrt(right))


@attrs.frozen(eq=False)
class Conjunctions:
    """`gains` says of each point what it gains, or loses, by meeting all the tests."""

    bins: Bins
    most_tests: int

    def grown(self, gains: Array, rng: np.random.Generator) -> list[Test]:
        """Add tests one by one. The first column is drawn from the promising ones, so each call tries another way."""
        groups, tests = _signed(gains * np.where(gains > 0, rng.choice([1, 2, 4, 8]), 1)), list[Test]()
        while len(tests) < self.most_tests and 0 < groups.codes.sum() < len(groups.rows):
            columns = self.bins.ranked(groups, _root_gain)
            column = columns[0 if tests else (rng.geometric(0.4) - 1) % len(columns)]
            test = self._best(column, groups, _root_gain)
            kept = test.holds.take(groups.rows)
            if kept.all() or not kept.any():
                break
            tests.append(test)
            groups = groups[kept]
        return tests

    def polished(self, tests: Sequence[Test], gains: Array, price: float) -> list[Test]:
        """Refit each test with the others held still, and try to add one. A test must gain at least `price`."""
        everything, kept = _signed(gains), list(tests)
        for test in [*tests, None]:
            others = [other for other in kept if other is not test]
            groups = everything[_meet(others, everything.rows)]
            if len(others) == self.most_tests or not len(groups.rows):
                continue
            columns = {self.bins.ranked(groups, _net_gain)[0], *([test.split.column] if test else [])}
            rivals = [*([test] if test else []), *(self._best(at, groups, _net_gain) for at in sorted(columns))]
            inside = gains.take(groups.rows)
            worths = [inside @ rival.holds.take(groups.rows) for rival in rivals]
            is_needed = max(worths) > inside.sum() + price or not others
            kept = [*others, rivals[int(np.argmax(worths))]] if is_needed else others
        return kept

    def _best(self, column: int, groups: Groups, merit: Merit) -> Test:
        split = self.bins.best(column, groups, merit)
        goes_left = split.goes_left.take(self.bins.fine[column])
        self.bins.work += len(goes_left) // 300 + len(groups.rows) // 50
        cells = 2 * goes_left.take(groups.rows) + groups.codes[:, 0]
        right, left = np.bincount(cells, groups.weights[:, 0], 4).reshape(2, 2)
        worst = np.array([groups.weights.sum(), 0])  # a side that is never the better one
        is_left = bool(merit(left, worst) >= merit(right, worst))
        return Test(split, is_left, goes_left == is_left)


def _signed(gains: Array) -> Groups:
    rows = np.flatnonzero(gains)
    return Groups.of(rows, gains.take(rows) > 0, np.abs(gains.take(rows)))


def _meet(tests: Sequence[Test], rows: Array) -> Array:
    """The positions of the rows that meet all the tests."""
    return np.flatnonzero(np.logical_and.reduce([np.ones(len(rows), bool), *(test.holds.take(rows) for test in tests)]))
