"""The rows on which an export is checked: fresh ones, and those where a wrong file would show first."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd

from copista import Model, Space
from copista.features import canonical_text
from copista.forms import Fitted, Rules, Trees
from copista.plugin import Array, Column, Export, Leveled, Points
from copista_plugins.exporters.checking.tree_edges import columns_in, threshold_points

_ORDINARY_ROWS = 800
_ODD_ROWS = 200
_BOUNDARY_PAIRS = 200
_HALVINGS = 8


def fresh_points(space: Space, fitted: Fitted) -> Points:
    """Draws from the space. Some are uniform, with missing values even where the space has none.

    Those also have zeros in the inputs of derived columns, so that some divide by zero.
    """
    rng = np.random.default_rng(0)
    odd = space.draw(_ODD_ROWS, rng, "uniform")
    for position in sorted({at for derived in fitted.encoder.derived for at in columns_in(derived.expression)}):
        odd[rng.random(len(odd)) < 0.3, position] = 0
    odd[rng.random(odd.shape) < min(0.3, 2 / len(space.columns))] = np.nan
    return np.concatenate([space.draw(_ORDINARY_ROWS, rng), odd])


def edge_points(model: Model) -> Points:
    """Points on both sides of the thresholds of trees or rules, or of the boundary of any other form."""
    space, fitted, rng = model.space, model.fitted, np.random.default_rng(1)
    if isinstance(fitted.form, Trees | Rules):
        return threshold_points(Export(model, Path()), rng)
    start, end = space.draw(_BOUNDARY_PAIRS, rng), space.draw(_BOUNDARY_PAIRS, rng)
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
