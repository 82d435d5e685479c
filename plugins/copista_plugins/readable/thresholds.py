"""From splits on bins to conditions on values, with round thresholds where they cost next to nothing."""

import math
from collections.abc import Iterator, Mapping, Sequence

import attrs
import numpy as np

from copista.plugin import Array, Ordered
from copista_plugins.readable.bins import Bins, Split
from copista_plugins.readable.conditions import Condition

_DAY = 86_400
_CHANCE = 0.7  # standard errors by which a rounder threshold may seem worse
_SLACK = 0.001  # or this share of all that is at stake, since the teacher is no more exact than that
_KNOWN_SLACK = 0.02  # the same share, for a threshold that the original is known to have


@attrs.frozen(eq=False)
class Thresholds:
    """Chooses the thresholds that a copy prints and uses."""

    bins: Bins
    known: Mapping[int, Sequence[float]]
    """For a column, the values at which the original was found to cut it."""
    is_exact: bool = False
    """Whether the points have the original's own answers, so that a rounder threshold may cost nothing at all."""

    def condition(self, split: Split, rows: Array, affected: Array, gains: Array, unmet: bool) -> Condition:
        """The condition that holds for those of `rows` which go left.

        `gains` is what each of the rows `affected` gains by going left. A level that none of `rows` has, or missing
        if none has it, meets the condition if `unmet`.
        """
        at, values = split.column, self.bins.data.points[:, split.column]
        counts = np.bincount(self.bins.fine[at][rows], minlength=len(split.goes_left))
        goes_left = np.where(counts > 0, split.goes_left, unmet)
        if self.bins.leveled[at]:
            return Condition.among(at, goes_left)
        threshold = float(self.bins.ends[at][split.goes_left[:-1]][-1])
        some_left, some_right = (values[rows] <= threshold).any(), (values[rows] > threshold).any()
        if some_left and some_right:
            threshold = self.rounded(at, threshold, values[affected], gains, values[rows])
            return self.at_most(at, threshold, bool(goes_left[-1]))
        if some_left != split.goes_left[-1]:
            return Condition(at, "not missing" if some_left else "missing")
        # The rounding of another threshold has left every row on one side.
        return self.at_most(at, min(threshold, float(np.nanmax(values))), bool(split.goes_left[-1]))

    def at_most(self, at: int, threshold: float, or_missing: bool) -> Condition:
        """The condition "<= threshold", said with "<" where that has the rounder number: "< 580" for "<= 579"."""
        following = math.nextafter(threshold, math.inf)
        if len(repr(following)) + 2 < len(repr(threshold)):
            return Condition(at, "<", following + 0.0, or_missing)
        if self.bins.space.columns[at].type == "integer" and threshold > 0 and threshold % 10 == 9:
            return Condition(at, "<", threshold + 1, or_missing)
        return Condition(at, "<=", threshold, or_missing)

    def rounded(self, at: int, threshold: float, values: Array, gains: Array, parted: Array) -> float:
        """The roundest threshold that is as good as this one, or very nearly, and has some of `parted` on each side.

        `gains` is what the point with each of `values` gains by lying at or below the threshold, and not above it.
        """
        column = self.bins.space.columns[at]
        assert isinstance(column, Ordered)
        if threshold in column.line.special:
            return threshold
        low, high = np.nanmin(parted), np.nanmax(parted)
        below, present, stake = values <= threshold, ~np.isnan(values), np.abs(gains).sum()
        for offers, slack in self._offers(at, column, threshold, values):
            accepted = []
            for offer in offers:
                moved = gains[((values <= offer) != below) & present]
                loss = moved.sum() * (1 if offer < threshold else -1)
                allowed = 0 if self.is_exact else max(_CHANCE * math.sqrt(moved @ moved), slack * stake)
                if low <= offer < high and offer <= column.line.high and loss <= allowed:
                    accepted.append((loss, abs(offer - threshold), offer))
            if accepted:
                return min(accepted)[-1]
        return threshold

    def _offers(self, at: int, column: Ordered, threshold: float, values: Array) -> Iterator[tuple[list[float], float]]:
        """Thresholds to try, most wanted first, and the share of the stake that they may lose."""
        known = sorted(map(float, self.known.get(at, ())))
        place = int(np.searchsorted(known, threshold))
        yield self._either_side(known[max(place - 1, 0) : place + 1], values), _KNOWN_SLACK
        is_plain = column.type == "date" or (column.line.step and not self.is_exact)
        for pair in _roundings(column, threshold):
            yield list(pair) if is_plain else self._either_side(pair, values), _SLACK

    def _either_side(self, numbers: Sequence[float], values: Array) -> list[float]:
        """The thresholds for "<= number" and for "< number". Both are tried only where a point can tell them apart.

        Elsewhere an exact card takes "<", since by custom a card's ranges include their lower ends.
        """
        offers = []
        for number in numbers:
            strict = math.nextafter(number, -math.inf)
            offers += [number, strict] if (values == number).any() else [strict if self.is_exact else number]
        return offers


def _roundings(column: Ordered, value: float) -> Iterator[tuple[float, ...]]:
    """The round values on either side, coarsest first."""
    line = column.line
    if column.type == "date":
        # "At most the 31st" is the round way to say it of days, and "at most midnight" of moments.
        eve = _DAY if line.step == _DAY else 0
        for unit in ("Y", "M", "D") if eve else ("Y", "M", "D", "h", "m"):
            start = np.datetime64(int(value) + eve, "s").astype(f"datetime64[{unit}]")
            yield tuple(float(end) - eve for end in np.array([start, start + 1]).astype("datetime64[s]").astype(int))
        return
    coarsest = math.ceil(math.log10(max(abs(value), column.scale)))
    for power in range(coarsest, -1 if line.step else coarsest - 15, -1):
        for multiple in (5, 1):
            count = math.floor(value / (multiple * 10.0**power))
            yield tuple(float(f"{multiple * (count + step)}e{power}") for step in (0, 1))
