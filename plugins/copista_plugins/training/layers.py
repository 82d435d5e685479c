"""The layers of a small network. Each has one matrix of parameters, and computes its own gradient."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from scipy.special import expit

from copista.forms import Activation, Linear
from copista.plugin import Array
from copista_plugins.training.optimisers import Optimiser, Soap

_PROJECTION_PENALTY, _CENTRE_PENALTY = 12, 0.4  # as multiples of the penalty on other weights
_SELU_SCALE, _SELU_FLOOR = 1.0507009873554805, 1.7580993408473766

OptimiserFactory = Callable[[tuple[int, ...]], Optimiser]


class Layer(ABC):
    """A layer in training. `pace` scales the learning rate for this layer alone."""

    def __init__(self, matrix: Array, pace: float, optimiser: OptimiserFactory = Soap) -> None:
        self.matrix, self._pace = matrix.astype(np.float32), pace
        self._optimiser = optimiser(matrix.shape)

    @abstractmethod
    def forward(self, inputs: Array) -> Array:
        """The layer's outputs, one row for each row of inputs."""

    @abstractmethod
    def gradient(self, inputs: Array, outputs: Array, slopes: Array, penalty: float) -> Array:
        """The gradient of the loss by the matrix, for the latest call of `forward`.

        `slopes` is the gradient by the outputs, and may be overwritten. `penalty` is that on the squared weights.
        """

    def step(self, gradient: Array, rate: float) -> None:
        """Move the parameters against the gradient."""
        self.matrix -= rate * self._pace * self._optimiser.direction(gradient)


class Dense(Layer):
    """A linear map and an activation. The last row of its matrix is the bias.

    `sparsity` is a penalty on the absolute weights.
    """

    def __init__(
        self,
        matrix: Array,
        pace: float = 1.0,
        activation: Activation | None = "relu",
        optimiser: OptimiserFactory = Soap,
        sparsity: float = 0.0,
    ) -> None:
        super().__init__(matrix, pace, optimiser)
        self._activation, self._sparsity = activation, sparsity
        self._derivative: Array = np.ones(1)

    def forward(self, inputs: Array) -> Array:
        """The activated outputs."""
        outputs: Array = inputs @ self.matrix[:-1]
        outputs += self.matrix[-1]
        if self._activation == "relu":
            np.maximum(outputs, 0, out=outputs)
        elif self._activation:
            outputs, self._derivative = _smooth_activation(self._activation, outputs)
        return outputs

    def gradient(self, inputs: Array, outputs: Array, slopes: Array, penalty: float) -> Array:
        """Leaves in `slopes` the gradient by the sums before the activation, for `passed_back`."""
        if self._activation:
            slopes *= outputs > 0 if self._activation == "relu" else self._derivative
        # The tiny constant keeps the weights of a dead unit clear of subnormal numbers, which are slow.
        by_weights = inputs.T @ slopes + penalty * self.matrix[:-1] + 1e-16
        if self._sparsity:
            by_weights += self._sparsity * np.sign(self.matrix[:-1])
        return np.vstack([by_weights, np.ones(len(slopes), np.float32) @ slopes])

    def passed_back(self, slopes: Array) -> Array:
        """The gradient by the inputs, from the slopes that `gradient` left."""
        return np.asarray(np.dot(slopes, self.matrix[:-1].T))

    def plain(self) -> Linear:
        """A copy of the weights and the bias, as a plain form."""
        return Linear(self.matrix[:-1].copy(), self.matrix[-1].copy())


class InputProjection(Layer):
    """A square linear map before a dense layer. It lets all units stress the directions that some found to matter.

    It starts as the identity, and its penalty pulls it back there.
    """

    def __init__(self, width: int) -> None:
        self._identity = np.eye(width, dtype=np.float32)
        super().__init__(self._identity, 0.2)

    def forward(self, inputs: Array) -> Array:
        """The mapped inputs."""
        return np.asarray(inputs @ self.matrix)

    def gradient(self, inputs: Array, outputs: Array, slopes: Array, penalty: float) -> Array:
        """The penalty is on the distance from the identity."""
        return np.asarray(inputs.T @ slopes + _PROJECTION_PENALTY * penalty * (self.matrix - self._identity))

    def folded_into(self, following: Linear) -> Linear:
        """One linear layer that does the work of this one and the next."""
        return Linear(self.matrix @ following.weights, following.bias)


class RadialBasis(Layer):
    """Gaussian units. Each column of its matrix is a centre. Their common sharpness, `gamma`, is learned too."""

    def __init__(self, centres: Array, gamma: float) -> None:
        super().__init__(centres.T, 1.0)
        self.gamma, self._least_gamma = gamma, gamma / 4
        self._gamma_optimiser, self._by_log_gamma = Soap((1, 1)), 0.0

    def forward(self, inputs: Array) -> Array:
        """exp(-gamma * squared distance) from each input to each centre."""
        exponent: Array = inputs @ (2 * self.gamma * self.matrix)
        exponent -= self.gamma * np.einsum("ij,ij->j", self.matrix, self.matrix)
        exponent -= self.gamma * np.einsum("ij,ij->i", inputs, inputs)[:, None]
        return np.exp(np.maximum(exponent, -25, out=exponent), out=exponent)

    def gradient(self, inputs: Array, outputs: Array, slopes: Array, penalty: float) -> Array:
        """The gradient by the centres. That by `gamma` is kept for `step`."""
        slopes *= outputs
        pull, mass = inputs.T @ slopes, np.ones(len(slopes), np.float32) @ slopes * self.matrix
        by_rows = (np.einsum("ij,ij->i", inputs, inputs) @ slopes).sum()
        self._by_log_gamma = self.gamma * float(np.vdot(2 * pull - mass, self.matrix) - by_rows)
        return np.asarray(self.gamma * (2 * (pull - mass) + _CENTRE_PENALTY * penalty * self.matrix))

    def step(self, gradient: Array, rate: float) -> None:
        """Move the centres, and `gamma`."""
        super().step(gradient, rate)
        change = self._gamma_optimiser.direction(np.full((1, 1), self._by_log_gamma, np.float32)).item()
        self.gamma = max(self.gamma * float(np.exp(-0.1 * rate * change)), self._least_gamma)


def _smooth_activation(name: Activation, sums: Array) -> tuple[Array, Array]:
    """The activation's values, and its derivative."""
    if name == "tanh":
        values = np.tanh(sums)
        return values, 1 - values**2
    if name == "silu":
        gate = expit(sums)
        return sums * gate, gate + sums * gate * (1 - gate)
    below = _SELU_FLOOR * np.expm1(np.minimum(sums, 0))
    return np.where(sums > 0, _SELU_SCALE * sums, below), np.where(sums > 0, _SELU_SCALE, below + _SELU_FLOOR)
