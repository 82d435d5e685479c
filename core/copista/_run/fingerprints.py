"""Recognise a point that has been met before, by a hash of its values."""

import numpy as np

from copista._base.arrays import Array, Points

UNKNOWN = -1
_MOST_RECENT = 4_096


def fingerprints(points: Points) -> Array:
    """64 bits for each point. Equal points get equal bits, whatever their NaN or their sign of zero."""
    prints = np.empty(len(points), dtype=np.uint64)
    salt = np.arange(1, points.shape[1] + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    step = max(2**15 // points.shape[1], 1)
    for start in range(0, len(points), step):
        block = points[start : start + step] + 0.0
        block[np.isnan(block)] = np.nan
        bits = block.view(np.uint64) + salt
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            bits ^= bits >> np.uint64(31)
            bits *= np.uint64(multiplier)
        prints[start : start + step] = (bits ^ (bits >> np.uint64(31))).sum(axis=1)
    return prints


class FingerprintIndex:
    """A number for each fingerprint, in sorted arrays: a dict of a million would take ten times the room.

    Small additions gather in a second pair of arrays, so that each does not copy all the earlier ones.
    """

    def __init__(self) -> None:
        self._settled, self._recent = _Sorted(), _Sorted()

    def get(self, prints: Array) -> Array:
        """The number of each, or UNKNOWN."""
        order = np.argsort(prints)
        numbers = np.empty(len(prints), dtype=np.intp)
        numbers[order] = np.maximum(self._settled.get(prints[order]), self._recent.get(prints[order]))
        return numbers

    def add(self, prints: Array, numbers: Array) -> None:
        order = np.argsort(prints)
        self._recent.add(prints[order], numbers[order])
        if len(self._recent.prints) > _MOST_RECENT:
            self._settled.add(self._recent.prints, self._recent.numbers)
            self._recent = _Sorted()


class _Sorted:
    """Its methods take fingerprints in rising order."""

    def __init__(self) -> None:
        self.prints: Array = np.empty(0, dtype=np.uint64)
        self.numbers: Array = np.empty(0, dtype=np.intp)

    def get(self, prints: Array) -> Array:
        if not len(self.prints):
            return np.full(len(prints), UNKNOWN)
        at = np.minimum(np.searchsorted(self.prints, prints), len(self.prints) - 1)
        return np.where(self.prints[at] == prints, self.numbers[at], UNKNOWN)

    def add(self, prints: Array, numbers: Array) -> None:
        at = np.searchsorted(self.prints, prints)
        self.prints, self.numbers = np.insert(self.prints, at, prints), np.insert(self.numbers, at, numbers)
