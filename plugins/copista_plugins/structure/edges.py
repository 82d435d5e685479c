"""Find the original's thresholds by bisection.

An edge is a pair of points that differ in one column, by as little as they can, and get different labels.
"""

import attrs
import numpy as np

from copista.plugin import Array, Facts, Points
from copista_plugins.probing import NO_ANSWER, Edge, Probe, differ, edge_between, redrawn, sharpened, with_value
from copista_plugins.structure.conditions import Cut, Quantity, Vocabulary
from copista_plugins.structure.draws import Draws
from copista_plugins.structure.moving_edges import EdgeCheck

_NARROW = 0.1  # standard deviations, within which two bisections are probably closing in on one threshold
_DIGITS = 11  # to which a threshold is narrowed in the end: the cents of an amount of nine digits
_WALK = 3  # steps, and points in each


@attrs.define(eq=False)
class _Bracket:
    column: int
    low: float
    high: float

    def overlaps(self, other: "_Bracket") -> bool:
        return self.column == other.column and self.low < other.high and other.low < self.high


class EdgeFinder:
    """Its methods are probes, which add the thresholds that they find to the vocabulary."""

    def __init__(self, draws: Draws, declared: list[Quantity] | None, facts: Facts) -> None:
        """`declared` are the space's derived columns. With None, no ratio or difference is looked for either.

        A bisection tries the thresholds among `facts` first.
        """
        self._facts = facts
        self.draws = draws
        self.vocabulary: Vocabulary = draws.vocabulary
        self._space = draws.vocabulary.space
        self.rng = draws.rng
        self._check = EdgeCheck(draws.vocabulary, declared, draws.rng)
        self._narrowing: list[_Bracket] = []
        self.edges: list[Edge] = []
        """Those found so far."""
        self.slanted = 0
        """The number of edges that no threshold explains, since they move with other columns."""

    @property
    def is_mostly_slanted(self) -> bool:
        """Whether so many edges are slanted that no short form of thresholds can be the original."""
        return self.slanted >= 3 and 5 * self.slanted > sum(cut.sightings for cut in self.vocabulary.cuts)

    def between(self, start: Array, end: Array, labels: tuple[int, int]) -> Probe[None]:
        """Find an edge between two points with different labels, by halving the columns in which they differ."""
        edge = yield from edge_between(np.array([start, end]), np.array(labels), self._space, self.rng)
        if edge and self._space.on_line(edge.pair)[:, edge.column].all() and edge.column not in self.vocabulary.sloped:
            yield from self._bisect(edge)
        elif edge:
            self.edges.append(edge)

    def around(self, point: Array, label: int) -> Probe[None]:
        """Look for an unknown threshold near a point.

        Its numbers are moved as far as they go without crossing a known cut, in two opposite directions.
        If the label changes, an unknown threshold has been crossed.
        """
        corners = self._corners(point)
        labels = yield corners
        for corner, other in zip(corners, labels, strict=True):
            if other not in (label, NO_ANSWER):
                yield from self.between(point, corner, (label, other))
                return

    def walk(self, point: Array, label: int) -> Probe[None]:
        """Redraw a few columns at a time, keeping the label. The answers show which columns matter."""
        for _ in range(_WALK):
            variants = redrawn(point, self.draws.wide(_WALK), 0.25, self.rng)
            labels = yield variants
            point = variants[labels == label][0] if label in labels else point

    def narrow(self, pair: Points) -> Probe[None]:
        """Find the true threshold between two points at a cut of a real column. The grid may be far too coarse."""
        column = int(differ(*pair).argmax())
        pair, quantity = pair[np.argsort(pair[:, column])], self.vocabulary.columns[column]
        cut = self.vocabulary.overlapping(quantity, *pair[:, column])
        if cut is None or self.vocabulary.ordered[column].line.step or (cut.low, cut.high) != tuple(pair[:, column]):
            return
        labels = yield pair
        if labels[0] == labels[1] or NO_ANSWER in labels:
            return
        edge = yield from sharpened(Edge(pair, column, labels), _DIGITS)
        # A threshold that stays where it was keeps its bracket, whose ends make test cases that people can read.
        if edge and cut.threshold not in edge.bracket:
            self.vocabulary.add(quantity, *edge.bracket)

    def is_explained(self, edge: Edge) -> bool:
        """Whether it is between levels, or at a known threshold."""
        if not self._space.on_line(edge.pair)[:, edge.column].all():
            return True
        own = self.vocabulary.overlapping(self.vocabulary.columns[edge.column], *edge.bracket)
        return bool(own or self._derived_cuts_between(edge.pair))

    def _corners(self, point: Array) -> Points:
        least, most = self._check.room(point)
        upward = self.rng.random(len(point)) < 0.5
        corners = np.array([np.where(upward, most, least), np.where(upward, least, most)])
        for corner in corners:
            # Columns go back to the point's values until no derived cut is crossed, and the constraints hold.
            for column in self.rng.permutation(len(point)):
                crossed = self._derived_cuts_between(np.array([point, corner]))
                if not crossed and self._space.allows(corner[None])[0]:
                    break
                if not crossed or any(column in cut.quantity.columns for cut in crossed):
                    corner[column] = point[column]
        return corners

    def _bisect(self, edge: Edge) -> Probe[None]:
        column = self.vocabulary.ordered[edge.column]
        bracket = _Bracket(edge.column, *edge.bracket)
        try:
            while (value := self._next_value(edge)) is not None:
                if bracket not in self._narrowing and bracket.high - bracket.low < _NARROW * column.scale:
                    if any(bracket.overlaps(other) for other in self._narrowing):
                        yield edge.pair[:0]  # wait, as the other's threshold can then be checked with two queries
                        continue
                    self._narrowing.append(bracket)
                point = with_value(edge.pair[:1], edge.column, value)
                (label,) = yield point
                if label == NO_ANSWER:
                    return
                edge = edge.narrowed(point[0], label)
                bracket.low, bracket.high = edge.bracket
            self.edges.append(edge)
            yield from self._record(edge)
        finally:
            if bracket in self._narrowing:
                self._narrowing.remove(bracket)

    def _next_value(self, edge: Edge) -> float | None:
        """Where to divide the edge's bracket: at a known cut if there is one, and at a special value only last."""
        vocabulary, (low, high) = self.vocabulary, edge.bracket
        special = vocabulary.ordered[edge.column].line.special
        known = [end for cut in vocabulary.cuts_on(vocabulary.columns[edge.column]) for end in (cut.low, cut.high)]
        known += [
            end
            for one in self._facts.thresholds
            if one.quantity == ("column", edge.column)
            for end in (one.low, one.high)
        ]
        for cut in self._derived_cuts_between(edge.pair):
            known += np.concatenate(self.draws.at_cut(cut, edge.pair[:1], edge.column))[:, edge.column].tolist()
        if inside := sorted(value for value in known if low < value < high and value not in special):
            return inside[len(inside) // 2]
        grid = vocabulary.grids[edge.column]
        value = grid.next_question(low, high)
        while value is not None and value in special:
            lower, upper = grid.next_question(low, value), grid.next_question(value, high)
            low, high, value = (low, value, lower) if lower is not None else (value, high, upper)
        if value is None:
            return next((code for code in special if edge.bracket[0] < code < edge.bracket[1]), None)
        return value

    def _record(self, edge: Edge) -> Probe[None]:
        vocabulary = self.vocabulary
        quantity = vocabulary.columns[edge.column]
        if vocabulary.overlapping(quantity, *edge.bracket):
            vocabulary.add(quantity, *edge.bracket)
        elif crossed := self._derived_cuts_between(edge.pair):
            crossed[0].sightings += 1
        elif found := (yield from self._check.threshold_of(edge)):
            vocabulary.add(*found)
        else:
            self.slanted += 1

    def _derived_cuts_between(self, pair: Points) -> list[Cut]:
        derived = (cut for cut in self.vocabulary.cuts if cut.quantity.is_derived)
        return [cut for cut in derived if np.count_nonzero(cut.is_above(cut.quantity.values(pair))) == 1]
