"""Read from an original's scores the scale on which to fit them, and how exact they are.

Probabilities are fitted as log-odds, and margins and plain numbers as they are. A score that was clipped, or a
probability of exactly 0 or 1, only bounds the value behind it.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import attrs
import numpy as np

from copista.forms import Link
from copista.plugin import Array

_STEPS = [digits * 10.0**power for power in range(6, -10, -1) for digits in (5, 2.5, 2, 1)]
_MOST_LOOKED_AT = 5_000  # distinct scores, in the search for a rounding step
_LEAST_PILE, _LEAST_PILE_SHARE = 3, 0.01  # the scores that must tie at an extreme before it counts as a clip


@attrs.frozen(eq=False)
class Targets:
    """What a form should output. Each array has a row for each point, and a column for each output."""

    values: Array
    sides: Array
    """-1 where the true value may be any lower, 1 where it may be any higher, and otherwise 0."""
    blur: Array
    """How far rounding may have moved each value."""
    slopes: Array
    """How much the score moves with the value: 1 at most, and near 0 for a probability that is near 0 or 1."""
    is_relative: bool
    """Whether only the differences within a row count, as under a softmax."""

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, which: Any) -> Self:
        return type(self)(self.values[which], self.sides[which], self.blur[which], self.slopes[which], self.is_relative)

    @cached_property
    def middle(self) -> Array:
        """The mean of each output. A fit works on the values less this, in units of `spread`."""
        return np.asarray(self.values.mean(axis=0))

    @cached_property
    def spread(self) -> float:
        """The mean standard deviation of the outputs, or 1 if they are constant."""
        return float(self.values.std(axis=0).mean()) or 1.0

    def standard_residuals(self, outputs: Array, weights: Array, which: Any = slice(None)) -> Array:
        """`residuals` at some of the points, in units of `spread`, for outputs that are standardised likewise."""
        return self[which].residuals(outputs * self.spread + self.middle, weights[which]) / self.spread

    def residuals(self, outputs: Array, weights: Array) -> Array:
        """The outputs less the values, or 0 where an output keeps its bound. `weights` are those of the loss."""
        residuals = outputs - self.values
        if self.is_relative:
            weights = weights * (self.sides == 0) + 1e-30
            residuals -= (weights * residuals).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
        return np.where(residuals * self.sides > 0, 0, residuals)


@attrs.frozen(eq=False)
class Scale:
    """The link from a form's outputs to the original's scores, and the way back."""

    link: Link
    resolution: float
    """The rounding step of the scores, or else the precision of their floating-point type."""
    least_probability: float = 0.0
    """What stands in for a probability of 0."""

    @classmethod
    def of(cls, scores: Array) -> Self:
        """The usual scale for scores like these, which have a row for each point and one column or more."""
        precision = _precision(scores[:, -1])
        step = _rounding_step(scores, precision)
        resolution, columns = step or precision, scores.shape[1]
        # Many columns may have been rounded to a few significant digits, which no step describes.
        slack = columns * min(max(resolution, 1e-4), 0.05)
        are_probabilities = scores.min() >= 0 and scores.max() <= 1 + precision
        if columns > 1:
            are_probabilities = are_probabilities and np.abs(scores.sum(axis=1) - 1).max() <= slack
        are_opposed = columns == 2 and np.abs(scores.sum(axis=1)).max() <= precision
        link = Link(step=step, complement=bool(columns == 2 and (are_probabilities or are_opposed)))
        if columns == 1 or link.complement:
            link = attrs.evolve(link, low=_pile(scores[:, -1], np.min), high=_pile(scores[:, -1], np.max))
        if not are_probabilities:
            return cls(link, resolution)
        link = attrs.evolve(link, function="logistic" if columns <= 2 else "softmax")
        return cls(link, resolution, _least_probability(scores, step, precision))

    def targets(self, scores: Array) -> Targets:
        """The outputs that the link would turn into these scores."""
        link = self.link
        scores = scores[:, 1:] if link.complement else scores
        sides = np.zeros(scores.shape, np.int8)
        if link.low is not None:
            sides[scores <= link.low] = -1
        if link.high is not None:
            sides[scores >= link.high] = 1
        values, slopes, blur = scores, np.ones(scores.shape), np.full(scores.shape, self.resolution / 2)
        if link.function != "identity":
            least = self.least_probability
            chances, others = np.maximum(scores, least), np.maximum(1 - scores, least)
            sides[scores <= least] = -1
            slopes = 4 * chances * others
            if link.function == "logistic":
                sides[1 - scores <= least] = 1
                values, blur = np.log(chances / others), blur / (chances * others)
            else:
                values, blur = np.log(chances), blur / chances
                values -= values.mean(axis=1, keepdims=True)
        if link.curve is not None:
            outputs, curved = link.curve
            blur = (np.interp(values + blur, curved, outputs) - np.interp(values - blur, curved, outputs)) / 2
            values = np.interp(values, curved, outputs)
        return Targets(values, sides, blur, slopes, is_relative=link.function == "softmax")

    def with_link(self, **changes: Any) -> Self:
        """This scale, with some parts of its link replaced."""
        return attrs.evolve(self, link=attrs.evolve(self.link, **changes))


def _precision(scores: Array) -> float:
    """The largest error that floating-point arithmetic is likely to have left in the scores."""
    with np.errstate(over="ignore"):
        is_single = np.array_equal(scores.astype(np.float32), scores) and not np.array_equal(scores.round(), scores)
    epsilon = np.finfo(np.float32 if is_single else np.float64).eps
    return 2 * float(epsilon) * max(float(np.abs(scores).max()), 1e-30)


def _rounding_step(scores: Array, precision: float) -> float | None:
    """The largest round number of which every score is a multiple."""
    distinct = np.unique(scores[:_MOST_LOOKED_AT])
    for step in _STEPS if len(distinct) > 1 else ():
        if step < 20 * precision:
            break
        if np.abs(distinct - np.round(distinct / step) * step).max() > precision:
            continue
        # Probabilities that all lie within a hair of 0 or 1 have not been rounded to those.
        is_tied = len(np.unique(np.round(distinct / step))) >= len(distinct) / 3
        if is_tied and np.abs(scores - np.round(scores / step) * step).max() <= precision:
            return float(f"{step:.2g}")
    return None


def _pile(scores: Array, extreme: Callable[[Array], float]) -> float | None:
    """The lowest or highest score, if so many tie there that the original must clip its scores."""
    end = extreme(scores)
    others = scores[scores != end]
    if not len(others):
        return None
    tied, tied_next = len(scores) - len(others), np.count_nonzero(others == extreme(others))
    needed = max(_LEAST_PILE, _LEAST_PILE_SHARE * len(scores), 2 * int(tied_next))
    return float(end) if tied >= needed else None


def _least_probability(scores: Array, step: float | None, precision: float) -> float:
    if step:
        return min(step / 4, 0.02)
    chances = np.concatenate([scores, 1 - scores]) if scores.shape[1] == 1 else scores
    if chances.min() > 0:
        return precision
    # A forest gives exact zeros, though nothing else that is very small.
    return max(min(float(chances[chances > 0].min()) / 2, 1e-3), precision)
