"""What a run sees of the ledger: all of its answers, those in one region, or one of their outputs."""

from collections.abc import Callable
from typing import Any, Protocol

import attrs
import numpy as np

from copista._base.arrays import Array, Labels, Points
from copista._base.labelled import Answers, Labelled
from copista._contracts.fields import Fields
from copista._contracts.oracle import Decision
from copista._forms.cutoffs import Cutoffs
from copista._run.labelling import Labeller
from copista._run.replies import Reply
from copista._run.store import Purpose
from copista._space.space import Space


class LedgerView(Protocol):
    @property
    def spent(self) -> int: ...

    @property
    def remaining(self) -> int: ...

    @property
    def training(self) -> Labelled: ...

    @property
    def validation(self) -> Labelled: ...

    @property
    def labels(self) -> tuple[Any, ...]: ...

    @property
    def cutoffs(self) -> Cutoffs: ...

    def query(self, points: Points, purpose: Purpose = "training", *, most: int | None = None) -> Answers: ...

    def is_known(self, points: Points) -> Array: ...


@attrs.frozen(repr=False)
class RegionSpace(Space):
    """A space that allows only the points of one region, so that whatever keeps constraints also stays inside it."""

    region: Callable[[Points], Array] = attrs.field(kw_only=True)

    @classmethod
    def of(cls, space: Space, region: Callable[[Points], Array]) -> "RegionSpace":
        fields = {str(field.alias): getattr(space, field.name) for field in attrs.fields(Space)}
        return cls(**fields, region=lambda points: space.allows(points) & region(points))

    def allows(self, points: Points) -> Array:
        return self.region(points)


class RegionView:
    """The answers at the points that `space` allows. Class codes follow the order in which the region met them."""

    def __init__(self, whole: LedgerView, space: Space, queries: int) -> None:
        self._whole, self._space = whole, space
        self._kept_back = max(whole.remaining - queries, 0)
        self._training, self._read = whole.training[:0], 0
        self._classes: list[int] = []
        """The whole run's code for each of the region's."""

    @property
    def spent(self) -> int:
        return self._whole.spent

    @property
    def remaining(self) -> int:
        return max(self._whole.remaining - self._kept_back, 0)

    @property
    def training(self) -> Labelled:
        self._catch_up()
        return self._training

    @property
    def validation(self) -> Labelled:
        whole = self._whole.validation
        codes = self._codes(whole.labels)
        return attrs.evolve(whole, labels=codes)[self._space.allows(whole.points) & (codes >= 0)]

    @property
    def labels(self) -> tuple[Any, ...]:
        self._catch_up()
        return tuple(self._whole.labels[code] for code in self._classes)

    @property
    def cutoffs(self) -> Cutoffs:
        self._catch_up()
        if (whole := self._whole.cutoffs).positions is None:
            return whole
        return attrs.evolve(whole, positions=tuple(whole.positions[code] for code in self._classes))

    def query(self, points: Points, purpose: Purpose = "training", *, most: int | None = None) -> Answers:
        inside = np.flatnonzero(self._space.allows(self._space.snap(points)))
        most = self.remaining if most is None else min(most, self.remaining)
        answers = self._whole.query(points[inside], purpose, most=most)
        codes = self._codes(answers.labels)
        kept = codes >= 0  # only a validation point can have a class that the region's training points lack
        scores = None if answers.original_scores is None else answers.original_scores[kept]
        return Answers(answers.points[kept], codes[kept], inside[answers.index[kept]], scores)

    def is_known(self, points: Points) -> Array:
        """A point outside the region would teach nothing either."""
        return np.asarray(self._whole.is_known(points) | ~self._space.allows(points))

    def _catch_up(self) -> None:
        new = self._whole.training[self._read :]
        if not len(new):
            return
        self._read += len(new)
        new = new[self._space.allows(new.points)]
        self._classes = list(dict.fromkeys([*self._classes, *new.labels.tolist()]))
        self._training += attrs.evolve(new, labels=self._codes(new.labels))

    def _codes(self, whole_codes: Labels) -> Labels:
        """The region's code for each, or -1."""
        self._catch_up()
        table = np.full(len(self._whole.labels), -1)
        table[self._classes] = np.arange(len(self._classes))
        return table[whole_codes]


class OutputView:
    """One output of answers that are `Fields`. A `RegionView` goes around it, and puts its class codes in order."""

    def __init__(self, whole: LedgerView, read: Callable[[Fields], Any], is_number: bool) -> None:
        self._whole, self._read = whole, read
        self._decision = Decision() if is_number else None
        self._labeller = Labeller(self._decision, keeps_scores=is_number)
        self._training, self._count = whole.training[:0], 0

    @property
    def spent(self) -> int:
        return self._whole.spent

    @property
    def remaining(self) -> int:
        return self._whole.remaining

    @property
    def training(self) -> Labelled:
        new = self._whole.training[self._count :]
        self._count += len(new)
        self._training += self._seen(new)[0]
        return self._training

    @property
    def validation(self) -> Labelled:
        return self._seen(self._whole.validation)[0]

    @property
    def labels(self) -> tuple[Any, ...]:
        return tuple(self._labeller.classes.labels)

    @property
    def cutoffs(self) -> Cutoffs:
        return self._labeller.cutoffs

    def query(self, points: Points, purpose: Purpose = "training", *, most: int | None = None) -> Answers:
        answers = self._whole.query(points, purpose, most=most)
        seen, kept = self._seen(Labelled(answers.points, answers.labels))
        return Answers(seen.points, seen.labels, answers.index[kept], seen.original_scores)

    def is_known(self, points: Points) -> Array:
        return self._whole.is_known(points)

    def _seen(self, whole: Labelled) -> tuple[Labelled, Array]:
        """The answers that have this output, and which those are."""
        if not len(whole):
            return whole, np.zeros(0, dtype=bool)
        every = self._whole.labels
        reply = Reply.of([self._read(every[code]) for code in whole.labels], len(whole), self._decision)
        labels, scores = self._labeller.labelled(reply)
        return attrs.evolve(whole, labels=labels, original_scores=scores)[reply.accepted], reply.accepted
