"""Logistic regression of ordered classes. Unlike a version space, it says how badly a wrong form fits each answer."""

from typing import Self

import attrs
import numpy as np
from scipy.special import expit

from copista.plugin import Array, Labels

_RIDGE, _NEWTON_STEPS = 0.02, 12
MOST_LOSS = 8.0
"""Of one answer, in nats, so that a few exceptions do not decide between two forms."""


def ranks_of(table: Array, labels: Labels) -> Labels:
    """Each class's place along the one direction that best tells the classes apart."""
    if (classes := int(labels.max()) + 1) <= 2:
        return np.arange(classes)
    table, members = table - table.mean(axis=0), np.eye(classes)[labels]
    counts = np.maximum(members.sum(axis=0), 1)
    moments = table.T @ members / np.sqrt(counts)
    explained = moments.T @ np.linalg.solve(table.T @ table + np.eye(table.shape[1]), moments)
    return np.argsort(np.argsort(np.linalg.eigh(explained)[1][:, -1] / np.sqrt(counts)))


@attrs.frozen(eq=False)
class Regression:
    """The log-odds that a row's rank is above k are its total less the k-th cut-off."""

    weights: Array
    cut_offs: Array

    @classmethod
    def fitted(cls, table: Array, ranks: Labels, classes: int) -> Self:
        """By Newton's method."""
        count = table.shape[1]
        parameters, is_above = np.zeros(count + classes - 1), ranks[:, None] > np.arange(classes - 1)
        for _ in range(_NEWTON_STEPS):
            chances = expit((table @ parameters[:count])[:, None] - parameters[count:])
            slopes, residuals = chances * (1 - chances) + 1e-3, is_above - chances
            weighted, mixed = table * np.sqrt(slopes.sum(axis=1))[:, None], -table.T @ slopes
            curvature = np.block([[weighted.T @ weighted, mixed], [mixed.T, np.diag(slopes.sum(axis=0))]])
            gradient = np.r_[table.T @ residuals.sum(axis=1), -residuals.sum(axis=0)] - _RIDGE * parameters
            step = np.linalg.solve(curvature + _RIDGE * np.eye(len(parameters)), gradient)
            parameters += step
            if step @ gradient < 1:
                break
        return cls(parameters[:count], parameters[count:])

    def losses(self, table: Array, ranks: Labels) -> Array:
        """The log loss of each row."""
        signs = np.where(ranks[:, None] > np.arange(len(self.cut_offs)), -1, 1)
        return np.asarray(np.minimum(np.logaddexp(0, signs * self._leads(table)).sum(axis=1), MOST_LOSS))

    def derivatives(self, table: Array, ranks: Labels) -> tuple[Array, Array]:
        """How much each row's loss would fall if its total rose, and the curvature of that."""
        chances = expit(self._leads(table))
        return ranks - chances.sum(axis=1), (chances * (1 - chances)).sum(axis=1) + 0.01

    def _leads(self, table: Array) -> Array:
        return np.asarray((table @ self.weights)[:, None] - self.cut_offs)
