"""The values of a column, in the groups that a form cannot tell apart."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

import attrs
import numpy as np

from copista import Space
from copista.features import printable
from copista.forms import Block, Encoder, Indicators, Scaled, Trees
from copista.plugin import Array, Column, Leveled, Ordered
from copista_plugins.readable.text.words import cell

_LISTED = 6  # levels, above which a set may be named by those that it lacks


@attrs.frozen(eq=False)
class Cells:
    """In order: the stretches of the line, the single values (levels, or special values), and missing.

    A set of values is a mask over the cells.
    """

    column: Column
    ends: Array
    """The greatest value of each stretch. The last is infinite; a column of levels has none."""
    singles: Array

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def values(self) -> Array:
        """One value from each cell."""
        return np.concatenate([self.ends, self.singles, [np.nan]])

    def position(self, value: float) -> int:
        """The cell that holds a value."""
        if math.isnan(value):
            return len(self) - 1
        single = np.flatnonzero(self.singles == value)
        return len(self.ends) + int(single[0]) if len(single) else int(np.searchsorted(self.ends, value))

    def encoded(self, block: Block) -> Array:
        """The block's features for each cell."""
        features = encoded(block, self.values)
        # A stretch may end at a special value, which must not speak for it.
        if isinstance(block, Scaled):
            features[: len(self.ends)] = encoded(attrs.evolve(block, blank=()), self.ends)
        else:
            features[: len(self.ends)] = 0
        return features

    def condition(self, mask: Array) -> str:
        name, singles = printable(self.column.name), mask[len(self.ends) : -1]
        if mask[:-1].all():
            return f"any {name}" if mask[-1] else f"{name} is not missing"
        if not mask[:-1].any():
            return f"{name} is missing" if mask[-1] else "no row"
        parts = list(self._stretches(name, mask[: len(self.ends)], self.singles[~singles]))
        if not len(self.ends) and singles.sum() > max(_LISTED, len(singles) / 2):
            parts.append(f"{name} not in {self._set(self.singles[~singles])}")
        elif singles.sum() > 1:
            parts.append(f"{name} in {self._set(self.singles[singles])}")
        elif singles.any():
            parts.append(f"{name} = {cell(self.column, self.singles[singles][0])}")
        return " or ".join([*parts, "missing"] if mask[-1] else parts)

    def _stretches(self, name: str, mask: Array, excepted: Array) -> Iterator[str]:
        for first, stop in np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2):
            low, high = self.ends[first - 1] if first else -math.inf, self.ends[stop - 1]
            if math.isinf(high):
                words = f"{name} > {cell(self.column, low)}" if first else f"any {name}"
            else:
                words = f"{cell(self.column, low) + ' < ' if first else ''}{name} <= {cell(self.column, high)}"
            inside = excepted[(low < excepted) & (excepted <= high)]
            yield f"{words} except {self._set(inside)}" if len(inside) else words

    def _set(self, values: Iterable[float]) -> str:
        return f"{{{', '.join(cell(self.column, value) for value in values)}}}"


@attrs.frozen(eq=False)
class Splits:
    """The splits of some trees, as sets of values."""

    trees: Trees
    sources: list[tuple[Block, int]]
    cells: dict[int, Cells]

    @classmethod
    def of(cls, trees: Trees, encoder: Encoder, space: Space) -> "Splits":
        sources = [(block, offset) for block in encoder.blocks for offset in range(block.width)]
        ends: defaultdict[int, set[float]] = defaultdict(set)
        for node in np.flatnonzero(trees.left >= 0):
            block, _ = sources[trees.feature[node]]
            column, threshold = space.columns[block.column], trees.threshold[node]
            if isinstance(block, Scaled) and isinstance(column, Ordered) and np.isfinite(threshold):
                ends[block.column].add(_last_on_left(block, threshold, column.line.step))
        return cls(trees, sources, {at: cells_of(space, at, encoder, ends[at]) for at in range(len(space.columns))})

    def column(self, node: int) -> int:
        return int(self.sources[self.trees.feature[node]][0].column)

    def goes_left(self, node: int) -> Array:
        """Which cells of the node's column do."""
        block, offset = self.sources[self.trees.feature[node]]
        feature = self.cells[block.column].encoded(block)[:, offset]
        return np.asarray((feature <= self.trees.threshold[node]) | (np.isnan(feature) & self.trees.missing_left[node]))


def cells_of(space: Space, position: int, encoder: Encoder, ends: Iterable[float] = ()) -> Cells:
    column = space.columns[position]
    if isinstance(column, Leveled):
        return Cells(column, np.empty(0), np.arange(len(column.values), dtype=float))
    blocks = [block for block in encoder.blocks if block.column == position]
    singles = {value for block in blocks if isinstance(block, Scaled) for value in block.blank}
    singles |= {v for block in blocks if isinstance(block, Indicators) for v in block.values if v is not None}
    return Cells(column, np.array([*sorted(ends), math.inf]), np.array(sorted(singles), dtype=float))


def encoded(block: Block, values: Array) -> Array:
    features = np.empty((len(values), block.width), dtype=np.float32)
    block._write(values, features)
    return features


def _last_on_left(block: Scaled, threshold: np.float32, step: float) -> float:
    """The threshold in the column's units: the last step that goes left, or the shortest decimal that rounds to it."""

    def feature(value: float) -> np.float32:
        return np.float32((value - block.shift) / block.scale)

    if step:
        rounds_up_from = (float(threshold) + float(np.nextafter(threshold, np.float32(np.inf)))) / 2
        last = math.floor((block.shift + block.scale * rounds_up_from) / step) * step
        return last if feature(last) <= threshold else last - step
    value = block.shift + block.scale * float(threshold)
    decimals = (float(f"{value:.{digits}g}") for digits in range(1, 18))
    nearest = value if feature(value) <= threshold else math.nextafter(value, -math.inf)
    return next((decimal for decimal in decimals if feature(decimal) == threshold), nearest)
