"""The reasons of a copy that cannot be read whole: the columns with the greatest Shapley values."""

from functools import cached_property

import attrs
import numpy as np

from copista.features import printable
from copista.forms import Fitted, Trees
from copista.plugin import Array, Points
from copista_plugins.readable.text.direction import BACKGROUND, Direction, without_noise
from copista_plugins.readable.text.explanation import Explanation
from copista_plugins.readable.text.sampled_shapley import SampledShapley
from copista_plugins.readable.text.subject import Subject
from copista_plugins.readable.text.tree_shap import TreeShap

_MOST_REASONS = 5
_SAMPLED_BACKGROUND = 64


@attrs.frozen(eq=False)
class Ranking:
    """Explains any copy."""

    subject: Subject

    def explain(self, point: Points) -> Explanation:
        """The few columns that pushed the row most towards its label."""
        label, extended = self.subject.label(point), self.subject.extended(point)
        (contributions,), reasons = self.contributions(point), []
        for at in np.argsort(-contributions, kind="stable")[:_MOST_REASONS]:
            if contributions[at] > 0:
                quantity, value, wording = self.subject.quantities[at], extended[0, at], self.subject.wording
                sign = "is" if np.isnan(value) else "="
                condition = f"{printable(wording.name(quantity))} {sign} {wording.value(quantity, value)}"
                reasons.append(self.subject.reason(extended, at, condition, contribution=float(contributions[at])))
        direction = self._direction.words(point)
        baseline = f"A contribution is how far a column moves the row {direction}, from the average row of the space."
        conclusion = "" if reasons else "though no column favours it more than in the average row of the space."
        return Explanation(label, tuple(reasons), conclusion, baseline=baseline)

    def contributions(self, points: Points) -> Array:
        """Each column's Shapley value, as (rows, columns)."""
        copy, weights = self.subject.copy, self._direction.weights(points)
        values = self._method.values(copy.encoder.encode(points) if isinstance(copy, Fitted) else points, weights)
        contributions = np.zeros((len(points), len(self.subject.quantities)))
        np.add.at(contributions.T, self._method.columns, values.T)
        return without_noise(contributions, self._direction.spread)

    @cached_property
    def _direction(self) -> Direction:
        return Direction(self.subject)

    @cached_property
    def _method(self) -> TreeShap | SampledShapley:
        subject, copy = self.subject, self.subject.copy
        if not isinstance(copy, Fitted):
            columns = np.arange(len(subject.inputs.columns))
            return SampledShapley(subject.outputs, columns, subject.background(_SAMPLED_BACKGROUND))
        columns = np.array([block.column for block in copy.encoder.blocks for _ in range(block.width)], dtype=np.intp)
        if isinstance(copy.form, Trees):
            return TreeShap(copy.form, columns, copy.encoder.encode(subject.background(BACKGROUND)))
        return SampledShapley(copy.form.scores, columns, copy.encoder.encode(subject.background(_SAMPLED_BACKGROUND)))
