"""Guess which columns vary together, from nothing but their order and their shapes.

In real tables, two columns are likelier to rise together when they are neighbours, when they are skewed the same way,
and when their ranges are alike in standard deviations. The weights are those of a logistic fit to 47 public tables,
which tests/benchmarks/fit_links.py repeats.
"""

from typing import NamedTuple

import numpy as np

from copista import Space
from copista.plugin import Array, Ordered

GUESSES = 256
_FARTHEST = 200  # columns
_SHARPNESS = 1.5  # the power of the odds by which one of the earlier columns is chosen
_MOST_LINKED, _EVEN_ODDS = 0.85, 0.5  # the greatest chance of a link, and the summed odds that give half of it
_STRONGEST, _STRENGTH_RANGE, _STRENGTH_POWER = 0.98, 0.6, 1.3


class PairFeatures(NamedTuple):
    """What is known about a column and each of some earlier ones."""

    nearness: Array
    """1 over the distance between their positions."""
    unlikeness: Array
    """The log of the distance between the ends of their ranges, in standard deviations."""
    common_skew: Array
    """The lesser of their skews: positive if they lean the same way."""
    common_width: Array
    """The log-width of the narrower range, in standard deviations."""


class LogOdds(NamedTuple):
    """A weight for each of the pair's features, towards the log-odds that the pair is strongly correlated."""

    intercept: float
    nearness: float
    unlikeness: float
    common_skew: float
    common_width: float

    def odds(self, pairs: PairFeatures) -> Array:
        """The odds of each pair."""
        terms = (weight * feature for weight, feature in zip(self[1:], pairs, strict=True))
        return np.asarray(np.exp(sum(terms, self.intercept)))


POSITIVE = LogOdds(intercept=-4.0, nearness=1.2, unlikeness=-0.4, common_skew=1.9, common_width=0.7)
NEGATIVE = LogOdds(intercept=-5.0, nearness=1.1, unlikeness=-0.2, common_skew=-1.5, common_width=0.2)


class ColumnShapes:
    """The skew and the width of each column, from how far its range reaches on either side of its centre."""

    def __init__(self, space: Space) -> None:
        self._ends = np.zeros((len(space.columns), 2))
        self._is_described = np.zeros(len(space.columns), dtype=bool)
        for at, column in enumerate(space.columns):
            if isinstance(column, Ordered) and (column.line.std is not None or column.line.quantiles is not None):
                reach = np.array([column.centre - column.line.low, column.line.high - column.centre]) / column.scale
                self._ends[at], self._is_described[at] = np.log(np.maximum(reach, 0.01)), True
        self._skews = self._ends[:, 1] - self._ends[:, 0]
        self._widths = np.clip(self._ends.sum(axis=1), 0, 1.5)

    def pairs(self, at: int, earlier: Array) -> PairFeatures:
        """The features of the column at this position, paired with each of the earlier ones."""
        distances = np.linalg.norm(self._ends[earlier] - self._ends[at], axis=1)
        skew, skews = self._skews[at], self._skews[earlier]
        return PairFeatures(
            nearness=1 / (at - earlier),
            unlikeness=np.log(distances + 0.05) * (self._is_described[earlier] & self._is_described[at]),
            common_skew=np.sign(skews * skew) * np.minimum(np.abs(skews), min(abs(skew), 1)),
            common_width=np.minimum(self._widths[earlier], self._widths[at]),
        )


def links(space: Space, rng: np.random.Generator) -> tuple[Array, Array]:
    """For each column, `GUESSES` equally likely guesses: an earlier column, and the correlation with it, perhaps 0."""
    shapes, count = ColumnShapes(space), len(space.columns)
    parents, strengths = np.zeros((count, GUESSES), np.intp), np.zeros((count, GUESSES), np.float32)
    for at in range(1, count):
        earlier = np.arange(max(at - _FARTHEST, 0), at)
        pairs = shapes.pairs(at, earlier)
        odds = np.concatenate([POSITIVE.odds(pairs), NEGATIVE.odds(pairs)])
        chosen = rng.choice(len(odds), GUESSES, p=odds**_SHARPNESS / np.sum(odds**_SHARPNESS))
        is_linked = rng.random(GUESSES) < _MOST_LINKED * odds.sum() / (_EVEN_ODDS + odds.sum())
        sizes = _STRONGEST - _STRENGTH_RANGE * rng.random(GUESSES) ** _STRENGTH_POWER
        parents[at] = earlier[chosen % len(earlier)]
        strengths[at] = np.where(chosen < len(earlier), 1, -1) * is_linked * sizes
    return parents, strengths
