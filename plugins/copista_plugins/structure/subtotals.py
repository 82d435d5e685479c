"""A card in which one column's points depend on whether the points of some other columns reach a threshold."""

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

from copista.plugin import Array, Labels, Points
from copista_plugins.structure.conditions import Condition, Quantity, Vocabulary
from copista_plugins.structure.regression import Regression
from copista_plugins.structure.sums import Feature, Slope, Sums, Where, card_features, table_of

_MOST_COLUMNS = 20
_TRIED, _REFITS = 2, 4  # columns, and how often the weights and the condition are fitted in turn
_DOUBT = 0.04  # of a subtotal's range. While its points are not whole, a row this near to the threshold is doubtful.
_PART_COST = 6.0  # nats, for each column and further condition in a subtotal's condition


@attrs.frozen(eq=False)
class Subtotal:
    """The condition that some points add up to a threshold or more, or else to less, and that `also` holds."""

    column: int
    """The one whose points depend on it."""
    lines: tuple[tuple[Condition, float], ...]
    threshold: float
    is_below: bool
    also: Condition | None

    @cached_property
    def columns(self) -> frozenset[int]:
        """Those whose points it adds."""
        return frozenset(condition.quantity.columns[0] for condition, _ in self.lines)

    def values(self, points: Points) -> Array:
        return np.asarray(sum((weight * one.holds(points) for one, weight in self.lines), np.zeros(len(points))))

    def holds(self, points: Points) -> Array:
        is_met = (self.values(points) < self.threshold) == self.is_below
        return np.asarray(is_met & self.also.holds(points) if self.also else is_met)

    def is_doubtful(self, points: Points) -> Array:
        values = self.values(points)
        is_near = np.abs(values - self.threshold) < _DOUBT * np.ptp(values)
        return np.asarray(is_near & self.also.holds(points) if self.also else is_near)

    def features(self, plain: Sequence[Feature]) -> tuple[Feature, ...]:
        """With each feature of its column twice: where it holds, and where it does not."""
        read = {self.column, *self.columns, *(self.also.quantity.columns if self.also else ())}
        quantity = Quantity("", ("subtotal", *(("column", at) for at in sorted(read))))
        own = [one for one in plain if not isinstance(one, Slope | Where) and _column_of(one) == self.column]
        twice = [Where(one, side, quantity, self.holds) for side in (True, False) for one in own]
        return *(one for one in plain if one not in own), *twice, Where(None, True, quantity, self.holds)

    def following(self, form: Sums, points: Points, labels: Labels) -> "Subtotal":
        """With the points that this form has for its columns, and the threshold that makes the fewest mistakes."""
        subtotal = attrs.evolve(self, lines=_lines(form.features, form.weights[:, 0], self.columns))
        tables = _either_way(form.features, points)
        met, unmet = (form.scores(table).argmax(axis=1) != labels for table in tables)
        gains = (unmet * 1.0 - met) * (self.also.holds(points) if self.also else 1)
        return attrs.evolve(subtotal, threshold=_best_threshold(subtotal.values(points), gains, self.is_below)[1])


def best_subtotal(vocabulary: Vocabulary, points: Points, ranks: Labels) -> tuple[Subtotal | None, float]:
    """The condition, and the loss of a regression with it."""
    features, classes = card_features(vocabulary), int(ranks.max()) + 1
    table = table_of(features, points)
    regression = Regression.fitted(table, ranks, classes)
    terms = _terms(features, regression.weights, table)
    if not 3 <= len(terms) <= _MOST_COLUMNS:
        return None, np.inf
    residuals, curvatures = regression.derivatives(table, ranks)
    starts = sorted((_start(column, terms, residuals, curvatures) for column in terms), reverse=True)
    best: tuple[Subtotal | None, float] = None, np.inf
    for _, column, added, threshold in starts[:_TRIED]:
        subtotal = Subtotal(column, _lines(features, regression.weights, frozenset(added)), threshold, False, None)
        for _ in range(_REFITS):
            own = subtotal.features(features)
            fitted = Regression.fitted(table := table_of(own, points), ranks, classes)
            best = min(best, (subtotal, float(fitted.losses(table, ranks).sum())), key=lambda pair: pair[1])
            met, unmet = (fitted.losses(one, ranks) for one in _either_way(own, points))
            subtotal = _refitted(subtotal, vocabulary, own, fitted.weights, points, unmet - met)
    return best


def _column_of(feature: Feature) -> int | None:
    return None if feature.quantity.is_derived or isinstance(feature, Slope) else feature.quantity.columns[0]


def _lines(features: Sequence[Feature], weights: Array, columns: frozenset[int]) -> tuple[tuple[Condition, float], ...]:
    pairs = zip(features, weights.tolist(), strict=True)
    return tuple(
        (one, weight) for one, weight in pairs if not isinstance(one, Slope | Where) and _column_of(one) in columns
    )


