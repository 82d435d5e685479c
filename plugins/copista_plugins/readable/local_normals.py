"""Points that resemble the user's rows, on which a small copy is fitted.

A small copy is wrong in many places, and is best where its points are densest. So it wants points that keep close to
the traffic. The reference "near-rows" must also cover what the rows happen to lack, and small trees that are fitted to
its points are less faithful on real rows.
"""

import numpy as np
from scipy.spatial.distance import cdist

from copista import Space
from copista.forms import Encoder
from copista.plugin import Array, Points

_NEIGHBOURS = (12, 40, 150)
_MOST_ROWS = 2_000
_OWN = 0.2  # of a point's variance, the share that comes from its row
_INDEPENDENT = 0.1  # and the share that ignores how the columns vary together


def draw_near_rows(rows: Points, size: int, space: Space, encoder: Encoder, rng: np.random.Generator) -> Points:
    """Draws from normals fitted around each row, at several scales, then given the rows' own marginals.

    `encoder` gives the features in which rows are near or far.
    """
    rows = rows[rng.permutation(len(rows))[:_MOST_ROWS]]
    features = encoder.encode(rows)
    features /= np.where([np.isin(feature, (0, 1)).all() for feature in features.T], 1, features.std(axis=0) + 1e-9)
    nearest = np.argsort(cdist(features, features, "sqeuclidean"), axis=1, kind="stable")
    on_line = space.on_line(rows)
    numbers = np.where(on_line, rows, np.sum(rows, axis=0, where=on_line) / np.maximum(on_line.sum(axis=0), 1))
    each = -(-size // (len(rows) * len(_NEIGHBOURS)))
    moved, mixed = [], []
    for row in range(len(rows)):
        for count in _NEIGHBOURS:
            moved.append(_normal(numbers[row], numbers[nearest[row, :count]], each, rng))
            # Levels, missing and special values cannot be moved, so they come from the row or from a neighbour.
            others = rows[rng.choice(nearest[row, :count], each)]
            mixed.append(np.where(rng.random(others.shape) < 0.5, rows[row], others))
    points, drawn = np.concatenate(mixed), np.concatenate(moved)
    for at, movable in enumerate(space.on_line(points).T):
        if len(where := np.flatnonzero(movable)):
            marginal = np.sort(rows[on_line[:, at], at])
            positions = np.linspace(-0.5, len(marginal) - 0.5, len(where))
            points[where[np.argsort(drawn[where, at])], at] = np.interp(positions, np.arange(len(marginal)), marginal)
    return space.snap(points[rng.permutation(len(points))[:size]])


def _normal(row: Array, neighbours: Array, size: int, rng: np.random.Generator) -> Array:
    centre = neighbours.mean(axis=0)
    together = rng.standard_normal((size, len(neighbours))) @ (neighbours - centre) / np.sqrt(len(neighbours))
    apart = rng.standard_normal(together.shape) * neighbours.std(axis=0)
    noise = np.sqrt(_INDEPENDENT) * apart + np.sqrt(1 - _OWN - _INDEPENDENT) * together
    return np.asarray(centre + np.sqrt(_OWN) * (row - centre) + noise)
