"""The weights that agree with every answer, for an original that compares sums: a linear model or a points card.

Each answer says that one row of numbers times the weights is positive. The weights that satisfy all the rows form a
cone, the version space. Its analytic centre is the estimate, and the curvature there says how sure each sum is.
"""

import attrs
import numpy as np
from scipy.linalg import cho_factor, cho_solve, qr, solve_triangular

from copista.plugin import Array

_GROWTH = 5.0
_LARGEST_RADIUS = 1e11
_NEWTON_STEPS = 30
_COLLAPSED = 0.5  # weights this far inside the radius have been pulled in by rows that cannot be satisfied


@attrs.frozen(eq=False)
class Centre:
    """The centre of the version space or, if that is empty, weights that get few rows wrong."""

    weights: Array
    spread: Array
    """A matrix whose product with a row has the length by which that row's sum is still uncertain."""
    is_feasible: bool

    def uncertainty(self, rows: Array) -> Array:
        """Roughly the standard deviation of each row's sum over the version space."""
        return np.asarray(np.linalg.norm(rows @ self.spread, axis=1))


def centre(rows: Array, start: Array) -> Centre:
    """Maximise the sum of log(1 + row @ weights), less a penalty that keeps the weights near a radius.

    A negative sum costs only its size, so there is a solution even if the rows contradict each other. The radius grows
    until every sum is positive, or until the weights stop following it.
    """
    weights = start
    radius = max(float(np.linalg.norm(start)), 2.0 * len(rows))
    while True:
        weights, spread = _minimised(rows, weights, len(rows) / radius**2)
        is_feasible = bool(np.all(rows @ weights > 0.5))
        if is_feasible or np.linalg.norm(weights) < _COLLAPSED * radius or radius > _LARGEST_RADIUS:
            return Centre(weights, spread, is_feasible)
        radius, weights = _GROWTH * radius, _GROWTH * weights


def most_informative(rows: Array, estimate: Centre, size: int) -> Array:
    """The positions of up to `size` rows whose signs are in doubt, each in a direction that the others leave open."""
    doubts, sums = rows @ estimate.spread, rows @ estimate.weights
    variances = np.sum(doubts**2, axis=1)
    chosen: list[int] = []
    settled = np.zeros((size, rows.shape[1]))
    for count in range(min(size, len(rows))):
        values = np.log1p(variances) / (1 + sums**2 / (variances + 1e-12))
        values[chosen] = -1
        chosen.append(best := int(values.argmax()))
        # The update of a Gaussian, as if the row's sum had been measured as well as one answer can.
        direction = doubts[best] - settled[:count].T @ (settled[:count] @ doubts[best])
        settled[count] = direction / np.sqrt(1.6 * variances[best] + 1e-12)
        variances = np.maximum(variances - (doubts @ settled[count]) ** 2, 0)
    return np.array(chosen, dtype=np.intp)


def _minimised(rows: Array, weights: Array, penalty: float) -> tuple[Array, Array]:
    """Newton's method. Some directions are known a billion times better than others, so it works in a scaled basis."""
    count = len(weights)
    stacked = np.concatenate([rows / (1 + np.abs(rows @ weights))[:, None], np.sqrt(penalty) * np.eye(count)])
    basis = solve_triangular(qr(stacked, mode="r", check_finite=False)[0][:count], np.eye(count))
    scaled, prior = rows @ basis, penalty * basis.T @ basis
    sums = rows @ weights
    for _ in range(_NEWTON_STEPS):
        pull = 1 / (1 + np.maximum(sums, 0))
        weighted = scaled * np.sqrt(pull / (1 + np.abs(sums)))[:, None]
        curvature = weighted.T @ weighted + prior
        factor = cho_factor(curvature + 1e-12 * np.trace(curvature) * np.eye(count), check_finite=False)
        gradient = scaled.T @ pull - penalty * basis.T @ weights
        step = cho_solve(factor, gradient, check_finite=False)
        change, move = scaled @ step, basis @ step
        before = _loss(sums, weights, penalty)
        lengths = 2.0 ** np.arange(2, -12, -1)
        losses = [_loss(sums + length * change, weights + length * move, penalty) for length in lengths[:5]]
        if min(losses) > before:
            losses += [_loss(sums + length * change, weights + length * move, penalty) for length in lengths[5:]]
        length = lengths[int(np.argmin(losses))]
        sums, weights = sums + length * change, weights + length * move
        if before - min(losses) < 0.05:
            break
    return weights, basis @ solve_triangular(factor[0], np.eye(count))


def _loss(sums: Array, weights: Array, penalty: float) -> float:
    return float(-np.log1p(np.maximum(sums, 0)).sum() - np.minimum(sums, 0).sum() + penalty * weights @ weights / 2)