def _terms(features: Sequence[Feature], weights: Array, table: Array) -> dict[int, Array]:
    """The points of each row from each column, of those that count the most."""
    columns = np.array([-1 if (at := _column_of(one)) is None else at for one in features])
    terms = {at: table[:, columns == at] @ weights[columns == at] for at in sorted(set(columns.tolist()) - {-1})}
    largest = max((term.std() for term in terms.values()), default=0)
    return {at: term for at, term in terms.items() if term.std() > 0.05 * largest}


def _either_way(features: Sequence[Feature], points: Points) -> list[Array]:
    """The table as it would be if the condition held in every row, and if it held in none."""

    def fixed(answer: bool) -> list[Feature]:
        always = np.full(len(points), answer)
        return [attrs.evolve(one, condition=lambda _: always) if isinstance(one, Where) else one for one in features]

    return [table_of(fixed(answer), points) for answer in (True, False)]


def _start(
    column: int, terms: dict[int, Array], residuals: Array, curvatures: Array
) -> tuple[float, int, list[int], float]:
    """Add other columns one at a time, while a change in this one's weight at their subtotal explains more."""
    own = terms[column]
    sums = np.array([curvatures, curvatures * own, curvatures * own**2, residuals, residuals * own])

    def explained(count: Array, first: Array, second: Array, pull: Array, own_pull: Array) -> Array:
        mean = first / (count + 1)
        return np.asarray(pull**2 / (count + 1) + (own_pull - mean * pull) ** 2 / (second - mean * first + own.var()))

    def judged(added: list[int]) -> tuple[float, int, list[int], float]:
        values = np.sum([terms[at] for at in added], axis=0)
        order = np.argsort(values)
        below = sums[:, order].cumsum(axis=1)
        gains = (explained(*below) + explained(*(below[:, -1:] - below)))[:-1] * (np.diff(values[order]) > 0)
        return float(gains.max()), column, added, float(values[order[gains.argmax() + 1]])

    best: tuple[float, int, list[int], float] = 0.0, column, [], 0.0
    while rest := [at for at in terms if at not in (column, *best[2])]:
        if (better := max(judged([*best[2], at]) for at in rest))[0] <= 1.02 * best[0] and len(best[2]) > 1:
            break
        best = better
    return best


def _best_threshold(values: Array, gains: Array, is_below: bool) -> tuple[float, float]:
    """The most that the rows on one side of a threshold gain, and that threshold."""
    distinct, groups = np.unique(values, return_inverse=True)
    below = np.bincount(groups, gains).cumsum()
    if not len(totals := below[:-1] if is_below else below[-1] - below[:-1]):
        return -np.inf, 0.0
    best = np.flatnonzero(totals >= totals.max() - 1e-9)
    at = best[len(best) // 2]
    return float(totals[at]), float(distinct[at] + distinct[at + 1]) / 2


def _refitted(
    subtotal: Subtotal,
    vocabulary: Vocabulary,
    features: Sequence[Feature],
    weights: Array,
    points: Points,
    gains: Array,
) -> Subtotal:
    """The condition whose rows gain the most, with one column more or fewer, and any one further condition."""
    terms = _terms(features, weights, table_of(features, points))
    now = subtotal.columns & set(terms)
    is_telling = np.abs(gains) > 0.05
    terms, points, gains = {at: term[is_telling] for at, term in terms.items()}, points[is_telling], gains[is_telling]

    def judged(columns: frozenset[int], also: Condition | None, sign: int, is_below: bool) -> tuple[float, Subtotal]:
        """With a sign of -1, the condition takes the place of its opposite."""
        values = np.sum([terms[at] for at in columns], axis=0)
        gain, threshold = _best_threshold(values, sign * gains * (also.holds(points) if also else 1), is_below)
        gain += (sign < 0) * gains.sum() - _PART_COST * (len(columns) + bool(also))
        return gain, Subtotal(subtotal.column, _lines(features, weights, columns), threshold, is_below, also)

    if len(now) < 2 or not len(points):
        return subtotal
    changed = [columns for columns in (now, *(now ^ {at} for at in terms)) if len(columns) > 1]
    now = max(changed, key=lambda columns: judged(columns, subtotal.also, 1, subtotal.is_below)[0])
    levels = [one for one in card_features(vocabulary) if not isinstance(one, Slope | Where)]
    further = dict.fromkeys([None, *levels, *map(vocabulary.opposite, levels)])
    ways = ((1, subtotal.is_below), (-1, not subtotal.is_below))
    return max((judged(now, also, *way) for also in further for way in ways), key=lambda pair: pair[0])[1]
