"""Find the few cells of a point that give it its label whatever the other cells are."""

import numpy as np

from copista.plugin import Array, Points
from copista_plugins.probing import Probe, differ

MOST_COLUMNS = 4
_CHECKS = (1, 2, 4)  # contrasts in each batch, all of which must keep the label
_MOST_REPAIRS, _UNUSUAL = 3, 8


def anchor_of(
    point: Array, label: int, other: int, contrasts: Points, unusual: Points, rng: np.random.Generator
) -> Probe[Array | None]:
    """The columns as a mask, or None if it takes more than a few. `contrasts` have the label `other`.

    The anchor must keep that from them, and from most of some `unusual` points. A third label may be an earlier rule's.
    """
    kept, contrast = np.zeros(len(point), dtype=bool), contrasts[rng.integers(len(contrasts))]
    for _ in range(_MOST_REPAIRS + 1):
        needed = yield from _needed(point, label, np.where(kept, point, contrast), MOST_COLUMNS - int(kept.sum()), rng)
        if needed is None:
            return None
        kept |= needed
        for size in _CHECKS:
            others = contrasts[rng.integers(len(contrasts), size=size)]
            labels = yield np.where(kept, point, others)
            if len(failed := np.flatnonzero(labels == other)):
                contrast = others[failed[0]]
                break
        else:
            labels = yield np.where(kept, point, unusual[rng.integers(len(unusual), size=_UNUSUAL)])
            return kept if kept.any() and np.sum(labels == other) <= _UNUSUAL / 4 else None
    return None


def _needed(point: Array, label: int, contrast: Array, most: int, rng: np.random.Generator) -> Probe[Array | None]:
    """The fewest cells that the contrast must take from the point to get its label. Each is found by halving."""
    needed, order = np.zeros(len(point), dtype=bool), rng.permutation(np.flatnonzero(differ(point, contrast)))
    while len(order) and needed.sum() < most:
        too_few, enough = 0, len(order)
        while enough - too_few > 1:
            middle, taken = (too_few + enough) // 2, needed.copy()
            taken[order[:middle]] = True
            (answer,) = yield np.where(taken, point, contrast)[None]
            too_few, enough = (too_few, middle) if answer == label else (middle, enough)
        needed[order[enough - 1]], order = True, order[: enough - 1]
        (answer,) = yield np.where(needed, point, contrast)[None]
        if answer == label:
            return needed
    return None
