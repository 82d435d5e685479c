"""A copy while a run works on it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import attrs
import numpy as np

from copista._base.arrays import Array, Labels, Points
from copista._forms.apply import Apply, through
from copista._forms.encoder import Encoder
from copista._forms.expansion import Expansion
from copista._forms.form import Form
from copista._forms.rules import Rules
from copista._forms.smooth import Linear
from copista._forms.trees import Trees
from copista._program.expression import Call, Cell, Expression, call
from copista._program.program import Output, Program
from copista._space.space import Space

# A larger tree stays opaque: nobody reads it, and its depth would strain the languages that it is printed in.
_MOST_LEAVES = 256


class Copy(ABC):
    """What a hypothesis fits. It reads points, and gives class codes."""

    @abstractmethod
    def predict(self, points: Points) -> Labels:
        """The class code for each point."""

    @property
    @abstractmethod
    def size(self) -> int:
        """Leaves or parameters."""

    @property
    def leader(self) -> "Copy":
        """The copy that decides: this one, unless it stands for several rivals."""
        return self

    def finished(self) -> "Copy":
        """Called once, on the copy that ends the run. Return a `Plain` one and it can be saved and exported."""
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


class Plain(Scored):
    """A copy that is only data, so that it can be saved and exported: a `Fitted` or a `Programmed`."""

    details: Mapping[str, Any]

    @abstractmethod
    def lowered(self, space: Space) -> Program:
        """The copy as a program. It has the output "score" if it copies scores, and "label" if it has labels."""


@attrs.frozen(eq=False)
class Fitted(Plain):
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
        return through(self.encoder, self.form.log_scores, points)

    @property
    def size(self) -> int:
        """Leaves, or parameters other than zero."""
        return self.form.size

    def lowered(self, space: Space) -> Program:
        """Rules and one small tree become scalar nodes. Other forms stay opaque."""
        apply, form = self._applied(space), self.form
        if isinstance(form, Rules):
            return Program([Output("label", "label", [Expansion(apply).label()])])
        scores = self._outputs(apply)
        label = Expansion(apply).label() if _is_small_tree(form) else Call("argmax", scores)
        if isinstance(form, Trees) and form.link == "share":
            scores = tuple(call("log", share + 1e-12) for share in scores)
        return Program([Output("label", "label", [label], log_scores=scores)])

    def _applied(self, space: Space) -> Apply:
        columns = [*map(Cell, range(len(space.columns))), *(one.lowered() for one in self.encoder.derived)]
        return Apply.of(columns, self.encoder.blocks, self.form)

    def _outputs(self, apply: Apply) -> tuple[Expression, ...]:
        return Expansion(apply).scores() if _is_small_tree(self.form) else apply.parts()


def _is_small_tree(form: Form) -> bool:
    return isinstance(form, Trees) and len(form.roots) == 1 and form.size <= _MOST_LEAVES
