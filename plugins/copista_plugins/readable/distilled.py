"""What the readable hypotheses share: the queries go to a strong copy, whose labels then cost nothing."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import ClassVar

import attrs
import numpy as np

from copista import Space
from copista.forms import Encoder, Fitted
from copista.plugin import Copy, CopyHypothesis, Labelled, Points, Regressor, Task, setting
from copista_plugins.hypotheses.auto import Auto
from copista_plugins.readable.local_normals import draw_near_rows

_MOST_CELLS = 20_000_000
_LEAST_ROWS = 30
_BALANCED_DRAWS = 4
_AT_A_THRESHOLD = 20  # the most answers that are added for each known threshold
_RARE = 50  # points, below which a class is also shown by the original's own answers


@attrs.frozen(kw_only=True)
class Distilled(CopyHypothesis):
    """A small copy that is fitted to a teacher's answers. Until the last fit, the teacher stands in for it."""

    forms: ClassVar[tuple[str, ...]] = ("trees",)
    teacher: CopyHypothesis = setting(Auto(), help="the strong copy on which the queries are spent")
    points: int = setting(100_000, help="how many points the teacher labels, at no query", least=100)
    near_rows: float = setting(0.85, help="the share of them made from real rows, if there are any", least=0, most=1)

    @property
    def offers(self) -> Collection[str]:
        """What the teacher offers."""
        return self.teacher.offers

    def faults(self, space: Space) -> Iterator[str]:
        """Those of the teacher."""
        return (f"teacher.{fault}" for fault in self.teacher.faults(space))

    @abstractmethod
    def distil(self, task: Task, data: Labelled) -> Fitted:
        """The copy of the teacher's answers in `data`, which has scores if the run learns from scores."""

    def fit(self, task: Task) -> Copy:
        """Fit the teacher and, if the copy is to be kept, distil it."""
        state = task.state
        if state.get("answers") is not task.data:  # the capacities of one fit share a teacher
            previous = state["copy"] if "copy" in state and state["classes"] == task.classes else None
            own = state.setdefault("teacher", {})
            copy = self.teacher.fit(attrs.evolve(task, capacity=None, forms=None, previous=previous, state=own))
            data = self._training_data(task, copy) if task.final else None
            state.update(answers=task.data, classes=task.classes, copy=copy, data=data)
        teacher: Copy = state["copy"]
        return self.distil(task, state["data"]) if task.final else teacher

    def _training_data(self, task: Task, teacher: Copy) -> Labelled:
        """New points, with the teacher's answers."""
        if task.objective == "balanced" and not isinstance(teacher, Regressor):
            return self._balanced(task, teacher)
        points = self._draw(task, self._size(task))
        if not isinstance(teacher, Regressor):
            return Labelled(points, teacher.predict(points)) + _answers_at_thresholds(task)
        scores = teacher.original_scores(points)
        return Labelled(points, task.cutoffs.decide(scores), original_scores=scores) + _answers_at_thresholds(task)

    def _balanced(self, task: Task, teacher: Copy) -> Labelled:
        """As many points of each class as a few draws give, weighted so that the classes count alike."""
        size = self._size(task)
        data, most = Labelled(task.data.points[:0], task.data.labels[:0]), size // task.classes
        for _ in range(_BALANCED_DRAWS):
            points = self._draw(task, size)
            data += Labelled(points, teacher.predict(points))
            data = data[np.concatenate([np.flatnonzero(data.labels == k)[:most] for k in range(task.classes)])]
            if len(data) == most * task.classes:
                break
        rare = np.bincount(data.labels, minlength=task.classes) < _RARE
        data += task.data[rare[task.data.labels]] + _answers_at_thresholds(task)
        data = data[task.rng.permutation(len(data))]
        return attrs.evolve(data, weights=len(data) / task.classes / np.bincount(data.labels)[data.labels])

    def _size(self, task: Task) -> int:
        return min(self.points, _MOST_CELLS // len(task.space.columns))

    def _draw(self, task: Task, size: int) -> Points:
        near = round(size * self.near_rows) if len(task.rows) >= _LEAST_ROWS else 0
        parts = [task.reference.draw(size - near, task.rng)] if near < size else []
        if near:
            encoder = Encoder.standardised(task.space, task.data)
            parts.append(draw_near_rows(task.rows, near, task.space, encoder, task.rng))
        return np.concatenate(parts)[task.rng.permutation(size)]


def known_thresholds(task: Task) -> Mapping[int, Sequence[float]]:
    """For each column, the values at which the loop has found the original to cut it."""
    return {column: cuts for column in range(len(task.space.columns)) if (cuts := task.facts.cuts(column))}


def _answers_at_thresholds(task: Task) -> Labelled:
    """Some of the original's answers for rows that lie exactly at a known threshold. They tell "<" from "<="."""
    chosen = np.zeros(len(task.data), dtype=bool)
    for at, thresholds in known_thresholds(task).items():
        for threshold in thresholds:
            chosen[np.flatnonzero(task.data.points[:, at] == threshold)[-_AT_A_THRESHOLD:]] = True
    return attrs.evolve(task.data[chosen], weights=np.ones(chosen.sum()))


def sizes(limit: int) -> list[float]:
    """The capacities of a readable copy: 2, 3, 4, 6, 8, 12 and so on, while below `limit`."""
    return [size for power in range(16) for size in (2 << power, 3 << power) if size < limit]
