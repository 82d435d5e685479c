"""Find where the original's answer changes, by halving the way between two points."""

from collections.abc import Callable
from functools import partial

import attrs
import numpy as np

from copista import Space
from copista.plugin import Array, Points
from copista_plugins.probing.answers import Probe, is_answered
from copista_plugins.probing.cells import differ, with_value
from copista_plugins.probing.round_numbers import finer_question

_TRIES = 6  # to find a point that keeps the constraints


@attrs.frozen(eq=False)
class Edge:
    """Two points that differ in one column and get different answers. The first has the lower value."""

    pair: Points
    column: int
    answers: Array = attrs.field(converter=np.asarray)

    @property
    def low(self) -> float:
        """The column's value in the first point."""
        return float(self.pair[0, self.column])

    @property
    def high(self) -> float:
        """Its value in the second."""
        return float(self.pair[1, self.column])

    @property
    def bracket(self) -> tuple[float, float]:
        """Both values."""
        return self.low, self.high

    def has_answers(self, answers: Array) -> bool:
        """Whether two other points got the same answers as these."""
        return np.array_equal(answers, self.answers)

    def narrowed(self, point: Array, answer: Array) -> "Edge":
        """The half in which the answer still changes, given a point between the two."""
        if _is_like_first(answer, self.answers):
            return Edge(np.array([point, self.pair[1]]), self.column, [answer, self.answers[1]])
        return Edge(np.array([self.pair[0], point]), self.column, [self.answers[0], answer])


def edge_between(pair: Points, answers: Array, space: Space, rng: np.random.Generator) -> Probe[Edge | None]:
    """From two points with different answers to an edge, by halving the columns in which they differ."""
    pair, answers = np.array(pair), np.array(answers)
    while len(columns := np.flatnonzero(differ(*pair))) > 1:
        mixes = np.tile(pair[0], (_TRIES, 1))
        for mix in mixes:
            half = rng.permutation(columns)[: len(columns) // 2]
            mix[half] = pair[1, half]
        if not len(allowed := mixes[space.allows(mixes)][:1]):
            return None
        (answer,) = yield allowed
        if not is_answered(answer):
            return None
        end = 0 if _is_like_first(answer, answers) else 1
        pair[end], answers[end] = allowed[0], answer
    column = int(columns[0])
    order = [1, 0] if pair[0, column] > pair[1, column] else [0, 1]
    return Edge(pair[order], column, answers[order])


def bisected(edge: Edge, next_question: Callable[[float, float], float | None]) -> Probe[Edge | None]:
    """Narrow an edge for as long as `next_question`, such as a `Grid`'s, gives a value inside its bracket.

    Where a number changes in both halves, the larger jump is kept. Returns None if a point gets no answer.
    """
    while (value := next_question(*edge.bracket)) is not None:
        point = with_value(edge.pair[:1], edge.column, value)
        (answer,) = yield point
        if not is_answered(answer):
            return None
        edge = edge.narrowed(point[0], answer)
    return edge


def sharpened(edge: Edge, digits: int = 13) -> Probe[Edge | None]:
    """Narrow an edge in a real column until the `simplest` number in its bracket is the threshold, to so many digits.

    A round threshold takes one or two queries. How small it is beside the column's range does not matter.
    """
    return bisected(edge, partial(finer_question, digits=digits))


def _is_like_first(answer: Array, answers: Array) -> bool:
    """A label is like the first of two if it is the same, and a number if it is nearer to it."""
    if answers.ndim == 1:
        return bool(answer == answers[0])
    first, second = np.abs(answers - answer).sum(axis=1)
    return bool(first <= second)
