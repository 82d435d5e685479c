"""What each column adds to the scores of a linear form, or of trees that read one column each."""

from collections import defaultdict

import attrs
import numpy as np

from copista import Space
from copista.features import printable
from copista.forms import Encoder, Linear, Scaled, Trees
from copista.plugin import Array, Ordered
from copista_plugins.readable.text.cells import Cells, encoded
from copista_plugins.readable.text.splits import Splits
from copista_plugins.readable.text.words import DAY, cell


@attrs.frozen(eq=False)
class Term:
    """One line of a table of points."""

    column: int
    cells: Cells
    mask: Array
    scores: Array
    """One for each of the copy's outputs."""
    origin: float | None = None
    """Where there is one, the scores are for each `unit` by which the value lies above it."""

    @property
    def unit(self) -> float:
        """A day for a date, and otherwise 1."""
        return DAY if self.cells.column.type == "date" else 1.0

    @property
    def is_possible(self) -> bool:
        """False for the line of missing values, in a column that has none."""
        return bool(self.mask[:-1].any() or self.cells.column.missing)

    def condition(self, value: float = 0.0) -> str:
        """The words of the line, for a row that has this value."""
        if self.origin is None:
            return self.cells.condition(self.mask, value)
        each = f"each {'unit' if self.unit == 1 else 'day'} of {printable(self.cells.column.name)}"
        return f"{each} from {cell(self.cells.column, self.origin)}" if self.origin or self.unit > 1 else each

    def holds(self, values: Array) -> Array:
        """Which of the column's values the line applies to."""
        return np.asarray(self.mask[self.cells.positions(values)])

    def added(self, values: Array) -> Array:
        """What it adds to the outputs for each value, as (values, outputs)."""
        times = 1.0 if self.origin is None else (values - self.origin) / self.unit
        return np.outer(np.where(self.holds(values), times, 0), self.scores)


def linear_terms(form: Linear, encoder: Encoder, space: Space) -> tuple[list[Term], Array]:
    """The terms, and the scores to which they are added."""
    starts = np.cumsum([0, *(block.width for block in encoder.blocks)])
    weighted = defaultdict(list)
    for block, start in zip(encoder.blocks, starts, strict=False):
        weighted[block.column].append((block, form.weights[start : start + block.width].astype(float)))
    terms, base = [], form.bias.astype(float)
    for at, parts in weighted.items():
        column = space.columns[at]
        cells = Cells.of(column, [block for block, _ in parts])
        scores = np.sum([encoded(block, cells.values) @ weights for block, weights in parts], axis=0)
        if not isinstance(column, Ordered):
            terms += _grouped(at, cells, scores)
            continue
        # Counted from a distant zero, a column would need more digits than are shown.
        far = column.type == "date" or abs(column.line.low) > 100 * column.scale
        origin, slope, at_origin = column.line.low if far else 0.0, np.zeros(len(base)), np.zeros(len(base))
        for block, weights in parts:
            if isinstance(block, Scaled):
                slope += weights[0] / block.scale
                at_origin += weights[0] * (origin - block.shift) / block.scale
        base += at_origin
        line = Term(at, cells, np.arange(len(cells)) == 0, slope, origin)
        terms.append(attrs.evolve(line, scores=slope * line.unit))
        terms += [Term(at, cells, np.arange(len(cells)) == k, scores[k] - at_origin) for k in range(1, len(cells))]
    return terms, base


def tree_terms(form: Trees, encoder: Encoder, space: Space) -> tuple[list[Term], Array]:
    """As `linear_terms`."""
    splits, base = Splits.of(form, encoder, space), form.bias.astype(float)
    totals: dict[int, Array] = {}
    for root, first in zip(form.roots, form.outputs, strict=True):
        classes = slice(first, first + form.values.shape[1])
        if form.left[root] < 0:
            base[classes] += form.values[root]
            continue
        count = len(splits.cells[at := splits.column(root)])
        scores, waiting = totals.setdefault(at, np.zeros((count, len(base)))), [(root, np.ones(count, dtype=bool))]
        while waiting:
            node, mask = waiting.pop()
            if form.left[node] < 0:
                scores[mask, classes] += form.values[node]
            else:
                left = splits.passing(node)
                waiting += [(form.left[node], mask & left), (form.right[node], mask & ~left)]
    return [term for at, scores in totals.items() for term in _grouped(at, splits.cells[at], scores)], base


def is_additive(form: Trees, encoder: Encoder) -> bool:
    """Whether no tree reads two columns."""
    columns = np.array([block.column for block in encoder.blocks for _ in range(block.width)], dtype=np.intp)
    nodes = np.flatnonzero(form.left >= 0)
    parents, children = np.tile(nodes, 2), np.concatenate([form.left[nodes], form.right[nodes]])
    inner = form.left[children] >= 0
    return bool(np.all(columns[form.feature[parents[inner]]] == columns[form.feature[children[inner]]]))


def _grouped(at: int, cells: Cells, scores: Array) -> list[Term]:
    """One term for the cells that score alike, but ranges of numbers only where they touch."""
    group = np.empty(len(cells), dtype=np.intp)
    latest: dict[bytes, int] = {}
    for k, row in enumerate(scores):
        key = (row + 0.0).tobytes()
        if key not in latest or (k < len(cells.ends) and latest[key] != group[k - 1]):
            latest[key] = k
        group[k] = latest[key]
    return [Term(at, cells, group == first, scores[first]) for first in np.unique(group)]
