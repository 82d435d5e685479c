"""Train the layers of a plain form on any loss, so that a loaded copy can learn where torch is not installed."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from copista.forms import Activation, Linear
from copista.plugin import Array
from copista_plugins.training.backpropagation import backward, forward
from copista_plugins.training.layers import Dense
from copista_plugins.training.optimisers import Adam

Batch: TypeAlias = tuple[Array, Callable[[Array], Array]]
"""Features, and a function that gives the gradient of the loss at their scores."""


def train_with_adam(
    layers: Sequence[Linear],
    activation: Activation,
    batch: Callable[[], Batch],
    steps: int,
    rates: Sequence[float],
    sparsity: float = 0,
) -> tuple[Linear, ...]:
    """New layers, after `steps` batches. The given ones are left as they are.

    Each layer has its highest learning rate in `rates`. It is reached after a fifth of the steps, and then falls to
    zero. `sparsity` is a penalty on the absolute weights of the first layer.
    """
    stack = [
        Dense(
            np.vstack([layer.weights, layer.bias]),
            pace=rates[at],
            activation=activation if at + 1 < len(layers) else None,
            optimiser=Adam,
            sparsity=0 if at else sparsity,
        )
        for at, layer in enumerate(layers)
    ]
    for step in range(steps):
        features, slopes_at = batch()
        signals = forward(stack, features)
        slopes = slopes_at(signals[-1]).astype(features.dtype)
        backward(stack, signals, slopes, rate=min(5 * (step + 1) / steps, 1.25 * (1 - step / steps)))
    return tuple(layer.plain() for layer in stack)
