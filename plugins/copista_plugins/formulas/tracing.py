"""A formula of broken lines: one for each sloped column, in each combination of the other columns' levels."""

import itertools
from functools import reduce

import numpy as np

from copista.plugin import Array, Points
from copista_plugins.formulas.broken_lines import trace
from copista_plugins.formulas.grids import WHOLE, Axis, Grid, Input
from copista_plugins.formulas.nodes import Node, Switch, add, constant
from copista_plugins.formulas.sample import Sample
from copista_plugins.formulas.survey import Survey
from copista_plugins.formulas.trees import evaluated
from copista_plugins.probing import AnswerLog, with_value

_MOST_CELLS, _MOST_SLOPED = 24, 3
_NEAR, _LEAST_NEAR = 20, 0.7  # tolerances, within which this share of a cell's rows must be


def traced(log: AnswerLog, survey: Survey, sample: Sample) -> tuple[Node, Points] | None:
    """The formula, and rows that hold its lines in place. None as soon as one cell's rows do not follow its lines."""
    sloped = survey.sloped
    grids = [Grid.of(Axis(one)) if one.levels else grid for one, grid in survey.grids.items() if one not in sloped]
    if not 0 < len(sloped) <= _MOST_SLOPED or np.prod([grid.count for grid in grids]) > _MOST_CELLS:
        return None
    if any(one.has_missing or one.units for one in sloped):
        return None
    cells = reduce(lambda first, second: first.crossed(second)[0], grids, WHOLE)
    cases, rows = [], []
    for cell in sample.indicators(cells):
        if not cell.any() or (found := _in_cell(log, sloped, sample[cell])) is None:
            return None
        cases.append(found[0])
        rows.append(found[1])
    return Switch(grid=cells, children=cases), np.concatenate(rows)


def _in_cell(log: AnswerLog, sloped: list[Input], sample: Sample) -> tuple[Node, Points] | None:
    row = _far_from_limit(log, sloped, sample)
    traces = [one for one in log.run(trace(input, row, sample.ending) for input in sloped) if one]
    if len(traces) < len(sloped):
        return None
    lines = add(*(one.formula() for one in traces))
    start = Sample(row[None], log.ask(row[None])[:, -1], sample.ending)
    formula = add(constant(float((start.answers - evaluated(lines, start))[0])), lines)
    if np.mean(np.abs(sample.residuals(evaluated(formula, sample))) < _NEAR * sample.ending.tolerance) < _LEAST_NEAR:
        return None
    rows = [with_value(np.tile(row, (len(one.values), 1)), one.input.position, one.values) for one in traces]
    return formula, np.concatenate(rows)


def _far_from_limit(log: AnswerLog, sloped: list[Input], sample: Sample) -> Array:
    """A corner of the sloped columns, from which a floor or a cap hides as little of each as possible."""
    corners = np.tile(sample.points[0], (2 ** len(sloped), 1))
    corners[:, [one.position for one in sloped]] = list(itertools.product(*((one.low, one.high) for one in sloped)))
    answers = log.ask(corners)[:, -1] * (1 if sample.ending.cap == np.inf else -1)
    return np.asarray(corners[np.nan_to_num(answers, nan=-np.inf).argmax()])
