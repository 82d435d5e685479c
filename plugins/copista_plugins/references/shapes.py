"""The shapes that a column of numbers may have when only its range is known, and how likely each is.

A shape is a distribution on [0, 1], which is then stretched over the range. How often each kind of shape goes with
each kind of range was counted on generated and public tables, which tests/benchmarks/fit_shapes.py repeats.
"""

from functools import cache

import numpy as np
from scipy.special import betainc, ndtr

from copista.plugin import Array, Ordered

EACH = 16
"""The number of shapes of each kind."""
GRID: Array = np.concatenate([[0, 0], np.geomspace(1e-4, 0.05, 40), np.linspace(0.06, 1, 95), [1]])
"""The places in the range at which a shape is tabulated. Each end is there twice, since a spike may stand on it."""

# Each is a log-normal curve that is cut off at both ends. The bounds are for its skew, and for how many standard
# deviations of the underlying normal lie below the range's middle row and above it. What is cut off becomes a spike.
_CURVES = {
    "bell": ((-0.15, 0.25), (2.0, 4.0), (2.3, 4.0)),
    "leaning high": ((-0.9, -0.15), (2.5, 4.0), (0.0, 3.5)),
    "leaning low": ((0.2, 0.6), (1.2, 3.5), (2.8, 4.5)),
    "long tail": ((0.6, 1.3), (1.2, 3.5), (3.0, 4.5)),
    "spike and tail": ((0.3, 1.2), (-2.6, 1.0), (3.0, 4.0)),
}
KINDS = ("broad", *_CURVES)

PERCENTAGES = {
    "either sign": (6, 84, 2, 5, 1, 2),
    "few from zero": (12, 7, 4, 48, 11, 18),
    "from zero": (7, 14, 1, 31, 12, 35),
    "narrow": (20, 51, 5, 20, 1, 2),
    "rescaled": (23, 40, 4, 19, 6, 8),
    "very wide": (9, 18, 1, 45, 25, 2),
    "wide": (18, 33, 5, 41, 1, 2),
}
"""For each kind of range, how often each of `KINDS` was the closest."""
_FEW, _WIDE, _VERY_WIDE = 20, 6, 30


def kind_of_range(column: Ordered) -> str:
    """A key of `PERCENTAGES`. A positive range is wide if its top is many times its bottom.

    A range from 0 to 1, or one that is even about 0, was chosen and not observed, so it tells nothing of a tail.
    """
    line = column.line
    if line.low == -line.high or (line.low, line.high, line.step) == (0, 1, 0):
        return "rescaled"
    if line.low < 0:
        return "very wide" if line.high > -_WIDE * line.low else "either sign"
    if line.low == 0:
        return "few from zero" if line.step and line.high <= _FEW else "from zero"
    ratio = line.high / line.low
    return "narrow" if ratio < _WIDE else "wide" if ratio < _VERY_WIDE else "very wide"


def chances(column: Ordered) -> Array:
    """The probability of each of the `shapes`, for this column."""
    percentages = np.repeat(PERCENTAGES[kind_of_range(column)], EACH)
    return np.asarray(percentages / percentages.sum())


@cache
def shapes() -> Array:
    """A row for each shape, kind after kind: the share of the values that lie below each place of `GRID`."""
    rng = np.random.default_rng(0)

    def spread(low: float, high: float) -> Array:
        return low + (high - low) * (rng.permutation(EACH)[:, None] + 0.5) / EACH

    below = [betainc(spread(0.6, 2.2), spread(0.6, 2.2), GRID)]
    for bounds in _CURVES.values():
        skew, down, up = (spread(*pair) for pair in bounds)
        bottom, top = np.exp(-skew * down), np.exp(skew * up)
        below.append(ndtr(np.log(bottom + GRID * (top - bottom)) / skew))
    table = np.concatenate(below)
    table[:, 0], table[:, -1] = 0, 1
    return table
