"""The hypothesis "small-tree"."""

from collections.abc import Sequence

import attrs
import numpy as np

from copista.forms import Fitted, FittedRegressor
from copista.plugin import Array, Labelled, Task, setting
from copista_plugins.hypotheses.scale import Scale
from copista_plugins.readable.bins import Bins
from copista_plugins.readable.build import Branch, Builder, Fork
from copista_plugins.readable.distilled import Distilled, known_thresholds, sizes
from copista_plugins.readable.leaf_loss import Mistakes, SquaredError
from copista_plugins.readable.thresholds import Thresholds
from copista_plugins.readable.tree_search import Node, TreeSearch


@attrs.frozen(kw_only=True)
class SmallTree(Distilled):
    """The most faithful tree of a given size that a local search finds. Its capacity is the number of leaves."""

    max_leaves: int = setting(32, help="the most leaves", least=2, most=256)

    def capacities(self, task: Task) -> Sequence[float]:
        """The numbers of leaves below `max_leaves`."""
        return sizes(self.max_leaves)

    def distil(self, task: Task, data: Labelled) -> Fitted:
        """On scores, a leaf gives the mean score of its points."""
        leaves, bins, scores = int(task.capacity or self.max_leaves), Bins(task.space, data), data.original_scores
        loss = Mistakes(data, task.classes) if scores is None else SquaredError(scores)
        search = TreeSearch(bins, loss, leaves, task.rng)
        tree = search.best(work=2 * self.points * min(leaves, 32))
        thresholds = Thresholds(bins, known_thresholds(task))
        if task.data.original_scores is None or scores is None:
            return Builder(task.space, task.classes).tree(_Conversion(search, thresholds).branch(tree))
        scale = Scale.of(task.data.original_scores)
        outputs = scale.targets(scores[:1]).values.shape[1]
        root = _Conversion(search, thresholds, scale).branch(tree)
        plain = Builder(task.space, outputs).trees([root], np.zeros(outputs), "softmax")
        return FittedRegressor(plain.encoder, plain.form, link=scale.link, cutoffs=task.cutoffs)


@attrs.frozen(eq=False)
class _Conversion:
    """From the tree that was found, which splits bins, to one that has conditions on values."""

    search: TreeSearch
    thresholds: Thresholds
    scale: Scale | None = None
    """Of the original's scores, if the tree is fitted to them."""

    def branch(self, node: Node) -> Branch:
        if not node.split:
            return self.leaf(node.rows)
        bins, affected = self.search.bins, self.search.affected(node)
        gains = (affected.weights * np.where(affected.codes, -1, 1))[:, 0]
        most_go_left = bool(bins.sides(node.split, node.rows).mean() >= 0.5)
        condition = self.thresholds.condition(node.split, node.rows, affected.rows, gains, unmet=most_go_left)
        left = condition.holds(bins.data.points[node.rows])
        for child, side in zip(node.children, (left, ~left), strict=True):
            child.rows = node.rows[side]
        # A rounded threshold further up may have left this split with nothing to do.
        if left.all() or not left.any():
            return self.branch(node.children[0 if left.all() else 1])
        first, second = map(self.branch, node.children)
        if self.scale or isinstance(first, Fork) or isinstance(second, Fork) or np.argmax(first) != np.argmax(second):
            return Fork(condition, first, second)
        return self.leaf(node.rows)

    def leaf(self, rows: Array) -> Array:
        scores = self.search.bins.data.original_scores
        if self.scale and scores is not None:
            return np.asarray(self.scale.targets(scores[rows].mean(axis=0, keepdims=True)).values[0])
        weights = self.search.loss.leaf(rows)[0] + 0.5
        return np.asarray(weights / weights.sum())
