"""Gaussian process regression, with a relevance for each feature that is learned from the marginal likelihood.

The kernel is exp(-sum of relevance * squared difference). On ramps over the columns' quantiles, that makes the process
a sum of very many boxes, as a tree ensemble is, and the relevances show where its thresholds lie.
"""

import attrs
import numpy as np
from scipy.linalg import lapack

from copista.plugin import Array

_OWN_RATE, _GROUP_RATE, _NOISE_RATE = 0.08, 0.1, 0.2
_JITTER = 2e-5  # of the kernel's diagonal, which covers the rounding of float32 distances
_BLOCK = 2048


@attrs.frozen(eq=False)
class Posterior:
    """The mean of a process, given some points."""

    middle: Array
    stretch: Array
    """The root of each feature's relevance."""
    points: Array
    """Centred and stretched."""
    coefficients: Array
    mean: Array

    def predict(self, features: Array) -> Array:
        """The posterior mean, with a column for each output."""
        parts = np.array_split((features - self.middle) * self.stretch, len(features) // _BLOCK + 1)
        excess = np.concatenate([_kernel(part, self.points) @ self.coefficients for part in parts])
        return np.asarray(excess + self.mean)


class GaussianProcess:
    """The kernel's parameters, and the state of their optimiser. `groups` numbers the features that belong together."""

    def __init__(self, features: Array, groups: Array) -> None:
        self._middle, self._groups = features.mean(axis=0), groups
        shares = 1 / np.bincount(groups)[groups]
        self._log_relevances = np.log(shares / max(2 * features.var(axis=0) @ shares, 1e-6))
        self._log_noise = np.log(1e-3)
        self._steps = 0
        self._mean: Array = np.zeros(1)
        self._square: Array = np.zeros(1)

    def tune(self, features: Array, values: Array, rate: float) -> None:
        """One step of Adam up the marginal likelihood of these points. A group's relevances also move together."""
        by_feature, by_noise = self._gradient(features, values - values.mean(axis=0))
        gradient = np.r_[by_feature, np.bincount(self._groups, by_feature), by_noise]
        self._steps += 1
        self._mean = 0.7 * self._mean + 0.3 * gradient
        self._square = 0.9 * self._square + 0.1 * gradient**2
        # The constant stands for the noise in a gradient, so that a feature with no evidence stays where it is.
        step = rate * self._mean / np.sqrt(self._square / (1 - 0.9**self._steps) + 0.3)
        own, together = np.split(step[:-1], [len(by_feature)])
        self._log_relevances += _OWN_RATE * own + _GROUP_RATE * together[self._groups]
        self._log_noise = min(self._log_noise + _NOISE_RATE * step[-1], 0)

    def posterior(self, features: Array, values: Array) -> tuple[Posterior, Array, Array]:
        """The posterior, each value's residual when its point is left out, and the variance expected of that."""
        points, mean = self._stretched(features), values.mean(axis=0)
        root = self._inverse_root(_kernel(points, points))
        coefficients = root.T @ (root @ (values - mean))
        variances = 1 / np.einsum("ij,ij->j", root, root)
        posterior = Posterior(self._middle, self._stretch, points, coefficients.astype(np.float32), mean)
        return posterior, coefficients * variances[:, None], variances

    @property
    def _stretch(self) -> Array:
        return np.asarray(np.exp(self._log_relevances / 2), np.float32)

    def _stretched(self, features: Array) -> Array:
        return np.asarray((features - self._middle) * self._stretch)

    def _gradient(self, features: Array, values: Array) -> tuple[Array, float]:
        """By the log of each relevance and of the noise, with the amplitude at its best."""
        points = self._stretched(features)
        kernel = _kernel(points, points)
        root = self._inverse_root(kernel)
        inverse = root.T @ root
        coefficients = inverse @ values
        by_kernel = coefficients @ coefficients.T * (len(values) / (np.vdot(coefficients, values) + 1e-300)) - inverse
        by_noise = float(np.trace(by_kernel) * np.exp(self._log_noise))
        by_exponent = by_kernel.astype(np.float32) * kernel
        return 2 * ((by_exponent @ points * points).sum(axis=0) - by_exponent.sum(axis=1) @ points**2), by_noise

    def _inverse_root(self, kernel: Array) -> Array:
        """The inverse of the Cholesky factor. The noise is raised if rounding has left the kernel without one."""
        noise = np.exp(self._log_noise) + _JITTER
        while True:
            noisy = kernel.T.astype(float, order="F")
            noisy[np.diag_indices_from(noisy)] += noise
            factor, failed = lapack.dpotrf(noisy, lower=1, overwrite_a=1)
            if not failed:
                return np.asarray(lapack.dtrtri(factor, lower=1, overwrite_c=1)[0])
            noise *= 10


def _kernel(these: Array, those: Array) -> Array:
    exponent: Array = these @ (2 * those.T)
    exponent -= np.einsum("ij,ij->i", these, these)[:, None]
    exponent -= np.einsum("ij,ij->i", those, those)
    return np.exp(np.clip(exponent, -30, 0, out=exponent), out=exponent)
