from collections.abc import Sequence

import attrs
import numpy as np

from copista import Space
from copista.forms import Fitted
from copista.plugin import Labelled, Ordered, Points, Task, setting
from copista_plugins.readable.bins import Bins, Split
from copista_plugins.readable.build import Branch, Builder, Fork
from copista_plugins.readable.conditions import Condition
from copista_plugins.readable.distilled import Distilled, sizes
from copista_plugins.readable.thresholds import rounded
from copista_plugins.readable.tree_search import Node, TreeSearch


@attrs.frozen(kw_only=True)
class SmallTree(Distilled):
    """Its capacity is the number of leaves."""

    max_leaves: int = setting(32, help="the most leaves", least=2, most=256)

    def capacities(self, task: Task) -> Sequence[float]:
        return sizes(self.max_leaves)

    def distil(self, task: Task, taught: Labelled) -> Fitted:
        leaves = int(task.capacity or self.max_leaves)
        search = TreeSearch(Bins(task.space, taught, task.classes), leaves, task.rng)
        tree = search.best(work=2 * self.points * min(leaves, 32))
        return Builder(task.space, task.classes).tree(_Finish(search, task.space, taught.points).branch(tree))


@attrs.frozen(eq=False)
class _Finish:
    """From splits on bins to conditions on values."""

    search: TreeSearch
    space: Space
    points: Points

    def branch(self, node: Node) -> Branch:
        if not node.split:
            weights = self.search.bins.weights(node.rows) + 0.5
            return np.asarray(weights / weights.sum())
        condition = self.condition(node, node.split)
        left = condition.holds(self.points[node.rows])
        for child, side in zip(node.children, (left, ~left), strict=True):
            child.rows = node.rows[side]
        # A rounded threshold further up may have left this split with nothing to do.
        if left.all() or not left.any():
            return self.branch(node.children[0 if left.all() else 1])
        first, second = map(self.branch, node.children)
        if isinstance(first, Fork) or isinstance(second, Fork) or np.argmax(first) != np.argmax(second):
            return Fork(condition, first, second)
        return self.branch(Node(node.rows, node.weights))

    def condition(self, node: Node, split: Split) -> Condition:
        bins, at, column = self.search.bins, split.column, self.space.columns[split.column]
        counts = np.bincount(bins.fine[at][node.rows], minlength=len(split.goes_left))
        # What no point here had goes the way that most points do.
        goes_left = np.where(counts > 0, split.goes_left, counts @ split.goes_left >= len(node.rows) / 2)
        if not isinstance(column, Ordered):
            return Condition.among(at, goes_left)
        values, threshold = self.points[node.rows, at], float(bins.ends[at][split.goes_left[:-1]][-1])
        if not (values > threshold).any() or not (values <= threshold).any():
            if not split.goes_left[-1]:
                node.children = node.children[::-1]
            return Condition(at, "missing")
        rows, wants_right = self.search.at_stake(node)
        gains = bins.class_weights[bins.labels[rows]] * np.where(wants_right, -1, 1)
        threshold = rounded(column, threshold, self.points[rows, at], gains, values)
        return Condition(at, "<=", threshold, bool(goes_left[-1]))
