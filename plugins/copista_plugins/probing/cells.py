"""Compare and change single cells of points."""

import numpy as np

from copista.plugin import Array, Points


def differ(first: Array, second: Array) -> Array:
    """Which cells differ. Two missing values are the same."""
    return np.asarray((first != second) & ~(np.isnan(first) & np.isnan(second)))


def keys(points: Points) -> list[bytes]:
    """Bytes that are equal for equal points."""
    # Adding 0 drops the sign of -0.0, and NaN has many bit patterns.
    plain = np.where(np.isnan(points), np.inf, points + 0.0)
    return [row.tobytes() for row in plain]


def with_value(points: Points, column: int, values: float | Array) -> Points:
    """A copy of the points with one column replaced. An infinite value stands for a missing one."""
    changed = points.copy(order="K")
    changed[:, column] = np.where(np.isinf(values), np.nan, values)
    return changed


def redrawn(points: Points, others: Points, share: float | Array, rng: np.random.Generator) -> Points:
    """The points, with each cell taken from `others` with probability `share`.

    `points` may be one point, and `share` may have an entry for each column.
    """
    return np.where(rng.random(others.shape) < share, others, points)
