"""A form that adds up a weight for each feature: a linear model, or a points card."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeAlias

import attrs
import numpy as np

from copista.plugin import Array, Labels, Ordered, Points
from copista_plugins.structure.conditions import Among, Condition, Quantity, Side, Vocabulary


@attrs.frozen
class Slope:
    """The feature that is a column's own value, roughly in standard deviations. Missing and special values give 0."""

    quantity: Quantity
    column: Ordered = attrs.field(eq=False)

    @cached_property
    def shift(self) -> float:
        """Near the column's mean. With this and `scale`, whole numbers give features that float32 holds exactly."""
        step = self.column.line.step
        return float(np.rint(self.column.centre / step) * step) if step else self.column.centre

    @cached_property
    def scale(self) -> float:
        """The power of two that is nearest to the column's standard deviation."""
        return float(2.0 ** round(math.log2(self.column.scale)))

    def values(self, points: Points) -> Array:
        """The feature at each point."""
        cells = self.quantity.values(points)
        is_off_line = np.isnan(cells)
        for special in self.column.line.special:
            is_off_line |= cells == special
        return np.where(is_off_line, 0, (cells - self.shift) / self.scale)


@attrs.frozen
class Ramp(Slope):
    """The feature that rises evenly from 0 at `low` to 1 at `high`, and is level beyond them."""

    low: float
    high: float

    @cached_property
    def shift(self) -> float:
        return self.low

    @cached_property
    def scale(self) -> float:
        return self.high - self.low

    def values(self, points: Points) -> Array:
        return np.clip(super().values(points), 0, 1)


@attrs.frozen
class Where:
    """A feature that counts only in the rows where `condition` gives `side`. With no feature, it is 1 there."""

    feature: Condition | None
    side: bool
    quantity: Quantity = attrs.field(eq=False)
    """It names every column that the two read."""
    condition: Callable[[Points], Array] = attrs.field(eq=False)

    def holds(self, points: Points) -> Array:
        """Where it is 1."""
        counts = self.condition(points) == self.side
        return np.asarray(counts & self.feature.holds(points) if self.feature else counts)


Feature: TypeAlias = Slope | Condition | Where

MOST_WEIGHTS = 400
"""In one sum. The time of a fit grows with their cube."""


def linear_features(vocabulary: Vocabulary) -> tuple[Feature, ...]:
    """A slope for each number, and a feature for each level, special value and missing value."""
    varying = {at: column for at, column in vocabulary.ordered.items() if column.line.high > column.line.low}
    return (*(Slope(vocabulary.columns[at], column) for at, column in varying.items()), *_singles(vocabulary))


def card_features(vocabulary: Vocabulary) -> tuple[Feature, ...]:
    """As `linear_features`, with a step at each cut in place of the slopes."""
    return (*(Side(cut, below=False) for cut in vocabulary.cuts), *_singles(vocabulary))


def table_of(features: Sequence[Feature], points: Points) -> Array:
    """The features of the points, as (points, features)."""
    return Sums(tuple(features), np.zeros((1, 1)), np.zeros(1)).table(points)


def _singles(vocabulary: Vocabulary) -> list[Among]:
    positions = sorted([*vocabulary.ordered, *vocabulary.leveled])
    return [Among(vocabulary.columns[at], frozenset([value])) for at in positions for value in vocabulary.singles(at)]


@attrs.frozen(eq=False)
class Sums:
    """Each class has a score, and the highest decides.

    The features add up to one or more totals, and `loadings` (classes by totals) turns those into the scores. A linear
    model has a total for each class but the first. A card has one total, which each class takes times its rank, so that
    the classes are bands of that total.
    """

    features: tuple[Feature, ...]
    loadings: Array
    parameters: Array
    """The weights of the features for each total in turn, and then a constant for each class."""

    @property
    def weights(self) -> Array:
        """As (features, totals)."""
        return self.parameters[: -len(self.loadings)].reshape(self.loadings.shape[1], -1).T

    @property
    def constants(self) -> Array:
        """One for each class."""
        return self.parameters[-len(self.loadings) :]

    def with_parameters(self, weights: Array, constants: Array) -> "Sums":
        """The same features, with other weights and constants."""
        return attrs.evolve(self, parameters=np.concatenate([weights.T.ravel(), constants]))

    def scaled(self, largest: float) -> "Sums":
        """The same labels, from weights of which the largest has this size."""
        return attrs.evolve(self, parameters=self.parameters * largest / (np.abs(self.weights).max(initial=0) or 1))

    def table(self, points: Points, chosen: Array | None = None) -> Array:
        """The features of the points, as (points, features); or only those at the `chosen` positions."""
        points = np.asfortranarray(points)
        positions = range(len(self.features)) if chosen is None else chosen
        table, rows = np.empty((len(positions), len(points))), list(enumerate(positions))
        if chosen is None:  # one operation for all the plain slopes, of which there may be hundreds
            plain, columns, shifts, scales = self._plain_slopes
            cells = (points.T[columns] - shifts) / scales
            cells[np.isnan(cells)] = 0
            table[plain], rows = cells, [rows[at] for at in np.setdiff1d(positions, plain)]
        for row, at in rows:
            feature = self.features[at]
            table[row] = feature.values(points) if isinstance(feature, Slope) else feature.holds(points)
        return table.T

    def scores(self, table: Array) -> Array:
        """The score of each class, from a table of features."""
        return np.asarray(table @ self.weights @ self.loadings.T + self.constants)

    def predict(self, points: Points) -> Labels:
        """The label of each point."""
        return np.asarray(self.scores(self.table(points)).argmax(axis=1))

    def typical_lead(self, points: Points) -> float:
        """The median distance between the two best scores."""
        scores = np.sort(self.scores(self.table(points)), axis=1)
        return float(np.median(scores[:, -1] - scores[:, -2])) or 1.0

    def rows(self, table: Array, winners: Labels, losers: Labels) -> Array:
        """For each point, the row whose product with the parameters is the winner's score less the loser's."""
        totals, classes = self.loadings[winners] - self.loadings[losers], np.eye(len(self.loadings))
        return np.hstack([*(table * total[:, None] for total in totals.T), classes[winners] - classes[losers]])

    def constraints(self, table: Array, labels: Labels) -> Array:
        """The rows that say that each point's label beats each other class; one block of rows for each rival."""
        count = len(self.loadings)
        return np.concatenate([self.rows(table, labels, (labels + offset) % count) for offset in range(1, count)])

    @cached_property
    def _plain_slopes(self) -> tuple[list[int], list[int], Array, Array]:
        """The slopes of columns with no special value: their positions, columns, shifts and scales."""
        slopes = {at: one for at, one in enumerate(self.features) if type(one) is Slope}
        slopes = {at: one for at, one in slopes.items() if not one.column.line.special}
        shifts, scales = np.array([(one.shift, one.scale) for one in slopes.values()]).reshape(-1, 2).T
        return list(slopes), [one.quantity.columns[0] for one in slopes.values()], shifts[:, None], scales[:, None]

    @cached_property
    def by_column(self) -> dict[int, Array]:
        """The positions of the features that read each column."""
        found: dict[int, list[int]] = {}
        for position, feature in enumerate(self.features):
            for column in feature.quantity.columns:
                found.setdefault(column, []).append(position)
        return {column: np.array(positions) for column, positions in found.items()}
