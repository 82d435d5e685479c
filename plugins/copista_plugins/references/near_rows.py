"""A reference that makes points from the user's real rows."""

import attrs
import numpy as np
from scipy.special import ndtri

from copista import InputError, Space
from copista.forms import Encoder
from copista.plugin import Array, Distribution, Evidence, Labelled, Points, Reference, setting
from copista_plugins.references.correlated import Correlated

_MOST_ROWS = 4_000
_NEIGHBOURS = (12, 40, 150)
_ENOUGH_ROWS = 30
_ALONG_GAPS, _JITTER = 0.35, 0.4  # the noise along the gaps between neighbours, and that in every direction
_SWAPPED = 0.7  # the greatest chance that a cell which cannot be moved is taken from the neighbour
_BEYOND = 1.5  # normal scores past the rows' extremes, at which a column reaches the end of its range
_Curves = dict[int, tuple[Array, Array]]


@attrs.frozen
class NearRows(Reference):
    """Points that vary as each row's neighbours do, in columns that are spread as the rows' are."""

    unguided: float = setting(0.12, help='share of "correlated" points, for what the rows lack', least=0, most=1)

    def build(self, evidence: Evidence) -> Distribution:
        """Find each row's neighbours. With few rows, more of the points are unguided."""
        if not (count := len(evidence.rows)):
            raise InputError('reference: "near-rows" needs rows')
        space, rows = evidence.space, evidence.rows[evidence.rng.permutation(count)[:_MOST_ROWS]]
        scores, curves = _normal_scores(space, rows, evidence.rng)
        unguided = max(self.unguided, 1 - count / _ENOUGH_ROWS) if self.unguided else 0
        return _Blends(
            space, rows, scores, curves, _nearest(space, rows), Correlated().build(evidence), unguided, count
        )


@attrs.frozen(eq=False)
class _Blends(Distribution):
    space: Space
    rows: Points
    scores: Array
    curves: _Curves
    nearest: Array
    others: Distribution
    unguided: float
    count: int

    @property
    def description(self) -> str:
        return f"near {self.count:,} real rows"

    def draw(self, size: int, rng: np.random.Generator) -> Points:
        own, reach = rng.integers(len(self.rows), size=size), rng.choice(_NEIGHBOURS, size)
        first, *others = self.nearest[own, rng.integers(np.minimum(reach, len(self.rows)), size=(5, size))]
        # From part of the way to one neighbour, along the gaps between others, and a little in every direction.
        shares = rng.random((size, 1), np.float32)
        scores = self.scores[own] * (1 - shares / 2) + self.scores[first] * (shares / 2)
        for start, end in (others[:2], others[2:]):
            gap = self.scores[end] - self.scores[start]
            scores += gap * (_ALONG_GAPS * rng.standard_normal((size, 1), np.float32))
        scores += (np.abs(gap) + 0.3) * (_JITTER * shares) * rng.standard_normal(scores.shape, np.float32)
        # Levels, missing and special values cannot be moved, so they come from the row or from a neighbour.
        points = np.where(rng.random(scores.shape, np.float32) < shares * _SWAPPED, self.rows[first], self.rows[own])
        movable = self.space.on_line(points)
        for at, curve in self.curves.items():
            points[:, at] = np.where(movable[:, at], np.interp(scores[:, at], *curve), points[:, at])
        unguided = rng.random(size) < self.unguided
        points[unguided] = self.others.draw(int(unguided.sum()), rng)
        return self.space.snap(points)


def _normal_scores(space: Space, rows: Points, rng: np.random.Generator) -> tuple[Array, _Curves]:
    """Each movable cell's rank as a normal score, and for each column the curve that leads back to its values."""
    scores, curves = np.zeros(rows.shape, np.float32), {}
    ends = space.snap(np.tile([[-np.inf], [np.inf]], rows.shape[1]))
    for at, movable in enumerate(space.on_line(rows).T):
        if len(where := rng.permutation(np.flatnonzero(movable))):
            order = where[np.argsort(rows[where, at], kind="stable")]
            scores[order, at] = ranks = ndtri((np.arange(len(order)) + 0.5) / len(order))
            values = np.clip(rows[order, at], *ends[:, at])
            curves[at] = np.r_[ranks[0] - _BEYOND, ranks, ranks[-1] + _BEYOND], np.r_[ends[0, at], values, ends[1, at]]
    return scores, curves


def _nearest(space: Space, rows: Points) -> Array:
    """Each row's neighbours, the nearest first."""
    features = Encoder.standardised(space, Labelled(rows, np.zeros(len(rows), np.intp))).encode(rows)
    features = np.arcsinh(features)  # so that one far value does not decide alone
    apart = (features**2).sum(axis=1) - 2 * features @ features.T
    return np.argsort(apart, axis=1)[:, : max(_NEIGHBOURS)]
