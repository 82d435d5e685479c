"""What the reasons for a row explain: its label against the second-best label, or why its score is high or low."""

from functools import cached_property

import attrs
import numpy as np

from copista.features import quoted
from copista.forms import FittedRegressor
from copista.plugin import Array, Points, Regressor
from copista_plugins.readable.text.subject import Subject

BACKGROUND = 2_048  # points that stand for the rows of the space
_NOISE = 0.002  # of the outputs' standard deviation. A copy's own errors give columns that it should not read as much.


def without_noise(contributions: Array, spread: float) -> Array:
    """With 0 for each contribution that is too small to be a reason, unless it is the largest of its row."""
    sizes = np.abs(contributions)
    is_noise = (sizes < _NOISE * spread) & (sizes < 0.1 * sizes.max(axis=1, keepdims=True, initial=0))
    return np.where(is_noise, 0, contributions)


@attrs.frozen(eq=False)
class Direction:
    """A column's contribution is what it adds to the copy's outputs, along this direction."""

    subject: Subject

    def weights(self, points: Points) -> Array:
        """For each point, a weight for each output. The weighted sum rises as the point's label becomes surer."""
        outputs = self.subject.outputs(points)
        if self._axis is not None:
            return np.outer(self._signs(points, outputs @ self._axis), self._axis)
        best, second = self._two_best(outputs)
        each = np.eye(outputs.shape[1])
        return np.asarray(each[best] - each[second])

    def words(self, point: Points) -> str:
        """Such as 'towards "decline" and away from "approve"'."""
        outputs = self.subject.outputs(point)
        if self._axis is not None:
            return f"towards a {'higher' if self._signs(point, outputs @ self._axis)[0] > 0 else 'lower'} score"
        best, second = (quoted(self.subject.labels[int(codes[0])]) for codes in self._two_best(outputs))
        return f"towards {best} and away from {second}"

    @property
    def spread(self) -> float:
        """How much the outputs vary over the space."""
        return float(self._background.std(axis=0).max())

    @property
    def _typical(self) -> Array:
        return np.asarray(self._background.mean(axis=0))

    @cached_property
    def _background(self) -> Array:
        return self.subject.outputs(self.subject.background(BACKGROUND))

    @cached_property
    def _axis(self) -> Array | None:
        """Where one score decides, the weights of the outputs along which it rises."""
        copy = self.subject.copy
        if not isinstance(copy, Regressor) or (copy.cutoffs.thresholds is None and len(self._typical) > 1):
            return None
        axis = np.zeros(len(self._typical))
        link = copy.link if isinstance(copy, FittedRegressor) else None
        if link and link.function == "softmax":
            axis[:-1] = -1 / (len(axis) - 1)
        axis[-1] = 1
        falls = link and link.curve is not None and link.curve[1, -1] < link.curve[1, 0]
        return -axis if falls else axis

    def _signs(self, points: Points, heights: Array) -> Array:
        """Up in the highest band and down in the lowest. Elsewhere, the way in which a score differs from the mean."""
        signs = np.where(heights >= self._typical @ self._axis, 1, -1)
        if len(self.subject.labels) > 1:
            bands = self.subject.copy.predict(points)
            signs[bands == 0], signs[bands == len(self.subject.labels) - 1] = -1, 1
        return signs

    @staticmethod
    def _two_best(outputs: Array) -> tuple[Array, Array]:
        best = outputs.argmax(axis=1)
        others = np.where(np.arange(outputs.shape[1]) == best[:, None], -np.inf, outputs)
        return best, others.argmax(axis=1)
