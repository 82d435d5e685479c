"""Ask the original, remember its answers, and run many searches with one call for each step."""

from collections.abc import Callable, Generator, Iterable
from typing import Any, TypeAlias, TypeVar

import numpy as np

from copista import Space
from copista.plugin import Array, Labels, Points

NO_ANSWER = -1
"""The label of a point that breaks a constraint, was rejected, or is past the budget."""

_T = TypeVar("_T")
Probe: TypeAlias = Generator[Points, Labels, _T]
"""A search that yields the points that it wants labelled, and is sent their labels."""


class AnswerLog:
    """Every distinct point that the search has had labelled, in the order of asking."""

    def __init__(self, space: Space, query: Callable[[Points], Labels]) -> None:
        self._space = space
        self._query = query
        self._known: dict[bytes, int] = {}
        self._parts: list[Points] = [np.empty((0, len(space.columns)))]
        self.labels: Labels = np.empty(0, dtype=np.intp)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def points(self) -> Points:
        """The labelled points."""
        if len(self._parts) > 1:
            self._parts = [np.concatenate(self._parts)]
        return self._parts[0]

    @property
    def classes(self) -> int:
        """The number of class codes, up to the highest that has been seen."""
        return int(self.labels.max(initial=-1)) + 1

    def add(self, points: Points, labels: Labels) -> list[int]:
        """Remember answers. Returns the positions of those that are new."""
        new = []
        for position, key in enumerate(keys(points)):
            if key not in self._known:
                self._known[key] = int(labels[position])
                if labels[position] != NO_ANSWER:
                    new.append(position)
        self._parts.append(points[new])
        self.labels = np.concatenate([self.labels, labels[new]])
        return new

    def ask(self, points: Points) -> Labels:
        """One label for each point, or NO_ANSWER."""
        wanted = keys(points)
        unknown = np.array([key not in self._known for key in wanted], dtype=bool)
        if unknown.any():
            # The run would snap an invalid point, and the label would then belong to another.
            unknown &= ~differ(self._space.snap(points), points).any(axis=1)
        if unknown.any():
            self.add(points[unknown], self._query(points[unknown]))
        return np.array([self._known.get(key, NO_ANSWER) for key in wanted], dtype=np.intp)

    def run(self, probes: Iterable[Probe[Any]]) -> None:
        """Advance all the probes in step, so that each step of them all takes one call to the original."""
        waiting: list[tuple[Probe[Any], Any]] = [(probe, None) for probe in probes]
        while waiting:
            asking, batches = [], []
            for probe, labels in waiting:
                try:
                    batches.append(probe.send(labels))
                except StopIteration:
                    continue
                asking.append(probe)
            if not asking:
                return
            ends = np.cumsum([len(batch) for batch in batches])
            waiting = list(zip(asking, np.split(self.ask(np.concatenate(batches)), ends[:-1]), strict=True))


def differ(first: Array, second: Array) -> Array:
    """Which cells differ. Two missing values are the same."""
    return np.asarray((first != second) & ~(np.isnan(first) & np.isnan(second)))


def keys(points: Points) -> list[bytes]:
    """Bytes that are equal for equal points."""
    # Adding 0 drops the sign of -0.0, and NaN has many bit patterns.
    plain = np.where(np.isnan(points), np.inf, points + 0.0)
    return [row.tobytes() for row in plain]
