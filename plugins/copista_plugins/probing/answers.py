"""Ask the original, remember its answers, and run many searches with one call for each step.

Answers are an array with a row for each point. Labels are class codes, of shape (n,), with NO_ANSWER for none. Numbers
are floats, of shape (n, k), with NaN for none.
"""

from collections.abc import Callable, Generator, Iterable
from functools import partial
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np

from copista import Space
from copista.plugin import Array, Points, Run
from copista_plugins.probing.cells import differ, keys

NO_ANSWER = -1
"""The label of a point that is outside the space or its region, was rejected, or is past the budget."""

_SAME = 1e-12  # in float64, the order of a sum may depend on the batch

_T = TypeVar("_T")
Probe: TypeAlias = Generator[Points, Array, _T]
"""A search that yields the points that it wants answered, is sent their answers, and returns what it has found."""


class AnswerLog:
    """Every distinct point that a search has had answered, in the order of asking."""

    def __init__(self, space: Space, query: Callable[[Points], Array], scores: int = 0) -> None:
        """`query` gives a label for each point or, if `scores` is not 0, a row of that many numbers."""
        self.space = space
        self._query = query
        self._none: Array = np.full((1, scores), np.nan) if scores else np.full(1, NO_ANSWER)
        self._positions: dict[bytes, int] = {}
        self._parts: list[Points] = [np.empty((0, len(space.columns)))]
        self.answers: Array = self._none[:0]
        """The answer for each of `points`."""

    @classmethod
    def of(cls, run: Run) -> Self:
        """An empty log of a run's labels, or of its scores if it learns from those."""
        scores = run.seen.original_scores
        return cls(run.space, partial(answers_of, run), 0 if scores is None else scores.shape[1])

    def __len__(self) -> int:
        return len(self.answers)

    @property
    def points(self) -> Points:
        """The points that have an answer."""
        if len(self._parts) > 1:
            self._parts = [np.concatenate(self._parts)]
        return self._parts[0]

    @property
    def classes(self) -> int:
        """In a log of labels: the number of class codes, up to the highest that has been seen."""
        return int(self.answers.max(initial=-1)) + 1

    def add(self, points: Points, answers: Array) -> list[int]:
        """Remember answers. Returns the positions of those that are new."""
        new: list[int] = []
        for position, (key, has_answer) in enumerate(zip(keys(points), is_answered(answers).tolist(), strict=True)):
            if key not in self._positions:
                self._positions[key] = len(self) + len(new) if has_answer else -1
                if has_answer:
                    new.append(position)
        self._parts.append(points[new])
        self.answers = np.concatenate([self.answers, answers[new]])
        return new

    def ask(self, points: Points) -> Array:
        """One answer for each point. A known point is free, and one that is not valid as it stands gets no answer."""
        wanted = keys(points)
        unknown = np.array([key not in self._positions for key in wanted], dtype=bool)
        if unknown.any():
            # The run would snap an invalid point, and the answer would then belong to another.
            unknown &= ~differ(self.space.snap(points), points).any(axis=1)
        if unknown.any():
            self.add(points[unknown], self._query(points[unknown]))
        return np.concatenate([self.answers, self._none])[[self._positions.get(key, -1) for key in wanted]]

    def positions(self, points: Points) -> list[int]:
        """Where these points, which have been answered, are in `points`."""
        return [self._positions[key] for key in keys(points)]

    def run(self, probes: Iterable[Probe[_T]]) -> list[_T]:
        """Advance all the probes in step, with one call to the original for each step. Returns what each has found."""
        joint = together(probes)
        try:
            points = next(joint)
            while True:
                points = joint.send(self.ask(points))
        except StopIteration as end:
            return list(end.value)


def together(probes: Iterable[Probe[_T]]) -> Probe[list[_T]]:
    """Several probes as one, which returns what each has found. A probe can thus start others."""
    probes = list(probes)
    found: list[Any] = [None] * len(probes)
    replies: dict[int, Any] = dict.fromkeys(range(len(probes)))
    while True:
        batches = {}
        for position, answers in replies.items():
            try:
                batches[position] = probes[position].send(answers)
            except StopIteration as end:
                found[position] = end.value
        if not batches:
            return found
        answers = yield np.concatenate(list(batches.values()))
        ends = np.cumsum([len(batch) for batch in batches.values()])
        replies = dict(zip(batches, np.split(answers, ends[:-1]), strict=True))


def answers_of(run: Run, points: Points) -> Array:
    """Query the run, and give a row for every point, whether or not it was answered."""
    given, scores = run.query(points), run.seen.original_scores
    answers = np.full(len(points), NO_ANSWER) if scores is None else np.full((len(points), scores.shape[1]), np.nan)
    if len(given):
        answers[given.index] = given.labels if scores is None else given.original_scores
    return answers


def is_answered(answers: Array) -> Array:
    """Which answers were given. It also takes one answer."""
    answers = np.asarray(answers)
    return np.asarray(~np.isnan(answers).any(axis=-1) if answers.dtype.kind == "f" else answers != NO_ANSWER)


def are_same(answers: Array, others: Array) -> Array:
    """Which answers are equal, but for the last digits of a float64. It also takes one answer on either side."""
    if np.asarray(answers).dtype.kind != "f":
        return np.asarray(answers == others)
    return np.asarray(np.isclose(answers, others, rtol=_SAME, atol=0).all(axis=-1))
