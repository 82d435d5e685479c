"""Choose among the scales that an original's scores might be on, by how simple each makes them.

A price may be simple in its logarithm, and a probability may have passed through a calibration curve. Each candidate
scale is tried with a least-squares fit to some features, and is judged on the scores themselves.
"""

from collections.abc import Iterator

import attrs
import numpy as np
from scipy import linalg, optimize

from copista.forms import Link
from copista.plugin import Array
from copista_plugins.hypotheses.scale import Scale

MOST_POINTS = 3_000
_OTHER_SCALE = 0.8  # the share of the usual scale's error that another must get below
_MOST_KNOTS, _POINTS_A_KNOT = 48, 12
_MOST_REFITTED_KNOTS = 200
_BEYOND = 3.0  # how far a curve goes on past the scores seen, as a multiple of their range


def best_scale(scores: Array, features: Array, curve_gain: float = 0.55) -> Scale:
    """The usual scale, unless the scores are clearly nearer to a linear function of the features on another.

    A learned curve can hide what the features lack, so it must cut the error to the share `curve_gain`.
    """
    usual = Scale.of(scores)
    if scores.shape[1] > 1 and not usual.link.complement:
        return usual
    scores, features = scores[:MOST_POINTS], features[:MOST_POINTS]
    usual = _with_evident_clips(usual, scores, features)
    is_inside = usual.targets(scores).sides[:, 0] == 0
    scores, features = scores[is_inside], features[is_inside]
    if len(scores) <= features.shape[1] + 2 or not np.ptp(scores[:, -1]):
        return usual
    projection = _Projection(features)

    def error(scale: Scale) -> float:
        fitted = projection.fitted(scale.targets(scores).values)
        return float(np.abs(scale.link.apply(fitted) - scores).mean())

    errors = {usual: error(usual)}
    if errors[usual] < 1e-6 * scores[:, -1].std() + 0.2 * min(usual.resolution, 0.1 * scores[:, -1].std()):
        return usual
    errors |= {scale: error(scale) / _OTHER_SCALE for scale in _other_scales(usual, scores)}
    if len(scores) >= 2 * features.shape[1] + 8 * _POINTS_A_KNOT:
        straightened = _straightened(usual, scores, projection)
        if straightened is not None:
            errors[straightened] = error(straightened) / curve_gain
    return min(errors, key=errors.__getitem__)


def with_refitted_curve(scale: Scale, outputs: Array, scores: Array) -> Link:
    """The link with the rising curve that best maps these outputs to the scores. It can follow a staircase."""
    assert scale.link.curve is not None
    order = np.argsort(outputs[:, 0], kind="stable")
    wanted = scale.with_link(curve=None).targets(scores).values[order, 0]
    inputs, first = np.unique(outputs[order, 0], return_index=True)
    knots = np.array([inputs, optimize.isotonic_regression(wanted[first]).x])
    before, after = (np.interp([end], *scale.link.curve) for end in inputs[[0, -1]])
    # Past the points seen, the old curve's own ends carry the trend on.
    old = scale.link.curve
    lower = old[:, old[0] < inputs[0]] + np.array([[0], knots[1, 0] - before])
    upper = old[:, old[0] > inputs[-1]] + np.array([[0], knots[1, -1] - after])
    return attrs.evolve(scale.link, curve=np.hstack([lower, _thinned(knots), upper]))


class _Projection:
    """Least squares on fixed features and a constant."""

    def __init__(self, features: Array) -> None:
        self._design = np.column_stack([features, np.ones(len(features))])
        gram = self._design.T @ self._design
        self._factor = linalg.cho_factor(gram + np.diag(1e-10 * np.diag(gram) + 1e-10))

    def coefficients(self, values: Array) -> Array:
        """The last row is the constant's."""
        return np.asarray(linalg.cho_solve(self._factor, self._design.T @ values))

    def fitted(self, values: Array) -> Array:
        return np.asarray(self._design @ self.coefficients(values))


