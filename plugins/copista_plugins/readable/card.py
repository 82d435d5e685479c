"""A scorecard as it is fitted: a logistic regression on steps, each of which adds a line to its column."""

from collections.abc import Sequence

import attrs
import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import lsq_linear

from copista.plugin import Array
from copista_plugins.readable.bins import Bins

_RIDGE = 0.03  # keeps the scores finite where the labels can be fitted exactly


@attrs.frozen(eq=False)
class Step:
    """Points for some of a column's bins."""

    column: int
    mask: Array
    cut: int | None = None
    """The last bin below the step, if it is a step up a line and not a set of values."""
    direction: int = 0
    """The sign that its points must have; 0 for either."""


class Card:
    """Row 0 of `weights` is the base, and the others belong to `steps`. With two classes only `favoured` scores."""

    def __init__(self, bins: Bins, favoured: int) -> None:
        self.bins = bins
        self.scoring: Sequence[int] = [favoured] if bins.classes == 2 else range(bins.classes)
        self.point_weights = bins.class_weights[bins.labels]
        self.truth = bins.labels == np.arange(bins.classes)[:, None]
        self.steps: list[Step] = []
        self.design = np.ones((1, len(bins.labels)), dtype=np.float32)
        self.weights = np.zeros((1, bins.classes))
        self.precision = np.ones((1, bins.classes))
        """Of each weight, with the others free to make up for it."""

    @property
    def lines(self) -> int:
        return len(self.steps) + len({step.column for step in self.steps})

    def scores(self) -> Array:
        """As (classes, points)."""
        return np.asarray(self.weights.T.astype(np.float32) @ self.design)

    def add(self, step: Step) -> None:
        self.steps.append(step)
        self.design = np.vstack([self.design, step.mask[self.bins.fine[step.column]]])
        self.weights = np.vstack([self.weights, np.zeros(self.bins.classes)])

    def replace(self, at: int, step: Step) -> None:
        self.steps[at], self.design[at + 1] = step, step.mask[self.bins.fine[step.column]]

    def drop(self, at: int) -> None:
        del self.steps[at]
        self.weights[0] += self.weights[at + 1] * self.design[at + 1].mean()
        self.design, self.weights = np.delete(self.design, at + 1, axis=0), np.delete(self.weights, at + 1, axis=0)

    def worths(self) -> Array:
        """About how much the loss would rise without each step (Wald)."""
        return np.asarray((self.weights**2 * self.precision).sum(axis=1)[1:] / 2)

    def losses(self, scores: Array) -> Array:
        """Each point's weighted log loss."""
        scores = scores - scores.max(axis=0)
        return np.asarray(self.point_weights * (np.log(np.exp(scores).sum(axis=0)) - (scores * self.truth).sum(axis=0)))

    def mistakes(self, scores: Array) -> Array:
        """Each point's weight, where these scores would label it wrongly."""
        return np.asarray(self.point_weights * (scores.argmax(axis=0) != self.bins.labels))

    def slopes(self, scores: Array) -> tuple[Array, Array]:
        """The first and second derivatives of `losses`."""
        shares = np.exp(scores - scores.max(axis=0))
        shares /= shares.sum(axis=0)
        return self.point_weights * (shares - self.truth), self.point_weights * shares * (1 - shares)

    def refit(self, rounds: int = 1) -> None:
        """Newton steps, for one class at a time, within the signs that the steps must have."""
        directions = np.array([0, *(step.direction for step in self.steps)])
        bounds = np.where(directions > 0, 0, -np.inf), np.where(directions < 0, 0, np.inf)
        scores, self.precision = self.scores(), np.zeros_like(self.weights)
        for code in list(self.scoring) * rounds:
            first, second = (slopes[code].astype(np.float32) for slopes in self.slopes(scores))
            rooted, now = self.design * np.sqrt(second), self.weights[:, code]
            curvature = (rooted @ rooted.T).astype(float)
            curvature += np.diag(_RIDGE + 1e-5 * curvature.diagonal())  # more than float32 can have lost
            root = cholesky(curvature)
            target = root @ now - solve_triangular(root, self.design @ first + _RIDGE * now, trans="T")
            move = np.clip(lsq_linear(root, target, bounds, method="bvls").x, *bounds) - now
            self.precision[:, code] = 1 / np.linalg.inv(curvature).diagonal()
            loss = self.losses(scores).sum() + _RIDGE * now @ now / 2
            for share in (1, 1 / 4, 1 / 16, 1 / 64):
                trial, weights = scores.copy(), now + share * move
                trial[code] = weights.astype(np.float32) @ self.design
                if self.losses(trial).sum() + _RIDGE * weights @ weights / 2 <= loss:
                    scores, self.weights[:, code] = trial, weights
                    break
