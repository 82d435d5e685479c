"""Points that reach a test of trees or rules, with the last value on one side of it and the first on the other."""

import math
import sys
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any, TypeAlias

import attrs
import numpy as np

from copista.forms import Encoder, Rules, Trees
from copista.plugin import Array, Export, Leveled, Ordered, Points

Route: TypeAlias = list[tuple[int, bool]]
"""Tests (nodes or conditions), each with whether a point should go left at it. Earlier ones matter more."""

_DAY = 86_400
_MOST_TESTS = 333
_MOST_EARLIER_RULES = 50  # that a point is made to fail on purpose
_VARIANTS = 100  # tried for a point that must pass tests on derived columns
_HALVINGS = 64
_SMALLEST = 1e-100  # stands for the double next to zero, with which a ratio would overflow or underflow


def threshold_points(export: Export, rng: np.random.Generator) -> Points:
    """For each of some tests, a point just on its left, one just on its right, and one that lacks its value."""
    space, form = export.model.space, export.model.fitted.form
    assert isinstance(form, Trees | Rules)
    guide = _Guide(export, form, rng)
    routes = dict(_tree_routes(form, rng) if isinstance(form, Trees) else _rule_routes(form, guide.columns, rng))

    left = space.draw(len(routes), rng)
    right = left.copy()
    for row, (test, route) in enumerate(routes.items()):
        guide.lead(left[row], [(test, True), *route])
        guide.lead(right[row], [(test, False), *route])

    tests = np.array(list(routes), dtype=np.intp)
    positions = np.array(guide.columns, dtype=np.intp)[tests]
    missing = left.copy()
    for position in np.unique(positions):
        rows = np.flatnonzero(positions == position)
        if position < len(space.columns):
            missing[rows, position] = np.nan
        else:
            left[rows], right[rows] = guide.narrowed(left[rows], right[rows], position, tests[rows])
            missing[rows, rng.choice(guide.inputs(position), len(rows))] = rng.choice([0, np.nan], len(rows))
    return np.concatenate([left, right, missing])


def columns_in(expression: tuple[Any, ...]) -> set[int]:
    """The positions of the columns from which a derived column is computed."""
    if expression[0] in ("column", "number"):
        return {expression[1]} if expression[0] == "column" else set()
    return columns_in(expression[1]) | columns_in(expression[2])


def _tree_routes(trees: Trees, rng: np.random.Generator) -> Iterator[tuple[int, Route]]:
    splits = np.flatnonzero(trees.left >= 0)
    parent = np.full(len(trees.left), -1)
    parent[trees.left[splits]] = parent[trees.right[splits]] = splits
    parents, lefts = parent.tolist(), trees.left.tolist()
    for split in rng.permutation(splits)[:_MOST_TESTS].tolist():
        route, node = [], split
        while (above := parents[node]) >= 0:
            route.append((above, lefts[above] == node))
            node = above
        yield split, route


def _rule_routes(rules: Rules, columns: list[int], rng: np.random.Generator) -> Iterator[tuple[int, Route]]:
    """A condition decides only where the rest of its rule holds, and every earlier rule fails."""
    shuffled = [rng.permutation(rules.conditions(rule)).tolist() for rule in range(rules.size - 1)]
    above = rules.above.tolist()
    for condition in rng.permutation(len(above))[:_MOST_TESTS].tolist():
        rule = int(np.searchsorted(rules.starts, condition, side="right")) - 1
        route = [(other, not above[other]) for other in shuffled[rule] if other != condition]
        taken = {columns[own] for own in shuffled[rule]}
        for earlier in shuffled[: min(rule, _MOST_EARLIER_RULES)]:
            failed = next((test for test in earlier if columns[test] not in taken), earlier[0])
            route.append((failed, above[failed]))
        yield condition, route


