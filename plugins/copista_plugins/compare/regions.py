"""Find where two classifiers differ, as a few rules."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import attrs
import numpy as np
from scipy.special import xlogy

from copista import Space
from copista.features import quoted
from copista.plugin import Array, Compared, Labels, Leveled, Ordered, Points, Score
from copista_plugins.compare.conditions import Among, Condition, intervals, level_sets

_MOST_REGIONS = 5
_MOST_CONDITIONS = 4
_MOST_SEARCHED = 50_000
_LEAST_TO_HALVE = 20

_Rule: TypeAlias = dict[int, Condition]
"""A condition for some columns, by position. The position after the last column's is the first side's label."""


@attrs.frozen(kw_only=True)
class Region:
    """Rows on which the two differ far more often than elsewhere. Regions can overlap."""

    rule: str
    """The conditions, in words."""
    conditions: Mapping[str, Mapping[str, Any]]
    """For each column: "above" and "at_most", or "levels"; and whether a "missing" value is inside."""
    first_says: tuple[Any, ...] | None
    """Where this is set, only the rows to which the first side gave one of these labels are inside."""
    rate: Score
    """The share of its rows on which the two differ. It has no bounds if the rule was found on the same rows."""
    share_of_rows: float
    share_of_disagreements: float
    usual_labels: tuple[Any, Any] | None
    """What the first and the second most often say when they differ there."""


def find_regions(space: Space, compared: Compared, first: str, rng: np.random.Generator) -> tuple[Region, ...]:
    """`first` names the first side.

    A rule looks too good on the rows that it was found on. So half of the rows find the rules, and half measure them.
    """
    points = np.column_stack([compared.points, compared.original])
    differ, order = compared.original != compared.copy, rng.permutation(len(points))
    halved = not compared.exact and differ.sum() >= _LEAST_TO_HALVE
    searched = order[: min(len(order) // 2, _MOST_SEARCHED)] if halved else order
    measured = order[len(searched) :] if halved else order
    where = "rows that had no part in finding the rule" if halved else "the rows on which the rule was found"

    regions = []
    for rule in _Search(space, compared.classes, points[searched], differ[searched]).rules():
        inside = measured[_inside(rule, points[measured])]
        hits = inside[differ[inside]]
        rate = Score.share(len(hits), len(inside), where, compared.exact)
        label = rule.pop(len(space.columns), None)
        words = [condition.words() for _, condition in sorted(rule.items())]
        says = tuple(label.to_dict()["levels"]) if label else None
        regions.append(
            Region(
                rule=" and ".join([*words, f"{first} says {' or '.join(map(quoted, says))}"] if says else words),
                conditions={space.names[at]: condition.to_dict() for at, condition in sorted(rule.items())},
                first_says=says,
                rate=rate if halved or compared.exact else attrs.evolve(rate, lower=None, upper=None),
                share_of_rows=len(inside) / len(measured),
                share_of_disagreements=len(hits) / max(int(differ[measured].sum()), 1),
                usual_labels=_usual(compared.original[hits], compared.copy[hits], compared.classes),
            )
        )
    return tuple(regions)


def _usual(first: Labels, second: Labels, classes: Sequence[Any]) -> tuple[Any, Any] | None:
    if not len(first):
        return None
    one, other = divmod(int(np.bincount(first * len(classes) + second).argmax()), len(classes))
    return classes[one], classes[other]


def _inside(rule: _Rule, points: Points) -> Array:
    inside = np.ones(len(points), dtype=bool)
    for position, condition in rule.items():
        inside &= condition.holds(points[:, position])
    return inside


@attrs.define
class _Search:
    """Takes the best rule, sets its rows aside, and goes on.

    A rule's worth is the log-likelihood that is gained by giving its rows a rate of their own, less a penalty for
    each condition. Many conditions are tried, so one may fit by luck: the penalty is about what luck would gain.
    """

    space: Space
    classes: Sequence[Any]
    points: Points
    differ: Array

    def rules(self) -> Iterator[_Rule]:
        for _ in range(_MOST_REGIONS):
            if not self.differ.any():
                return
            worth, rule = max(map(self.climbed, self.starts()), key=lambda climb: climb[0])
            if worth <= 0:
                return
            outside = ~_inside(rule, self.points)
            self.points, self.differ = self.points[outside], self.differ[outside]
            yield rule

    def starts(self) -> Iterator[_Rule]:
        """No condition, and the two labels most often overruled: errors in opposite directions can mask a column."""
        yield {}
        counts = np.bincount(self.points[self.differ, -1].astype(np.intp))
        for code in np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), 2)].tolist():
            yield {len(self.space.columns): Among("", self.classes, may_be_missing=False, codes=(code,))}

    def climbed(self, start: _Rule) -> tuple[float, _Rule]:
        """Add, change or drop the one condition that helps most, until none does."""
        worth, rule = self.best_move(start, range(len(self.space.columns)))
        while True:
            best, better = self.best_move(rule, range(self.points.shape[1]) if len(rule) < _MOST_CONDITIONS else rule)
            if best <= worth + 1e-9:
                break
            worth, rule = best, better
        # An end that was placed among more rows than now remain may have room to be rounder.
        for position in list(rule):
            worth, rule = self.best_move(rule, [position])
        return worth, rule

    def best_move(self, rule: _Rule, positions: Iterable[int]) -> tuple[float, _Rule]:
        return max(self.moves(rule, positions), key=lambda move: move[0])

    def moves(self, rule: _Rule, positions: Iterable[int]) -> Iterator[tuple[float, _Rule]]:
        penalty, whole = math.log(self.points.size), np.flatnonzero(_inside(rule, self.points))
        for position in positions:
            rest = {at: condition for at, condition in rule.items() if at != position}
            rows = np.flatnonzero(_inside(rest, self.points)) if position in rule else whole
            values, differ = self.points[rows, position], self.differ[rows]
            cost = sum(condition.cost(penalty) for condition in rest.values())
            yield float(self.gain(differ.sum(), len(differ))) - cost, rest
            for condition in self.conditions(position, values, differ):
                inside = differ[condition.holds(values)]
                worth = float(self.gain(inside.sum(), len(inside))) - cost - condition.cost(penalty)
                yield worth, {**rest, position: condition}

    def conditions(self, position: int, values: Array, differ: Array) -> Iterator[Condition]:
        if position == len(self.space.columns):
            return level_sets(Among("", self.classes, may_be_missing=False), values, differ)
        column = self.space.columns[position]
        if isinstance(column, Ordered):
            return intervals(column, values, differ, self.gain)
        assert isinstance(column, Leveled)
        may_be_missing = column.missing > 0 or bool(np.isnan(self.points[:, position]).any())
        return level_sets(Among(column.name, column.values, may_be_missing), values, differ)

    def gain(self, hits: Any, rows: Any) -> Array:
        all_hits, all_rows = np.count_nonzero(self.differ), len(self.differ)
        apart = _log_likelihood(hits, rows) + _log_likelihood(all_hits - hits, all_rows - rows)
        gained = apart - _log_likelihood(all_hits, all_rows)
        return np.where(hits * all_rows > all_hits * rows, gained, 0.0)


def _log_likelihood(hits: Any, rows: Any) -> Any:
    return xlogy(hits, hits) + xlogy(rows - hits, rows - hits) - xlogy(rows, rows)
