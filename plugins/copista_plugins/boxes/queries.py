"""Choose the rows that teach a fit most about its boxes."""

import numpy as np
import pandas as pd

from copista import Space
from copista.forms import Link
from copista.plugin import Array, Ordered, Points, Run
from copista_plugins.boxes.conditions import thresholds_of
from copista_plugins.boxes.least_squares import Fit
from copista_plugins.boxes.masks import sizes

_POOL = 3  # points drawn for each that is chosen
_WIDENED_CELLS, _NEAR_MISSES, _AT_EDGE = 0.15, 0.3, 0.15
_NEIGHBOUR_SHARE, _KEPT_CELLS = 0.2, 0.7
_BESIDE = 0.005  # standard deviations
_LEAST_SLOPE = 0.01
_SKETCHES = 16


def new_points(fit: Fit, link: Link, run: Run, size: int) -> Points:
    """Up to `size` points that keep the constraints, and that the original has not been asked about."""
    if not size:
        return fit.data.points[:0]
    # Draws from the reference stand in for the chosen points that cannot be asked.
    points = np.concatenate([_chosen(fit, link, run, size), run.space.snap(run.reference.draw(2 * size, run.rng))])
    is_new = run.space.allows(points) & ~run.is_known(points) & ~pd.DataFrame(points).duplicated().to_numpy()
    return np.asarray(points[is_new][:size])


def _chosen(fit: Fit, link: Link, run: Run, size: int) -> Points:
    """Fresh draws, draws inside the smaller boxes, and neighbours of the rows that the fit is unsure of."""
    space, rng = run.space, run.rng
    pool = _widened(run.reference.draw(_POOL * size, rng), fit, space, rng)
    _move_into_boxes(pool[: len(pool) // 2], fit, space, rng)
    # Sorting exponential times, each at its own rate, draws without replacement in proportion to the rates.
    times = rng.exponential(size=len(pool)) / _slopes(fit, link, pool)
    points = pool[np.argsort(times, kind="stable")[:size]]
    neighbours = points[: int(_NEIGHBOUR_SHARE * size)]
    doubtful = fit.data.points[rng.choice(len(fit.data.points), len(neighbours), p=_doubts(fit, rng))]
    np.copyto(neighbours, doubtful, where=rng.random(doubtful.shape) < _KEPT_CELLS)
    return space.snap(points)


def _slopes(fit: Fit, link: Link, points: Points) -> Array:
    """How much an error in the sum of boxes matters at each point: little where a probability is near 0 or 1."""
    if link.function == "identity":
        return np.ones(len(points))
    chances = link.apply(fit.at(points))
    return np.asarray(np.sum(chances * (1 - chances), axis=1) + _LEAST_SLOPE)


def _widened(points: Points, fit: Fit, space: Space, rng: np.random.Generator) -> Points:
    """The points with some cells redrawn, so that rare levels and the narrow ranges between thresholds come up."""
    even = space.draw(len(points), rng, "uniform")
    on_line = space.on_line(even)
    for position, column in enumerate(space.columns):
        if isinstance(column, Ordered):
            edges = np.array([column.line.low, *sorted(thresholds_of(fit.terms, position)), column.line.high])
            values = np.interp(rng.uniform(0, len(edges) - 1, len(points)), np.arange(len(edges)), edges)
            np.copyto(even[:, position], values, where=on_line[:, position])
    return np.where(rng.random(points.shape) < _WIDENED_CELLS, space.snap(even), points)


def _move_into_boxes(points: Points, fit: Fit, space: Space, rng: np.random.Generator) -> None:
    """Give each point the cells that put a known row in a box. Some keep one of their own, and may just miss it.

    Others move to just beside one of the box's thresholds, which shows whether it should have the next one instead.
    """
    odds = 1 / sizes(fit.design.masks)
    counts = rng.multinomial(len(points), odds / odds.sum())
    for term, mask, own in zip(fit.terms, fit.design.masks, np.split(points, np.cumsum(counts)[:-1]), strict=True):
        if len(own) and (columns := sorted({one.column for one in term.box})):
            rows = rng.choice(np.flatnonzero(fit.data.masks.unpacked(mask)), len(own))
            known = fit.data.points[rows][:, columns]
            own[:, columns] = np.where(rng.random(known.shape) < _NEAR_MISSES / len(columns), own[:, columns], known)
            if edges := sorted(one for one in term.box if one.has_threshold):
                for at in np.flatnonzero(rng.random(len(own)) < _AT_EDGE):
                    edge = edges[rng.integers(len(edges))]
                    own[at, edge.column] = edge.threshold + rng.normal(0, _BESIDE * space.scales[edge.column])


def _doubts(fit: Fit, rng: np.random.Generator) -> Array:
    """Shares for the rows: high where the residual is large, or where a row alone decides some weight."""
    leverage = np.mean(fit.projected(rng.standard_normal((*fit.residuals.shape, _SKETCHES))) ** 2, axis=(1, 2))
    misfit = np.sum(fit.residuals**2, axis=1) + fit.variance / 100
    return np.asarray((leverage**3 / np.sum(leverage**3) + misfit / misfit.sum()) / 2)
