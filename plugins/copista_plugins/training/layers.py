"""The layers of a small network. Each has one matrix of parameters, and computes its own gradient."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
from scipy.special import expit

from copista.forms import Activation, Linear
from copista.plugin import Array
from copista_plugins.training.optimisers import Optimiser, Soap

_PROJECTION_PENALTY, _CENTRE_PENALTY = 12, 0.4  # as multiples of the penalty on other weights
_PROJECTION_PACE = 0.2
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
        outputs: Array = inputs @ self._weights()
        outputs += self.matrix[-1]
        if self._activation == "relu":
            _raise_to(outputs, 0)
        elif self._activation:
            outputs, self._derivative = _smooth_activation(self._activation, outputs)
        return outputs

    def gradient(self, inputs: Array, outputs: Array, slopes: Array, penalty: float) -> Array:
        """Leaves in `slopes` the gradient by the sums before the activation, for `passed_back`."""
        if self._activation:
            slopes *= outputs > 0 if self._activation == "relu" else self._derivative
        # The tiny constant keeps the weights of a dead unit clear of subnormal numbers, which are slow.
        by_weights = self._by_weights(inputs, slopes, penalty) + penalty * self.matrix[:-1] + 1e-16
        if self._sparsity:
            by_weights += self._sparsity * np.sign(self.matrix[:-1])
        return np.concatenate([by_weights, np.ones((1, len(slopes)), np.float32) @ slopes])

    def passed_back(self, slopes: Array) -> Array:
        """The gradient by the inputs, from the slopes that `gradient` left."""
        return np.asarray(np.dot(slopes, self._weights().T))

    def plain(self) -> Linear:
        """A copy of the weights and the bias, as a plain form."""
        return Linear(self._weights().copy(), self.matrix[-1].copy())

    def _weights(self) -> Array:
        return self.matrix[:-1]

    def _by_weights(self, inputs: Array, slopes: Array, penalty: float) -> Array:
        return np.asarray(inputs.T @ slopes)


class ProjectedDense(Dense):
    """A dense layer behind a square linear map, which lets all units stress the directions that some found to matter.

    The map starts as the identity, and its penalty pulls it back there. It is applied to the weights, which are fewer
    than the inputs of a batch.
    """

    def __init__(self, matrix: Array) -> None:
        super().__init__(matrix)
        self._identity = np.eye(len(matrix) - 1, dtype=np.float32)
        self.projection, self._by_projection = self._identity.copy(), 0 * self._identity
        self._projection_optimiser = Soap(self._identity.shape)

    def step(self, gradient: Array, rate: float) -> None:
        """Move the weights, and the map."""
        super().step(gradient, rate)
        self.projection -= rate * _PROJECTION_PACE * self._projection_optimiser.direction(self._by_projection)

    def _weights(self) -> Array:
        return np.asarray(self.projection @ self.matrix[:-1])

    def _by_weights(self, inputs: Array, slopes: Array, penalty: float) -> Array:
        by_product, distance = inputs.T @ slopes, self.projection - self._identity
        self._by_projection = by_product @ self.matrix[:-1].T + _PROJECTION_PENALTY * penalty * distance
        return np.asarray(self.projection.T @ by_product)


class RadialBasis(Layer):
    """Gaussian units. Each column of its matrix is a centre. Their common sharpness, `gamma`, is learned too."""

    def __init__(self, centres: Array, gamma: float) -> None:
        super().__init__(centres.T, 1.0)
        self.gamma, self._least_gamma = gamma, gamma / 4
        self._gamma_optimiser, self._by_log_gamma = Soap((1, 1)), 0.0

    @classmethod
    def among(cls, draws: Array, width: int, reach: float) -> Self:
        """Untrained units for features like these. Two draws are mixed into each centre, so that none is a real row."""
        middle = draws.mean(axis=0)
        centres = middle + reach * (draws[:width] + draws[-width:] - 2 * middle)
        return cls(centres, 1 / max(float(draws.var(axis=0).sum()), 1e-3))

    def forward(self, inputs: Array) -> Array:
        """exp(-gamma * squared distance) from each input to each centre."""
        centres = self.matrix
        terms = [2 * centres, -np.einsum("ij,ij->j", centres, centres)[None], np.full_like(centres[:1], -1)]
        exponent: Array = _with_one_and_square(inputs) @ (self.gamma * np.concatenate(terms))
        _raise_to(exponent, -25)
        return np.exp(exponent, out=exponent)

    def gradient(self, inputs: Array, outputs: Array, slopes: Array, penalty: float) -> Array:
        """The gradient by the centres. That by `gamma` is kept for `step`."""
        slopes *= outputs
        sums = _with_one_and_square(inputs).T @ slopes
        pull, mass = sums[:-2], sums[-2] * self.matrix
        self._by_log_gamma = self.gamma * float(np.vdot(2 * pull - mass, self.matrix) - sums[-1].sum())
        return np.asarray(self.gamma * (2 * (pull - mass) + _CENTRE_PENALTY * penalty * self.matrix))

    def step(self, gradient: Array, rate: float) -> None:
        """Move the centres, and `gamma`."""
        super().step(gradient, rate)
        change = self._gamma_optimiser.direction(np.full((1, 1), self._by_log_gamma, np.float32)).item()
        self.gamma = max(self.gamma * float(np.exp(-0.1 * rate * change)), self._least_gamma)


def random_matrices(widths: Sequence[int], size: float, rng: np.random.Generator) -> list[Array]:
    """The matrices of untrained dense layers, from the inputs' width to the outputs'. `size` is a unit's length."""
    return [rng.normal(0, size / np.sqrt(ins + 1), (ins + 1, outs)) for ins, outs in itertools.pairwise(widths)]


def dense_layers(matrices: Sequence[Array]) -> list[Dense]:
    """A stack with rectified units after each matrix but the last."""
    return [*map(Dense, matrices[:-1]), Dense(matrices[-1], activation=None)]


def _with_one_and_square(inputs: Array) -> Array:
    """Two more columns, 1 and the squared length, with which a squared distance is one product."""
    extended = np.empty((len(inputs), inputs.shape[1] + 2), inputs.dtype)
    extended[:, :-2], extended[:, -2], extended[:, -1] = inputs, 1, np.einsum("ij,ij->i", inputs, inputs)
    return extended


def _raise_to(values: Array, least: float) -> None:
    """In place. numpy is twice as fast with a row as with a single number."""
    np.maximum(values, np.full(values.shape[1], least, values.dtype), out=values)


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
