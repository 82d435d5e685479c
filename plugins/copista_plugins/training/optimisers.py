"""Optimisers: each turns the gradients of one matrix into steps, whose entries are at most about 1."""

from typing import Protocol

import numpy as np
from scipy import linalg

from copista.plugin import Array

_MOMENTUM, _SCALE, _COVARIANCE = 0.9, 0.97, 0.98
_REFRESH = 40  # steps between two updates of the eigenvectors
_SETTLED = 200  # steps, after which they are updated half as often
_MOST_WAITING = 2**17  # numbers, in the gradients that have yet to be added to the covariances
_WIDEST = 400  # a longer side is not rotated: that would cost more than the batch


class Optimiser(Protocol):
    """It remembers the earlier gradients of one matrix."""

    def direction(self, gradient: Array) -> Array:
        """The step to take against this gradient, before it is scaled by the learning rate."""


class Adam:
    """Adam (Kingma and Ba, 2015), which scales each parameter's step by the size of its recent gradients."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._steps = 0
        self._mean: Array = np.zeros(shape, np.float32)
        self._square: Array = np.zeros(shape, np.float32)

    def direction(self, gradient: Array) -> Array:
        """The step to take against this gradient."""
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.01 * (gradient**2 - self._square)
        correction = (1 - 0.99**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        return np.asarray(correction * self._mean / (np.sqrt(self._square) + 1e-7))


class Soap:
    """SOAP (Vyas and others, 2024): Adam, run in the eigenvectors of the matrix's gradient covariance.

    An original's answers have no noise, so a copy gains from being fitted far past the point at which Adam stalls.
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._steps = 0
        self._mean: Array = np.zeros(shape, np.float32)
        self._square: Array = np.zeros(shape, np.float32)
        sides = [side for side in (0, 1) if 1 < shape[side] <= _WIDEST]
        self._covariances = {side: np.zeros((shape[side],) * 2, np.float32) for side in sides}
        self._bases: dict[int, Array] = {}
        self._latest: list[Array] = []

    def direction(self, gradient: Array) -> Array:
        """The step to take against this gradient."""
        if self._steps % 2 == 0 and self._covariances:
            self._latest.append(gradient.astype(np.float32))
            interval = _REFRESH if self._steps < _SETTLED else 2 * _REFRESH
            is_due = self._steps % interval == 0 or self._steps == _REFRESH // 4
            if is_due or len(self._latest) * gradient.size > _MOST_WAITING:
                self._add_latest()
            if is_due:
                self._refresh()
        self._steps += 1
        rotated = self._rotated(gradient)
        self._mean += (1 - _MOMENTUM) * (rotated - self._mean)
        self._square += (1 - _SCALE) * (rotated * rotated + 1e-24 - self._square)
        correction = (1 - _SCALE**self._steps) ** 0.5 / (1 - _MOMENTUM**self._steps)
        return self._rotated(correction * self._mean / (np.sqrt(self._square) + 1e-9), back=True)

    def _rotated(self, matrix: Array, back: bool = False) -> Array:
        if (left := self._bases.get(0)) is not None:
            matrix = (left if back else left.T) @ matrix
        if (right := self._bases.get(1)) is not None:
            matrix = matrix @ (right.T if back else right)
        return matrix

    def _add_latest(self) -> None:
        """One product for them all is several times as fast as one for each."""
        ages = np.arange(len(self._latest), dtype=np.float32)[::-1, None, None]
        gradients, self._latest = np.array(self._latest) * _COVARIANCE ** (ages / 2), []
        for side, covariance in self._covariances.items():
            along = np.moveaxis(gradients, side + 1, -1).reshape(-1, len(covariance))
            covariance *= _COVARIANCE ** len(gradients)
            covariance += along.T @ along

    def _refresh(self) -> None:
        """One step of power iteration, which keeps each eigenvector in its place."""
        mean = self._rotated(self._mean, back=True)
        for side, covariance in self._covariances.items():
            covariance = covariance / (np.trace(covariance) + 1e-30) + 1e-8 * np.eye(len(covariance), dtype=np.float32)
            if side not in self._bases:
                self._bases[side] = np.linalg.eigh(covariance)[1][:, ::-1].copy()
                continue
            pushed = covariance @ self._bases[side]
            order = np.argsort(-(pushed * self._bases[side]).sum(axis=0), kind="stable")
            self._square = self._square.take(order, axis=side)
            self._bases[side] = linalg.qr(pushed[:, order], check_finite=False)[0]  # numpy would work in float64
        self._mean = self._rotated(mean)
        # The squares are not rotated. One that is now far below its mean's would give a huge step.
        np.maximum(self._square, self._mean**2, out=self._square)
