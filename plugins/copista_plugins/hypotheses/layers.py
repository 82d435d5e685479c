"""The layers of a small network, each with one matrix of parameters and its own gradient."""

from abc import ABC, abstractmethod

import numpy as np

from copista.forms import Linear
from copista.plugin import Array
from copista_plugins.hypotheses.soap import Soap

_MIXER_PENALTY, _CENTRE_PENALTY = 12, 0.4  # as multiples of that on other weights


class Layer(ABC):
    def __init__(self, matrix: Array, pace: float) -> None:
        self.matrix, self._pace = matrix.astype(np.float32), pace
        self._optimiser = Soap(matrix.shape)

    @abstractmethod
    def forward(self, inputs: Array) -> Array: ...

    @abstractmethod
    def gradient(self, inputs: Array, outputs: Array, slopes: Array, penalty: float) -> Array:
        """Of the loss by the matrix, given `slopes` of the loss by the outputs, which it may overwrite."""

    def step(self, gradient: Array, rate: float) -> None:
        self.matrix -= rate * self._pace * self._optimiser.direction(gradient)


class Dense(Layer):
    """The last row of its matrix is the bias."""

    def __init__(self, matrix: Array, pace: float = 1.0, relu: bool = True) -> None:
        super().__init__(matrix, pace)
        self._relu = relu

    def forward(self, inputs: Array) -> Array:
        outputs: Array = inputs @ self.matrix[:-1]
        outputs += self.matrix[-1]
        return np.maximum(outputs, 0, out=outputs) if self._relu else outputs

    def gradient(self, inputs: Array, outputs: Array, slopes: Array, penalty: float) -> Array:
        if self._relu:
            slopes *= outputs > 0
        # The tiny constant keeps the weights of a dead unit clear of subnormal numbers, which are slow.
        by_weights = inputs.T @ slopes + penalty * self.matrix[:-1] + 1e-16
        return np.vstack([by_weights, np.ones(len(slopes), np.float32) @ slopes])

    def passed_back(self, slopes: Array) -> Array:
        """The slopes by the inputs, from those that `gradient` left."""
        return np.asarray(np.dot(slopes, self.matrix[:-1].T))

    def plain(self) -> Linear:
        return Linear(self.matrix[:-1].copy(), self.matrix[-1].copy())


class Mixer(Layer):
    """A square linear map before a dense layer. It lets all units stress the directions that some found to matter.

    It starts as the identity, and its penalty pulls it back there.
    """

    def __init__(self, width: int) -> None:
        self._identity = np.eye(width, dtype=np.float32)
        super().__init__(self._identity, 0.2)

    def forward(self, inputs: Array) -> Array:
        return np.asarray(inputs @ self.matrix)

    def gradient(self, inputs: Array, outputs: Array, slopes: Array, penalty: float) -> Array:
        return np.asarray(inputs.T @ slopes + _MIXER_PENALTY * penalty * (self.matrix - self._identity))

    def folded_into(self, following: Linear) -> Linear:
        return Linear(self.matrix @ following.weights, following.bias)


class Bumps(Layer):
    """Gaussian bumps. Each column of its matrix is a centre; they share one width, which is learned too."""

    def __init__(self, centres: Array, gamma: float) -> None:
        super().__init__(centres.T, 1.0)
        self.gamma, self._widest = gamma, gamma / 4
        self._width_optimiser, self._by_width = Soap((1, 1)), 0.0

    def forward(self, inputs: Array) -> Array:
        exponent: Array = inputs @ (2 * self.gamma * self.matrix)
        exponent -= self.gamma * np.einsum("ij,ij->j", self.matrix, self.matrix)
        exponent -= self.gamma * np.einsum("ij,ij->i", inputs, inputs)[:, None]
        return np.exp(np.maximum(exponent, -25, out=exponent), out=exponent)

    def gradient(self, inputs: Array, outputs: Array, slopes: Array, penalty: float) -> Array:
        slopes *= outputs
        pull, mass = inputs.T @ slopes, np.ones(len(slopes), np.float32) @ slopes * self.matrix
        by_rows = (np.einsum("ij,ij->i", inputs, inputs) @ slopes).sum()
        self._by_width = self.gamma * float(np.vdot(2 * pull - mass, self.matrix) - by_rows)
        return np.asarray(self.gamma * (2 * (pull - mass) + _CENTRE_PENALTY * penalty * self.matrix))

    def step(self, gradient: Array, rate: float) -> None:
        super().step(gradient, rate)
        change = self._width_optimiser.direction(np.full((1, 1), self._by_width, np.float32)).item()
        self.gamma = max(self.gamma * float(np.exp(-0.1 * rate * change)), self._widest)
