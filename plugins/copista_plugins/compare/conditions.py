"""A condition on one column: the best one for a set of rows, and its words."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import attrs
import numpy as np
from scipy.special import betaln

from copista.features import printable, quoted
from copista.plugin import Array, Ordered
from copista_plugins.readable.text.words import DAY, cell

_MOST_LISTED = 6

Gain: TypeAlias = Callable[[Any, Any], Array]
"""What a region is worth, from its disagreements and its rows. It takes arrays too."""


@attrs.frozen
class Interval:
    """The values above `low` and up to `high`. It has none when the two are equal."""

    column: Ordered
    low: float
    high: float
    missing: bool

    def holds(self, values: Array) -> Array:
        """Which of the column's values are inside."""
        return np.where(np.isnan(values), self.missing, (self.low < values) & (values <= self.high))

    def cost(self, penalty: float) -> float:
        """What the condition must gain to be kept. `penalty` is that of a plain one."""
        two_ends = math.isfinite(self.low) and math.isfinite(self.high) and self.low < self.high
        return penalty * (1 + two_ends / 2) + self.missing

    def to_dict(self) -> dict[str, Any]:
        """Its finite ends, and whether a missing value is inside."""
        ends = {"above": self.low, "at_most": self.high}
        return {**{key: self._value(end) for key, end in ends.items() if math.isfinite(end)}, "missing": self.missing}

    def words(self) -> str:
        """Such as "29 < age <= 39"."""
        name = printable(self.column.name)
        if self.low == self.high:
            return f"{name} is missing"
        match [cell(self.column, end) if math.isfinite(end) else None for end in (self.low, self.high)]:
            case [None, None]:
                return f"{name} is not missing"
            case [None, high]:
                words = f"{name} <= {high}"
            case [low, None]:
                words = f"{name} > {low}"
            case [low, high]:
                words = f"{low} < {name} <= {high}"
        return f"({words} or missing)" if self.missing else words

    def _value(self, end: float) -> Any:
        return cell(self.column, end) if self.column.type == "date" else end


@attrs.frozen
class Among:
    """Some of a column's levels. The code after the last level's stands for missing."""

    name: str
    levels: Sequence[Any]
    may_be_missing: bool
    codes: tuple[int, ...] = ()

    def holds(self, values: Array) -> Array:
        """Which of the column's values are inside."""
        return np.isin(np.nan_to_num(values, nan=len(self.levels)), self.codes)

    def cost(self, penalty: float) -> float:
        """It grows with the log of the number of such sets: among many levels, some always look bad by chance."""
        count, taken = len(self.levels) + 1, len(self.codes)
        return penalty / 2 - math.log(count + 1) - float(betaln(count - taken + 1, taken + 1))

    def to_dict(self) -> dict[str, Any]:
        """Its levels, and whether a missing value is inside."""
        levels = [self.levels[code] for code in self.codes if code < len(self.levels)]
        return {"levels": levels, "missing": len(self.levels) in self.codes}

    def words(self) -> str:
        """Such as 'job in {"clerk", "cook"}', or the negation of the other levels if they are fewer."""
        name, absent = printable(self.name), len(self.levels)
        others = sorted(set(range(absent + self.may_be_missing)) - set(self.codes))
        negated = 0 < len(others) < len(self.codes)
        codes = others if negated else list(self.codes)
        if codes == [absent]:
            return f"{name} is not missing" if negated else f"{name} is missing"
        listed = ", ".join("missing" if code == absent else quoted(self.levels[code]) for code in codes)
        if len(codes) == 1:
            return f"{name} {'!=' if negated else '='} {listed}"
        return f"{name} {'not in' if negated else 'in'} {{{listed}}}"


Condition: TypeAlias = Interval | Among


def level_sets(column: Among, values: Array, differ: Array) -> Iterator[Among]:
    """The sets worth trying: the levels on which the two differ most often, in lists short enough to read."""
    codes = np.nan_to_num(values, nan=len(column.levels)).astype(np.intp)
    rows, hits = (np.bincount(codes, weights, len(column.levels) + 1) for weights in (None, differ))
    order = np.argsort(-np.where(rows, (hits + differ.mean()) / (rows + 1), 0), kind="stable")
    for taken in range(1, len(order)):
        if min(taken, len(order) - taken) <= _MOST_LISTED and rows[order[taken - 1]]:
            yield attrs.evolve(column, codes=tuple(sorted(order[:taken].tolist())))


def intervals(column: Ordered, values: Array, differ: Array, gain: Gain) -> Iterator[Interval]:
    """The intervals worth trying: the best that is open on each side, and each of those with its best other end."""
    absent = np.isnan(values)
    distinct, places = np.unique(values[~absent], return_inverse=True)
    rows, hits = (np.append(0, np.cumsum(np.bincount(places, weights))) for weights in (None, differ[~absent]))
    count = len(distinct)

    def end(cut: int) -> float:
        return -math.inf if cut == 0 else math.inf if cut == count else roundest(column, *distinct[cut - 1 : cut + 1])

    if absent.any():
        yield Interval(column, 0.0, 0.0, missing=True)
        yield Interval(column, -math.inf, math.inf, missing=False)
    for missing in (False, True)[: 1 + bool(absent.any())] if count > 1 else ():
        more_hits, more_rows = (differ[absent].sum(), absent.sum()) if missing else (0, 0)
        start = int(gain(hits[-1] - hits[:-1] + more_hits, rows[-1] - rows[:-1] + more_rows).argmax())
        stop = 1 + int(gain(hits[1:] + more_hits, rows[1:] + more_rows).argmax())
        after = gain(hits[start + 1 :] - hits[start] + more_hits, rows[start + 1 :] - rows[start] + more_rows)
        before = gain(hits[stop] - hits[:stop] + more_hits, rows[stop] - rows[:stop] + more_rows)
        cuts = {(start, count), (0, stop), (start, start + 1 + int(after.argmax())), (int(before.argmax()), stop)}
        yield from (Interval(column, end(low), end(high), missing) for low, high in sorted(cuts - {(0, count)}))


def roundest(column: Ordered, low: float, high: float) -> float:
    """The number with the fewest digits from `low` up to, and not including, `high`."""
    low, high = float(low), float(high)
    if column.type == "date":
        midnight = math.ceil(low / DAY) * DAY
        return midnight if midnight < high else low
    if low <= 0 < high:
        return 0.0
    first = -math.ceil(math.log10(max(abs(low), abs(high))))
    tries = (round(value, digits) for digits in range(first, first + 17) for value in ((low + high) / 2, low))
    return next((value for value in tries if low <= value < high), low)
