"""Sets of rows, stored as one bit for each row."""

from collections.abc import Iterator, Sequence

import numpy as np

from copista.plugin import Array, Points
from copista_plugins.boxes.conditions import Box, Condition

_CELLS = 2**18  # unpacked at once, so that they stay in the processor's cache


class Masks:
    """Finds the rows of `points` that lie in boxes. A mask is an array of 64-bit words."""

    def __init__(self, points: Points) -> None:
        self.points = np.asfortranarray(points)
        self._positions: dict[Condition, int] = {}
        self._masks = [_packed(np.ones(len(points), dtype=bool))]

    def of(self, boxes: Sequence[Box]) -> Array:
        """One mask for each box."""
        positions = np.zeros((len(boxes), max(map(len, boxes), default=0) + 1), dtype=np.intp)
        for row, box in zip(positions, boxes, strict=True):
            row[: len(box)] = [self._positions.get(one) or self._added(one) for one in box]
        used, positions = np.unique(positions, return_inverse=True)
        table = np.array([self._masks[position] for position in used], dtype=np.uint64)
        table = table.reshape(len(used), len(self._masks[0]))
        masks: Array = table[positions[:, 0]]
        for step in positions.T[1:-1]:
            masks &= table[step]
        return masks

    def unpacked(self, masks: Array) -> Array:
        """The masks as booleans, one for each row."""
        return np.unpackbits(masks.view(np.uint8), axis=-1, count=len(self.points)).view(bool)

    def sums(self, masks: Array, values: Array) -> Array:
        """For each mask, the sum of `values` (rows, m) over its rows."""
        sums = np.empty((len(masks), values.shape[1]), dtype=values.dtype)
        for part in self._parts(masks):
            sums[part] = self.unpacked(masks[part]).view(np.uint8).astype(values.dtype) @ values
        return sums

    def spread(self, masks: Array, weights: Array) -> Array:
        """For each row, the sum of `weights` (masks, m) over the masks that hold it."""
        sums = np.zeros((weights.shape[1], len(self.points)), dtype=weights.dtype)
        for part in self._parts(masks):
            sums += weights[part].T @ self.unpacked(masks[part]).view(np.uint8).astype(weights.dtype)
        return sums.T

    def _parts(self, masks: Array) -> Iterator[slice]:
        step = max(_CELLS // max(len(self.points), 1), 32)
        return (slice(start, start + step) for start in range(0, len(masks), step))

    def _added(self, condition: Condition) -> int:
        self._positions[condition] = len(self._masks)
        self._masks.append(_packed(condition.holds(self.points[:, condition.column])))
        return self._positions[condition]


def sizes(masks: Array) -> Array:
    """How many rows each mask holds."""
    return np.asarray(np.bitwise_count(masks).sum(axis=-1, dtype=np.int32))


def overlaps(masks: Array, others: Array) -> Array:
    """How many rows each of `masks` shares with each of `others`."""
    counts = np.empty((len(masks), len(others)))
    step = max(_CELLS // 8 // others.shape[1], 1)
    for start in range(0, len(others), step):
        block = others[start : start + step]
        group = max(step // len(block), 1)
        for at in range(0, len(masks), group):
            counts[at : at + group, start : start + step] = sizes(masks[at : at + group, None] & block)
    return counts


def _packed(inside: Array) -> Array:
    return np.packbits(np.pad(inside, (0, -len(inside) % 64))).view(np.uint64)
