"""Train a stack of layers on real-valued targets."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import linalg

from copista.forms import Linear
from copista.plugin import Array
from copista_plugins.training.backpropagation import backward, forward, scheduled
from copista_plugins.training.layers import Layer

_BATCH = 256
_QUADRATIC_WITHIN = 0.1  # the loss of a residual past this grows only linearly
_RIDGE = 3e-8  # for each point

Residuals = Callable[[Array, Array], Array]
"""Given the positions of some points and a network's outputs for them, how far each output is above its target."""


def train_on_targets(
    layers: Sequence[Layer],
    features: Array,
    residuals: Residuals,
    weights: Array,
    steps: int,
    rate: float,
    penalty: float,
    rng: np.random.Generator,
) -> None:
    """Lower a smoothed absolute error, by changing the layers in place. The targets should have a spread of about 1."""
    for step in range(steps):
        batch = rng.integers(len(features), size=_BATCH)
        signals = forward(layers, features[batch])
        errors = residuals(batch, signals[-1])
        slopes = weights[batch] / _BATCH * errors / np.hypot(errors, _QUADRATIC_WITHIN)
        backward(layers, signals, slopes.astype(np.float32), scheduled(rate, step, steps), penalty / len(features))


def train_with_solved_output(layer: Layer, features: Array, values: Array, rate: float) -> None:
    """One step of variable projection: solve for the best linear output, and move the layer to lower what is left.

    The step is down the log of the squared error, so that it keeps its pace as the fit becomes exact.
    """
    signals = forward([layer], features)
    output = solved_output(signals[-1], values)
    errors = output.scores(signals[-1]) - values
    slopes = np.dot((errors / (np.sum(errors**2) or 1)).astype(np.float32), output.weights.T.astype(np.float32))
    backward([layer], signals, slopes, rate)


def solved_output(hidden: Array, values: Array) -> Linear:
    """The least-squares linear layer from a hidden layer's outputs to the values."""
    middle, mean = hidden.mean(axis=0, dtype=float), values.mean(axis=0)
    centred = hidden - middle
    gram = centred.T @ centred + _RIDGE * len(hidden) * np.eye(hidden.shape[1])
    weights = linalg.cho_solve(linalg.cho_factor(gram), centred.T @ (values - mean))
    return Linear(weights, mean - middle @ weights)
