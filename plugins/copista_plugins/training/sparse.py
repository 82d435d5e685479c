"""Fit a network until it is nearly exact, while a group lasso switches off the units that it does not need."""

import numpy as np

from copista.forms import Activation, Network
from copista.plugin import Array
from copista_plugins.training.backpropagation import backward, forward, scheduled
from copista_plugins.training.layers import Dense
from copista_plugins.training.regression import Residuals

_BATCH = 512
_QUADRATIC_WITHIN = 5  # mean residuals. On a two-layer original, 1 left a quarter more error.


def trained_sparsely(
    network: Network,
    features: Array,
    residuals: Residuals,
    weights: Array,
    steps: int,
    rate: float,
    lasso: float,
    rng: np.random.Generator,
) -> Network:
    """The network after more training. The targets should have a spread of about 1.

    The loss is the root of the mean squared residual, whose slope does not fade as the fit improves. So where an exact
    fit exists, the lasso does not hold the network back from it (Belloni, Chernozhukov and Wang, 2011).
    """
    last = len(network.layers) - 1
    layers = [
        _LassoDense(np.vstack([layer.weights, layer.bias]), network.activation if at < last else None, at > 0)
        for at, layer in enumerate(network.layers)
    ]
    for step in range(steps):
        batch = rng.integers(len(features), size=_BATCH)
        signals = forward(layers, features[batch])
        errors = residuals(batch, signals[-1])
        slopes = weights[batch] * errors / np.hypot(errors, _QUADRATIC_WITHIN * np.abs(errors).mean() + 1e-12)
        slopes /= _BATCH * np.sqrt(np.mean(slopes**2)) + 1e-12
        backward(layers, signals, slopes.astype(np.float32), scheduled(rate, step, steps), lasso)
    return Network(tuple(layer.plain() for layer in layers), network.activation)


class _LassoDense(Dense):
    """Its penalty is on the length of the weights into each hidden unit, and of those out of each."""

    def __init__(self, matrix: Array, activation: Activation | None, reads_units: bool) -> None:
        super().__init__(matrix, activation=activation)
        self._reads_units = reads_units

    def gradient(self, inputs: Array, outputs: Array, slopes: Array, penalty: float) -> Array:
        gradient = super().gradient(inputs, outputs, slopes, 0)
        if self._activation:
            gradient += penalty * _unit_rows(self.matrix.T).T
        if self._reads_units:
            gradient[:-1] += penalty * _unit_rows(self.matrix[:-1])
        return gradient


def _unit_rows(matrix: Array) -> Array:
    return np.asarray(matrix / (np.sqrt(np.einsum("ij,ij->i", matrix, matrix))[:, None] + 1e-6))
