"""Copies that reproduce the original's scores, and take their labels from those."""

from abc import abstractmethod

import attrs

from copista._base.arrays import Array, Labels, Points
from copista._forms.apply import through
from copista._forms.cutoffs import Cutoffs
from copista._forms.fitted import Fitted, Scored
from copista._forms.link import Link
from copista._program.program import Program
from copista._space.space import Space


class Regressor(Scored):
    """What a hypothesis fits when the run learns from scores. Its hypothesis offers "original scores"."""

    cutoffs: Cutoffs
    """The rule that gives its labels: the `cutoffs` of the task that it was fitted for."""

    @abstractmethod
    def original_scores(self, points: Points) -> Array:
        """Its estimate of the original's scores, on their scale: one row for each point, and one column or more."""

    def scores(self, points: Points) -> Array:
        """One column for each class code, highest for the class that the rule gives."""
        return self.cutoffs._class_scores(self.original_scores(points))

    def predict(self, points: Points) -> Labels:
        """The class code that the rule gives for each point's estimated scores."""
        return self.cutoffs.decide(self.original_scores(points))


@attrs.frozen(eq=False)
class FittedRegressor(Regressor, Fitted):
    """An encoder, a plain form, and the link from the form's outputs to the original's scale."""

    link: Link = attrs.field(kw_only=True, factory=Link)
    cutoffs: Cutoffs = attrs.field(kw_only=True, factory=Cutoffs)

    def original_scores(self, points: Points) -> Array:
        """The form's outputs, passed through the link."""
        return self.link.apply(through(self.encoder, self.form.scores, points))

    def lowered(self, space: Space) -> Program:
        return self.cutoffs.lowered(self.link.lowered(self._outputs(self._applied(space))))
