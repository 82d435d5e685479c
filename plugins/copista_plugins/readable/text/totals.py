"""How the points of a scorecard or a linear copy are printed, and how their total leads to a label or a score."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Self

import attrs
import numpy as np

from copista.features import quoted
from copista.forms import FittedRegressor, Link
from copista.plugin import Array
from copista_plugins.readable.text.subject import Subject
from copista_plugins.readable.text.words import number
from copista_plugins.tabulating import Sums, bands_of, point_size


@attrs.frozen(eq=False)
class Totals:
    """There is one total, or one for each label."""

    headings: list[str]
    conversion: Array
    """From the copy's outputs to the printed points, as (outputs, totals)."""
    rule: list[str]
    """The sentences that say what the totals mean."""
    shows_base: bool
    """Whether the points of every row are printed. Otherwise the cut-offs allow for them."""
    point: float = 1.0
    """What one point adds to an output."""

    @classmethod
    def of(cls, subject: Subject, sums: Sums, base: Array) -> Self:
        """`base` has the outputs of every row."""
        labels, each = subject.labels, np.eye(len(base))
        if isinstance(subject.copy, FittedRegressor):
            headings = list(map(quoted, labels)) if len(base) == len(labels) > 1 else ["points"] * len(base)
            return cls(headings, each, [*_link_words(subject.copy.link), *_cutoff_words(subject)], shows_base=True)
        point, whole = (size, True) if sums.is_card and (size := point_size(sums.lines)) else (1.0, False)
        bands = bands_of(sums, labels)
        if bands is None:
            rule = "The label with the highest total is given; in a tie, the one furthest left."
            return cls(list(map(quoted, labels)), each / point, [rule], shows_base=True, point=point)
        conversion = (each[bands[1]] - each[bands[0]])[:, None] / point
        rule = _band_words(labels, bands, -np.diff(base[bands]) / point + 0.0, whole)
        return cls(["points"], conversion, [rule], shows_base=False, point=point)

    def points(self, outputs: Array) -> Array:
        """The printed points for these outputs."""
        return np.asarray(outputs @ self.conversion + 0.0)


def _band_words(labels: Sequence[Any], bands: list[int], cuts: Array, whole: bool) -> str:
    clauses = []
    for lower, upper, cut in zip(bands, bands[1:], cuts, strict=False):
        takes_ties = upper < lower
        if whole:
            bar = f"of {math.ceil(cut) if takes_ties else math.floor(cut) + 1} or more"
        else:
            bar = f"of {cut:.6g} or more" if takes_ties else f"above {cut:.6g}"
        clauses.append(f"{bar} gives {quoted(labels[upper])}")
    return _from_the_top("total", clauses, labels[bands[0]])


def _from_the_top(noun: str, clauses: list[str], lowest: Any) -> str:
    return f"A {noun} {', any other '.join(clauses[::-1])}, and any other gives {quoted(lowest)}."


def _link_words(link: Link) -> Iterator[str]:
    total = "total"
    if link.curve is not None:
        total = "calibrated total"
        yield f"The total is calibrated by a curve of {link.curve.shape[1]} knots, which is model.fitted.link.curve."
    steps = {
        "identity": [f"The score is the {total}"],
        "logistic": [f"The {total} is the log-odds, so the score is 1 / (1 + exp(-total))"],
        "softmax": [f"The scores are the softmax of the {total}s"],
    }[link.function]
    if link.low is not None:
        steps.append(f"at least {number(float(link.low))}")
    if link.high is not None:
        steps.append(f"at most {number(float(link.high))}")
    if link.step:
        steps.append(f"rounded to the nearest {number(float(link.step))}")
    yield f"{', '.join(steps)}."


def _cutoff_words(subject: Subject) -> Iterator[str]:
    copy, labels = subject.copy, subject.labels
    assert isinstance(copy, FittedRegressor)
    if copy.cutoffs.thresholds and copy.cutoffs.decides:
        pairs = zip(copy.cutoffs.thresholds, labels[1:], strict=True)
        clauses = [f"of {number(float(cut))} or more gives {quoted(label)}" for cut, label in pairs]
        yield _from_the_top("score", clauses, labels[0])
    elif copy.cutoffs.thresholds is None and copy.link.complement:
        middle = 0.5 if copy.link.function == "logistic" else 0
        yield _from_the_top("score", [f"above {middle} gives {quoted(labels[1])}"], labels[0])
    elif copy.cutoffs.thresholds is None:
        yield "The label with the highest score is given."
