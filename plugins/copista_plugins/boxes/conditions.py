"""Conditions on one column, and the boxes that are made of them."""

import math
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np

from copista.plugin import Array


class Condition(NamedTuple):
    """Holds where the value is at most `threshold`, is one of `levels`, or is missing and `missing` is set.

    A `negated` condition holds everywhere else.
    """

    column: int
    threshold: float = -math.inf
    levels: tuple[int, ...] = ()
    missing: bool = False
    negated: bool = False

    def holds(self, values: Array) -> Array:
        """Which of these values of its column meet the condition."""
        inside = np.isin(values, self.levels) if self.levels else values <= self.threshold
        if self.missing:
            inside |= np.isnan(values)
        return np.asarray(~inside if self.negated else inside)

    @property
    def has_threshold(self) -> bool:
        """Whether it compares a number with a threshold."""
        return self.threshold > -math.inf

    @property
    def opposite(self) -> "Condition":
        """The other side of the same split."""
        return Condition(self.column, self.threshold, self.levels, self.missing, not self.negated)

    @property
    def split(self) -> "Condition":
        """The side that is not negated, which stands for both."""
        return self.opposite if self.negated else self


Box: TypeAlias = frozenset[Condition]
"""The points that meet all of these conditions."""

EVERYWHERE: Box = frozenset()


class Term(NamedTuple):
    """A box, and the output that it adds its weight to."""

    box: Box
    output: int


def thresholds_of(terms: Iterable[Term], column: int) -> set[float]:
    """The thresholds that these terms use in one column."""
    return {one.threshold for term in terms for one in term.box if one.column == column and one.has_threshold}
