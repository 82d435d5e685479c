"""Find a column that the original counts in whole units, such as each started half hour or each full hundred."""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import Final

import numpy as np

from copista import Space
from copista.plugin import Array, Ordered, Points
from copista.programs import Cell, Round, evaluate
from copista_plugins import probing
from copista_plugins.formulas.grids import Input
from copista_plugins.probing import Probe, with_value

_CHECKED_SHARES = np.array([0.13, 0.37, 0.61, 0.89])  # of the range, at which the units are checked
_MODES: Final = ("up", "down", "half up", "half even")
_DECIMAL_SLACK = 1e-12  # in binary arithmetic, 0.6 / 0.2 is just under 3


def units_of(
    space: Space, input: Input, rows: Points, known: Mapping[float, float], step: float
) -> Probe[Round | None]:
    """How the column is rounded before it is used, if it is.

    `known` has the answers along the column from the first of the rows. `step` is that of the answers' own rounding.
    """
    column, answers = space.columns[input.position], dict(known)
    assert isinstance(column, Ordered)
    grid = probing.Grid.of(column)

    def narrowed(low: float, high: float, is_below: Callable[[float, float, float], bool]) -> Probe[float | None]:
        """The first value after a jump. `is_below` says from three answers whether it lies below the middle one."""
        while abs(answers[high] - answers[low]) > 1.5 * step:
            if (value := grid.next_question(low, high)) is None:
                return high
            answers[value] = (yield with_value(rows[:1], input.position, value))[0, 0]
            low, high = (low, value) if is_below(answers[low], answers[value], answers[high]) else (value, high)
        return None

    values = sorted(value for value in answers if column.line.low <= value <= column.line.high)
    steepest = max(pairwise(values[:-1]), key=lambda pair: abs(answers[pair[1]] - answers[pair[0]]))
    if (first := (yield from narrowed(*steepest, lambda a, b, c: abs(b - a) >= abs(c - b)))) is None:
        return None
    far = next((value for value in values if value > first and answers[value] != answers[first]), None)
    if far is None or (second := (yield from narrowed(first, far, lambda a, b, _: a != b))) is None:
        return None
    least = float(grid.step)
    unit = probing.simplest(second - first - least / 2, second - first + least / 2)
    if unit < 2 * least or not probing.looks_chosen(unit):
        return None

    starts = (column.line.low + _CHECKED_SHARES * (column.line.high - column.line.low)) // unit
    halves = grid.positions(unit * np.add.outer([*starts, first // unit], [0, 0.5, 1]))
    checked = np.unique(grid.values(halves[..., None] + [-1, 0, 1]).clip(column.line.low, column.line.high))
    points = with_value(np.repeat(rows, len(checked), axis=0), input.position, np.tile(checked, len(rows)))
    given = (yield points)[:, 0].reshape(len(rows), -1)
    options = _roundings(Cell(input.position), unit)
    return next((one for one in options if _explains(evaluate(one, points[: len(checked)]), given)), None)


def _roundings(cell: Cell, unit: float) -> Iterator[Round]:
    """An amount that is cut to a power of ten stays an amount. Anything else is priced by its number of units."""
    count, slacks = cell if unit == 1 else cell / unit, [0.0] if unit.is_integer() else [_DECIMAL_SLACK, 0.0]
    for slack in slacks:
        for mode in _MODES:
            is_amount = mode != "up" and math.log10(unit).is_integer()
            yield Round(cell, unit, mode, slack) if is_amount else Round(count, 1, mode, slack)


def _explains(rounded: Array, answers: Array) -> bool:
    """Whether each row of answers changes only where the rounded value does. A row with no answer shows nothing."""
    return not np.any((np.abs(np.diff(answers)) > 0) & (np.diff(rounded) == 0))
