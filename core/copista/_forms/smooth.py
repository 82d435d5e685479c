"""The forms that are sums of products: linear, network and kernel."""

from collections.abc import Callable
from typing import ClassVar, Literal, TypeAlias

import attrs
import numpy as np
from scipy.special import expit

from copista._base.arrays import Array
from copista._forms.form import Form

Activation: TypeAlias = Literal["relu", "selu", "silu", "tanh"]
_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": lambda x: np.maximum(x, 0),
    "selu": lambda x: 1.0507009873554805 * np.where(x > 0, x, 1.6732632423543772 * np.expm1(np.minimum(x, 0))),
    "silu": lambda x: x * expit(x),
    "tanh": np.tanh,
}


@attrs.frozen(eq=False)
class Linear(Form):
    """features @ weights + bias."""

    kind: ClassVar[str] = "linear"
    weights: Array
    bias: Array

    def scores(self, features: Array) -> Array:
        return np.asarray(features @ self.weights + self.bias)

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.weights) + np.count_nonzero(self.bias))


@attrs.frozen(eq=False)
class Network(Form):
    """Linear layers, with the activation after each but the last."""

    kind: ClassVar[str] = "network"
    layers: tuple[Linear, ...]
    activation: Activation = "relu"

    def scores(self, features: Array) -> Array:
        for layer in self.layers[:-1]:
            features = _ACTIVATIONS[self.activation](layer.scores(features))
        return self.layers[-1].scores(features)

    @property
    def size(self) -> int:
        return sum(layer.size for layer in self.layers)


@attrs.frozen(eq=False)
class Kernel(Form):
    """A linear layer, or a network, over exp(-gamma * squared distance to each centre)."""

    kind: ClassVar[str] = "kernel"
    centres: Array
    gamma: float
    output: Linear | Network

    def scores(self, features: Array) -> Array:
        features = features.astype(self.centres.dtype, copy=False)
        exponent = features @ (2 * self.gamma * self.centres.T)
        exponent -= self.gamma * (self.centres**2).sum(axis=1)
        exponent -= self.gamma * (features**2).sum(axis=1)[:, None]
        return self.output.scores(np.exp(np.clip(exponent, -60, 0, out=exponent), out=exponent))

    @property
    def size(self) -> int:
        return self.centres.size + self.output.size
