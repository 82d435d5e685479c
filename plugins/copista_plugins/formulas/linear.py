"""Judging a change to a formula without fitting it: how much of the residuals could its derivatives explain?"""

from collections.abc import Callable, Sequence

import attrs
import numpy as np

from copista.plugin import Array
from copista_plugins.formulas.fitting import CONSTANT_COST, Fit, loose_weights
from copista_plugins.formulas.nodes import Node

_RIDGE = 1e-9  # as a share of a vector's squared length. Less than this of it is taken to be rounding error.
_MOST_WEIGHT = 1e5  # as a multiple of the loose weights. More would drown the missed rows in rounding error.


@attrs.frozen(eq=False)
class Move:
    """A way to extend a formula."""

    kind: str
    explained: float
    """The share of the weighted squared residuals that it may explain."""
    constants: float
    """How many it adds."""
    build: Callable[[], Node]
    """Gives the new formula, whose values are as yet those of the old one, or near them."""

    def promise(self, rows: int) -> float:
        """About how much it would lower the cost."""
        return float(-rows / 2 * np.log(1.001 - min(self.explained, 1)) - 2 * CONSTANT_COST * self.constants)


class Linearised:
    """A fit as a weighted linear regression. A vector here is a derivative of the result, times the weights' roots."""

    def __init__(self, fit: Fit, is_loose: bool) -> None:
        self.fit = fit
        weights = loose_weights(fit.sample, fit.residuals)
        if not is_loose:
            weights = np.minimum(fit.noise.weights, _MOST_WEIGHT * weights)
        roots = np.sqrt(weights)
        self.gradients, jacobian = fit.tape.derivatives(fit.sample, fit.tape.constants, fit.values, roots)
        """For each node, the vector of its value."""
        self.jacobian = jacobian
        jacobian = jacobian / (np.linalg.norm(jacobian, axis=1, keepdims=True) + 1e-150)
        squares, directions = np.linalg.eigh(jacobian @ jacobian.T)
        is_real = squares > 1e-11
        self._basis = (directions[:, is_real] / np.sqrt(squares[is_real])).T @ jacobian
        residuals = fit.residuals * roots
        residuals -= (self._basis @ residuals) @ self._basis
        self.residuals = residuals / (np.linalg.norm(residuals) + 1e-150)
        """What the formula's own constants cannot explain, scaled to a length of 1."""

    def explained_by_each(self, vectors: Array) -> Array:
        """What each vector would explain alone."""
        squares = np.einsum("ij,ij->i", vectors, vectors)
        known = np.square(vectors @ self._basis.T).sum(axis=1)
        return np.asarray(
            (vectors @ self.residuals) ** 2 / (np.maximum(squares - known, 0) + _RIDGE * squares + 1e-150)
        )

    def regression(self, vectors: Array) -> tuple[float, Array]:
        """What the vectors would explain together, and their coefficients."""
        gram, known = vectors @ vectors.T, vectors @ self._basis.T
        gram = gram - known @ known.T + np.diag(10 * _RIDGE * gram.diagonal() + 1e-150)
        products = vectors @ self.residuals
        coefficients = np.linalg.solve(gram, products)
        return float(coefficients @ products), coefficients

    def explained_by_blocks(self, gradients: Array, blocks: Sequence[Array]) -> Array:
        """What each block of features would explain, times each gradient. A block's features share no row."""
        features = np.concatenate(blocks).astype(float)
        products = (gradients * self.residuals) @ features.T
        squares = gradients**2 @ np.square(features).T
        known = np.array([features @ (self._basis * gradient).T for gradient in gradients])
        explained, start = [], 0
        for block in blocks:
            part = slice(start, start := start + len(block))
            diagonals = (1 + 10 * _RIDGE) * squares[:, part] + 1e-150
            grams = diagonals[:, :, None] * np.eye(len(block)) - known[:, part] @ known[:, part].transpose(0, 2, 1)
            solved = np.linalg.solve(grams, products[:, part, None])[:, :, 0]
            explained.append((solved * products[:, part]).sum(axis=1))
        return np.array(explained).T
