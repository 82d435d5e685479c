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
    "spike and hump": ((0.01, 1.0), (1.5, 3.5), (2.2, 3.6)),
}
KINDS = ("broad", *_CURVES)
_SPIKE_SCORES = (-1.0, 2.4)  # the normal scores of the least and the greatest share of a spike that stands apart

PERCENTAGES = {
    "either sign": (6, 84, 3, 5, 1, 1, 1),
    "few": (58, 25, 7, 5, 1, 1, 3),
    "few from zero": (11, 7, 4, 47, 8, 15, 8),
    "from zero": (8, 16, 1, 43, 12, 11, 8),
    "large from zero": (6, 11, 1, 16, 10, 25, 31),
    "narrow": (6, 61, 2, 28, 1, 1, 1),
    "rescaled": (22, 40, 5, 19, 4, 6, 4),
    "very wide": (9, 19, 1, 45, 24, 1, 1),
    "wide": (7, 36, 5, 48, 1, 1, 1),
}
"""For each kind of range, how often each of `KINDS` was the closest. None is under 1, so that evidence can raise it."""
LONG_TAILED = ("few from zero", "from zero", "large from zero", "very wide")
_FEW, _LARGE, _WIDE, _VERY_WIDE = 20, 1_000, 6, 30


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
        if line.step and line.high <= _FEW:
            return "few from zero"
        return "from zero" if line.high < _LARGE else "large from zero"
    if line.step and line.high - line.low <= _FEW:
        return "few"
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
    spikes = ndtr(spread(*_SPIKE_SCORES))
    below[-1] = spikes + (1 - spikes) * below[-1]
    table = np.concatenate(below)
    table[:, 0], table[:, -1] = 0, 1
    return table
