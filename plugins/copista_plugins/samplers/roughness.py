"""Find where the original's score is hard to copy, from the errors that copies have made."""

from typing import Self

import attrs
import numpy as np
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import ndtri

from copista import Space
from copista.plugin import Array, Points

_RIDGE = 150.0  # in points
MOST_POINTS = 10_000
_MOST_ERROR = 4.0  # as a multiple of the mean: a few large errors must not decide alone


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
        features, sizes = unfitted.features(points[-MOST_POINTS:]), errors[-MOST_POINTS:]
        sizes = np.minimum(sizes / sizes.mean(), _MOST_ERROR) - 1 if sizes.any() else sizes
        return attrs.evolve(unfitted, coefficients=quadratic_fit(features, sizes), points=len(sizes))

    def features(self, points: Points) -> Array:
        """Each cell's normal score, squeezed to between -1 and 1. Levels and missing values give 0."""
        features = np.ones((len(points), points.shape[1] + 1))
        for at, (draws, cells) in enumerate(zip(self.draws.T, points.T, strict=True)):
            draws = draws[~np.isnan(draws)]
            ranks = np.searchsorted(draws, cells) + np.searchsorted(draws, cells, side="right")
            features[:, at] = np.tanh(ndtri((ranks + 1) / (2 * len(draws) + 2)))
        features[:, :-1] *= self.space.on_line(points)
        return features


def quadratic_fit(features: Array, values: Array) -> Array:
    """Ridge regression on all products of two features, by conjugate gradients, which never lists the products."""
    width = features.shape[1]

    def pulled_back(at_points: Array) -> Array:
        return np.asarray((features.T * (at_points - at_points.mean())) @ features).ravel()

    def normal_equations(flat: Array) -> Array:
        return pulled_back(((features @ flat.reshape(width, width)) * features).sum(axis=1)) + 2 * _RIDGE * flat

    system = LinearOperator((width**2, width**2), normal_equations, dtype=np.float64)
    return np.asarray(cg(system, pulled_back(values), rtol=0.02, maxiter=15)[0].reshape(width, width))
