"""Guess the distribution of a bounded number from its mean and standard deviation."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import special

from copista._base.arrays import Array

# Evenly spaced in normal scores, so that the tails are resolved as well as the middle.
_SCORES = np.linspace(-4.5, 4.5, 257)
PROBABILITIES: Array = np.concatenate([[0], special.ndtr(_SCORES), [1]])
_MASSES = np.exp(-(_SCORES**2) / 2) / np.exp(-(_SCORES**2) / 2).sum()


def matched(mean: float, std: float) -> tuple[Array, Array]:
    """Probabilities and their quantiles, for a distribution on [0, 1] with about these moments.

    Real columns with the same four numbers differ in shape, so it is an even mixture of three. A Beta piles a skewed
    column up at its end. Johnson's curves keep a hump, with tails as heavy as the range implies, or as light.
    """
    mean = float(np.clip(mean, 1e-9, 1 - 1e-9))
    spread = std**2 / (mean * (1 - mean))
    if spread > 0.98:  # only a column of two values varies this much
        return np.array([0, 1 - mean, np.nextafter(1 - mean, 1), 1]), np.array([0.0, 0.0, 1.0, 1.0])
    size = 1 / max(spread, 1e-12) - 1
    beta = special.betaincinv(mean * size, (1 - mean) * size, PROBABILITIES[1:-1])
    shapes = [beta]
    if 1e-6 < spread < 0.5:
        shapes += [_unbounded(mean, std, 3.0), _unbounded(mean, std, 2.6) if std < 1 / 6 else _logit_normal(mean, std)]
    values = np.concatenate(shapes)
    order = np.argsort(values, kind="stable")
    masses = np.tile(_MASSES, len(shapes))[order] / len(shapes)
    quantiles = np.interp(PROBABILITIES, np.cumsum(masses) - masses / 2, values[order])
    return PROBABILITIES, quantiles


def truncated_normal(mean: float, std: float) -> tuple[Array, Array]:
    """Probabilities and their quantiles, for the normal distribution cut to [0, 1]."""
    std = max(std, 1e-12)
    low, high = special.ndtr([-mean / std, (1 - mean) / std])
    return PROBABILITIES, np.clip(mean + std * special.ndtri(low + PROBABILITIES * (high - low)), 0, 1)


def _logit_normal(mean: float, std: float) -> Array:
    widths = np.geomspace(1e-3, 8, 24)[:, None]

    def curves(widths: Array) -> Array:
        shifts = _solve(lambda shifts: special.expit(shifts + widths * _SCORES) @ _MASSES[:, None] - mean, len(widths))
        return np.asarray(special.expit(shifts + widths * _SCORES))

    width = np.exp(np.interp(np.log(std), np.log(_std(curves(widths))), np.log(widths[:, 0])))
    return np.asarray(curves(np.array([[width]]))[0])


def _unbounded(mean: float, std: float, extreme: float) -> Array:
    """Johnson's unbounded curve that meets the range's ends, the nearer above all, at the `extreme` normal scores."""
    curves = _unbounded_curves(extreme)
    weights = (1, 0.3) if mean < 0.5 else (0.3, 1)
    misfit = weights @ np.log([-curves[:, 0] * std / mean, curves[:, -1] * std / (1 - mean)]) ** 2
    curve = curves[misfit.argmin()]
    for _ in range(6):  # cutting it to the range takes some of its spread
        curve = np.clip(mean + std * (curve - curve @ _MASSES) / _std(curve[None]), 0, 1)
    return np.asarray(curve)


@cache
def _unbounded_curves(extreme: float) -> Array:
    """Standardised, over a grid of tail weights and skews."""
    tails, skews = np.meshgrid(np.linspace(0.05, 2.2, 40), np.sinh(np.linspace(-2.5, 2.5, 41)))
    curves = np.sinh(tails.reshape(-1, 1) * (np.clip(_SCORES, -extreme, extreme) - skews.reshape(-1, 1)))
    return np.asarray((curves - curves @ _MASSES[:, None]) / _std(curves)[:, None])


def _std(curves: Array) -> Array:
    return np.asarray(np.sqrt((curves - curves @ _MASSES[:, None]) ** 2 @ _MASSES))


def _solve(rising: Callable[[Array], Array], count: int) -> Array:
    """Where each of `count` rising functions crosses zero."""
    at, step = np.zeros((count, 1)), 32.0
    for _ in range(22):
        at, step = at - step * np.sign(rising(at)), step / 2
    return at
