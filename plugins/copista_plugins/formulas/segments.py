"""Moves that give some rows a formula of their own: a segment with its own weights, or one fixed answer."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

import numpy as np

from copista.plugin import Array
from copista_plugins.formulas.fitting import Fit
from copista_plugins.formulas.grids import Grid
from copista_plugins.formulas.linear import Linearised, Move
from copista_plugins.formulas.nodes import Column, Node, Sum, Switch, add, constant, is_constant
from copista_plugins.formulas.splits import Bins
from copista_plugins.formulas.survey import Survey
from copista_plugins.formulas.trees import cloned, replaced, shared_nodes, walk

_MOST_SEGMENTS, _MOST_CONSTANTS = 6, 150
_LEAST_ROWS = 6  # that a fixed answer must put right
_MOST_CONDITIONS, _MOST_CROSSED = 3, 8


def new_segments(linear: Linearised, survey: Survey, bins: Bins) -> Iterator[Move]:
    """The terms of a sum, with or without its tables, once for each side of a condition or each cell of a table."""
    fit, shared = linear.fit, shared_nodes(linear.fit.root)
    for node in fit.tape.nodes:
        varying = [term for term in node.children if not is_constant(term)] if isinstance(node, Sum) else []
        for terms in dict.fromkeys((tuple(term for term in varying if term.children), tuple(varying))):
            if not any(one in shared and len(one.constants) for term in terms for one in walk(term)):
                yield from _segments_of(linear, node, list(terms), survey, bins)


def _segments_of(linear: Linearised, node: Node, terms: list[Node], survey: Survey, bins: Bins) -> Iterator[Move]:
    fit, inner = linear.fit, [one for term in terms for one in walk(term)]
    places = [fit.tape.places[one] for one in inner if len(one.constants) and not isinstance(one, Column)]
    if not places or not linear.gradients[node].any():
        return
    vectors = np.vstack([linear.gradients[node], *(linear.jacobian[place] for place in places)])
    gains, condition_of = bins.best_conditions(vectors, linear.residuals)
    found = [condition_of(int(at)) for at in np.argsort(-gains)[:4]]
    for grid in (*found, *survey.grids.values(), *_halves(survey)):
        if 1 < grid.count <= _MOST_SEGMENTS and (grid.count - 1) * len(vectors) <= _MOST_CONSTANTS:
            own = np.concatenate([vectors * rows for rows in fit.sample.indicators(grid)[1:]])
            yield Move("segment", linear.regression(own)[0], len(own), partial(_segmented, fit.root, node, terms, grid))


def widest_division(linear: Linearised, survey: Survey) -> Grid | None:
    """The levels of one or two inputs, between which all of a formula's constants differ the most."""

    def explained(grid: Grid) -> float:
        rows = linear.fit.sample.indicators(grid)[1:]
        return float(linear.regression(np.concatenate([linear.jacobian * own for own in rows]))[0] / len(rows) ** 0.5)

    grids = [grid for input, grid in survey.grids.items() if input.levels and grid.count <= _MOST_SEGMENTS]
    pairs = [first.crossed(second)[0] for first, second in combinations(grids[:_MOST_CROSSED], 2)]
    options = [grid for grid in pairs if grid.count <= _MOST_SEGMENTS] or grids
    return max(options, key=explained, default=None)


def _halves(survey: Survey) -> Iterator[Grid]:
    """Each cut and each cell of a table against the rest, as its column may have both a table and a segment."""
    for grid in survey.grids.values():
        if 2 < grid.count <= 3 * _MOST_SEGMENTS:
            yield from (grid.merged(np.arange(grid.count) == cell) for cell in range(grid.count))


def _segmented(root: Node, node: Node, terms: list[Node], grid: Grid) -> Node:
    cases = [add(constant(0), *map(cloned, terms)) for _ in range(grid.count)]
    kept = [child for child in node.children if child not in terms]
    return replaced(root, {node: add(*kept, Switch(grid=grid, children=cases))})


def with_fixed_answer(fit: Fit, bins: Bins) -> Node | None:
    """The formula with one answer for all the rows of a condition, if that is the commonest of those that it misses."""
    answers = fit.sample.answers
    values, counts = np.unique(answers[fit.is_missed], return_counts=True)
    if not len(counts) or counts.max() < _LEAST_ROWS:
        return None
    value = values[counts.argmax()]
    wanted, unwanted = fit.is_missed & (answers == value), answers != value
    region: Grid = Grid((), np.ones((), dtype=np.intp))
    for _ in range(_MOST_CONDITIONS):
        region = region.where_both(_purest(bins, wanted, unwanted))
        inside = fit.sample.cells(region) == 1
        wanted, unwanted = wanted & inside, unwanted & inside
        if wanted.sum() < max(_LEAST_ROWS, counts.max() / 4) or region.count < 2:
            return None
        if not unwanted.any():
            return Switch(grid=region, children=[fit.root, constant(value)])
    return None


def _purest(bins: Bins, wanted: Array, unwanted: Array) -> Grid:
    """The condition that tells the most about the wanted rows, as in Quinlan's FOIL."""
    best, found = -np.inf, Grid((), np.ones((), dtype=np.intp))
    for axis, counts, _ in bins.sums(np.array([wanted, unwanted], dtype=float), np.ones(len(wanted))):
        slots = np.arange(axis.size)
        orders = [np.argsort(counts[:, 1] / (counts.sum(axis=1) + 1e-9) + (counts[:, 0] == 0), kind="stable")]
        if not axis.input.levels:
            orders = [slots, slots[::-1], *([np.roll(slots, 1), np.roll(slots[::-1], -1)] * axis.input.has_missing)]
        for order in orders:
            good, bad = counts[order].cumsum(axis=0).T
            gains = (
                good * np.log((good + 1e-9) / (good + bad + 1e-9) * (good[-1] + bad[-1]) / good[-1]) * (1 + (bad == 0))
            )
            if gains.max() > best:
                best, found = gains.max(), Grid.of(axis).merged(np.argsort(order) <= gains.argmax())
    return found
