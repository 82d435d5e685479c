"""One tree, as an outline and as the path of a row."""

from collections.abc import Iterator
from functools import cached_property

import attrs
import numpy as np

from copista.forms import Fitted, FittedRegressor, Trees
from copista.plugin import Array, Points
from copista.programs import Expansion, Expression
from copista_plugins.readable.text.explanation import Explanation
from copista_plugins.readable.text.ranking import Ranking
from copista_plugins.readable.text.subject import Subject
from copista_plugins.readable.text.value_sets import ValueSets


@attrs.frozen
class _Branch:
    node: int
    depth: int = 0
    column: int = -1
    """The column that its parent tests."""
    possible: dict[int, Array] = attrs.field(factory=dict)
    """For each column that the path has split, the cells that get this far."""


@attrs.frozen(eq=False)
class Outline:
    """The words for a copy that is one tree."""

    subject: Subject
    tree: Trees

    def describe(self) -> str:
        """Two lines for each split, indented by its depth."""
        if self.tree.size == 1:
            return f"Every row gets {self._result(self._root.node)}."
        lead = f"A tree of {self.tree.size:,} leaves. At each level, follow the line that holds for the row."
        return "\n".join([lead, *self.subject.definitions(), "", *self._lines()])

    def explain(self, point: Points) -> Explanation:
        """The row's path, from the root."""
        extended, branch, reasons = self.subject.extended(point), self._root, []
        while self.tree.left[branch.node] >= 0:
            left, right = self._children(branch)
            value = extended[:, left.column]
            branch = left if left.possible[left.column][self._sets[left.column].cells.positions(value)[0]] else right
            reasons.append(self.subject.reason(extended, branch.column, self._condition(branch, value[0])))
        has_score = bool(reasons) and isinstance(self.subject.copy, FittedRegressor)
        conclusion = f"The leaf gives {self._result(branch.node)}." if has_score else ""
        return Explanation(self.subject.label(point), tuple(reasons), conclusion)

    def contributions(self, points: Points) -> Array:
        """As for an ensemble, but only the columns on a row's path have any."""
        assert isinstance(self.subject.copy, Fitted)
        (leaves,) = self.tree.leaves(self.subject.copy.encoder.encode(points))
        return np.where(self._columns_above[leaves], self._ranking.contributions(points), 0)

    @cached_property
    def _tests(self) -> dict[int, tuple[int, Expression]]:
        """For each split, its column and the condition on which it sends a row left."""
        apply, form = self.subject.apply, self.subject.apply.form
        assert isinstance(form, Trees)
        expansion, positions = Expansion(apply, most_listed=None), self.subject.quantities
        columns = [positions.index(apply.inputs[block.column]) for block in apply.blocks for _ in range(block.width)]
        return {at: (columns[form.feature[at]], expansion.test(at)) for at in np.flatnonzero(form.left >= 0).tolist()}

    @cached_property
    def _sets(self) -> dict[int, ValueSets]:
        by_column: dict[int, list[Expression]] = {}
        for column, test in self._tests.values():
            by_column.setdefault(column, []).append(test)
        return {at: self.subject.wording.sets(self.subject.quantities[at], tests) for at, tests in by_column.items()}

    @cached_property
    def _ranking(self) -> Ranking:
        return Ranking(self.subject)

    @cached_property
    def _columns_above(self) -> Array:
        """For each node, the columns that are tested on the way to it."""
        tested = np.zeros((len(self.tree.left), len(self.subject.quantities)), dtype=bool)
        for node, (column, _) in self._tests.items():
            children = [self.tree.left[node], self.tree.right[node]]
            tested[children] = tested[node]
            tested[children, column] = True
        return tested

    @property
    def _root(self) -> _Branch:
        return _Branch(int(self.tree.roots[0]))

    def _lines(self) -> Iterator[str]:
        waiting = self._children(self._root)[::-1]  # a stack, since a tree can be deeper than Python's
        while waiting:
            branch = waiting.pop()
            line = "|   " * (branch.depth - 1) + self._condition(branch)
            if self.tree.left[branch.node] < 0:
                yield f"{line}  ->  {self._result(branch.node)}"
            else:
                yield line
                waiting += self._children(branch)[::-1]

    def _children(self, parent: _Branch) -> list[_Branch]:
        at, test = self._tests[parent.node]
        left, children = self._sets[at].cells.evaluated([test])[:, 0] > 0, []
        for nodes, side in ((self.tree.left, left), (self.tree.right, ~left)):
            possible = parent.possible | {at: side & parent.possible.get(at, True)}
            children.append(_Branch(int(nodes[parent.node]), parent.depth + 1, at, possible))
        return children

    def _condition(self, branch: _Branch, value: float = 0.0) -> str:
        return self._sets[branch.column].condition(branch.possible[branch.column], value)

    def _result(self, leaf: int) -> str:
        outputs, first = self.tree.bias.astype(float), self.tree.outputs[0]
        outputs[first : first + self.tree.values.shape[1]] += self.tree.values[leaf]
        return self.subject.result(outputs)
