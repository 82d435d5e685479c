"""A scorecard as it is fitted: a regression on steps, each of which adds a line to its column."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import attrs
import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import lsq_linear

from copista.plugin import Array
from copista_plugins.hypotheses.scale import Targets
from copista_plugins.readable.bins import Bins

_RIDGE = 0.03  # keeps the scores finite where the labels can be fitted exactly
_LEAST_SLOPE = 0.02  # so that probabilities near 0 and 1 still count a little


@attrs.frozen(eq=False)
class Step:
    """Points for some of a column's bins."""

    column: int
    mask: Array
    cut: int | None = None
    """The last bin below the step, if it is a step up a line and not a set of values."""
    direction: int = 0
    """The sign that its points must have; 0 for either."""


class Card(ABC):
    """Row 0 of `weights` is the base, and the others belong to `steps`. Each column is one of the copy's outputs."""

    ridge = _RIDGE

    def __init__(self, bins: Bins, outputs: int, scoring: Sequence[int]) -> None:
        self.bins = bins
        self.scoring = scoring
        """The outputs that get points."""
        self.steps: list[Step] = []
        self.design = np.ones((1, len(bins.data)), dtype=np.float32)
        self.weights = np.zeros((1, outputs))
        self.precision = np.ones((1, outputs))
        """Of each weight, with the others free to make up for it."""

    @abstractmethod
    def losses(self, scores: Array) -> Array:
        """Each point's share of the loss that is minimised."""

    @abstractmethod
    def slopes(self, scores: Array) -> tuple[Array, Array]:
        """The first and second derivatives of `losses`, as (outputs, points)."""

    def mistakes(self, scores: Array) -> Array:
        """Each point's share of the error that matters in the end."""
        return self.losses(scores)

    @property
    def lines(self) -> int:
        """How many lines the printed card would have."""
        return len(self.steps) + len({step.column for step in self.steps})

    def scores(self) -> Array:
        """As (outputs, points)."""
        return np.asarray(self.weights.T.astype(np.float32) @ self.design)

    def add(self, step: Step) -> None:
        """With no points yet."""
        self.steps.append(step)
        self.design = np.vstack([self.design, step.mask[self.bins.fine[step.column]]])
        self.weights = np.vstack([self.weights, np.zeros(self.weights.shape[1])])

    def replace(self, at: int, step: Step) -> None:
        """The new step keeps the points of the old one."""
        self.steps[at], self.design[at + 1] = step, step.mask[self.bins.fine[step.column]]

    def drop(self, at: int) -> None:
        """The base takes over the step's average points."""
        del self.steps[at]
        self.weights[0] += self.weights[at + 1] * self.design[at + 1].mean()
        self.design, self.weights = np.delete(self.design, at + 1, axis=0), np.delete(self.weights, at + 1, axis=0)

    def worths(self) -> Array:
        """About how much the loss would rise without each step (Wald)."""
        return np.asarray((self.weights**2 * self.precision).sum(axis=1)[1:] / 2)

    def refit(self, rounds: int = 1) -> None:
        """Newton steps, for one output at a time, within the signs that the steps must have."""
        directions = np.array([0, *(step.direction for step in self.steps)])
        bounds = np.where(directions > 0, 0, -np.inf), np.where(directions < 0, 0, np.inf)
        scores, self.precision = self.scores(), np.zeros_like(self.weights)
        for code in list(self.scoring) * rounds:
            first, second = (slopes[code].astype(np.float32) for slopes in self.slopes(scores))
            rooted, now = self.design * np.sqrt(second), self.weights[:, code]
            curvature = (rooted @ rooted.T).astype(float)
            curvature += np.diag(self.ridge + 1e-5 * curvature.diagonal())  # more than float32 can have lost
            root = cholesky(curvature)
            target = root @ now - solve_triangular(root, self.design @ first + self.ridge * now, trans="T")
            move = np.clip(lsq_linear(root, target, bounds, method="bvls").x, *bounds) - now
            self.precision[:, code] = 1 / np.linalg.inv(curvature).diagonal()
            loss = self.losses(scores).sum() + self.ridge * now @ now / 2
            for share in (1, 1 / 4, 1 / 16, 1 / 64):
                trial, weights = scores.copy(), now + share * move
                trial[code] = weights.astype(np.float32) @ self.design
                if self.losses(trial).sum() + self.ridge * weights @ weights / 2 <= loss:
                    scores, self.weights[:, code] = trial, weights
                    break


class LabelCard(Card):
    """A logistic regression on the labels. With two classes only `favoured` gets points."""

    def __init__(self, bins: Bins, classes: int, favoured: int) -> None:
        super().__init__(bins, classes, [favoured] if classes == 2 else range(classes))
        self.point_weights = bins.data.weights
        self.truth = bins.data.labels == np.arange(classes)[:, None]

    def losses(self, scores: Array) -> Array:
        """Each point's weighted log loss."""
        scores = scores - scores.max(axis=0)
        return np.asarray(self.point_weights * (np.log(np.exp(scores).sum(axis=0)) - (scores * self.truth).sum(axis=0)))

    def slopes(self, scores: Array) -> tuple[Array, Array]:
        """Those of the log loss."""
        shares = np.exp(scores - scores.max(axis=0))
        shares /= shares.sum(axis=0)
        return self.point_weights * (shares - self.truth), self.point_weights * shares * (1 - shares)

    def mistakes(self, scores: Array) -> Array:
        """Each point's weight, where these scores would label it wrongly."""
        return np.asarray(self.point_weights * (scores.argmax(axis=0) != self.bins.data.labels))


class ScoreCard(Card):
    """Least squares on the original's scores, or on their log-odds. It works in standard deviations from the mean."""

    ridge = 1e-6

    def __init__(self, bins: Bins, targets: Targets) -> None:
        super().__init__(bins, targets.values.shape[1], range(targets.values.shape[1]))
        self.mean, self.deviation = targets.values.mean(axis=0), float(targets.values.std(axis=0).max()) or 1.0
        self.values, self.sides = ((targets.values - self.mean) / self.deviation).T, targets.sides.T
        self.point_weights = (targets.slopes.T + _LEAST_SLOPE) / (targets.slopes.mean() + _LEAST_SLOPE)

    def losses(self, scores: Array) -> Array:
        """Half of each point's weighted squared error."""
        return np.asarray((self.point_weights * self._residuals(scores) ** 2).sum(axis=0) / 2)

    def slopes(self, scores: Array) -> tuple[Array, Array]:
        """Those of the squared error."""
        return self.point_weights * self._residuals(scores), self.point_weights

    def _residuals(self, scores: Array) -> Array:
        """A clipped score is only a bound, and a total beyond it has no error."""
        residuals = scores - self.values
        return np.where(residuals * self.sides > 0, 0, residuals)
