"""A copy while a run works on it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Self

import attrs
import numpy as np

from copista._base.arrays import Array, Labels, Points
from copista._forms.encoder import Encoder
from copista._forms.form import Form
from copista._forms.smooth import Linear


class Copy(ABC):
    """What a hypothesis fits. It reads points, and gives class codes."""

    @abstractmethod
    def predict(self, points: Points) -> Labels:
        """The class code for each point."""

    @property
    @abstractmethod
    def size(self) -> int:
        """Leaves or parameters."""

    def finished(self) -> "Copy":
        """Called once, on the copy that ends the run. Return a `Fitted` here and it can be saved and exported."""
        return self


class Scored(Copy):
    """A copy that also says how sure it is. Its hypothesis offers "scores"."""

    @abstractmethod
    def scores(self, points: Points) -> Array:
        """One column for each class; their softmax is the copy's own probabilities, not the original's."""

    def predict(self, points: Points) -> Labels:
        """The class with the highest score; the first of several."""
        return np.asarray(self.scores(points).argmax(axis=1))

    def margins(self, points: Points) -> Array:
        """The best score less the second best: 0 on the copy's boundary."""
        return self.margins_of(self.scores(points))

    @staticmethod
    def margins_of(scores: Array) -> Array:
        """The margins of scores that are at hand already."""
        if scores.shape[1] == 1:
            return np.full(len(scores), np.inf)
        best = scores if scores.shape[1] == 2 else np.partition(scores, -2, axis=1)
        return np.asarray(np.abs(best[:, -1] - best[:, -2]))


@attrs.frozen(eq=False)
class Fitted(Scored):
    """An encoder and a plain form."""

    encoder: Encoder
    form: Form
    details: Mapping[str, Any] = attrs.field(factory=dict)
    """What its hypothesis wants kept with it, as values that JSON can hold."""

    @classmethod
    def constant(cls) -> Self:
        """The copy of an original that has given one class."""
        return cls(Encoder(()), Linear(np.zeros((0, 1)), np.ones(1)))

    def scores(self, points: Points) -> Array:
        """One column for each class; their softmax is the copy's own probabilities, not the original's."""
        return self._through(self.form.log_scores, points)

    @property
    def size(self) -> int:
        """Leaves, or parameters other than zero."""
        return self.form.size

    def _through(self, function: Callable[[Array], Array], points: Points) -> Array:
        """`function` of the points' features, a block at a time."""
        blocks = (self.encoder.encode(points[at : at + 8192]) for at in range(0, max(len(points), 1), 8192))
        # A network's hidden layer stays in the cache for about a thousand rows.
        parts = (part for block in blocks for part in np.array_split(block, len(block) // 1025 + 1))
        return np.concatenate([function(part) for part in parts])
