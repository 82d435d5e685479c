"""How far a copy's scores lie from the original's."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd
from scipy.special import gammaincinv

from copista._base.arrays import Array
from copista._contracts.score import Score

_BANDS = 5
_ROUNDING = 1e-9  # scores that differ by less than this share differ only by the order of the arithmetic


@attrs.frozen(kw_only=True)
class ScoreFidelity(Score):
    """The errors of a copy's scores, in the original's units. `value` is the mean absolute error.

    With several scores in a row, a row's error is their mean. The upper bound allows for errors too rare to be in
    the sample, and takes those to be no larger than the worst miss or a jump in the original's scores.
    """

    lower: float
    upper: float
    exact: bool
    """Whether every possible row was compared."""
    percentile_99: float
    """The error that 99% of the rows stay within."""
    constant_error: float
    """The mean absolute error of a copy that always gives the original's mean score."""
    rank_correlation: float
    """Spearman's, averaged over the columns of scores. NaN if either side's scores never vary."""
    bands: tuple[float, ...]
    """The edges between bands: the original's thresholds if it has several, or else the quintiles of its score."""
    moves: tuple[tuple[int, ...], ...] = attrs.field(repr=False)
    """Counts: a row for each band of the original's score, and a column for each band of the copy's.

    The score is the last of two or, among more, that of the class which the original scores highest.
    """
    worst: float | None = None
    """The largest error of any row. This and `matches` are None in a copy that was saved without them."""
    matches: int | None = None
    """How many rows have exactly the original's scores, to nine digits."""

    @classmethod
    def between(
        cls, original: Array, copy: Array, measured_on: str, exact: bool = False, bands: Sequence[float] | None = None
    ) -> Self:
        """From the two's scores on the same rows, each of shape (n,) or (n, columns). There must be a row."""
        original, copy = (np.asarray(scores, dtype=float).reshape(len(scores), -1) for scores in (original, copy))
        errors = np.abs(original - copy).mean(axis=1)
        largest = max(_largest_jump(original), errors.max())
        lower, upper = (errors.mean(),) * 2 if exact else _bounds_of_mean(errors, largest)
        rounding = _ROUNDING * np.maximum(np.abs(original), _ROUNDING * largest)
        rows, column = np.arange(len(errors)), original.argmax(axis=1) if original.shape[1] > 2 else -1
        theirs, ours = original[rows, column], copy[rows, column]
        edges = _quintiles(theirs) if bands is None else np.array(bands, dtype=float)
        moves = np.zeros((len(edges) + 1,) * 2, dtype=int)
        np.add.at(moves, (np.searchsorted(edges, theirs, "right"), np.searchsorted(edges, ours, "right")), 1)
        return cls(
            value=float(errors.mean()),
            size=len(errors),
            measured_on=measured_on,
            lower=float(lower),
            upper=float(upper),
            exact=exact,
            percentile_99=float(np.quantile(errors, 0.99, method="higher")),
            constant_error=float(np.abs(original - original.mean(axis=0)).mean()),
            rank_correlation=_rank_correlation(original, copy),
            bands=tuple(edges.tolist()),
            moves=tuple(map(tuple, moves.tolist())),
            worst=float(errors.max()),
            matches=int(np.all(np.abs(original - copy) <= rounding, axis=1).sum()),
        )

    @property
    def error(self) -> float:
        """The mean absolute error."""
        return self.value

    @property
    def matching(self) -> Score | None:
        """The share of the rows that match exactly, with its bounds."""
        return None if self.matches is None else Score.share(self.matches, self.size, self.measured_on, self.exact)

    @property
    def moved(self) -> float:
        """The share of the rows that the copy puts in another band than the original does."""
        return float(1 - np.trace(np.array(self.moves)) / self.size)

    @classmethod
    def _from_stored(cls, stored: Mapping[str, Any]) -> Self:
        nested = {"bands": tuple(stored["bands"]), "moves": tuple(map(tuple, stored["moves"]))}
        return cls(**{**stored, **nested})


def _largest_jump(scores: Array) -> float:
    """An estimate: the widest gap between scores or, as gaps can be filled, that between two equally common halves.

    Scores that are all alike show no jump, and their size stands in for it.
    """
    gap = np.diff(np.sort(scores, axis=0), axis=0).max(axis=0, initial=0).mean()
    between_halves = 2 * np.abs(scores - scores.mean(axis=0)).mean()
    return float(max(gap, between_halves) if gap else np.abs(scores).max() or 1)


def _bounds_of_mean(errors: Array, largest: float) -> tuple[float, float]:
    """One-sided 95% bounds, by Gaffke's method, which needs no assumption on how the errors are distributed.

    One more row, with the least or the largest error that is possible, stands for the rows that the sample missed.
    """
    lower = _quantile_of_mean(np.append(errors, 0.0), 0.05)
    upper = _quantile_of_mean(np.append(errors, largest), 0.95)
    return max(lower, 0.0), upper


def _quantile_of_mean(values: Array, share: float) -> float:
    """Of their mean under flat Dirichlet weights, from the gamma distribution with the same first three moments."""
    count, mean, spread = len(values), float(values.mean()), float(values.std())
    if not spread:
        return mean
    skew = float(np.mean(((values - mean) / spread) ** 3)) * 2 * (count + 1) ** 0.5 / (count + 2)
    shape = 4 / max(skew**2, 1e-8)
    standardised = (gammaincinv(shape, share if skew >= 0 else 1 - share) - shape) / shape**0.5
    return float(mean + (standardised if skew >= 0 else -standardised) * spread / (count + 1) ** 0.5)


def _quintiles(scores: Array) -> Array:
    """Each lies midway between two scores, so that a slight error does not move all the rows of a common score."""
    distinct = np.unique(scores)
    above = np.searchsorted(distinct, np.quantile(scores, np.arange(1, _BANDS) / _BANDS), side="right")
    above = np.unique(np.minimum(above, len(distinct) - 1))
    above = above[above > 0]
    return np.asarray((distinct[above - 1] + distinct[above]) / 2)


def _rank_correlation(original: Array, copy: Array) -> float:
    theirs, ours = (pd.DataFrame(scores).rank().to_numpy() - (len(scores) + 1) / 2 for scores in (original, copy))
    norms = np.linalg.norm(theirs, axis=0) * np.linalg.norm(ours, axis=0)
    varies = norms > 0
    return float(np.mean((theirs * ours).sum(axis=0)[varies] / norms[varies])) if varies.any() else float("nan")
