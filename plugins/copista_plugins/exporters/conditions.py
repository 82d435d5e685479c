"""A split or a rule's condition as a test of a column's own value, for the formats that people read."""

import math
from typing import Any, TypeAlias

import attrs
import numpy as np

from copista.forms import Rules, Trees
from copista.plugin import Export
from copista_plugins.exporters.features import FIRST_KEY, MISSING, OTHER, Number, Table, by_feature, steps
from copista_plugins.exporters.values import Input


@attrs.frozen
class Comparison:
    """A feature's value against a number. The value of a `Number` is taken in its column's own units."""

    feature: int
    operator: str
    """One of <, <=, > and >=."""
    number: float
    """It may be infinite."""
    or_missing: bool


@attrs.frozen
class Membership:
    """Whether a column's value is among some keys or, if `negated`, is present and not among them."""

    source: Input
    keys: tuple[Any, ...]
    negated: bool
    or_missing: bool


Condition: TypeAlias = Comparison | Membership


class Conditions:
    """The tests of a copy's trees or rules."""

    def __init__(self, export: Export) -> None:
        form = export.model.fitted.form
        assert isinstance(form, Trees | Rules)
        raw = export.raw_thresholds()
        thresholds = np.where(np.isnan(raw), form.threshold, raw)
        missing_left = form.missing_left if isinstance(form, Trees) else form.missing != form.above
        self.features = by_feature(steps(export.model))
        self.tests = list(zip(form.feature.tolist(), thresholds.tolist(), missing_left.tolist(), strict=True))
        """For each node or condition: its feature, the greatest value that goes left, and where missing goes."""

    def of(self, test: tuple[int, float, bool], is_left: bool) -> Condition:
        """What holds for the rows on one side of a test."""
        feature, threshold, missing_left = test
        step, at = self.features[feature]
        if isinstance(step, Number):
            return comparison(feature, threshold, is_left, missing_left == is_left and step.block.keep_missing)
        values = step.rows[:, at].astype(float)
        if len(np.unique(values)) > 2:  # such as the class shares of thousands of levels: too many to list each time
            return comparison(feature, threshold, is_left, missing_left == is_left)
        return membership(step, (np.where(np.isnan(values), missing_left, values <= threshold) == is_left).tolist())


def comparison(feature: int, last_left: float, is_left: bool, or_missing: bool) -> Comparison:
    """`x <= 579.9999999999999` and `x < 580` are the same test of a double. The shorter is chosen."""
    first_right = math.nextafter(last_left, math.inf) + 0.0
    if math.isfinite(last_left) and math.isfinite(first_right) and len(repr(first_right)) < len(repr(last_left)):
        return Comparison(feature, "<" if is_left else ">=", first_right, or_missing)
    return Comparison(feature, "<=" if is_left else ">", last_left, or_missing)


def membership(step: Table, wanted: list[bool]) -> Membership:
    """The test that holds for the `wanted` rows of the table."""
    keys = zip(step.source.typed(step.keys), wanted[FIRST_KEY:], strict=True)
    listed = tuple(key for key, is_wanted in keys if is_wanted != wanted[OTHER])
    return Membership(step.source, listed, negated=wanted[OTHER], or_missing=wanted[MISSING])
