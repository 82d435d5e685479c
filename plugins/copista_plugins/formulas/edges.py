"""Locate the cuts of a formula's tables by bisection, and find rows that bear out each cell and each cut."""

from collections.abc import Iterator

import numpy as np

from copista import Space
from copista.plugin import Array, Ordered, Points
from copista_plugins import probing
from copista_plugins.formulas.fitting import Fit
from copista_plugins.formulas.grids import Input
from copista_plugins.formulas.nodes import Node, Switch, Table
from copista_plugins.formulas.repairs import cuts_of
from copista_plugins.formulas.sample import Sample
from copista_plugins.formulas.survey import Survey, cut_between
from copista_plugins.formulas.trees import evaluated, replaced
from copista_plugins.probing import AnswerLog, Probe, with_value
from copista_plugins.probing.round_numbers import finer_question

_TRIED_ROWS = 300
_CLEAR = 4.0  # tolerances, by which the two sides of a cut must differ
_MOST_STEPS = 60
_RATIO_PRECISION = 1e-7


def located(fit: Fit, survey: Survey, log: AnswerLog) -> Node:
    """The formula with each cut at its exact place, which the survey then knows."""
    root, cuts = fit.root, list(cuts_of(fit.root))
    axes = [node.grid.axes[at] for node, at, _ in cuts]
    unknown = [
        turn
        for turn, (_, _, cut) in enumerate(cuts)
        if axes[turn].cuts[cut] not in survey.cuts.get(axes[turn].input, ())
    ]
    for turn, found in zip(unknown, log.run(_bisection(fit, *cuts[turn], log.space) for turn in unknown), strict=True):
        node, at, cut = list(cuts_of(root))[turn]
        axis = node.grid.axes[at]
        lowest, highest = [-np.inf, *axis.cuts, np.inf][cut : cut + 3 : 2]
        if found is not None and lowest < found < highest:
            survey.cuts.setdefault(axis.input, set()).add(found)
            root = replaced(root, {node: node.but(grid=node.grid.with_cut(at, cut, found))})
    return root


def moved(points: Points, input: Input, values: float | Array, space: Space) -> Points:
    """The points, with the input as near to these values as it can be."""
    cells = values if input.divisor is None else values * points[:, input.divisor]
    return space.snap(with_value(points, input.position, np.asarray(cells)))


def _bisection(fit: Fit, node: Table | Switch, at: int, cut: int, space: Space) -> Probe[float | None]:
    """An answer is on the side of the cut whose value of the formula it is nearer to."""
    axis, sample = node.grid.axes[at], fit.sample
    input, here = axis.input, axis.cuts[cut]
    ends = [-np.inf, *axis.cuts, np.inf][cut : cut + 3 : 2]
    as_upper, as_lower = (replaced(fit.root, {node: node.but(grid=node.grid.with_cut(at, cut, end))}) for end in ends)

    def sides(points: Points) -> Array:
        rows = Sample(points, np.zeros(len(points)), sample.ending)
        return np.clip([evaluated(as_lower, rows), evaluated(as_upper, rows)], sample.ending.floor, sample.ending.cap)

    values = sample.values(input)
    is_telling = (np.ptp(sides(sample.points), axis=0) > _CLEAR * sample.ending.tolerance) & ~fit.is_missed
    below, above = values[is_telling & (values < here)], values[is_telling & (values >= here)]
    if not len(below) or not len(above):
        return None
    low, high = float(below.max()), float(above.min())
    starts = sample.points[is_telling][np.argsort(np.abs(values[is_telling] - here))[:_TRIED_ROWS]]
    column = space.columns[input.position]
    assert isinstance(column, Ordered)
    for _ in range(_MOST_STEPS):
        if input.divisor is None:
            value = probing.Grid.of(column).next_question(low, high)
        else:
            value = finer_question(low, high, 6) if high - low > _RATIO_PRECISION * abs(high) else None
        if value is None:
            break
        points = moved(starts, input, value, space)
        reached, expected = input.of(points), sides(points)
        is_usable = (np.ptp(expected, axis=0) > _CLEAR * sample.ending.tolerance) & (low < reached) & (reached < high)
        if not len(usable := np.flatnonzero(is_usable & space.allows(points))):
            break
        row = usable[np.abs(reached[usable] - value).argmin()]
        ((answer,),) = yield points[[row]]
        if np.isnan(answer):
            starts = np.delete(starts, row, axis=0)
        elif np.abs(expected[:, row] - answer).argmin():
            high = float(reached[row])
        else:
            low = float(reached[row])
    return cut_between(input, low, high)


def at_cuts(root: Node, rows: Points, space: Space, rng: np.random.Generator) -> Points:
    """Each of the rows, with one input moved to the last value below a cut or to the first above it."""
    cuts = [(node.grid.axes[at].input, node.grid.axes[at].cuts[cut]) for node, at, cut in cuts_of(root)]
    chosen = rng.integers(2 * len(cuts), size=len(rows)) if cuts else np.full(len(rows), -1)
    for at, (input, value) in enumerate(cuts):
        for side, points in enumerate(pair_at(rows, input, value, space)):
            rows = np.where((chosen == 2 * at + side)[:, None], points, rows)
    return rows


def pair_at(rows: Points, input: Input, cut: float, space: Space) -> Iterator[Points]:
    """The rows just below a cut, and then just above it."""
    column = space.columns[input.position]
    assert isinstance(column, Ordered)
    grid = probing.Grid.of(column)
    cells = np.full(len(rows), cut) if input.divisor is None else cut * rows[:, input.divisor]
    nearest = grid.positions(np.nan_to_num(cells))
    first = nearest + (input.of(with_value(rows, input.position, grid.values(nearest))) < cut)
    return (space.snap(with_value(rows, input.position, grid.values(first - back))) for back in (1, 0))
