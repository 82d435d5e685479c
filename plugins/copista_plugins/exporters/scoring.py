"""What follows the form in a copy made from scores: the link, and the rule that gives the label."""

from typing import Self

import attrs
import numpy as np

from copista import InputError, Model
from copista.forms import FittedRegressor, Link
from copista.plugin import Array
from copista_plugins.exporters.values import unused

SUPPORTED = ("original scores", "derived columns")
"""What every built-in exporter supports."""


@attrs.frozen(eq=False)
class Curve:
    """A piecewise-linear curve. A value that has reached k of the knots lies on piece k."""

    knots: Array
    starts: Array
    heights: Array
    slopes: Array
    """Piece k gives slopes[k] * (value - starts[k]) + heights[k]. The first piece and the last are level."""

    @classmethod
    def through(cls, knots: Array, heights: Array) -> Self:
        """The curve that `np.interp` draws through these points."""
        widths = np.diff(knots)
        slopes = np.divide(np.diff(heights), widths, out=np.zeros(len(widths)), where=widths > 0)
        return cls(knots, np.append(knots[0], knots), np.append(heights[0], heights), np.pad(slopes, 1))


@attrs.frozen(eq=False)
class Scoring:
    """The steps from a form's outputs to the scores and the label, in the order of the attributes."""

    curve: Curve | None
    link: Link
    """Its `function`, `low`, `high`, `step` and `complement`."""
    count: int
    """The number of scores."""
    thresholds: tuple[float, ...] | None
    """The label is that of the last score's band. With None, the first of the highest scores decides."""
    decides: bool
    """False for a copy of a plain number, which has no label."""

    @classmethod
    def of(cls, model: Model) -> Self | None:
        """None for a copy made from labels."""
        fitted = model.fitted
        if not isinstance(fitted, FittedRegressor):
            return None
        link, cutoffs = fitted.link, fitted.cutoffs
        count = fitted.original_scores(np.zeros((1, len(model.space.columns)))).shape[1]
        if cutoffs.positions is not None or (count > 1 and not cutoffs.decides):
            raise InputError("only a finished copy can be exported: one that gives either a label or a single number")
        curve = None if link.curve is None else Curve.through(*link.curve.astype(float))
        return cls(curve, link, count, cutoffs.thresholds, cutoffs.decides)

    @property
    def rounding(self) -> tuple[str, float]:
        """The operation and the number that turn a count of steps back into a score, exactly as the link does."""
        assert self.link.step
        return ("/", 1 / self.link.step) if self.link.step < 1 else ("*", float(self.link.step))

    def headings(self, model: Model) -> list[str]:
        """The names of the scores, in a format that puts them beside the row's own columns."""
        taken = {name.lower() for name in model.space.names}
        suffixes = [""] if self.count == 1 else [f"_{at}" for at in range(self.count)]
        return [unused(f"predicted_score{suffix}", taken) for suffix in suffixes]


def output_count(model: Model) -> int:
    """The number of the form's outputs: one for each class, or one for each score before any complement."""
    scoring = Scoring.of(model)
    if scoring is None:
        return len(model.labels)
    return 1 if scoring.link.complement else scoring.count
