"""The rows on which an export is checked: fresh ones, and those where a wrong file would show first."""

import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd

from copista._base.arrays import Array, Points
from copista._forms.encoder import Encoder
from copista._forms.fitted import Fitted
from copista._forms.thresholds import raw_thresholds
from copista._forms.trees import Trees
from copista._space.column import Column
from copista._space.dates import DAY, Date
from copista._space.levels import Leveled
from copista._space.numbers import Ordered
from copista._space.space import Space

_FRESH, _ODD, _SPLITS, _PAIRS, _HALVINGS = 800, 200, 333, 200, 8


def fresh_points(space: Space, rng: np.random.Generator) -> Points:
    """Draws from the space. Some have every level alike, and missing values even where the space has none."""
    odd = space.draw(_ODD, rng, "uniform")
    odd[rng.random(odd.shape) < min(0.3, 2 / len(space.columns))] = np.nan
    return np.concatenate([space.draw(_FRESH, rng), odd])


def edge_points(space: Space, fitted: Fitted, rng: np.random.Generator) -> Points:
    """Points on both sides of the splits of trees, or of the boundary of any other form."""
    if isinstance(fitted.form, Trees):
        return _Splits(space, fitted, fitted.form).points(rng)
    start, end = space.draw(_PAIRS, rng), space.draw(_PAIRS, rng)
    apart = fitted.predict(start) != fitted.predict(end)
    start, end = start[apart], end[apart]
    for _ in range(_HALVINGS):
        middle = space.midpoint(start, end, rng)
        same = (fitted.predict(middle) == fitted.predict(start))[:, None]
        start, end = np.where(same, middle, start), np.where(same, end, middle)
    return np.concatenate([start, end])


def cells(column: Column, values: Array) -> list[Any]:
    """A column of points as plain Python values. Every other missing level becomes an unlisted one."""
    if isinstance(column, Leveled):
        absent = [None, _unlisted(column.values)]
        levels = [None if pd.isna(level) else level for level in column.values]
        return [absent[row % 2] if math.isnan(code) else levels[int(code)] for row, code in enumerate(values)]
    if isinstance(column, Date):
        moments = attrs.evolve(column, format="datetime")._decode(values)
        return [None if pd.isna(moment) else moment.to_pydatetime() for moment in moments]
    return [None if math.isnan(value) else value for value in values.tolist()]


def _unlisted(levels: Sequence[Any]) -> Any:
    if any(isinstance(level, str) for level in levels):
        return max(map(str, levels)) + " (unlisted)"
    if all(isinstance(level, bool) or pd.isna(level) for level in levels):
        return None
    return min(set(range(len(levels) + 1)) - set(levels))


class _Splits:
    """Leads points down trees to chosen splits."""

    def __init__(self, space: Space, fitted: Fitted, trees: Trees) -> None:
        self.space, self.trees, self.raw = space, trees, raw_thresholds(fitted)
        self.blocks = [(block, at) for block in fitted.encoder.blocks for at in range(block.width)]
        self.columns = np.array([block.column for block, _ in self.blocks], dtype=np.intp)
        self.splits = np.flatnonzero(trees.left >= 0)
        self.parent = np.full(len(trees.left), -1)
        self.parent[trees.left[self.splits]] = self.parent[trees.right[self.splits]] = self.splits

    def points(self, rng: np.random.Generator) -> Points:
        """For each chosen split, a point just on its left, one just on its right, and one that lacks its value."""
        chosen = rng.permutation(self.splits)[:_SPLITS]
        children = np.concatenate([self.trees.left[chosen], self.trees.right[chosen]])
        points = np.tile(self.space.draw(len(chosen), rng), (2, 1))
        for point, child in zip(points, children, strict=True):
            self._lead(point, child, rng)
        missing = points[: len(chosen)].copy()
        missing[np.arange(len(chosen)), self.columns[self.trees.feature[chosen]]] = np.nan
        return np.concatenate([points, missing])

    def _lead(self, point: Array, node: int, rng: np.random.Generator) -> None:
        """Move `point` so that it reaches `node`, if any point can, and only just passes the last split."""
        path = [node]
        while self.parent[path[-1]] >= 0:
            path.append(self.parent[path[-1]])
        splits = np.array(path[1:])
        wants_left, columns = self.trees.left[splits] == path[:-1], self.columns[self.trees.feature[splits]]
        for position in np.unique(columns):
            own = columns == position
            values = self._candidates(self.space.columns[position], splits[own], wants_left[own], rng)
            values = np.insert(values, int(own[0]), point[position])
            follows = self._goes_left(values, splits[own]) == wants_left[own]
            point[position] = values[follows.all(axis=1).argmax()]

    def _candidates(self, column: Column, splits: Array, wants_left: Array, rng: np.random.Generator) -> Array:
        if not isinstance(column, Ordered):
            assert isinstance(column, Leveled)
            return np.asarray(rng.permutation(np.append(np.arange(len(column.values)), np.nan)))
        raw, line = self.raw[splits], column.line
        if isinstance(column, Date):
            edges = np.clip(np.floor(raw) + ~wants_left, line.low - DAY, line.high + DAY)
        else:
            with np.errstate(over="ignore"):
                edges = np.where(wants_left, raw, np.nextafter(raw, np.inf))
        return np.concatenate([edges[np.abs(edges) < np.finfo(float).max], line.special, [np.nan]])

    def _goes_left(self, values: Array, splits: Array) -> Array:
        """One row for each value of a column, and one column for each split on it."""
        features = np.empty((len(values), len(splits)), dtype=np.float32)
        for feature in np.unique(self.trees.feature[splits]):
            block, at = self.blocks[feature]
            encoded = Encoder((attrs.evolve(block, column=0),)).encode(values[:, None])
            features[:, self.trees.feature[splits] == feature] = encoded[:, [at]]
        return np.where(np.isnan(features), self.trees.missing_left[splits], features <= self.trees.threshold[splits])
