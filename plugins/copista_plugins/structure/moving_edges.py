"""Tell what an edge is a threshold of: its own column, or a ratio, difference or sum of two columns."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from copista.plugin import Array, Points
from copista_plugins.probing import NO_ANSWER, Edge, Probe, roundness, simplest, with_value
from copista_plugins.readable.text.words import DAY
from copista_plugins.structure.conditions import Quantity, Vocabulary
from copista_plugins.structure.draws import straddling

Bracketed: TypeAlias = tuple[Quantity, float, float]
"""A quantity, and the bracket in which its threshold lies."""

_FEW_STEPS = 20  # an edge in so coarse a column is taken as it is; a ratio shows in the edges of its other column
_SMALLEST_MOVE = 1e-3  # standard deviations
_TINY_MOVE = 0.02  # so small that it hardly ever crosses another threshold
_MOST_PARTNERS = 3
_TRIAL_MOVES = ((0.3, -0.25), (0.08, -0.08), (0.02, -0.02))  # shares of the partner's value
_PRECISION = 1e-5  # of a derived threshold, as a share of it
_MOST_STEPS = 20


class EdgeCheck:
    """Moves the other columns of an edge a little, to see whether the edge moves with them."""

    def __init__(self, vocabulary: Vocabulary, declared: list[Quantity] | None, rng: np.random.Generator) -> None:
        self._declared = declared
        self._vocabulary = vocabulary
        self._space = vocabulary.space
        self._rng = rng

    def room(self, point: Array) -> tuple[Array, Array]:
        """The least and the greatest value that each column can take without crossing a known cut."""
        least, most = point.copy(), point.copy()
        for position in np.flatnonzero(self._space.on_line(point[None])[0]).tolist():
            if position in self._vocabulary.sloped:
                continue
            line = self._vocabulary.ordered[position].line
            cuts = self._vocabulary.cuts_on(self._vocabulary.columns[position])
            least[position] = max([line.low, *(cut.high for cut in cuts if cut.high <= point[position])])
            most[position] = min([line.high, *(cut.low for cut in cuts if cut.low >= point[position])])
        return least, most

    def threshold_of(self, edge: Edge) -> Probe[Bracketed | None]:
        """The threshold that makes the edge, or None if it is slanted in a way that has no short form."""
        own = (self._vocabulary.columns[edge.column], *edge.bracket)
        line = self._vocabulary.ordered[edge.column].line
        if line.high - line.low <= _FEW_STEPS * line.step:
            return own
        moves = self._small_moves(edge)
        for _ in range(_MOST_PARTNERS):
            columns = self._rng.permutation(np.flatnonzero(moves))
            if not len(columns) or (yield from self._stays(edge, moves, [columns]))[0]:
                return own
            partner = yield from self._partner(edge, moves, columns)
            if partner is None:
                return None
            # An edge that stays when the partner moves the other way had only met another threshold.
            if not (yield from self._stays(edge, -moves, [np.array([partner])], if_unanswered=False))[0]:
                for quantity in self._candidates(edge.column, partner):
                    if window := (yield from self._window(edge, quantity, partner)):
                        return (yield from self._narrowed(edge, quantity, partner, window))
                if abs(moves[partner]) < _TINY_MOVE * self._space.scales[partner]:
                    return None
            moves[partner] = 0
        return None

    def _small_moves(self, edge: Edge) -> Array:
        """For each other column, a move that is just large enough to shift the edge of a ratio or a difference."""
        point, scales = edge.pair[0], self._space.scales
        low, high = edge.bracket
        least, most = self.room(point)
        moves = np.zeros(len(point))
        for position in np.flatnonzero(most > least).tolist():
            step = float(self._vocabulary.grids[position].step)
            for_ratio = abs(point[position]) * ((high - low) / max(abs(low), abs(high))) * 2
            for_difference = 2 * (high - low) if self._are_alike(edge.column, position) else 0
            size = np.clip(max(for_ratio, for_difference), _SMALLEST_MOVE * scales[position], scales[position])
            size = np.ceil(size / step) * step
            up, down = most[position] - point[position], point[position] - least[position]
            moves[position] = min(size, up) if up >= down else -min(size, down)
        moves[edge.column] = 0
        return moves

    def _stays(self, edge: Edge, moves: Array, groups: list[Array], if_unanswered: bool = True) -> Probe[list[bool]]:
        """For each group of columns, whether the edge keeps its labels when those columns move."""
        pairs = np.tile(edge.pair, (len(groups), 1, 1))
        for pair, columns in zip(pairs, groups, strict=True):
            pair[:, columns] += moves[columns]
        points = self._space.snap(np.concatenate(pairs))
        if np.array_equal(points, edge.pair, equal_nan=True):
            return [if_unanswered]
        labels = (yield points).reshape(-1, 2)
        return [if_unanswered if NO_ANSWER in pair else edge.has_answers(pair) for pair in labels]

    def _partner(self, edge: Edge, moves: Array, columns: Array) -> Probe[int | None]:
        """One column that the edge depends on. None if it depends on many, as the boundary of a smooth model does."""
        both_halves = 0
        while len(columns) > 1:
            halves = np.array_split(columns, 2)
            stays = yield from self._stays(edge, moves, halves)
            both_halves += not any(stays)
            if both_halves == 2:
                return None
            columns = halves[stays[0]]
        return int(columns[0])

    def _candidates(self, column: int, partner: int) -> Iterator[Quantity]:
        if self._declared is None:
            return
        yield from (quantity for quantity in self._declared if {column, partner} <= set(quantity.columns))
        if all(self._vocabulary.grids[position].is_decimal for position in (column, partner)):
            yield self._combined(column, "/", partner)
        if self._are_alike(column, partner):
            first, second = sorted([column, partner])
            yield self._combined(first, "-", second)
            if self._vocabulary.grids[column].is_decimal:
                yield self._combined(first, "+", second)

    def _are_alike(self, first: int, second: int) -> bool:
        """Whether two columns may be in the same unit."""
        grids, scales = self._vocabulary.grids, self._space.scales
        return grids[first].is_decimal == grids[second].is_decimal and 0.01 < scales[first] / scales[second] < 100

    def _combined(self, left: int, operator: str, right: int) -> Quantity:
        first, second = self._vocabulary.columns[left], self._vocabulary.columns[right]
        operands = [first.expression, second.expression]
        if not self._vocabulary.grids[left].is_decimal:  # dates count in days, as in a declared expression
            operands = [("/", operand, ("number", DAY)) for operand in operands]
        name = f"{first.name} {operator} {second.name}"
        # A column of the space may already have that name.
        return Quantity(f"({name})" if name in self._space.names else name, (operator, *operands))

    def _window(self, edge: Edge, quantity: Quantity, partner: int) -> Probe[tuple[float, float] | None]:
        """Values of the partner between which the edge follows the quantity, if it does at two other values."""
        ends = quantity.values(edge.pair)
        if np.isnan(ends).any() or ends[0] == ends[1]:
            return None
        (low, high), labels = sorted(ends), tuple(edge.answers)[:: 1 if ends[0] < ends[1] else -1]
        value, scales = edge.pair[0, partner], self._space.scales
        reach = 2 * min(scales[partner], scales[edge.column]) if quantity.expression[0] in "+-" else abs(value)
        reach = reach if self._vocabulary.grids[partner].is_decimal else min(reach, 2 * scales[partner])
        step = self._vocabulary.ordered[partner].line.step
        confirmed = {value}
        for shares in _TRIAL_MOVES:
            pairs = []
            for share in shares:
                moved = value + np.sign(share) * max(abs(share) * reach, step)
                start = self._space.snap(with_value(edge.pair[:1], partner, moved))
                below, _ = straddling(self._vocabulary, quantity, lambda values: values > low, start, edge.column)
                _, above = straddling(self._vocabulary, quantity, lambda values: values >= high, start, edge.column)
                pair = np.concatenate([below, above])
                if len(pair) == 2 and not np.ptp(np.sign(pair[:, edge.column] - np.mean(edge.bracket))):
                    pairs.append(pair)
            if pairs:
                answers = (yield np.concatenate(pairs)).reshape(-1, 2)
                confirmed |= {p[0, partner] for p, got in zip(pairs, answers, strict=True) if tuple(got) == labels}
            if len(confirmed) > 2:
                return min(confirmed), max(confirmed)
        return None

    def _narrowed(self, edge: Edge, quantity: Quantity, partner: int, window: tuple[float, float]) -> Probe[Bracketed]:
        """Bisect the quantity itself. With whole numbers, both columns must vary to come close to its threshold."""
        grid = self._vocabulary.grids[partner]
        # Round values of the partner are the ones with which a round threshold can be met exactly.
        units = 10.0 ** self._rng.integers(0, 5, 400)
        values = grid.values(np.rint(grid.positions(self._rng.uniform(*window, 400)) / units) * units)
        values = np.unique([*values[(window[0] <= values) & (values <= window[1])], *window])
        starts = with_value(np.tile(edge.pair[0], (len(values), 1)), partner, values)
        pair, labels = edge.pair.copy(), tuple(edge.answers)

        def divided(target: float) -> Probe[bool]:
            low, high = sorted(quantity.values(pair))
            points = np.concatenate(straddling(self._vocabulary, quantity, lambda v: v >= target, starts, edge.column))
            reached = quantity.values(points)
            inside = np.flatnonzero((low < reached) & (reached < high) & self._space.allows(points))
            if not len(inside):
                return False
            point = points[inside[np.abs(reached[inside] - target).argmin()]]
            (label,) = yield point[None]
            if label in labels:
                pair[labels.index(label)] = point
            return label in labels

        for _ in range(_MOST_STEPS):
            low, high = sorted(quantity.values(pair))
            if high - low < _PRECISION * abs(high) or not (yield from divided((low + high) / 2)):
                break
        quantity = self._turned(quantity, pair)
        yield from divided(simplest(*sorted(quantity.values(pair))))
        low, high = sorted(quantity.values(pair))
        return quantity, float(low), float(high)

    def _turned(self, quantity: Quantity, pair: Points) -> Quantity:
        """A ratio or a difference, the way round that is known already or else has the simpler threshold."""
        if quantity.expression[0] == "+" or quantity in (self._declared or ()):
            return quantity
        operator, (left, right) = quantity.expression[0], quantity.columns

        def merit(option: Quantity) -> tuple[bool, float, bool]:
            low, high = sorted(option.values(pair))
            if np.isnan(low + high):
                return False, 0, False
            threshold, is_known = simplest(low, high), bool(self._vocabulary.overlapping(option, low, high))
            return is_known, roundness(threshold) / (abs(threshold) or 1), threshold > 0

        return max(self._combined(left, operator, right), self._combined(right, operator, left), key=merit)
