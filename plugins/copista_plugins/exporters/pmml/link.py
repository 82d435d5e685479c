"""From a form's outputs to the scores and the label, as PMML's expressions."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

from copista_plugins.exporters.pmml.markup import apply, constant, data_type, element, field
from copista_plugins.exporters.scoring import Curve, Scoring

_LARGEST_EXPONENT = 600


def linked(scoring: Scoring, outputs: Sequence[str], define: Callable[[str, str], str]) -> list[str]:
    """An expression for each score, given the names of the fields that have the form's outputs.

    `define` adds a field for a value that is used more than once, and returns the field's name.
    """
    link = scoring.link
    values = [_on_curve(scoring.curve, name) if scoring.curve else field(name) for name in outputs]
    if link.function == "logistic":
        exponents = [apply("min", apply("*", -1, value), _LARGEST_EXPONENT) for value in values]
        values = [apply("/", 1, apply("+", 1, apply("exp", exponent))) for exponent in exponents]
    elif link.function == "softmax":
        highest = field(define("highest output", apply("max", *values)))
        weights = [field(define("weight", apply("exp", apply("-", value, highest)))) for value in values]
        total = field(define("total weight", apply("sum", *weights)))
        values = [apply("/", weight, total) for weight in weights]

    values = [_clipped_and_rounded(scoring, value) for value in values]
    if link.complement:
        score = field(define("score", values[0]))
        return [apply("-", 1 if link.function == "logistic" else 0, score), score]
    return values


def band(score: str, thresholds: Sequence[float], labels: Sequence[Any]) -> str:
    """The expression for the label of the band in which a field lies."""
    ends = itertools.pairwise([None, *map(float, thresholds), None])
    intervals = [element("Interval", closure="closedOpen", leftMargin=low, rightMargin=high) for low, high in ends]
    if not thresholds:  # an interval needs an end
        return element("Discretize", field=score, defaultValue=labels[0], dataType=data_type(labels[0]))
    bins = [element("DiscretizeBin", own, binValue=label) for own, label in zip(intervals, labels, strict=True)]
    return element("Discretize", *bins, field=score, dataType=data_type(labels[0]))


def _on_curve(curve: Curve, name: str) -> str:
    knots, heights = curve.knots.tolist(), curve.heights[1:].tolist()
    if len(knots) == 1:
        return constant(heights[0])
    for at in reversed(range(len(knots) - 1)):  # PMML wants them to rise strictly, even at a jump
        knots[at] = min(knots[at], math.nextafter(knots[at + 1], -math.inf))
    points = [element("LinearNorm", orig=knot, norm=height) for knot, height in zip(knots, heights, strict=True)]
    return element("NormContinuous", *points, field=name, outliers="asExtremeValues")


def _clipped_and_rounded(scoring: Scoring, value: str) -> str:
    link = scoring.link
    if link.low is not None:
        value = apply("max", value, link.low)
    if link.high is not None:
        value = apply("min", value, link.high)
    if link.step:
        operator, operand = scoring.rounding
        value = apply(operator, apply("floor", apply("+", apply("/", value, link.step), 0.5)), operand)
    return value
