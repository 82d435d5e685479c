"""Moves that give some rows a constant of their own: under a condition, or in a finer table."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import attrs
import numpy as np
from scipy import sparse

from copista.plugin import Array
from copista_plugins.formulas.grids import WHOLE, Axis, Grid
from copista_plugins.formulas.linear import Linearised, Move
from copista_plugins.formulas.nodes import Curve, Node, Switch, Table, is_constant
from copista_plugins.formulas.sample import Sample
from copista_plugins.formulas.survey import Survey
from copista_plugins.formulas.terms import Site
from copista_plugins.formulas.trees import replaced

_QUANTILES = np.concatenate([[0.003, 0.01, 0.02], np.linspace(0.04, 0.96, 24), [0.98, 0.99, 0.997]])
_MOST_CONDITIONS = 3  # that one move joins with "and"
_KEPT = 12  # regions, for each number of conditions
_MOST_STARTS = 160
_MOST_CELLS, _MOST_COMBINATIONS = 200, 5_000  # of a table


class Bins:
    """Every input in narrow bands or in levels, so that all conditions can be judged from a few sums."""

    def __init__(self, sample: Sample, survey: Survey) -> None:
        self.axes = []
        for input in survey.inputs:
            present = sample.values(input)[~np.isnan(sample.values(input))]
            cuts = set() if input.levels or not len(present) else set(np.quantile(present, _QUANTILES, method="higher"))
            known = np.array(sorted(survey.cuts.get(input, ())))
            # A cut that was located exactly takes the place of one that divides the sample in the same way.
            ranks = np.searchsorted(np.sort(present), [*cuts, *known])
            by_rank = {rank: float(cut) for rank, cut in zip(ranks, [*cuts, *known], strict=True) if rank}
            self.axes.append(Axis(input, tuple(sorted(by_rank.values()))))
        self._starts = np.cumsum([0, *(axis.size for axis in self.axes)])
        slots = np.array([axis.slots(sample.values(axis.input)) for axis in self.axes]) + self._starts[:-1, None]
        pointers = np.arange(0, slots.size + 1, len(self.axes))
        self._matrix = sparse.csc_array(
            (np.ones(slots.size), slots.T.ravel(), pointers), (self._starts[-1], len(sample))
        )

    def sums(self, vectors: Array, residuals: Array) -> Iterator[tuple[Axis, Array, Array]]:
        """For each axis: the vectors' products with the residuals, and their squares, by slot and by vector."""
        products, squares = self._matrix @ (vectors * residuals).T, self._matrix @ np.square(vectors).T
        for axis, start, end in zip(self.axes, self._starts, self._starts[1:], strict=False):
            yield axis, products[start:end], squares[start:end] + 1e-150

    def best_conditions(self, vectors: Array, residuals: Array) -> tuple[Array, Callable[[int], Grid]]:
        """For each vector, what dividing it in the best way would explain, and a function that gives that condition."""
        best = np.zeros(len(vectors))
        found: list[tuple[Axis, Array, Array, Array]] = []
        winners = np.zeros(len(vectors), dtype=np.intp)
        for axis, products, squares in self.sums(vectors, residuals):
            for order in _orders(axis, products / squares):
                below, weight = (np.take_along_axis(sums, order, 0).cumsum(axis=0) for sums in (products, squares))
                first = below**2 / weight
                second = (below[-1] - below) ** 2 / (weight[-1] * (1 + 1e-12) - weight)
                gains = first + second - first[-1]
                if axis.input.levels:
                    gains -= axis.size / len(residuals)  # what the free choice of levels explains by chance
                ends, each = gains.argmax(axis=0), np.arange(len(vectors))
                winners[gains[ends, each] > best] = len(found)
                best = np.maximum(best, gains[ends, each])
                found.append((axis, order, ends, first[ends, each] > second[ends, each]))

        def condition(at: int) -> Grid:
            axis, order, ends, is_first = found[winners[at]]
            return Grid.of(axis).merged((np.argsort(order[:, at]) <= ends[at]) == is_first[at])

        return best, condition


def _orders(axis: Axis, means: Array) -> list[Array]:
    """Orders of the slots, for each vector, such that a good condition takes the first few."""
    if axis.input.levels:
        return [np.argsort(means, axis=0)]
    slots = np.broadcast_to(np.arange(axis.size)[:, None], means.shape)
    return [slots, np.roll(slots, 1, axis=0)] if axis.input.has_missing else [slots]


@attrs.frozen(eq=False)
class _Region:
    """Some rows at a site, or within one cell of a table."""

    vector: Array
    conditions: Callable[[], Grid]
    build: Callable[[Grid], Node]
    constants: float


_EVERYWHERE = Grid((), np.ones((), dtype=np.intp))


def _cell(grid: Grid, cell: int) -> Grid:
    return grid.merged(np.arange(grid.count) == cell)


