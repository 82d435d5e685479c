"""The Gaussian process of a ReLU network of infinite width, whose units lean the way that a trained network's do.

With fewer answers than the original has weights, many networks fit them all, and training finds one at random. The
process is the mean of them all. Its kernel is the arc-cosine kernel (Cho and Saul, 2009).
"""

from typing import Self

import attrs
import numpy as np
from scipy import linalg

from copista.forms import Linear
from copista.plugin import Array

_EVEN_SHARE = 0.3  # of the weights' mean variance, which is added in every direction
_JITTER = 1e-4  # of the kernel's diagonal
_BLOCK = 64  # rows, whose kernel stays in the cache


@attrs.frozen(eq=False)
class NetworkProcess:
    """The posterior mean, given some points."""

    root: Array
    """Of the covariance of a unit's weights. The last row is for its bias."""
    directions: Array
    coefficients: Array
    mean: Array

    @classmethod
    def fitted(cls, units: Linear, features: Array, values: Array) -> Self:
        """`units` is the first layer of a network that was trained on the same features."""
        weights = np.vstack([units.weights, units.bias]).astype(float)
        covariance = weights @ weights.T / (np.sum(weights**2) / len(weights) or 1)
        root = np.linalg.cholesky(covariance + _EVEN_SHARE * np.eye(len(weights))).astype(np.float32)
        directions, lengths = _polar(features, root)
        kernel = _kernel(directions, directions).astype(float) + _JITTER * np.eye(len(features))
        mean = values.mean(axis=0)
        coefficients = linalg.solve(kernel, (values - mean) / lengths, assume_a="sym")
        return cls(root, directions, coefficients.astype(np.float32), mean)

    def predict(self, features: Array) -> Array:
        """The posterior mean, with a column for each output."""
        directions, lengths = _polar(features, self.root)
        blocks = np.array_split(directions, len(features) // _BLOCK + 1)
        excess = np.concatenate([_kernel(block, self.directions) @ self.coefficients for block in blocks])
        return np.asarray(excess * lengths + self.mean)


def _polar(features: Array, root: Array) -> tuple[Array, Array]:
    """Each point's direction and length. The kernel of two points is that of their directions, times their lengths."""
    points = features @ root[:-1] + root[-1]
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    return points / lengths, lengths


def _kernel(these: Array, those: Array) -> Array:
    cosines = np.clip(these @ those.T, -1, 1)
    return np.asarray(np.sqrt(1 - cosines * cosines) + np.arccos(-cosines) * cosines)
