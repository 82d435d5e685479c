"""Estimate a rising curve that the original applies to its sum of boxes, such as a calibration or an exponential."""

import numpy as np

from copista.plugin import Array
from copista_plugins.boxes.least_squares import Fit

_KNOTS = 40
_LEAST_SLOPE = 0.01


def estimated_curve(fit: Fit, values: Array) -> Array | None:
    """The knots of a `Link.curve` from a sum of the fit's boxes to `values`, or None if those are too few.

    The inverse of the curve is piecewise linear in the values. Its slopes are chosen by least squares, so that the
    boxes explain as much of it as they can while its covariance with the values stays that of the values themselves.
    """
    shares = (1 - np.cos(np.linspace(0, np.pi, _KNOTS))) / 2  # closer together in the tails
    knots = np.unique(np.quantile(values, shares, method="nearest"))
    if len(knots) < _KNOTS / 2:
        return None
    widths = np.diff(knots)
    ramps = np.clip((values[:, None] - knots[:-1]) / widths, 0, 1)  # the inverse is `ramps @ rises`
    unexplained = ramps - fit.projected(ramps[:, None, :])[:, 0, :]
    covariances = ramps.T @ (values - values.mean())
    squares = unexplained.T @ unexplained
    rises = np.linalg.solve(squares + 1e-9 * np.eye(len(widths)), covariances)
    rises = np.maximum(rises * (widths @ covariances) / (rises @ covariances), _LEAST_SLOPE * widths)
    # A curve stays level beyond its ends, so it is carried on as far again on each side.
    reach, slope = np.ptp(knots), rises.sum() / widths.sum()
    outputs = np.concatenate([[knots[0] - reach], knots, [knots[-1] + reach]])
    inputs = outputs[0] + np.cumsum([0, slope * reach, *rises, slope * reach])
    return np.array([inputs, outputs])
