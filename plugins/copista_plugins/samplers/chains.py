"""Draw points in which whole runs of neighbouring columns move together.

Many tables measure one thing in several ways, in adjacent columns. Their rows then lie in a thin sheet, which draws
with moderate correlations seldom reach. Trees do not show where the sheet is, so each point tries another.
"""

import numpy as np

from copista import Space
from copista.plugin import Array, Ordered

_SHARE = 0.6  # of the points
_LEAST_LINKED = 0.4  # the chance that a column follows its neighbour is drawn for each point, from here up to 1
_SIZES = 0.98 - 0.3 * np.linspace(0, 1, 50, dtype=np.float32) ** 1.5
_STRENGTHS = np.outer(np.array([1, 1, 1, 1, -1], np.float32), _SIZES).ravel()  # equally likely correlations


def chain_columns(scores: Array, space: Space, rng: np.random.Generator) -> None:
    """Draw the ordered columns again in some rows of normal scores, so that each may follow the one before it."""
    columns, size = [at for at, one in enumerate(space.columns) if isinstance(one, Ordered)], int(_SHARE * len(scores))
    chances, previous = rng.uniform(_LEAST_LINKED, 1, size), rng.standard_normal(size, np.float32)
    for at in columns:
        strengths = rng.choice(_STRENGTHS, size) * (rng.random(size) < chances)
        previous = strengths * previous + np.sqrt(1 - strengths**2) * rng.standard_normal(size, np.float32)
        scores[:size, at] = previous
