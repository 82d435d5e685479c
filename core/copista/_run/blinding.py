"""What the original would most often say of a point, were its excluded values not known.

Without the excluded columns, a point has no one label. A fit to such labels learns noise, and a sampler that seeks
doubt spends everything on doubt that no query can remove. So a *guide*, which reads every column and is never kept,
steers the run. At the end it votes over the excluded values, and the copy is fitted to those votes.
"""

from collections.abc import Iterator
from typing import Self

import attrs
import numpy as np
from scipy.special import softmax

from copista._base.arrays import Array, Labels, Points
from copista._base.labelled import Labelled
from copista._forms.fitted import Copy, Fitted, Scored
from copista._run.evaluation import Compared
from copista._run.exclusion import View
from copista._run.fitting import Task
from copista._run.index import fingerprints
from copista._run.membership import membership
from copista._space.geometry import Geometry

_DRAWS = 10_000
_MOST_STAND_INS = 15
_NEGLIGIBLE = 0.02


@attrs.frozen(kw_only=True)
class Floor:
    """How much of a fidelity error is owed to the excluded columns. These are the guide's estimates, with no bound."""

    value: float
    """The error that a perfect copy would have without those columns."""
    own_error: float
    """How often the copy differs from that perfect one."""
    guide_error: float
    """How often the guide differs from the original, which says how far the estimates can be trusted."""
    size: int
    measured_on: str


@attrs.frozen(eq=False)
class Blinded:
    """The guide's vote. It takes points of the whole space, and reads no excluded column."""

    guide: Copy
    view: View
    stand_ins: Points
    """Values of the excluded columns that stand for all, the commonest first."""
    likelihood: Fitted
    """Of each stand-in, given the other columns."""
    worth: Array
    """Of each class, by the run's objective."""

    @classmethod
    def of(cls, guide: Copy, view: View, task: Task) -> Self:
        """`task` is the guide's own."""
        draws = task.reference.draw(_DRAWS, task.rng)
        values = draws[:, view.hidden]
        stand_ins, geometry = _stand_ins(values), Geometry(tuple(view.whole.columns[at] for at in view.hidden))
        nearest = np.argmin([geometry.distance(values, one[None]) for one in stand_ins], axis=0)
        order = np.argsort(-np.bincount(nearest), kind="stable")[: len(np.unique(nearest))]
        groups = (nearest[:, None] == order).argmax(axis=1)
        worth = np.ones(task.classes)
        if task.objective == "balanced":
            worth /= np.bincount(guide.predict(draws), minlength=task.classes) + 1
        return cls(guide, view, stand_ins[order], membership(view.space, view.points(draws), groups, task.rng), worth)

    def votes(self, points: Points, labels: Labels | None = None) -> Labels:
        """The class that most of the weight gets. The original's `labels` are taken over the guide's, where known."""
        weights, tally = self._weights(points), np.zeros((len(points), len(self.worth)))
        own = fingerprints(points[:, self.view.hidden])
        for at, (swapped, print_) in enumerate(zip(self._swapped(points), fingerprints(self.stand_ins), strict=True)):
            second, best = np.sort(tally, axis=1)[:, -2:].T
            unsettled = np.flatnonzero(best - second <= weights[:, at:].sum(axis=1) * self.worth.max())
            if len(unsettled):
                said = self.guide.predict(swapped[unsettled])
                said = said if labels is None else np.where(own[unsettled] == print_, labels[unsettled], said)
                tally[unsettled, said] += weights[unsettled, at] * self.worth[said]
        return np.asarray(tally.argmax(axis=1))

    def leanings(self, points: Points) -> Array:
        """With two classes: the guide's score for the second less that for the first, averaged as votes are."""
        assert isinstance(self.guide, Scored)
        weights, total = self._weights(points), np.zeros(len(points))
        for weight, swapped in zip(weights.T, self._swapped(points), strict=True):
            if len(rows := np.flatnonzero(weight > _NEGLIGIBLE)):
                total[rows] += weight[rows] * np.diff(self.guide.scores(swapped[rows]), axis=1)[:, 0]
        return total

    def relabelled(self, data: Labelled) -> Labelled:
        return with_every_class(attrs.evolve(data, labels=self.votes(data.points, data.labels)), data)

    def floor(self, compared: Compared) -> Floor | None:
        if not len(compared.points):
            return None
        votes, said = self.votes(compared.points), self.guide.predict(compared.points)
        return Floor(
            value=float(np.mean(votes != said)),
            own_error=float(np.mean(votes != compared.copy)),
            guide_error=float(np.mean(said != compared.original)),
            size=len(votes),
            measured_on=compared.measured_on,
        )

    def _weights(self, points: Points) -> Array:
        weights: Array = softmax(self.likelihood.scores(self.view.points(points)).astype(float), axis=1)
        if self.view.whole.constraints:
            weights *= np.column_stack([self.view.whole.allows(one) for one in self._swapped(points)]) + 1e-9
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def _swapped(self, points: Points) -> Iterator[Points]:
        swapped = points.copy()
        for values in self.stand_ins:
            swapped[:, self.view.hidden] = values
            yield swapped


def with_every_class(data: Labelled, answered: Labelled) -> Labelled:
    """With one of the original's answers for each class that `data` lacks, since every hypothesis counts on all."""
    classes, first = np.unique(answered.labels, return_index=True)
    return data + answered[first[~np.isin(classes, data.labels)]]


def _stand_ins(values: Points) -> Points:
    """Every distinct row if they are few, or else rows at even steps of their sorted order."""
    if len(np.unique(fingerprints(values))) > _MOST_STAND_INS:
        steps = ((np.arange(_MOST_STAND_INS) + 0.5) / _MOST_STAND_INS * len(values)).astype(np.intp)
        values = values[np.lexsort(values.T)[steps]]
    return values[np.unique(fingerprints(values), return_index=True)[1]]
