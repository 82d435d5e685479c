"""Linear copies: logistic regression on labels, and least squares on scores."""

from collections.abc import Sequence

import attrs
import numpy as np
from scipy import linalg, optimize

from copista.forms import Encoder, Fitted, Linear
from copista.plugin import Array, CopyHypothesis, Labelled, Task, setting
from copista_plugins.hypotheses.least_squares import fit_linear
from copista_plugins.hypotheses.regression import OFFERS

_MOST_FOR_NEWTON = 800  # parameters
_MOST_STEPS = 60
_BLOCK = 4096


@attrs.frozen
class Logistic(CopyHypothesis):
    """Its capacity is `c`."""

    forms = ("linear",)
    offers = OFFERS
    c: float = setting(1e6, help="the inverse of the penalty on the weights", above=0)

    def capacities(self, task: Task) -> Sequence[float]:
        """The powers of ten below `c`."""
        return [10.0**power for power in range(-4, 12) if 10.0**power < self.c]

    def fit(self, task: Task) -> Fitted:
        """Least squares on scores, and on labels Newton's method from the last copy."""
        if task.learn_from == "scores":
            return fit_linear(task, 1 / (task.capacity or self.c))
        encoder, last = Encoder.standardised(task.space, task.data), task.previous
        loss = _Loss(encoder.encode(task.data.points), task.data, 1 / (task.capacity or self.c))
        matrix = np.zeros((task.classes, encoder.width + 1))
        if isinstance(last, Fitted) and isinstance(last.form, Linear):
            # The new points lie where the last copy was unsure, and make its sharpness wrong.
            start = np.vstack([last.form.weights, last.form.bias]).T
            matrix = min((start / 4**power for power in range(6)), key=lambda softer: loss.at(softer)[0])
        matrix = _newton(loss, matrix) if matrix.size - matrix.shape[1] <= _MOST_FOR_NEWTON else _lbfgs(loss, matrix)
        matrix = matrix - matrix[0]
        return Fitted(encoder, Linear(matrix[:, :-1].T.copy(), matrix[:, -1].copy()))


class _Loss:
    """The penalised cross-entropy of a matrix that has a row for each class, and the bias in its last column."""

    def __init__(self, features: Array, data: Labelled, penalty: float) -> None:
        self.design = np.ones((len(data), features.shape[1] + 1))
        self.design[:, :-1] = features
        self.labels, self.weights = data.labels, data.weights
        self.penalty = np.append(np.full(features.shape[1], penalty), min(penalty, 1e-8))

    def at(self, matrix: Array) -> tuple[float, Array]:
        """The loss, and each class's probability at each point."""
        scores = matrix @ self.design.T
        scores -= scores.max(axis=0)
        odds = np.exp(np.maximum(scores, -60))
        total = odds.sum(axis=0)
        misfit = self.weights @ (np.log(total) - scores[self.labels, np.arange(len(total))])
        return float(misfit + ((matrix - matrix.mean(axis=0)) ** 2 @ self.penalty).sum()), odds / total

    def gradient(self, matrix: Array, chances: Array) -> Array:
        residuals = (chances - (self.labels == np.arange(len(matrix))[:, None])) * self.weights
        return np.asarray(residuals @ self.design + 2 * self.penalty * (matrix - matrix.mean(axis=0)))

    def curvature(self, chances: Array) -> Array:
        """By all rows but the first. Points that are beyond doubt add nothing to it, and are left out."""
        free, width = len(chances) - 1, self.design.shape[1]
        hessian = np.kron(2 * (np.eye(free) - 1 / len(chances)), np.diag(self.penalty))
        doubt = 1 - chances.max(axis=0)
        doubtful = np.flatnonzero(doubt > 1e-5 * doubt.mean())
        for block in np.array_split(doubtful, len(doubtful) // _BLOCK + 1):
            rows, shares = self.design[block] * np.sqrt(self.weights[block, None]), chances[1:, block]
            if free > 1:
                joint = (shares.T[:, :, None] * rows[:, None]).reshape(len(block), free * width)
                hessian -= joint.T @ joint
            for at, share in enumerate(shares):
                own = rows * np.sqrt(share if free > 1 else share * chances[0, block])[:, None]
                hessian[at * width : (at + 1) * width, at * width : (at + 1) * width] += own.T @ own
        return hessian


def _newton(loss: _Loss, matrix: Array) -> Array:
    value, chances = loss.at(matrix)
    for _ in range(_MOST_STEPS):
        gradient, hessian = loss.gradient(matrix, chances)[1:], loss.curvature(chances)
        hessian[np.diag_indices_from(hessian)] += 1e-12 * np.trace(hessian)
        step = np.zeros_like(matrix)
        step[1:] = linalg.lu_solve(linalg.lu_factor(hessian), gradient.ravel()).reshape(gradient.shape)
        if np.vdot(step[1:], gradient) < 1e-5 * value:
            break
        for halvings in range(30):
            if (tried := loss.at(moved := matrix - step / 2**halvings))[0] < value:
                matrix, (value, chances) = moved, tried
                break
        else:
            break
    return matrix


def _lbfgs(loss: _Loss, matrix: Array) -> Array:
    def value_and_gradient(flat: Array) -> tuple[float, Array]:
        value, chances = loss.at(flat.reshape(matrix.shape))
        return value, loss.gradient(flat.reshape(matrix.shape), chances).ravel()

    found = optimize.minimize(value_and_gradient, matrix.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 200})
    return np.asarray(found.x.reshape(matrix.shape))
