"""Guess the distribution of a bounded number from its mean and standard deviation."""

import numpy as np
from scipy import special

from copista._arrays import Array

# Evenly spaced in normal scores, so that the tails are resolved as well as the middle.
PROBABILITIES: Array = np.concatenate([[0], special.ndtr(np.linspace(-4.5, 4.5, 513)), [1]])


def matched(mean: float, std: float) -> Array:
    """Quantiles at PROBABILITIES of a distribution on [0, 1] with these moments, clamped to what is possible."""
    mean = float(np.clip(mean, 1e-9, 1 - 1e-9))
    spread = std**2 / (mean * (1 - mean))
    if spread > 0.98:  # only a column of two values varies this much
        return (1 - mean < PROBABILITIES).astype(float)
    size = 1 / max(spread, 1e-12) - 1
    return np.asarray(special.betaincinv(mean * size, (1 - mean) * size, PROBABILITIES))


def truncated_normal(mean: float, std: float) -> Array:
    """Quantiles at PROBABILITIES of the normal distribution, cut to [0, 1]."""
    std = max(std, 1e-12)
    low, high = special.ndtr([-mean / std, (1 - mean) / std])
    return np.asarray(np.clip(mean + std * special.ndtri(low + PROBABILITIES * (high - low)), 0, 1))
