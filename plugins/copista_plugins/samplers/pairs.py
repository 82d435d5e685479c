"""Pairs of points that have a boundary between them."""

import numpy as np

from copista.plugin import Array, Labels


def opposed(labels: Labels, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Positions of `size` random points, and for each a random point of another label. There must be two labels."""
    order, counts = np.argsort(labels, kind="stable"), np.bincount(labels)
    start = rng.integers(len(labels), size=size)
    own = labels[start]
    # In sorted order, the other labels are those that follow a label's own stretch, round to its beginning.
    end = (np.cumsum(counts)[own] + rng.integers(len(labels) - counts[own])) % len(labels)
    return start, order[end]
