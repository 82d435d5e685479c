"""One CART tree, and a forest of them. The capacity of both is the number of leaves in a tree."""

from collections.abc import Collection, Sequence
from typing import Any

import attrs
import numpy as np

from copista.forms import Encoder, Fitted, Trees
from copista.plugin import Array, CopyHypothesis, Task, setting
from copista_plugins.hypotheses.capacities import doublings


@attrs.frozen
class Tree(CopyHypothesis):
    max_leaves: int | None = setting(None, help="the most leaves in a tree; no limit by default", least=2)

    @property
    def forms(self) -> Collection[str]:
        return ("trees",)

    def capacities(self, task: Task) -> Sequence[float]:
        return doublings(2, self.max_leaves or len(task.data))

    def fit(self, task: Task) -> Fitted:
        encoder = Encoder.for_trees(task.space, task.data)
        leaves = int(task.capacity) if task.capacity else self.max_leaves
        grower = self._grower(task).set_params(max_leaf_nodes=leaves, random_state=int(task.rng.integers(2**31)))
        grower.fit(encoder.encode(task.data.points), task.data.labels, sample_weight=task.data.weights)
        trees = [one.tree_ for one in getattr(grower, "estimators_", [grower])]
        return Fitted(encoder, Trees.joined([plain(tree, tree.value[:, 0] * (1 / len(trees))) for tree in trees]))

    def _grower(self, task: Task) -> Any:
        from sklearn.tree import DecisionTreeClassifier

        return DecisionTreeClassifier()


@attrs.frozen
class Forest(Tree):
    trees: int = setting(50, help="number of trees", least=1)

    def _grower(self, task: Task) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(self.trees if task.final else min(self.trees, 16), n_jobs=task.threads)


def plain(tree: Any, shares: Array) -> Trees:
    """A scikit-learn tree's splits, with each class's share at each node."""
    # scikit-learn compares a float32 feature with a float64 threshold, which is to round the threshold down.
    threshold = tree.threshold.astype(np.float32)
    threshold = np.where(threshold > tree.threshold, np.nextafter(threshold, np.float32(-np.inf)), threshold)
    return Trees(
        feature=np.maximum(tree.feature, 0).astype(np.int32),
        threshold=threshold,
        left=tree.children_left,
        right=tree.children_right,
        missing_left=tree.missing_go_to_left.astype(bool),
        values=shares.astype(np.float32),
        roots=np.zeros(1, dtype=np.int32),
        outputs=np.zeros(1, dtype=np.int32),
        bias=np.zeros(shares.shape[1]),
        link="share",
    )
