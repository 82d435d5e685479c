"""Solve for a linear function of the columns. Exact scores give it from about as many points as it has weights."""

import attrs
import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

from copista.forms import FittedRegressor, Linear
from copista.plugin import Array, Task
from copista_plugins.hypotheses.regression import Regression, scores_of
from copista_plugins.hypotheses.scale import Scale, Targets
from copista_plugins.hypotheses.scale_choice import best_scale, with_refitted_curve

MOST_LEVELS = 1_000  # of a column, each of which has a weight of its own
_MOST_POINTS = 30_000
_PASSES = 4
_LEAST_MISFIT = 1e-4  # of the targets' spread. It keeps the weights of the points within a range that can be solved.


def fit_linear(task: Task, penalty: float) -> FittedRegressor:
    """The linear copy of the scores, on the scale that makes them most nearly linear."""
    if len(task.data) > _MOST_POINTS:
        task = attrs.evolve(task, data=task.data[task.rng.permutation(len(task.data))[:_MOST_POINTS]])
    scores = scores_of(task.data)
    encoder = Regression.of(task, Scale.of(scores)).standardised_encoder(MOST_LEVELS)
    features = encoder.encode(task.data.points)
    regression = Regression.of(task, best_scale(scores, features, curve_gain=0.95))
    design = np.column_stack([features, np.ones(len(features))])
    matrix = _reweighted(design, regression.targets, task.data.weights, penalty)
    copy = regression.copy(encoder, Linear(matrix[:-1], matrix[-1]))
    if regression.scale.link.curve is None:
        return copy
    refitted = attrs.evolve(copy, link=with_refitted_curve(regression.scale, design @ matrix, scores))
    errors = [np.abs(one.link.apply(design @ matrix) - scores).mean() for one in (copy, refitted)]
    return refitted if errors[1] < 0.7 * errors[0] else copy


def _reweighted(design: Array, targets: Targets, point_weights: Array, penalty: float) -> Array:
    """Least squares, repeated with each target weighted by its rounding error and by the last pass's misfit.

    A target that is only a bound counts in a pass if the last one broke it.
    """
    spread = float(targets.values.std()) or 1.0
    misfit, counts = _LEAST_MISFIT * spread, np.where(targets.sides == 0, 1, 1e-9)
    for _ in range(_PASSES):
        weights = counts * point_weights[:, None] / (targets.blur**2 + misfit**2 / (targets.slopes + 0.05))
        weights /= weights.mean()
        matrix = _solved(design, targets, weights, penalty)
        residuals = targets.residuals(design @ matrix, weights)
        misfit = max(float(np.average(np.abs(residuals), weights=weights)), _LEAST_MISFIT * spread)
        if misfit == _LEAST_MISFIT * spread and not residuals[targets.sides != 0].any():
            break
        counts = np.where((targets.sides == 0) | (residuals != 0), 1, 1e-9)
    return matrix


def _solved(design: Array, targets: Targets, weights: Array, penalty: float) -> Array:
    """One weighted ridge regression for each output. Under a softmax they are tied by a free shift of each row."""
    ridge = np.append(np.full(design.shape[1] - 1, penalty), 1e-12)
    grams = ((design * column[:, None]).T @ design for column in weights.T)
    factors = [linalg.cho_factor(gram + np.diag(ridge + 1e-13 * np.diag(gram))) for gram in grams]
    shape = (design.shape[1], len(factors))

    def each_output(right: Array) -> Array:
        columns = zip(factors, right.reshape(shape).T, strict=True)
        return np.column_stack([linalg.cho_solve(factor, column) for factor, column in columns])

    if not targets.is_relative:
        return each_output(design.T @ (weights * targets.values))

    def pulled_back(outputs: Array) -> Array:
        shifts = (weights * outputs).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
        return np.asarray(design.T @ (weights * (outputs - shifts)))

    def normal_equations(flat: Array) -> Array:
        matrix = flat.reshape(shape)
        return np.asarray(pulled_back(design @ matrix) + ridge[:, None] * matrix).ravel()

    size = shape[0] * shape[1]
    system = LinearOperator((size, size), normal_equations, dtype=np.float64)
    preconditioner = LinearOperator((size, size), lambda flat: each_output(flat).ravel(), dtype=np.float64)
    flat, _ = cg(system, pulled_back(targets.values).ravel(), M=preconditioner, rtol=1e-10, maxiter=60)
    matrix = flat.reshape(shape)
    return np.asarray(matrix - matrix.mean(axis=1, keepdims=True))
