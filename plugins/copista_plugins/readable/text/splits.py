"""The tests that trees and rules make on features, as sets of their columns' values."""

import math
from collections import defaultdict
from typing import Self

import attrs
import numpy as np

from copista import Space
from copista.forms import Block, Encoder, Rules, Scaled, Trees
from copista.plugin import Array, Ordered
from copista_plugins.readable.conditions import BELOW_ZERO
from copista_plugins.readable.text.cells import Cells, End


@attrs.frozen(eq=False)
class Splits:
    """A split is a node of some trees, or a condition of a rule list. It is named by its position in their arrays."""

    form: Trees | Rules
    sources: list[tuple[Block, int]]
    """For each feature, its block and its position in the block."""
    cells: list[Cells]
    """For each column."""

    @classmethod
    def of(cls, form: Trees | Rules, encoder: Encoder, space: Space) -> Self:
        """`space` must include the encoder's derived columns."""
        sources = [(block, offset) for block in encoder.blocks for offset in range(block.width)]
        used = form.left >= 0 if isinstance(form, Trees) else slice(None)
        ends, blocks = defaultdict(list), defaultdict(list)
        for block in encoder.blocks:
            blocks[block.column].append(block)
        for feature, threshold in zip(form.feature[used], form.threshold[used], strict=True):
            block, _ = sources[feature]
            column = space.columns[block.column]
            if isinstance(block, Scaled) and isinstance(column, Ordered) and np.isfinite(threshold):
                ends[block.column].append(_end(block, threshold, column.line.step))
        return cls(form, sources, [Cells.of(column, blocks[at], ends[at]) for at, column in enumerate(space.columns)])

    def column(self, split: int) -> int:
        """The position of the column that it tests."""
        return int(self.sources[self.form.feature[split]][0].column)

    def passing(self, split: int) -> Array:
        """Which cells of its column go left at the node, or meet the rule's condition."""
        form, (block, offset) = self.form, self.sources[self.form.feature[split]]
        feature = self.cells[block.column].encoded(block)[:, offset]
        at_most = feature <= form.threshold[split]
        if isinstance(form, Trees):
            return np.asarray(np.where(np.isnan(feature), form.missing_left[split], at_most))
        return np.asarray(np.where(np.isnan(feature), form.missing[split], at_most != form.above[split]))


def _end(block: Scaled, threshold: np.float32, step: float) -> End:
    """The end, in the column's units, of the values whose feature is at most the threshold."""
    if BELOW_ZERO <= threshold < 0 and not (step and block.shift % step):  # the test is exactly "value < shift"
        last = min(math.nextafter(block.shift, -math.inf), block.shift + block.scale * BELOW_ZERO)
        return End(last, below=block.shift)
    following = np.nextafter(threshold, np.float32(np.inf))
    if step:
        rounds_up_from = (float(threshold) + float(following)) / 2
        last = math.floor((block.shift + block.scale * rounds_up_from) / step) * step
        return End(last if _feature(block, last) <= threshold else last - step)
    (digits, last), (digits_above, first_above) = _shortest(block, threshold), _shortest(block, following)
    return End(last, below=first_above if digits_above < digits else None)


def _shortest(block: Scaled, feature: np.float32) -> tuple[int, float]:
    """The shortest decimal that gives this feature, after its number of digits."""
    value = block.shift + block.scale * float(feature)
    for digits in range(1, 18):
        if _feature(block, decimal := float(f"{value:.{digits}g}")) == feature:
            return digits, decimal
    return 18, value if _feature(block, value) <= feature else math.nextafter(value, -math.inf)


def _feature(block: Scaled, value: float) -> np.float32:
    return np.float32((value - block.shift) / block.scale)
