"""Count the cuts that lie below each of many values, mostly without a binary search."""

import numpy as np

from copista.plugin import Array

_LOW_BITS = 15  # of a float32. The values that differ only in these make a cell.
_FEW = 8  # cuts, among which a search is quick
_UNSURE = -1


class CutCounter:
    """Nearly every cell holds no cut, so its values have the same count, which is looked up."""

    def __init__(self, cuts: Array) -> None:
        self.cuts, self._by_cell = cuts, None
        if len(cuts) > _FEW:
            starts = np.arange(2 ** (32 - _LOW_BITS), dtype=np.uint32) << _LOW_BITS
            with np.errstate(invalid="ignore"):  # some bit patterns are NaN
                first, last = (np.searchsorted(cuts, (starts + end).view(np.float32)) for end in (0, 2**_LOW_BITS - 1))
            self._by_cell = np.where(first == last, first, _UNSURE).astype(np.int32)

    def below(self, values: Array) -> Array:
        """What `np.searchsorted(cuts, values)` gives, for float32 values."""
        if len(self.cuts) == 1:
            return np.asarray(~(values <= self.cuts[0]))
        if self._by_cell is None:
            return np.searchsorted(self.cuts, values)
        counts: Array = self._by_cell.take(values.view(np.uint32) >> _LOW_BITS)
        unsure = np.flatnonzero(counts == _UNSURE)
        counts[unsure] = np.searchsorted(self.cuts, values[unsure])
        return counts
