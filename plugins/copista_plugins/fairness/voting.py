"""What the original would most often say of a point, were its excluded values not known."""

from collections.abc import Iterator
from typing import Self

import attrs
import numpy as np
from scipy.special import softmax

from copista import Space
from copista.forms import Fitted
from copista.plugin import Array, Compared, Copy, Labelled, Labels, Points, Regressor, Scored, Task
from copista_plugins.fairness.findings import Floor
from copista_plugins.fairness.membership import membership
from copista_plugins.fairness.view import View

_DRAWS = 10_000
_MOST_STAND_INS = 15
_NEGLIGIBLE = 0.02


@attrs.frozen(eq=False)
class Vote:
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
        stand_ins, geometry = _stand_ins(values), Space(tuple(view.whole.columns[at] for at in view.hidden))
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
        own = np.nan_to_num(points[:, self.view.hidden], nan=np.inf)
        for at, swapped in enumerate(self._swapped(points)):
            second, best = np.sort(tally, axis=1)[:, -2:].T
            unsettled = np.flatnonzero(best - second <= weights[:, at:].sum(axis=1) * self.worth.max())
            if len(unsettled):
                said = self.guide.predict(swapped[unsettled])
                if labels is not None:
                    was_asked = (own[unsettled] == np.nan_to_num(self.stand_ins[at], nan=np.inf)).all(axis=1)
                    said = np.where(was_asked, labels[unsettled], said)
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

    def mean_scores(self, points: Points) -> Array:
        """The guide's estimates of the original's scores, averaged over the stand-ins."""
        assert isinstance(self.guide, Regressor)
        pairs = zip(self._weights(points).T, self._swapped(points), strict=True)
        return np.asarray(sum(weight[:, None] * self.guide.original_scores(swapped) for weight, swapped in pairs))

    def relabelled(self, data: Labelled) -> Labelled:
        """The points with the vote's answers in place of the original's."""
        if isinstance(self.guide, Regressor):
            scores = self.mean_scores(data.points)
            return with_every_class(
                attrs.evolve(data, labels=self.guide.cutoffs.decide(scores), original_scores=scores), data
            )
        return with_every_class(attrs.evolve(data, labels=self.votes(data.points, data.labels)), data)

    def floor(self, compared: Compared) -> Floor | None:
        """None for a copy of scores, whose error on labels is not what its fit was after."""
        if not len(compared.points) or isinstance(self.guide, Regressor):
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
    if len(_distinct(values)) > _MOST_STAND_INS:
        steps = ((np.arange(_MOST_STAND_INS) + 0.5) / _MOST_STAND_INS * len(values)).astype(np.intp)
        values = values[np.lexsort(values.T)[steps]]
    return _distinct(values)


def _distinct(values: Points) -> Points:
    return values[np.unique(np.nan_to_num(values, nan=np.inf), axis=0, return_index=True)[1]]
