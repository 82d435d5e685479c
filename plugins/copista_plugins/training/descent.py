"""Gradient descent on linear layers, in numpy, so that a loaded copy can learn where torch is not installed."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from scipy.special import expit

from copista._forms.smooth import _ACTIVATIONS
from copista.forms import Activation, Linear
from copista.plugin import Array

Batch: TypeAlias = tuple[Array, Callable[[Array], Array]]
"""Features, and what gives the gradient of the loss at their scores."""

# Each takes the activation's input and its output.
_SLOPES: dict[str, Callable[[Array, Array], Array]] = {
    "relu": lambda x, y: x > 0,
    "selu": lambda x, y: np.where(x > 0, 1.0507009873554805, y + 1.7580993408473766),
    "silu": lambda x, y: y + expit(x) * (1 - y),
    "tanh": lambda x, y: 1 - y**2,
}


def descended(
    layers: Sequence[Linear],
    activation: Activation,
    batch: Callable[[], Batch],
    steps: int,
    rates: Sequence[float],
    sparsity: float = 0,
) -> tuple[Linear, ...]:
    """New layers, after Adam. Each has its own highest step in `rates`, which is reached slowly and falls to zero.

    `sparsity` is a penalty on the absolute weights of the first layer.
    """
    arrays = [np.array(array, dtype=np.float32) for layer in layers for array in (layer.weights, layer.bias)]
    layers = tuple(map(Linear, arrays[::2], arrays[1::2]))
    means, squares = ([np.zeros_like(array) for array in arrays] for _ in range(2))
    for step in range(1, steps + 1):
        pace = min(5 * step / steps, 1.25 * (1 - (step - 1) / steps)) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for at, gradient in enumerate(gradients(layers, activation, batch())):
            if sparsity and not at:
                gradient = gradient + sparsity * np.sign(arrays[at])
            means[at] += 0.1 * (gradient - means[at])
            squares[at] += 0.01 * (gradient**2 - squares[at])
            arrays[at] -= rates[at // 2] * pace * means[at] / (np.sqrt(squares[at]) + 1e-7)
    return layers


def gradients(layers: Sequence[Linear], activation: Activation, batch: Batch) -> list[Array]:
    """For the weights and the bias of each layer in turn."""
    features, at_scores = batch
    inputs, sums = [features], []
    for layer in layers[:-1]:
        sums.append(layer.scores(inputs[-1]))
        inputs.append(_ACTIVATIONS[activation](sums[-1]))
    signal, found = at_scores(layers[-1].scores(inputs[-1])).astype(features.dtype), list[Array]()
    for at in reversed(range(len(layers))):
        found[:0] = [inputs[at].T @ signal, signal.sum(axis=0)]
        if at:
            signal = signal @ layers[at].weights.T * _SLOPES[activation](sums[at - 1], inputs[at])
    return found
