"""Both boundaries on a plane: two columns vary, and the others are held at one synthetic row's values."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from copista import Space
from copista.plugin import Array, Column, Leveled, Ordered, Points
from copista_plugins.report.original import BudgetedOriginal
from copista_plugins.report.record import FinishedRun

_FINEST, _COARSE, _MOST_LEVELS = 72, 12, 10
_ANCHORS, _DOTS, _MOST_SEARCHED = 25, 400, 100_000


def boundary_slice(
    run: FinishedRun, names: Sequence[str], original: BudgetedOriginal | None, rng: np.random.Generator
) -> dict[str, Any]:
    """Grids hold positions in "labels", a row for each value of y, and None where a constraint is broken."""
    space, (typical, _) = run.space, run.typical(2_000, rng)
    plane = [space.names.index(name) for name in names]
    anchor = _anchor(run, typical, plane)
    steps = min(math.isqrt(original.remaining // 2), _FINEST) if original else _FINEST
    axes = [_axis(space, at, typical[:, at], steps) for at in plane]
    points = _grid(anchor, plane, axes)
    allowed, labels = space.allows(points), dict[Any, int]()

    def coded(said: Array) -> list[int]:
        return [labels.setdefault(label, len(labels)) for label in said.tolist()]

    def grid(said: Array) -> Any:
        cells = np.full(len(points), None)
        cells[allowed] = coded(said)
        return cells.reshape(len(axes[1]), -1).tolist()

    if len(run.labels) <= _MOST_LEVELS:  # the same colours in every slice, while there are enough
        coded(run.labels)
    figures: dict[str, Any] = {"copy": grid(run.predict(points[allowed])), "original": None, "dots": []}
    if original and allowed.any():
        figures["original"] = grid(original.labels(points[allowed]))
    else:
        places, said = _nearest(run, anchor, plane, axes)
        figures["dots"] = [[*place, code] for place, code in zip(places.round(2).tolist(), coded(said), strict=True)]
    for key, at, values in zip("xy", plane, axes, strict=True):
        column = space.columns[at]
        figures[key] = {"name": column.name, "type": column.type, "values": [_shown(column, value) for value in values]}
    held = {column.name: _shown(column, anchor[at]) for at, column in enumerate(space.columns) if at not in plane}
    return {**figures, "held": held, "labels": list(labels)}


def _anchor(run: FinishedRun, typical: Points, plane: list[int]) -> Array:
    """Of the most ordinary points, the one whose slice the copy divides most evenly."""
    middle = run.space.quantile(np.full((1, typical.shape[1]), 0.5))
    ordinary = typical[np.argsort(_distances(run.space, typical, middle[0], plane))[:_ANCHORS]]
    axes = [_axis(run.space, at, typical[:, at], _COARSE) for at in plane]
    commonest = [pd.Series(run.predict(_grid(point, plane, axes))).value_counts().max() for point in ordinary]
    return np.asarray(ordinary[np.argmin(commonest)])


def _distances(space: Space, points: Points, anchor: Array, plane: list[int]) -> Array:
    """How far each point is from the plane through the anchor."""
    projected = np.tile(anchor, (len(points), 1))
    projected[:, plane] = points[:, plane]
    return space.distance(points, projected)


def _axis(space: Space, at: int, values: Array, steps: int) -> Array:
    """The commonest levels, or even steps across all but the outer hundredths of the values."""
    alone = Space((space.columns[at],))
    if isinstance(column := space.columns[at], Leveled):
        return np.sort(np.argsort(-column.shares, kind="stable")[: min(steps, _MOST_LEVELS)]).astype(float)
    assert isinstance(column, Ordered)
    ordinary = values[alone.on_line(values[:, None])[:, 0]]
    low, high = np.quantile(ordinary, [0.01, 0.99]) if len(ordinary) else (0, 0)
    if low == high:
        low, high = column.line.low, column.line.high
    return np.unique(alone.snap(np.linspace(low, high, steps)[:, None]))


def _grid(anchor: Array, plane: list[int], axes: list[Array]) -> Points:
    points = np.tile(anchor, (len(axes[0]) * len(axes[1]), 1))
    points[:, plane] = np.column_stack([values.ravel() for values in np.meshgrid(*axes)])
    return points


def _nearest(run: FinishedRun, anchor: Array, plane: list[int], axes: list[Array]) -> tuple[Array, Array]:
    """The stored synthetic answers nearest to the plane: their places on it, counted in grid steps, and labels."""
    points, answers = run.answered
    synthetic = np.flatnonzero(~answers.real)[-_MOST_SEARCHED:]
    points = points[synthetic]
    places = np.empty((len(points), 2))
    for side, (at, values) in enumerate(zip(plane, axes, strict=True)):
        places[:, side] = np.interp(points[:, at], values, np.arange(len(values)), left=np.nan, right=np.nan)
        if isinstance(run.space.columns[at], Leveled):
            places[~np.isin(points[:, at], values), side] = np.nan
    order = np.argsort(_distances(run.space, points, anchor, plane), kind="stable")
    order = order[~np.isnan(places[order]).any(axis=1)][:_DOTS]
    return places[order], answers.label.to_numpy(dtype=object)[synthetic[order]]


def _shown(column: Column, value: float) -> Any:
    if np.isnan(value):
        return None
    if isinstance(column, Leveled):
        return column.values[int(value)]
    if column.type == "date":
        return str(pd.Timestamp(value, unit="s")).removesuffix(" 00:00:00")
    return int(value) if column.type == "integer" else float(value)
