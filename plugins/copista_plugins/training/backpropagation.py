"""One step of gradient descent on a stack of layers. Every numpy network in the project is trained through it."""

from collections.abc import Sequence

from copista.plugin import Array
from copista_plugins.training.layers import Dense, Layer

_WARM_UP = 10  # steps


def forward(layers: Sequence[Layer], features: Array) -> list[Array]:
    """The features, and then each layer's outputs."""
    signals = [features]
    for layer in layers:
        signals.append(layer.forward(signals[-1]))
    return signals


def backward(layers: Sequence[Layer], signals: Sequence[Array], slopes: Array, rate: float, penalty: float = 0) -> None:
    """Update every layer, given the signals from `forward` and the gradient of the loss by the last of them."""
    for at, layer in reversed(list(enumerate(layers))):
        gradient = layer.gradient(signals[at], signals[at + 1], slopes, penalty)
        if at:
            assert isinstance(layer, Dense)
            slopes = layer.passed_back(slopes)
        layer.step(gradient, rate)


def scheduled(rate: float, step: int, steps: int) -> float:
    """The learning rate at a step. It rises briefly and then falls to nothing, so that training ends settled."""
    return rate * min((step + 1) / _WARM_UP, 1 - step / steps)
