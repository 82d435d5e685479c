"""How far a copy's scores lie from the original's."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd
from scipy.special import stdtrit

from copista._base.arrays import Array
from copista._contracts.score import Score

_BANDS = 5


@attrs.frozen(kw_only=True)
class ScoreFidelity(Score):
    """The errors of a copy's scores, in the original's units. `value` is the mean absolute error.

    With several scores in a row, a row's error is their mean. The bounds come from the t distribution with a correction
    for skew, so they are approximate: an error too rare to be in the sample is not in the bound.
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

    @classmethod
    def between(
        cls, original: Array, copy: Array, measured_on: str, exact: bool = False, bands: Sequence[float] | None = None
    ) -> Self:
        """From the two's scores on the same rows, each of shape (n,) or (n, columns). There must be a row."""
        original, copy = (np.asarray(scores, dtype=float).reshape(len(scores), -1) for scores in (original, copy))
        errors = np.abs(original - copy).mean(axis=1)
        lower, upper = (errors.mean(),) * 2 if exact else _bounds_of_mean(errors)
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
        )

    @property
    def error(self) -> float:
        """The mean absolute error."""
        return self.value

    @property
    def moved(self) -> float:
        """The share of the rows that the copy puts in another band than the original does."""
        return float(1 - np.trace(np.array(self.moves)) / self.size)

    @classmethod
    def _from_stored(cls, stored: Mapping[str, Any]) -> Self:
        nested = {"bands": tuple(stored["bands"]), "moves": tuple(map(tuple, stored["moves"]))}
        return cls(**{**stored, **nested})


def _bounds_of_mean(errors: Array) -> tuple[float, float]:
    """One-sided 95% bounds. Errors have a long upper tail, for which the plain t interval's upper end is too low."""
    size, mean, spread = len(errors), float(errors.mean()), float(errors.std())
    if size < 2:
        return 0.0, float("inf")
    if not spread:
        return mean, mean
    quantile = float(stdtrit(size - 1, 0.95))
    skew = max(float(np.mean(((errors - mean) / spread) ** 3)), 0.0)
    correction = skew * (2 * quantile**2 + 1) / (6 * size**0.5)  # the first term of the Cornish-Fisher expansion
    standard_error = spread / (size - 1) ** 0.5
    return max(mean - quantile * standard_error, 0.0), mean + (quantile + correction) * standard_error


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
