"""A test of one column, in the column's own units."""

from typing import Literal, TypeAlias

import attrs
import numpy as np

from copista import Space
from copista.forms import Block, Indicators, Lookup, Scaled
from copista.plugin import Array, Leveled, Points

Test: TypeAlias = Literal["<", "<=", ">", ">=", "in", "==", "!=", "missing", "not missing"]

BELOW_ZERO = -float(np.finfo(np.float32).tiny)
"""A float32 is at most this where it is negative."""

_OPPOSITES: dict[Test, Test] = {"<": ">=", "<=": ">", "==": "!=", "missing": "not missing"}
_OPPOSITES |= {opposite: test for test, opposite in _OPPOSITES.items()}
_SCALE_AT_ZERO = 2.0**-948  # with this, even the smallest float64 keeps its sign as a float32
_COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}


@attrs.frozen
class FeatureTest:
    """A condition as a form stores it: whether a block's one feature is at most, or above, a threshold."""

    block: Block
    threshold: float
    above: bool
    missing: bool = False


@attrs.frozen
class Condition:
    """`column` is a position in the points, where the derived columns follow the space's own.

    "<", "<=", ">" and ">=" compare with a number, or with a date in the seconds in which a point holds it. "in" takes
    a tuple of level codes. A missing value meets these only if `or_missing`.

    "==" and "!=" compare with a special value or with one level code. A missing value meets "!=", and not "==".
    "missing" and "not missing" take no value.
    """

    column: int
    test: Test
    value: float | tuple[int, ...] = 0.0
    or_missing: bool = False

    @classmethod
    def among(cls, column: int, levels: Array) -> "Condition":
        """`levels` says which levels meet it, and lastly whether a missing value does."""
        return cls(column, "in", tuple(np.flatnonzero(levels[:-1]).tolist()), bool(levels[-1]))

    @classmethod
    def equal_to(cls, column: int, value: float | None) -> "Condition":
        """None stands for missing."""
        return cls(column, "missing") if value is None else cls(column, "==", value)

    def negated(self, space: Space) -> "Condition":
        """The condition that holds wherever this one does not."""
        if self.test == "in":
            return Condition.among(self.column, ~self._levels(space))
        or_missing = self.test in _COMPARISONS and not self.or_missing
        return Condition(self.column, _OPPOSITES[self.test], self.value, or_missing)

    def holds(self, points: Points) -> Array:
        """Which of the points meet it."""
        values = points[:, self.column]
        missing = np.isnan(values)
        if self.test in ("missing", "not missing"):
            return np.asarray(missing == (self.test == "missing"))
        if self.test in ("==", "!="):
            return np.asarray((values == self.value) == (self.test == "=="))
        met = np.isin(values, self.value) if self.test == "in" else _COMPARISONS[self.test](values, self.value)
        return np.asarray(met | (missing & self.or_missing))

    def on_feature(self, space: Space) -> FeatureTest:
        """The same test, on a float32 feature."""
        if self.test in ("missing", "not missing"):
            return FeatureTest(Indicators(self.column, (None,)), 0.5, above=self.test == "missing")
        if self.test == "in":
            outside = ~self._levels(space)
            return FeatureTest(Lookup(self.column, outside.astype(np.float32)[:, None]), 0.5, above=False)
        assert not isinstance(self.value, tuple)
        if self.test in ("==", "!="):
            return FeatureTest(Indicators(self.column, (float(self.value),)), 0.5, above=self.test == "==")
        # The difference is taken in float64 and keeps its sign in float32, so the threshold holds exactly.
        difference = Scaled(
            self.column,
            shift=float(self.value),
            scale=1.0 if abs(self.value) > 1e-20 else _SCALE_AT_ZERO,
            keep_missing=True,
        )
        threshold = 0.0 if self.test in ("<=", ">") else BELOW_ZERO
        return FeatureTest(difference, threshold, above=self.test in (">", ">="), missing=self.or_missing)

    def _levels(self, space: Space) -> Array:
        """Which levels meet a condition "in", and lastly whether missing does."""
        column = space.columns[self.column]
        assert isinstance(column, Leveled)
        return np.append(np.isin(np.arange(len(column.values)), self.value), self.or_missing)