def _with_evident_clips(scale: Scale, scores: Array, features: Array) -> Scale:
    """Even two scores that tie at an extreme are clipped, if a fit to the other points puts one well beyond it."""
    last, values = scores[:, -1], scale.targets(scores).values[:, 0]
    is_inside = (last > last.min()) & (last < last.max())
    if np.count_nonzero(is_inside) <= 2 * features.shape[1] + 8:
        return scale
    coefficients = _Projection(features[is_inside]).coefficients(values[is_inside])
    residuals = features @ coefficients[:-1] + coefficients[-1] - values
    allowed = 2 * np.abs(residuals[is_inside]).max() + 1e-3 * values.std()
    for name, end, side in (("low", last.min(), -1), ("high", last.max(), 1)):
        beyond = side * residuals[last == end]
        if len(beyond) > 1 and beyond.max() > allowed:
            scale = scale.with_link(**{name: float(end)})
    return scale


def _other_scales(usual: Scale, scores: Array) -> Iterator[Scale]:
    """One number between 0 and 1 need not be a probability, and a positive one may be a product of factors."""
    if scores.shape[1] > 1:
        return
    plain = usual.with_link(function="identity")
    if usual.link.function == "logistic":
        yield plain
    if scores.min() > 0:
        seen = np.linspace(np.log(scores.min()), np.log(scores.max()), 200)
        beyond = np.linspace(0.2, 3, 30) ** 2
        logs = np.r_[seen[0] - beyond[::-1], seen, seen[-1] + beyond]
        yield plain.with_link(curve=np.array([logs, np.exp(logs)]))


def _straightened(usual: Scale, scores: Array, projection: _Projection) -> Scale | None:
    """The scale whose piecewise-linear curve makes the scores most nearly linear in the features.

    It is the first canonical correlation between the features and a basis of ramps over the scores.
    """
    values = usual.targets(scores).values
    shares = np.linspace(0, 1, min(len(values) // _POINTS_A_KNOT, _MOST_KNOTS))
    knots = np.unique(np.quantile(values, shares, method="nearest"))
    if len(knots) < 4:
        return None
    ramps = np.clip((values - knots[:-1]) / np.diff(knots), 0, 1)
    ramps -= ramps.mean(axis=0)
    total = ramps.T @ ramps
    _, vectors = linalg.eigh(ramps.T @ projection.fitted(ramps), total + 1e-10 * np.diag(np.diag(total)))
    rises = vectors[:, -1] * np.sign(vectors[:, -1] @ ramps.T @ values[:, 0])
    rises = np.maximum(rises, 1e-4 * np.abs(rises).max())
    outputs = np.cumsum([0, *rises])
    # The outputs keep the mean and the spread of the values, so that a fit can go on from one on the usual scale.
    at_points = np.interp(values, knots, outputs)
    outputs = (outputs - at_points.mean()) * (values.std() / at_points.std()) + values.mean()
    curve = np.array([outputs, knots])
    first, last = curve[:, :2], curve[:, -2:]
    reach = _BEYOND * np.ptp(outputs)
    lower = first[:, :1] - reach * np.diff(first) / np.diff(first[0])
    upper = last[:, 1:] + reach * np.diff(last) / np.diff(last[0])
    return usual.with_link(curve=np.hstack([lower, curve, upper]))


def _thinned(knots: Array) -> Array:
    """A few of the knots: one at a time, that which lies farthest from the curve through those already kept."""
    kept = sorted({0, knots.shape[1] - 1})
    for _ in range(_MOST_REFITTED_KNOTS):
        gaps = np.abs(np.interp(knots[0], *knots[:, kept]) - knots[1])
        if gaps.max() <= 1e-5 * np.ptp(knots[1]):
            break
        kept = sorted([*kept, int(gaps.argmax())])
    return knots[:, kept]
