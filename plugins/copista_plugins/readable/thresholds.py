"""Round thresholds, where they cost next to nothing."""

import math
from collections.abc import Iterator

import numpy as np

from copista.plugin import Array, Ordered

_DAY = 86_400
_CHANCE = 0.7  # standard errors by which a rounder threshold may seem worse
_TRIFLE = 0.001  # or this share of all that is at stake, since the teacher is no more exact than that


def rounded(column: Ordered, threshold: float, values: Array, gains: Array, parted: Array) -> float:
    """The roundest threshold that is as good as this one, or very nearly, and has some of `parted` on each side.

    `gains` is what the point with each of `values` gains by lying at or below the threshold, and not above it.
    """
    if threshold in column.line.special:
        return threshold
    low, high = np.nanmin(parted), np.nanmax(parted)
    below, present = values <= threshold, ~np.isnan(values)
    for pair in _roundings(column, threshold):
        offers = []
        for offer in pair:
            moved = gains[((values <= offer) != below) & present]
            loss = moved.sum() * (1 if offer < threshold else -1)
            allowed = max(_CHANCE * math.sqrt(moved @ moved), _TRIFLE * np.abs(gains).sum())
            if low <= offer < high and offer <= column.line.high and loss <= allowed:
                offers.append((loss, abs(offer - threshold), offer))
        if offers:
            return min(offers)[-1]
    return threshold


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
