"""Points with the original's answers."""

from typing import Any, Self

import attrs
import numpy as np

from copista._base.arrays import Array, Labels, Points


@attrs.frozen(eq=False)
class Labelled:
    """Points and their class codes. Index it as you would an array, and join two with `+`."""

    points: Points
    labels: Labels
    weights: Array = attrs.field()
    """How much each point counts in a fit; about 1 on average."""
    real: Array = attrs.field()
    """Which points are the user's real rows. A copy may learn from them and must not store them."""
    original_scores: Array | None = None
    """In a run that learns from scores: what the original gave, with a row for each point and one column or more."""

    @weights.default
    def _equal(self) -> Array:
        return np.ones(len(self.labels))

    @real.default
    def _synthetic(self) -> Array:
        return np.zeros(len(self.labels), dtype=bool)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, which: Any) -> Self:
        return type(self)(*(column[which] for column in self._columns()))

    def __add__(self, other: Self) -> Self:
        """The sum has scores only if both parts have."""
        if not len(other):
            return self
        if not len(self):
            return other
        return type(self)(*map(np.concatenate, zip(self._columns(), other._columns(), strict=False)))

    def _columns(self) -> list[Array]:
        return [column for column in attrs.astuple(self, recurse=False) if column is not None]


@attrs.frozen(eq=False)
class Answers:
    """What a query gives: the points that were accepted, as they were sent, and their class codes."""

    points: Points
    labels: Labels
    index: Array
    """The position of each among the points that were asked for."""
    original_scores: Array | None = None
    """In a run that learns from scores: what the original gave, with a row for each point."""

    def __len__(self) -> int:
        return len(self.labels)
