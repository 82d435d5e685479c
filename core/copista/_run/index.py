"""Know a point that has been met before."""

import numpy as np

from copista._base.arrays import Array, Labels, Points

UNKNOWN = -1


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


class Index:
    """A class code for each fingerprint, in sorted arrays: a dict of a million would take ten times the room."""

    def __init__(self) -> None:
        self._prints: Array = np.empty(0, dtype=np.uint64)
        self._codes: Array = np.empty(0, dtype=np.int16)

    def get(self, prints: Array) -> Labels:
        codes = np.full(len(prints), UNKNOWN, dtype=np.intp)
        if len(self._prints):
            order = np.argsort(prints)
            at = np.minimum(np.searchsorted(self._prints, prints[order]), len(self._prints) - 1)
            codes[order] = np.where(self._prints[at] == prints[order], self._codes[at], UNKNOWN)
        return codes

    def add(self, prints: Array, codes: Labels) -> None:
        order = np.argsort(prints)
        at = np.searchsorted(self._prints, prints[order])
        self._prints = np.insert(self._prints, at, prints[order])
        self._codes = np.insert(self._codes, at, codes[order])
