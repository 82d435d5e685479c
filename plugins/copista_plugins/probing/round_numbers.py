"""Round numbers. People choose them as thresholds, so a bisection tries them first and ends on them."""

import math
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction

import attrs
import numpy as np

from copista.plugin import Array, Ordered

_RESOLUTION = 3e-5  # of a real column's standard deviation
_MOST_CHOSEN_DIGITS = 3  # a number with more is unlikely to have been chosen by a person
_NEAREST = 2e-7  # as a share of a number: the nearest that a float32 can tell from it
_TINY = 1e-307  # the nearest to 0 that a float64 holds in full
_PLAIN_VALUES = (0, 1, *(sign * (10**digits - 1) for digits in range(1, 10) for sign in (1, -1)), -1, -2, 97, 98, 998)


@attrs.frozen
class Grid:
    """The values at which a column is bisected: its own steps, or a fine power of ten if it is real."""

    step: Fraction
    is_decimal: bool
    """Whether round multiples of the step are round values. For dates they are not."""

    @classmethod
    def of(cls, column: Ordered) -> "Grid":
        """The grid of a column."""
        line = column.line
        if line.step:
            return cls(Fraction(line.step), column.type != "date")
        finest = max(_RESOLUTION * column.scale, 1e-13 * max(abs(line.low), abs(line.high)))
        return cls(Fraction(10) ** math.floor(math.log10(finest)), True)

    def values(self, positions: Array) -> Array:
        """The values at whole positions of the grid."""
        return np.asarray(positions * float(self.step.numerator) / float(self.step.denominator) + 0.0)

    def positions(self, values: Array) -> Array:
        """The nearest positions."""
        return np.asarray(np.rint(values / float(self.step)))

    def next_question(self, low: float, high: float) -> float | None:
        """The value at which to divide a bracket, or None if no value of the grid lies inside it."""
        below, above = math.floor(_exact(low) / self.step), math.ceil(_exact(high) / self.step)
        width = above - below
        if width < 2:
            return None
        if not self.is_decimal:
            position = below + width // 2
        elif _stands_out(below, width):
            position = below + 1
        elif _stands_out(above, width):
            position = above - 1
        else:
            margin = max(width // 3, 1)
            position = int(simplest(below + margin, above - margin))
        value = float(position * self.step)
        return value if low < value < high else None


def simplest(low: float, high: float) -> float:
    """The roundest number from `low` to `high`."""
    if low <= 0 <= high:
        return 0.0
    first, last = _exact(low), _exact(high)
    multiples = (math.ceil(first / unit) * unit for unit in _units(max(abs(low), abs(high))))
    return float(next(multiple for multiple in multiples if multiple <= last))


def finer_question(low: float, high: float, digits: int) -> float | None:
    """As `Grid.next_question`, with no grid: it goes on until the simplest number is known to be the threshold."""
    best, width = simplest(low, high), high - low
    if low < best < high:
        return best
    nearest = max(_NEAREST * abs(best), _TINY)
    if width <= 10.0**-digits * abs(best) or width <= min(1.5 * nearest, roundness(best) / 100):
        return None
    if roundness(best) >= 6 * width and width > 1.5 * nearest:
        return best + nearest if best == low else best - nearest
    if low * 100 < high and low > 0:
        return simplest(*(math.sqrt(low) * math.sqrt(high) * np.array([0.5, 2])))
    if high * 100 > low and high < 0:
        return -simplest(*(math.sqrt(-low) * math.sqrt(-high) * np.array([0.5, 2])))
    value = simplest(low + width / 3, high - width / 3)
    return value if low < value < high else None


def plain_values(column: Ordered) -> list[float]:
    """The values in a column's range that often stand for a code, such as 0, -1 and 999; and the range's ends."""
    line = column.line
    codes = () if column.type == "date" else _PLAIN_VALUES
    inside = {float(value) for value in codes if line.low < value < line.high}
    return sorted((inside | {line.low, line.high}) - set(line.special))


def roundness(value: float) -> float:
    """The largest of ..., 10, 5, 1, 0.5, ... of which the value is a multiple."""
    if not value:
        return math.inf
    exact = _exact(value)
    return float(next(unit for unit in _units(abs(value)) if not exact % unit))


def digits(value: float) -> int:
    """The number of significant digits."""
    return len(Decimal(repr(float(value))).normalize().as_tuple().digits)


def looks_chosen(value: float) -> bool:
    """Whether it is round enough for a person to have chosen it."""
    return digits(value) <= _MOST_CHOSEN_DIGITS


def _stands_out(position: int, width: int) -> bool:
    """Whether an end of a bracket is so much rounder than its inside that it may be the threshold itself."""
    return looks_chosen(position) and roundness(position) >= 6 * width


def _units(size: float) -> Iterator[Fraction]:
    unit = Fraction(10) ** (math.floor(math.log10(size)) + 1)
    while True:
        yield unit
        yield unit / 2
        unit /= 10


def _exact(value: float) -> Fraction:
    """The decimal that the float stands for."""
    return Fraction(repr(float(value)))
