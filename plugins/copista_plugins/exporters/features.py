"""An encoder's blocks over raw values, as two kinds of step: scale a number, or look a value up."""

from typing import Any

import attrs
import numpy as np

from copista import InputError, Model
from copista.forms import Block, Encoder, Indicators, Scaled
from copista.plugin import Array, Leveled
from copista_plugins.exporters.values import Input, derived_inputs, inputs

LARGEST = float(np.finfo(np.float32).max)
OTHER, MISSING, FIRST_KEY = range(3)
"""The rows of a `Table`."""


@attrs.frozen
class Number:
    """One feature: a number, shifted and scaled."""

    source: Input
    start: int
    """The position of its feature."""
    block: Scaled


@attrs.frozen(eq=False)
class Table:
    """One or more features, which are looked up by a column's value."""

    source: Input
    start: int
    """The position of its first feature."""
    keys: tuple[Any, ...]
    rows: Array
    """The features for any other value, for a missing one, and then for each key."""
    codes: Array
    """For each row, a cell of a point that selects it."""


def steps(model: Model) -> list[Number | Table]:
    """One step for each block of the copy's encoder."""
    found, start = [], 0
    sources = inputs(model) + derived_inputs(model)
    for block in model.fitted.encoder.blocks:
        if block.width:
            found.append(_step(sources[block.column], start, block))
        start += block.width
    return found


def by_feature(found: list[Number | Table]) -> list[tuple[Number | Table, int]]:
    """For each feature, its step and its position among that step's features."""
    return [(step, at) for step in found for at in range(1 if isinstance(step, Number) else step.rows.shape[1])]


def _step(source: Input, start: int, block: Block) -> Number | Table:
    column = source.column
    keys: tuple[Any, ...]
    if isinstance(column, Leveled) and column.type == "constant":
        always_missing = column.values[0] != column.values[0]
        keys, points = (), [np.nan if always_missing else 0, np.nan if column.missing else 0]
    elif isinstance(column, Leveled):
        keys, points = column.values, [np.nan, np.nan, *range(len(column.values))]
    elif isinstance(block, Indicators):
        keys = tuple(dict.fromkeys(value for value in block.values if value is not None))
        points = [np.inf, np.nan, *keys]
    elif isinstance(block, Scaled):
        return Number(source, start, block)
    else:
        raise InputError(f'column "{column.name}" has no levels, so a lookup on it cannot be exported')
    alone = Encoder((attrs.evolve(block, column=0),))
    codes = np.array(points, dtype=float)
    return Table(source, start, keys, alone.encode(codes[:, None]), codes)
