"""What a tree's leaves predict, and what their errors cost: for labels, and for scores."""

from abc import ABC, abstractmethod

import numpy as np

from copista.plugin import Array, Labelled
from copista_plugins.readable.bins import Groups


class LeafLoss(ABC):
    """Points are named by their rows in the data."""

    @abstractmethod
    def groups(self, rows: Array) -> Groups:
        """The groups that a split should keep apart."""

    @abstractmethod
    def leaf(self, rows: Array) -> tuple[Array, float]:
        """The weight of each group among these rows, and their loss as one leaf."""

    @abstractmethod
    def errors(self, weights: Array, rows: Array) -> Array:
        """The loss of each row, at a leaf whose groups have these weights."""


class Mistakes(LeafLoss):
    """A leaf gives its heaviest class, and loses the weight of the others."""

    def __init__(self, data: Labelled, classes: int) -> None:
        self.labels, self.weights, self.classes = data.labels, data.weights, classes

    def groups(self, rows: Array) -> Groups:
        """The classes."""
        return Groups.of(rows, self.labels.take(rows), self.weights.take(rows))

    def leaf(self, rows: Array) -> tuple[Array, float]:
        """The weight of each class, and that of the rows which are not in the heaviest."""
        weights = np.bincount(self.labels.take(rows), self.weights.take(rows), self.classes)
        return weights, float(weights.sum() - weights.max())

    def errors(self, weights: Array, rows: Array) -> Array:
        """A row's weight, where the leaf has another label."""
        return np.asarray(self.weights.take(rows) * (self.labels.take(rows) != weights.argmax()))


class SquaredError(LeafLoss):
    """A leaf gives the mean of its scores.

    Each row's scores are rescaled to shares that add up to 1. The Gini impurity of such shares is their squared
    error, plus a constant, so the search for splits can treat them as classes.
    """

    def __init__(self, scores: Array) -> None:
        scaled = (scores - scores.min(axis=0)) / (np.ptp(scores, axis=0).max() * scores.shape[1] or 1)
        self.shares = np.column_stack([scaled, 1 - scaled.sum(axis=1)])

    def groups(self, rows: Array) -> Groups:
        """Each row is in every group, by its shares."""
        shares = self.shares.take(rows, axis=0)
        return Groups(rows, np.broadcast_to(np.arange(shares.shape[1]), shares.shape), shares)

    def leaf(self, rows: Array) -> tuple[Array, float]:
        """The sums of the shares, and their squared error."""
        weights = np.ones(len(rows)) @ self.shares.take(rows, axis=0)
        return weights, float(self.errors(weights, rows).sum())

    def errors(self, weights: Array, rows: Array) -> Array:
        """The squared distance from the leaf's mean."""
        differences = self.shares.take(rows, axis=0) - weights / (weights.sum() + 1e-12)
        return np.asarray(np.einsum("ij,ij->i", differences, differences))
