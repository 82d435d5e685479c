"""The rows on which an export is checked: fresh ones, and those where a wrong file would show first."""

import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd

from copista import Model, Space
from copista.features import canonical_text
from copista.plugin import Array, Column, Leveled, Points
from copista.programs import Apply, Call, Cell, nodes_of
from copista_plugins.exporters.checking.edges import threshold_points

_ORDINARY_ROWS = 800
_ODD_ROWS = 200
_BOUNDARY_PAIRS = 200
_HALVINGS = 8


def fresh_points(model: Model) -> Points:
    """Draws from the space. Some are uniform, with missing values even where the space has none.

    Those also have zeros in the inputs of divisions, so that some divide by zero.
    """
    space, rng = model.space, np.random.default_rng(0)
    odd = space.draw(_ODD_ROWS, rng, "uniform")
    divisions = [node for node in model.program.nodes if isinstance(node, Call) and node.function == "/"]
    divisors = nodes_of(division.arguments[1] for division in divisions)
    for position in sorted({node.column for node in divisors if isinstance(node, Cell)}):
        if space.columns[position].type != "constant":
            odd[rng.random(len(odd)) < 0.3, position] = 0
    odd[rng.random(odd.shape) < min(0.3, 1 / len(space.columns))] = np.nan
    return np.concatenate([space.draw(_ORDINARY_ROWS, rng), odd])


def edge_points(model: Model) -> Points:
    """Points on both sides of the copy's thresholds, and of the boundary of a form that has none."""
    space, copy, rng = model.space, model.copy, np.random.default_rng(1)
    edges = threshold_points(model.program, space, rng)
    if all(node.form.kind == "trees" for node in model.program.nodes if isinstance(node, Apply)) or model.outputs:
        return edges
    start, end = space.draw(_BOUNDARY_PAIRS, rng), space.draw(_BOUNDARY_PAIRS, rng)
    apart = copy.predict(start) != copy.predict(end)
    start, end = start[apart], end[apart]
    for _ in range(_HALVINGS):
        middle = space.midpoint(start, end, rng)
        same = (copy.predict(middle) == copy.predict(start))[:, None]
        start, end = np.where(same, middle, start), np.where(same, end, middle)
    return np.concatenate([edges, start, end])


def cells(column: Column, values: Array) -> list[Any]:
    """A column of points as plain Python values. Every other missing level becomes an unlisted one."""
    if isinstance(column, Leveled):
        absent = [None, _unlisted(column.values)]
        levels = [None if pd.isna(level) else level for level in column.values]
        codes = enumerate(values.tolist())
        return [absent[row % 2] if math.isnan(code) else levels[int(code)] for row, code in codes]
    if column.type == "date":
        native: Any = {"format": "datetime", "pandas_dtype": None}
        moments = pd.DatetimeIndex(Space((attrs.evolve(column, **native),)).decode(values[:, None]).iloc[:, 0])
        return list(np.where(moments.isna(), np.array(None), moments.to_pydatetime()))
    return [None if math.isnan(value) else value for value in values.tolist()]


def _unlisted(levels: Sequence[Any]) -> Any:
    """If it can be, a level in other letter case: a file that ignores case will take it for that level."""
    if any(isinstance(level, str) for level in levels):
        listed = set(map(canonical_text, levels))
        near = (level.swapcase() for level in levels if isinstance(level, str))
        return next((text for text in near if canonical_text(text) not in listed), max(listed) + " (unlisted)")
    if all(isinstance(level, bool) or pd.isna(level) for level in levels):
        return None
    return min(set(range(len(levels) + 1)) - set(levels))