class _Guide:
    """Moves points so that they follow routes."""

    def __init__(self, export: Export, form: Trees | Rules, rng: np.random.Generator) -> None:
        space, fitted = export.model.space, export.model.fitted
        self.space, self.encoder, self.form, self.rng = space, fitted.encoder, form, rng
        self.raw: list[float] = export.raw_thresholds().tolist()
        self.missing_left = form.missing_left if isinstance(form, Trees) else form.missing != form.above
        self.blocks = [(block, at) for block in fitted.encoder.blocks for at in range(block.width)]
        by_feature = np.array([*(block.column for block, _ in self.blocks), 0])
        self.columns: list[int] = by_feature.take(form.feature, mode="clip").tolist()
        """The column that each test reads."""
        self._listed_sides = cache(self._sides_of_listed)

    def inputs(self, position: int) -> list[int]:
        """The columns from which the derived column at this position is computed."""
        return sorted(columns_in(self.encoder.derived[position - len(self.space.columns)].expression))

    def lead(self, point: Array, route: Route) -> None:
        """Move the point so that it follows as much of the route as it can, and only just passes the first test."""
        by_column: dict[int, Route] = {}
        for step in route:
            by_column.setdefault(self.columns[step[0]], []).append(step)
        for position, steps in by_column.items():
            if position < len(self.space.columns):
                values = self._candidates(position, steps)
                values.insert(int(steps[0] == route[0]), float(point[position]))
                point[position] = self._best(values, steps)
        if max(by_column) >= len(self.space.columns):
            self._redraw_inputs(point, route)

    def narrowed(self, left: Points, right: Points, position: int, tests: Array) -> tuple[Points, Points]:
        """Pairs of points brought together, each pair staying on both sides of its test of one derived column."""
        derived, inputs = self.encoder.derived[position - len(self.space.columns)], self.inputs(position)
        dates = [at for at in inputs if self.space.columns[at].type == "date"]
        last_left = np.array(self.raw)[tests]
        for _ in range(_HALVINGS):
            middle = left / 2 + right / 2
            middle[:, dates] = np.floor(middle[:, dates])
            values = derived.values(middle)
            left[:, inputs] = np.where((values <= last_left)[:, None], middle, left)[:, inputs]
            right[:, inputs] = np.where((values > last_left)[:, None], middle, right)[:, inputs]
        return left, right

    def _best(self, values: list[float], steps: Route) -> float:
        """The first value that follows all the steps, or else the one that follows the most from the start."""
        best, most = values[0], -1
        for value in values:
            failures = (at for at, (test, goes_left) in enumerate(steps) if self._side(test, value) != goes_left)
            if (followed := next(failures, None)) is None:
                return value
            if followed > most:
                best, most = value, followed
        return best

    def _candidates(self, position: int, steps: Route) -> list[float]:
        """Values of a column among which is one that follows the steps, if any value does."""
        column = self.space.columns[position]
        if isinstance(column, Leveled):
            codes = [*map(float, range(len(column.values))), math.nan]
            return [codes[at] for at in self.rng.permutation(len(codes)).tolist()]
        assert isinstance(column, Ordered)
        line, edges = column.line, []
        for test, goes_left in steps:
            if not abs(last := self.raw[test]) < sys.float_info.max:
                continue
            if column.type == "date":
                edges.append(min(max(math.floor(last) + (not goes_left), line.low - _DAY), line.high + _DAY))
            else:
                edges.append(last if goes_left else math.nextafter(last, math.inf))
        edges = [math.copysign(max(abs(edge), _SMALLEST), edge) if edge else 0.0 for edge in edges]
        return [*edges, *line.special, math.nan]

    @cached_property
    def _pool(self) -> Points:
        return self.space.draw(10 * _VARIANTS, self.rng, "uniform")

    def _redraw_inputs(self, point: Array, route: Route) -> None:
        """Try other values for the inputs of the route's derived columns, and keep those that follow it best."""
        positions = [self.columns[test] for test, _ in route]
        inputs = {at for position in positions if position >= len(point) for at in self.inputs(position)}
        inputs.discard(positions[0])
        drawn = self._pool[self.rng.integers(len(self._pool), size=_VARIANTS)]
        redrawn = (self.rng.random(drawn.shape) < 0.5) & [at in inputs for at in range(len(point))]
        variants = np.vstack([point, np.where(redrawn & ~np.isnan(drawn), drawn, point)])

        extended = self.encoder.extended(variants)
        follows = [self._sides(test, extended[:, self.columns[test]]) == goes_left for test, goes_left in route]
        has_value = ~np.isnan(extended[:, positions[0]])
        point[:] = variants[np.lexsort(~np.array([*follows[::-1], has_value]))[0]]

    def _side(self, test: int, value: float) -> bool:
        """Whether one value of its column goes left at the test."""
        listed = self._listed_sides(test)
        if math.isnan(value):
            return listed[None]
        if value in listed:
            return listed[value]
        last = self.raw[test]
        return listed[math.inf] if math.isnan(last) else value <= last

    def _sides_of_listed(self, test: int) -> dict[float | None, bool]:
        """The side of each level, or of each special value. None stands for missing, and infinity for the rest."""
        block, _ = self.blocks[self.form.feature[test]]
        column = self.space.columns[block.column]
        values: list[float | None]
        if isinstance(column, Leveled):
            values = [None, *range(len(column.values))]
        else:
            values = [None, math.inf, *getattr(block, "blank", ()), *getattr(block, "values", ())]
        return dict(zip(values, self._sides(test, np.array(values, dtype=float)).tolist(), strict=True))

    def _sides(self, test: int, values: Array) -> Array:
        """Whether each of these values of its column goes left at the test."""
        block, at = self.blocks[self.form.feature[test]]
        features = Encoder((attrs.evolve(block, column=0),)).encode(values[:, None])[:, at]
        is_within = features <= self.form.threshold[test]
        return np.asarray(np.where(np.isnan(features), self.missing_left[test], is_within))