def _divided(root: Node, table: Table, condition: Grid) -> Node:
    """The formula in which the rows of a condition, all in one cell of a table, have a cell of their own."""
    if len(table.grid.inputs | condition.inputs) > _MOST_CONDITIONS:
        return root
    grid, old, holds = table.grid.crossed(condition)
    distinct, groups = np.unique(2 * old + holds, return_inverse=True)
    return replaced(root, {table: Table(grid=grid.merged(groups), constants=table.constants[distinct // 2])})


def _starts(linear: Linearised, sites: Sequence[Site], survey: Survey) -> list[_Region]:
    fit = linear.fit
    regions = [_Region(site.gradient, lambda: _EVERYWHERE, partial(site.with_table, fit.root), 2) for site in sites]
    finer = []
    for table in fit.tape.nodes:
        if isinstance(table, Table) and 0 < len(table.grid.axes) <= _MOST_CONDITIONS:
            for cell, rows in enumerate(fit.sample.indicators(table.grid)):
                vector = linear.gradients[table] * rows
                finer.append(_Region(vector, partial(_cell, table.grid, cell), partial(_divided, fit.root, table), 1))
    # Once a formula has a table for each of two conditions, neither alone shows that they act together.
    main = [site for site in sites if len(site.node.children) > 2 or site.node is fit.root]
    for site in main:
        for grid in survey.grids.values():
            for cell, rows in enumerate(fit.sample.indicators(grid) if grid.count <= 3 else ()):
                finer.append(
                    _Region(site.gradient * rows, partial(_cell, grid, cell), partial(site.with_table, fit.root), 2.5)
                )
    squares = np.square(linear.residuals)
    finer.sort(key=lambda region: -float(squares @ (region.vector != 0)))
    return regions + finer[:_MOST_STARTS]


def new_conditions(linear: Linearised, sites: Sequence[Site], survey: Survey, bins: Bins) -> Iterator[Move]:
    """Grow regions by one condition at a time."""
    regions, sample = _starts(linear, sites, survey), linear.fit.sample
    for _ in range(_MOST_CONDITIONS):
        gains, condition_of = bins.best_conditions(np.array([region.vector for region in regions]), linear.residuals)
        narrower = []
        for at in np.argsort(-gains)[:_KEPT]:
            region, condition = regions[at], condition_of(int(at))
            outer = region.conditions()
            if (
                not condition.axes
                or len(outer.inputs | condition.inputs) > _MOST_CONDITIONS
                or outer.cells.size * condition.cells.size > _MOST_COMBINATIONS
            ):
                continue
            constants = region.constants + 0.6 + condition.axes[0].input.levels / 20
            for side in (condition, _cell(condition, 0)):
                vector = region.vector * sample.cells(side)
                narrower.append(_Region(vector, partial(outer.where_both, side), region.build, constants))
        if not narrower:
            return
        explained = linear.explained_by_each(np.array([region.vector for region in narrower]))
        for region, share in zip(narrower, explained, strict=True):
            yield Move("condition", share, region.constants, partial(_built, region))
        regions = narrower[::2]


def _built(region: _Region) -> Node:
    return region.build(region.conditions())


def finer_tables(linear: Linearised, sites: Sequence[Site], survey: Survey, bins: Bins) -> Iterator[Move]:
    """A table by all the levels of an input, a table crossed with another input, and a curve for each of some cells."""
    fit = linear.fit
    for axis, products, squares in bins.sums(np.array([site.gradient for site in sites]), linear.residuals):
        if axis.input.levels and survey.grids.get(axis.input, WHOLE).count < axis.size:
            shares = (products**2 / squares).sum(axis=0)
            for at in np.argsort(-shares)[:2]:
                yield Move("levels", shares[at], axis.size, partial(sites[at].with_table, fit.root, Grid.of(axis)))
    for node in fit.tape.nodes:
        for grid in survey.grids.values():
            if isinstance(node, Table) and not is_constant(node) and not grid.inputs <= node.grid.inputs:
                count = node.grid.count * grid.count
                if (
                    count <= _MOST_CELLS
                    and len(node.grid.axes) < _MOST_CONDITIONS
                    and node.grid.cells.size * grid.cells.size <= _MOST_COMBINATIONS
                ):
                    cells, gradient = (
                        fit.sample.cells(node.grid) * grid.count + fit.sample.cells(grid),
                        linear.gradients[node],
                    )
                    shares = np.bincount(cells, gradient * linear.residuals) ** 2 / (
                        np.bincount(cells, gradient**2) + 1e-150
                    )
                    yield Move("cross", shares.sum(), count - node.grid.count, partial(_crossed, fit.root, node, grid))
            elif isinstance(node, Curve) and grid.count * len(node.constants) <= _MOST_CELLS / 2:
                own = linear.jacobian[fit.tape.places[node]]
                vectors = np.concatenate([own * rows for rows in fit.sample.indicators(grid)[1:]])
                yield Move(
                    "curves", linear.regression(vectors)[0], len(vectors), partial(_switched, fit.root, node, grid)
                )


def _crossed(root: Node, table: Table, other: Grid) -> Node:
    grid, old, _ = table.grid.crossed(other)
    return replaced(root, {table: Table(grid=grid, constants=table.constants[old])})


def _switched(root: Node, curve: Curve, grid: Grid) -> Node:
    return replaced(root, {curve: Switch(grid=grid, children=[curve.but() for _ in range(grid.count)])})
