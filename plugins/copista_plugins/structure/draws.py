"""Make points to test a form on: unusual ones, those that meet some conditions, and those at a threshold."""

from collections.abc import Callable

import numpy as np

from copista.plugin import Array, Points
from copista_plugins.probing import with_value
from copista_plugins.structure.conditions import MISSING, Condition, Cut, Quantity, Vocabulary, all_hold

_POOL = 3_000
_UNUSUAL_SHARES = (0.15, 0.4, 0.8)  # of the cells of a point
_REDRAWS = 8


class Draws:
    """A source of points in which rare levels, missing values, extremes and values at cuts are common.

    It never reads the user's rows, so its points can be shown as evidence.
    """

    def __init__(
        self, vocabulary: Vocabulary, rng: np.random.Generator, region: Callable[[Points], Array] | None = None
    ) -> None:
        self.vocabulary = vocabulary
        self.allows = region or vocabulary.space.allows
        """Which points are worth a question."""
        self._is_restricted = region is not None
        self.rng = rng
        self.refresh()

    def refresh(self) -> None:
        """Draw a new pool, with the values at the cuts that are known now."""
        space, rng = self.vocabulary.space, self.rng
        usual, unusual = space.draw(_POOL, rng), space.draw(_POOL, rng, "uniform")
        for position in range(len(space.columns)):
            groups = self._notable_values(position)
            chosen = rng.integers(len(groups) + 1, size=_POOL)
            for index, values in enumerate(groups):
                unusual[chosen == index, position] = rng.choice(values, np.sum(chosen == index))
        shares = rng.choice(_UNUSUAL_SHARES, (_POOL, 1))
        self._pool = np.where(rng.random(usual.shape) < shares, unusual, usual)
        if self._is_restricted and (is_inside := self.allows(self._pool)).any():
            self._pool = self._pool[is_inside]

    def wide(self, size: int) -> Points:
        """Points from all over the space."""
        return self._pool[self.rng.integers(len(self._pool), size=size)]

    def inside(self, conditions: tuple[Condition, ...], size: int) -> Points:
        """Up to `size` points that meet the conditions."""
        points = self.wide(size)
        plain = [condition for condition in conditions if not condition.quantity.is_derived]
        allowed: dict[int, Array] = {}
        for position in sorted({column for condition in conditions for column in condition.quantity.columns}):
            own = tuple(condition for condition in plain if condition.quantity.columns == (position,))
            allowed[position] = self._pool[all_hold(own, self._pool), position]
            if not len(allowed[position]):
                return points[:0]
        failing = np.arange(size)
        for _ in range(_REDRAWS):
            for position, values in allowed.items():
                points[failing, position] = values[self.rng.integers(len(values), size=len(failing))]
            failing = failing[~all_hold(conditions, points[failing])]
            if not len(failing):
                break
        return np.delete(points, failing, axis=0)

    def at_cut(self, cut: Cut, points: Points, position: int) -> tuple[Points, Points]:
        """The points with one column moved to just below the cut, and to just above it. Some may be left out."""
        if cut.quantity.is_derived:
            return straddling(self.vocabulary, cut.quantity, cut.is_above, points, position)
        return with_value(points, position, cut.low), with_value(points, position, cut.high)

    def _notable_values(self, position: int) -> list[Array]:
        vocabulary = self.vocabulary
        groups = [vocabulary.singles(position)]
        if position in vocabulary.ordered and vocabulary.ordered[position].missing < 1:
            line, cuts = vocabulary.ordered[position].line, vocabulary.cuts_on(vocabulary.columns[position])
            groups += [[line.low, line.high], [end for cut in cuts for end in (cut.low, cut.high)]]
        return [np.where(np.array(values) == MISSING, np.nan, values) for values in groups if values]


def straddling(
    vocabulary: Vocabulary, quantity: Quantity, is_above: Callable[[Array], Array], points: Points, position: int
) -> tuple[Points, Points]:
    """Move one column to the two neighbouring values between which the quantity passes a threshold.

    Returns the points below it and those above it. A point is left out if the column cannot take it across.
    """
    grid, line = vocabulary.grids[position], vocabulary.ordered[position].line
    moved = points.copy()

    def values_at(positions: Array) -> Array:
        moved[:, position] = np.clip(grid.values(positions), line.low, line.high)
        return quantity.values(moved).copy()

    first, last = grid.positions(np.array([line.low, line.high]))
    below, above = np.full(len(points), first), np.full(len(points), last)
    below += np.isnan(values_at(below))  # a divisor that starts at zero
    falls = is_above(values_at(below))
    below, above = np.where(falls, above, below), np.where(falls, below, above)
    for _ in range(int(last - first).bit_length()):
        middle = np.floor((below + above) / 2)
        passed = is_above(values_at(middle))
        below, above = np.where(passed, below, middle), np.where(passed, middle, above)
    lower_values, lower = values_at(below), moved.copy()
    crosses = is_above(values_at(above)) & ~is_above(lower_values) & ~np.isnan(lower_values)
    return lower[crosses], moved[crosses]
