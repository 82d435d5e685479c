"""Find thresholds exactly, by asking the original about rows that differ in one column."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import attrs
import numpy as np

from copista import Space
from copista.plugin import Array, Points
from copista_plugins.boxes.thresholds import Guess
from copista_plugins.boxes.trees import scaled

Ask: TypeAlias = Callable[[Points], Array]
"""Gives the original's scores (rows, k). They are NaN for a row that was rejected, or past the budget."""

_SAME = 1e-12  # in float64, the order of a sum may depend on the batch


@attrs.frozen(eq=False)
class Bracket:
    """Two values of one column, and the scores that a row has with each. If those differ, a threshold lies between."""

    row: Array
    column: int
    low: float
    high: float
    low_scores: Array
    high_scores: Array

    @property
    def ends(self) -> Points:
        """The row at its two values."""
        return _rows_at([self.row] * 2, [self.column] * 2, [self.low, self.high])

    @property
    def is_answered(self) -> bool:
        """Whether the original gave scores for both ends."""
        return not np.isnan(self.low_scores + self.high_scores).any()


def are_same(scores: Array, others: Array) -> Array:
    """Which rows of scores are equal, but for the last digits of a float64."""
    return np.asarray(np.isclose(scores, others, rtol=_SAME, atol=0).all(axis=-1))


def opened(ask: Ask, space: Space, guesses: Sequence[Guess]) -> list[Bracket]:
    """Ask about the row of each guess at both ends of its range."""
    rows, columns = [guess.row for guess in guesses], [guess.column for guess in guesses]
    lows = space.snap(_rows_at(rows, columns, [guess.low for guess in guesses]))
    highs = space.snap(_rows_at(rows, columns, [guess.high for guess in guesses]))
    low_scores, high_scores = np.split(ask(np.concatenate([lows, highs])), 2)
    return [
        Bracket(lows[at], column, float(lows[at, column]), float(highs[at, column]), low_scores[at], high_scores[at])
        for at, column in enumerate(columns)
    ]


def narrowed(ask: Ask, space: Space, brackets: Sequence[Bracket], resolution: float) -> list[Bracket | None]:
    """Halve all the brackets together, until each is about `resolution` standard deviations wide.

    Where both halves hold a threshold, the one with the larger jump is kept. A bracket becomes None if it holds no
    threshold, or if the original gives no answer inside it.
    """
    narrow = [
        bracket if bracket.is_answered and not are_same(bracket.low_scores, bracket.high_scores) else None
        for bracket in brackets
    ]
    waiting = {at: bracket for at, bracket in enumerate(narrow) if bracket}
    while waiting:
        steps = [_next_value(bracket, resolution * space.scales[bracket.column]) for bracket in waiting.values()]
        halves = _halved(ask, space, list(waiting.values()), [value for value, _ in steps])
        for at, half, (_, is_last) in zip(list(waiting), halves, steps, strict=True):
            narrow[at] = half
            if half is None or half is waiting[at] or is_last:
                del waiting[at]
            else:
                waiting[at] = half
    return narrow


def _halved(ask: Ask, space: Space, brackets: Sequence[Bracket], values: Sequence[float]) -> list[Bracket | None]:
    """Each bracket cut at its value, or as it was if no value is left inside it."""
    rows = space.snap(_rows_at([one.row for one in brackets], [one.column for one in brackets], values))
    inside = [at for at, one in enumerate(brackets) if _is_inside(space, one, rows[at, one.column])]
    halves: list[Bracket | None] = list(brackets)
    for at, scores in zip(inside, ask(rows[inside]), strict=True):
        halves[at] = _half(brackets[at], float(rows[at, brackets[at].column]), scores)
    return halves


def _is_inside(space: Space, bracket: Bracket, value: float) -> bool:
    """Whether the copy, which compares in float32, can tell the value from both ends."""
    feature = scaled(space, bracket.column)
    low, middle, high = ((np.array([bracket.low, value, bracket.high]) - feature.shift) / feature.scale).astype("f4")
    return bool(low < middle < high)


def _half(bracket: Bracket, value: float, scores: Array) -> Bracket | None:
    if np.isnan(scores).any():
        return None
    if np.abs(scores - bracket.low_scores).sum() > np.abs(scores - bracket.high_scores).sum():
        return attrs.evolve(bracket, high=value, high_scores=scores)
    return attrs.evolve(bracket, low=value, low_scores=scores)


def _next_value(bracket: Bracket, narrowest: float) -> tuple[float, bool]:
    """The value to ask about, and whether it is the last.

    Real rows often lie exactly on a threshold, and such a value has few digits. So round values are asked about: one
    that is much rounder than its neighbours at once, and at last the roundest that is left.
    """
    low, high = bracket.low, bracket.high
    width = high - low
    if width <= 2 * narrowest:
        return _roundest(low, high), True
    if low < (value := round(low + width / 2, -2 - math.floor(math.log10(width)))) < high:
        return value, False
    return _roundest(low + width / 3, high - width / 3), False


def _roundest(low: float, high: float) -> float:
    middle = (low + high) / 2
    if not low < middle < high:
        return low
    finest = 1 - math.floor(math.log10(high - low))
    rounded = (round(middle, digits) for digits in range(finest - 2, finest + 1))
    return next((value for value in rounded if low < value < high), middle)


def _rows_at(rows: Points | Sequence[Array], columns: Sequence[int], values: Sequence[float]) -> Points:
    changed = np.array(rows)
    changed[np.arange(len(changed)), columns] = values
    return changed
