"""What the readable hypotheses share: the queries go to a strong copy, whose labels then cost nothing."""

from abc import abstractmethod
from collections.abc import Collection, Iterator

import attrs
import numpy as np

from copista import Space
from copista.forms import Encoder, Fitted
from copista.plugin import Copy, CopyHypothesis, Labelled, Points, Task, setting
from copista_plugins.hypotheses.auto import Auto
from copista_plugins.readable.lookalikes import lookalikes

_MOST_CELLS = 20_000_000
_LEAST_ROWS = 30
_BALANCED_DRAWS = 4
_RARE = 50  # points, below which a class is also shown by the original's own answers


@attrs.frozen(kw_only=True)
class Distilled(CopyHypothesis):
    teacher: CopyHypothesis = setting(Auto(), help="the strong copy on which the queries are spent")
    points: int = setting(100_000, help="how many points the teacher labels, at no query", least=100)
    near_rows: float = setting(0.85, help="the share of them made from real rows, if there are any", least=0, most=1)

    @property
    def forms(self) -> Collection[str]:
        return ("trees",)

    @property
    def offers(self) -> Collection[str]:
        return self.teacher.offers

    def faults(self, space: Space) -> Iterator[str]:
        return (f"teacher.{fault}" for fault in self.teacher.faults(space))

    @abstractmethod
    def distil(self, task: Task, taught: Labelled) -> Fitted:
        """The copy of the teacher's labels. Unless `_taught` is overridden, their weights are alike in a class."""

    def fit(self, task: Task) -> Copy:
        state = task.state
        if state.get("data") is not task.data:  # the capacities of one fit share a teacher
            previous = state["copy"] if "copy" in state and state["classes"] == task.classes else None
            own = state.setdefault("teacher", {})
            copy = self.teacher.fit(attrs.evolve(task, capacity=None, forms=None, previous=previous, state=own))
            taught = self._taught(task, copy) if task.final else None
            state.update(data=task.data, classes=task.classes, copy=copy, taught=taught)
        teacher: Copy = state["copy"]
        return self.distil(task, state["taught"]) if task.final else teacher

    def _taught(self, task: Task, teacher: Copy) -> Labelled:
        size = self._size(task)
        if task.objective != "balanced":
            points = self._draw(task, size)
            return Labelled(points, teacher.predict(points))
        taught, most = Labelled(task.data.points[:0], task.data.labels[:0]), size // task.classes
        for _ in range(_BALANCED_DRAWS):
            points = self._draw(task, size)
            taught += Labelled(points, teacher.predict(points))
            taught = taught[np.concatenate([np.flatnonzero(taught.labels == k)[:most] for k in range(task.classes)])]
            if len(taught) == most * task.classes:
                break
        rare = np.bincount(taught.labels, minlength=task.classes) < _RARE
        taught += task.data[rare[task.data.labels]]
        taught = taught[task.rng.permutation(len(taught))]
        return attrs.evolve(taught, weights=len(taught) / task.classes / np.bincount(taught.labels)[taught.labels])

    def _size(self, task: Task) -> int:
        return min(self.points, _MOST_CELLS // len(task.space.columns))

    def _draw(self, task: Task, size: int) -> Points:
        near = round(size * self.near_rows) if len(task.rows) >= _LEAST_ROWS else 0
        parts = [task.reference.draw(size - near, task.rng)] if near < size else []
        if near:
            parts.append(lookalikes(task.rows, near, task.space, Encoder.standardised(task.space, task.data), task.rng))
        return np.concatenate(parts)[task.rng.permutation(size)]


def sizes(limit: int) -> list[float]:
    """The ladder of a readable copy: 2, 3, 4, 6, 8, 12 and so on, while below `limit`."""
    return [size for power in range(16) for size in (2 << power, 3 << power) if size < limit]
