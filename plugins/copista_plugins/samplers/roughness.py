"""Find where the original's score is hard to copy, and guess from that where its training rows lay.

A forest splits where it had rows. So if two columns rise together in those rows, its score is rougher where both are
high or both are low, and a copy errs more there. The copy's errors are regressed on the products of pairs of columns,
and the coefficients are read as correlations.
"""

from typing import Self

import attrs
import numpy as np
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import ndtri

from copista import Space
from copista.plugin import Array, Distribution, Points
from copista_plugins.samplers.correlations import GaussianCopula

_RIDGE = 150.0  # in points
_MOST_POINTS = 10_000
_MOST_ERROR = 4.0  # as a multiple of the mean: a few large errors must not decide alone
_CONTRAST = 3.0  # the log of the greatest factor by which a direction's variance is changed
_MOST_TILTED, _POINTS_A_PAIR = 0.8, 4  # with this many points for each pair of columns, half that share is tilted


@attrs.frozen(eq=False)
class Roughness:
    """How the size of the copy's errors depends on the columns: linearly, and through every product of two."""

    space: Space
    draws: Array
    """Sorted draws from the reference, which give each cell its rank."""
    coefficients: Array
    """A symmetric matrix, whose last row and column are for a constant."""
    points: int
    """How many errors it was fitted to."""

    @classmethod
    def fitted(cls, space: Space, draws: Points, points: Points, errors: Array) -> Self:
        """`errors` are those of a copy that had not seen the points, and `draws` come from the reference."""
        unfitted = cls(space, np.sort(np.where(space.on_line(draws), draws, np.nan), axis=0), np.empty(0), 0)
        features, sizes = unfitted._features(points[-_MOST_POINTS:]), errors[-_MOST_POINTS:]
        sizes = np.minimum(sizes / sizes.mean(), _MOST_ERROR) - 1 if sizes.any() else sizes
        return attrs.evolve(unfitted, coefficients=_quadratic_fit(features, sizes), points=len(sizes))

    def at(self, points: Points) -> Array:
        """The expected size of the error at each point, up to a common factor."""
        features = self._features(points)
        logs = ((features @ self.coefficients) * features).sum(axis=1)
        return np.asarray(np.exp(np.clip(logs - np.median(logs), -0.7, 0.7)))

    def tilted(self, reference: Distribution) -> Distribution:
        """The reference, with a share of its draws given the guessed correlations, if it is a Gaussian copula."""
        if not isinstance(reference, GaussianCopula) or not _pairs(self.coefficients).any():
            return reference
        strengths, directions = np.linalg.eigh(_pairs(self.coefficients))
        pairs = np.count_nonzero(_pairs(self.coefficients)) / 2
        share = _MOST_TILTED * self.points / (self.points + _POINTS_A_PAIR * pairs)
        return _Tilted(reference, directions, strengths / np.abs(strengths).max(), share)

    def _features(self, points: Points) -> Array:
        """Each cell's normal score, squeezed to between -1 and 1. Levels and missing values give 0."""
        features = np.ones((len(points), points.shape[1] + 1))
        for at, (draws, cells) in enumerate(zip(self.draws.T, points.T, strict=True)):
            draws = draws[~np.isnan(draws)]
            ranks = np.searchsorted(draws, cells) + np.searchsorted(draws, cells, side="right")
            features[:, at] = np.tanh(ndtri((ranks + 1) / (2 * len(draws) + 2)))
        features[:, :-1] *= self.space.on_line(points)
        return features


@attrs.frozen(eq=False)
class _Tilted(Distribution):
    reference: GaussianCopula
    directions: Array
    strengths: Array
    share: float

    @property
    def description(self) -> str:
        return "with correlations guessed from the copy's errors"

    def draw(self, size: int, rng: np.random.Generator) -> Points:
        return self.points(self.normal_scores(size, rng))

    def normal_scores(self, size: int, rng: np.random.Generator) -> Array:
        scores = self.reference.normal_scores(size, rng)
        rows = np.flatnonzero(rng.random(size) < self.share)
        # How strong the correlations are is not known, so each point has its own guess.
        deviations = np.exp(_CONTRAST / 2 * rng.uniform(0.5, 1.5, (len(rows), 1)) * self.strengths)
        tilted = (rng.standard_normal(deviations.shape) * deviations) @ self.directions.T
        scores[rows] = tilted / np.sqrt(deviations**2 @ self.directions.T**2)
        return scores

    def points(self, scores: Array) -> Points:
        return self.reference.points(scores)

    def rough_points(self, scores: Array) -> Points:
        return self.reference.rough_points(scores)


def _pairs(coefficients: Array) -> Array:
    """The coefficients of the products of two different columns."""
    among_columns = coefficients[:-1, :-1]
    return np.asarray(among_columns - np.diag(np.diag(among_columns)))


def _quadratic_fit(features: Array, values: Array) -> Array:
    """Ridge regression on all products of two features, by conjugate gradients, which never lists the products."""
    width = features.shape[1]

    def pulled_back(at_points: Array) -> Array:
        return np.asarray((features.T * (at_points - at_points.mean())) @ features).ravel()

    def normal_equations(flat: Array) -> Array:
        return pulled_back(((features @ flat.reshape(width, width)) * features).sum(axis=1)) + 2 * _RIDGE * flat

    system = LinearOperator((width**2, width**2), normal_equations, dtype=np.float64)
    return np.asarray(cg(system, pulled_back(values), rtol=0.02, maxiter=15)[0].reshape(width, width))
