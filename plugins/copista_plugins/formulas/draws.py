"""Rows that reach the parts of a formula which ordinary rows seldom do."""

from collections.abc import Iterable

import numpy as np

from copista.plugin import Array, Points, Run
from copista_plugins.formulas.grids import Axis, Grid
from copista_plugins.probing import redrawn

# Shares of the cells of a spread row. The rest come from the reference.
_EVEN_SHARE, _END_SHARE, _SLOT_SHARE = 0.3, 0.02, 0.5
_SKEWED_SHARE = 0.3  # of the rows


def spread_rows(run: Run, size: int, grids: Iterable[Grid] = ()) -> Points:
    """Up to `size` rows over the whole of the ranges, and evenly over the bands and levels of the grids."""
    space, rng = run.space, run.rng
    count = 2 * size
    rows = run.reference.draw(count, rng)
    count = len(rows)
    rows = redrawn(rows, space.draw(count, rng, "uniform"), 2 * _EVEN_SHARE * rng.random((count, 1)), rng)
    # The greatest of several terms is small only where all of them are.
    skewed = rng.random((count, len(space.columns))) ** rng.choice([0.4, 2.5, 6.0], (count, 1))
    absent = np.array([column.missing for column in space.columns])
    skewed_rows = space.quantile(absent + (1 - absent) * skewed)
    is_skewed = (rng.random((count, 1)) < _SKEWED_SHARE) & space.on_line(skewed_rows) & (rng.random(rows.shape) < 0.9)
    rows = np.where(is_skewed, skewed_rows, rows)
    ends = space.quantile(rng.choice([0.0, 1.0 - 1e-12], rows.shape), "uniform")
    rows = redrawn(rows, ends, _END_SHARE, rng)
    for axis in {axis.input: axis for grid in grids for axis in grid.axes if axis.input.divisor is None}.values():
        chosen = rng.random(count) < _SLOT_SHARE
        rows[chosen, axis.input.position] = values_in(axis, rng.integers(axis.size, size=chosen.sum()), rng)
    return allowed(run, rows)[:size]


def values_in(axis: Axis, slots: Array, rng: np.random.Generator) -> Array:
    """A random value in each of these slots."""
    input = axis.input
    if input.levels:
        return np.asarray(axis.examples[slots])
    edges = np.array([input.low, *axis.cuts, input.high + input.step, np.nan, np.nan])
    values = edges[slots] + rng.random(len(slots)) * (edges[slots + 1] - edges[slots])
    return np.asarray(np.floor(values / input.step) * input.step if input.step else values)


def neighbours(run: Run, rows: Points, size: int) -> Points:
    """Up to `size` rows, each one of these with some cells drawn afresh. They tell which cells make a formula wrong."""
    others = spread_rows(run, size)
    chosen = rows[run.rng.integers(len(rows), size=len(others))]
    changed = redrawn(chosen, others, run.rng.uniform(0.1, 0.6, (len(others), 1)), run.rng)
    return allowed(run, run.space.perturb(changed, 0.1 * run.rng.random(len(changed)) ** 2, run.rng))


def allowed(run: Run, rows: Points) -> Points:
    """The rows made valid, without those that the space rules out."""
    rows = run.space.snap(rows)
    return np.asarray(rows[run.space.allows(rows)])
