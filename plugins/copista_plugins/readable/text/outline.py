"""One tree, as an outline and as the path of a row."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from copista import Space
from copista.features import quoted
from copista.forms import Encoder, Trees
from copista.plugin import Array, Points
from copista_plugins.readable.text.cells import Splits
from copista_plugins.readable.text.explanation import Explanation, Reason
from copista_plugins.readable.text.words import cell


@attrs.frozen
class _Branch:
    node: int
    depth: int = 0
    condition: str = ""
    possible: dict[int, Array] = attrs.field(factory=dict)
    """For each column that the path has split, the cells that get this far."""


@attrs.frozen(eq=False)
class Outline:
    encoder: Encoder
    tree: Trees
    space: Space
    labels: Sequence[Any]

    def describe(self) -> str:
        if self.tree.size == 1:
            return f"Every row gets {quoted(self._label(self._root.node))}."
        lead = f"A tree of {self.tree.size:,} leaves. At each level, follow the line that holds for the row."
        return "\n".join([lead, "", *self._lines()])

    def explain(self, point: Points) -> Explanation:
        (features,), branch, reasons = self.encoder.encode(point), self._root, []
        while self.tree.left[node := branch.node] >= 0:
            feature, at = features[self.tree.feature[node]], self._splits.column(node)
            left = self.tree.missing_left[node] if np.isnan(feature) else feature <= self.tree.threshold[node]
            branch, column = self._children(branch)[0 if left else 1], self.space.columns[at]
            reasons.append(Reason(column.name, cell(column, point[0, at]), branch.condition))
        return Explanation(self._label(branch.node), tuple(reasons))

    @cached_property
    def _splits(self) -> Splits:
        return Splits.of(self.tree, self.encoder, self.space)

    @property
    def _root(self) -> _Branch:
        return _Branch(int(self.tree.roots[0]))

    def _lines(self) -> Iterator[str]:
        waiting = self._children(self._root)[::-1]  # a stack, since a tree can be deeper than Python's
        while waiting:
            branch = waiting.pop()
            line = "|   " * (branch.depth - 1) + branch.condition
            if self.tree.left[branch.node] < 0:
                yield f"{line}  ->  {quoted(self._label(branch.node))}"
            else:
                yield line
                waiting += self._children(branch)[::-1]

    def _children(self, parent: _Branch) -> list[_Branch]:
        at, left = self._splits.column(parent.node), self._splits.goes_left(parent.node)
        children = []
        for nodes, side in ((self.tree.left, left), (self.tree.right, ~left)):
            mask = side & parent.possible.get(at, True)
            condition = self._splits.cells[at].condition(mask)
            children.append(_Branch(int(nodes[parent.node]), parent.depth + 1, condition, parent.possible | {at: mask}))
        return children

    def _label(self, leaf: int) -> Any:
        scores, first = self.tree.bias.astype(float), self.tree.outputs[0]
        scores[first : first + self.tree.values.shape[1]] += self.tree.values[leaf]
        return self.labels[int(scores.argmax())]
