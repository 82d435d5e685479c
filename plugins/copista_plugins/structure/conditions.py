"""The thresholds that have been found, and the conditions that can be made of them and of levels."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal, TypeAlias

import attrs
import numpy as np

from copista import Space
from copista.forms import Derived
from copista.plugin import Array, Facts, Leveled, Ordered, Points, Threshold
from copista_plugins.probing import Grid, looks_chosen, roundness, simplest

MISSING = math.inf
"""Stands for a missing value in a set of values."""


@attrs.frozen(cache_hash=True)
class Quantity:
    """What a threshold applies to: a column, or an expression of columns such as a ratio."""

    name: str = attrs.field(eq=False)
    expression: tuple[Any, ...]

    @cached_property
    def columns(self) -> tuple[int, ...]:
        """The positions of the columns that it reads."""
        return tuple(sorted(set(_columns_in(self.expression))))

    @property
    def is_derived(self) -> bool:
        """Whether it is more than a column."""
        return bool(self.expression[0] != "column")

    def values(self, points: Points) -> Array:
        """Its value at each point, with NaN for missing."""
        if not self.is_derived:
            return points[:, self.expression[1]]
        return Derived(self.name, self.expression, 0, 0).values(points)


@attrs.define(eq=False)
class Cut:
    """A threshold of the original. It lies in a bracket, which later answers may narrow."""

    quantity: Quantity
    low: float
    """The greatest value known to be below it."""
    high: float
    """The least value known to be above it."""
    threshold: float
    """The simplest number in the bracket."""
    sightings: int = 1

    @property
    def is_strict(self) -> bool:
        """Whether the lower side is `< threshold` rather than `<= threshold`."""
        return self.threshold > self.low

    def is_below(self, values: Array) -> Array:
        """Which values are on the lower side. A missing value is on neither."""
        return values < self.threshold if self.is_strict else values <= self.threshold

    def is_above(self, values: Array) -> Array:
        """Which values are on the upper side."""
        return values >= self.threshold if self.is_strict else values > self.threshold


@attrs.frozen(cache_hash=True)
class Side:
    """The condition that a quantity is on one side of a cut."""

    cut: Cut
    below: bool
    or_missing: bool = False

    @property
    def quantity(self) -> Quantity:
        """What the condition reads."""
        return self.cut.quantity

    @property
    def test(self) -> Literal["<", "<=", ">", ">="]:
        """How the quantity is compared with the threshold."""
        if self.cut.is_strict:
            return "<" if self.below else ">="
        return "<=" if self.below else ">"

    def holds(self, points: Points) -> Array:
        """Which points meet the condition."""
        values = self.quantity.values(points)
        if self.or_missing:
            return ~(self.cut.is_above(values) if self.below else self.cut.is_below(values))
        return self.cut.is_below(values) if self.below else self.cut.is_above(values)


@attrs.frozen(cache_hash=True)
class Among:
    """The condition that a column has one of some values: level codes, special values or MISSING."""

    quantity: Quantity
    values: frozenset[float]
    negated: bool = False

    def holds(self, points: Points) -> Array:
        """Which points meet the condition."""
        cells, values = np.fmin(self.quantity.values(points), MISSING), self._sorted
        if len(values) == 1:
            return np.asarray(cells != values[0] if self.negated else cells == values[0])
        found = values.take(np.searchsorted(values, cells), mode="clip") == cells
        return np.asarray(found != self.negated)

    @cached_property
    def _sorted(self) -> Array:
        return np.array(sorted(self.values))


Condition: TypeAlias = Side | Among


class Vocabulary:
    """All that the original is known to tell apart: the space's levels and special values, and the cuts found."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.columns = [Quantity(column.name, ("column", at)) for at, column in enumerate(space.columns)]
        self.ordered = {at: column for at, column in enumerate(space.columns) if isinstance(column, Ordered)}
        self.grids = {at: Grid.of(column) for at, column in self.ordered.items()}
        self.leveled = [at for at in range(len(space.columns)) if at not in self.ordered and len(self.singles(at)) > 1]
        self.cuts: list[Cut] = []
        self.sloped: dict[int, tuple[float, float]] = {}
        """The columns in which a card's points rise evenly, each with two values between which they do."""
        self._turned: set[tuple[Quantity, float]] = set()

    @classmethod
    def of_facts(cls, space: Space, facts: Facts) -> "Vocabulary":
        """With the round thresholds of single columns that earlier searches have found."""
        vocabulary = cls(space)
        for one in facts.thresholds:
            if one.quantity[0] == "column":
                vocabulary.add(vocabulary.columns[one.quantity[1]], one.low, one.high)
        vocabulary.cuts = [cut for cut in vocabulary.cuts if looks_chosen(cut.threshold)]
        return vocabulary

    def singles(self, position: int) -> list[float]:
        """The values of a column that lie on no line: its levels or special values, and MISSING."""
        column = self.space.columns[position]
        values = range(len(column.values)) if isinstance(column, Leveled) else self.ordered[position].line.special
        present = [float(value) for value in values] if column.missing < 1 else []
        return [*present, MISSING] if column.missing else present

    def cuts_on(self, quantity: Quantity) -> list[Cut]:
        """The cuts of one quantity, in rising order."""
        return sorted((cut for cut in self.cuts if cut.quantity == quantity), key=lambda cut: cut.low)

    def overlapping(self, quantity: Quantity, low: float, high: float) -> Cut | None:
        """A known cut that could be the one in this bracket."""
        return next((cut for cut in self.cuts_on(quantity) if cut.low < high and low < cut.high), None)

    def add(self, quantity: Quantity, low: float, high: float) -> None:
        """Record a threshold between two values, or narrow the bracket of the one that is known there."""
        if self._is_turned_over(quantity, low, high):
            return
        cut = self.overlapping(quantity, low, high)
        if cut is None:
            self.cuts.append(Cut(quantity, low, high, self._threshold(quantity, low, high)))
            return
        cut.low, cut.high = max(cut.low, low), min(cut.high, high)
        cut.threshold = self._threshold(quantity, cut.low, cut.high)
        cut.sightings += 1

    def _is_turned_over(self, quantity: Quantity, low: float, high: float) -> bool:
        """Record a ratio the other way up, if this bracket shows that the original has it so.

        The two ways differ in their last digit. So the wrong one seems to have its threshold in two places.
        """
        match quantity.expression:
            case ("/", ("column", top), ("column", bottom)) if low * high > 0:
                inverse = Quantity(
                    f"{self.space.names[bottom]} / {self.space.names[top]}", ("/", ("column", bottom), ("column", top))
                )
            case _:
                return False
        threshold = self._threshold(quantity, low, high)
        same = [cut for cut in self.cuts_on(quantity) if cut.threshold == threshold]
        is_contradicted = not low <= threshold <= high or any(cut.is_strict != (threshold > low) for cut in same)
        turned = self._threshold(inverse, 1 / threshold, 1 / threshold)
        if not (is_contradicted and looks_chosen(turned)) or (quantity, threshold) in self._turned:
            return False
        self._turned |= {(quantity, threshold), (inverse, turned)}
        self.cuts[:] = [cut for cut in self.cuts if cut not in same]
        # A value that all but equals the threshold stays on the side on which it was seen.
        bracket = (1 / high, turned) if threshold - low < high - threshold else (turned, 1 / low)
        self.cuts.append(Cut(inverse, min(bracket), max(bracket), turned))
        return True

    def share(self, facts: Facts) -> None:
        """Add the cuts to a run's facts."""
        for cut in self.cuts:
            facts.add(Threshold(cut.quantity.expression, cut.low, cut.high))

    def can_be_missing(self, quantity: Quantity) -> bool:
        """Whether some row of the space has no value for it. A ratio has none where it divides by zero."""
        if any(self.space.columns[at].missing for at in quantity.columns):
            return True
        return any(self._can_be_zero(divisor) for divisor in _divisors(quantity.expression))

    def opposite(self, condition: Condition) -> Condition:
        """The condition that holds where this one does not."""
        if isinstance(condition, Side):
            or_missing = not condition.or_missing and self.can_be_missing(condition.quantity)
            return Side(condition.cut, not condition.below, or_missing)
        (position,) = condition.quantity.columns
        if position in self.ordered:
            return attrs.evolve(condition, negated=not condition.negated)
        return Among(condition.quantity, frozenset(self.singles(position)) - condition.values)

    def number_conditions(self) -> Iterator[Condition]:
        """Every condition on a number or a date that is worth trying."""
        for cut in self.cuts:
            for below in (True, False):
                yield Side(cut, below)
                if self.can_be_missing(cut.quantity):
                    yield Side(cut, below, or_missing=True)
        for position in self.ordered:
            for value in self.singles(position):
                yield Among(self.columns[position], frozenset([value]))
                yield Among(self.columns[position], frozenset([value]), negated=True)

    def _threshold(self, quantity: Quantity, low: float, high: float) -> float:
        if quantity.is_derived:
            # A ratio that is known the other way up than the original has it may differ in its last digit.
            margin = 1e-12 * abs(high)
            return simplest(low - margin, high + margin)
        is_decimal = self.grids[quantity.columns[0]].is_decimal
        return low if is_decimal and roundness(low) > roundness(high) else high

    def _can_be_zero(self, expression: tuple[Any, ...]) -> bool:
        if expression[0] != "column":
            return bool(expression[0] != "number")
        column = self.ordered.get(expression[1])
        return column is None or column.line.low <= 0 <= column.line.high or 0 in column.line.special


def all_hold(conditions: tuple[Condition, ...], points: Points) -> Array:
    """Which points meet every condition."""
    met = np.ones(len(points), dtype=bool)
    for condition in conditions:
        met &= condition.holds(points)
    return met


def _parts(expression: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    yield expression
    for operand in expression[1:]:
        if isinstance(operand, tuple):
            yield from _parts(operand)


def _columns_in(expression: tuple[Any, ...]) -> Iterator[int]:
    return (part[1] for part in _parts(expression) if part[0] == "column")


def _divisors(expression: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    return (part[2] for part in _parts(expression) if part[0] == "/")
