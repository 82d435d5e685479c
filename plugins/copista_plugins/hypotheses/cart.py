"""One CART tree, and a forest of them. The capacity of both is the number of leaves in a tree."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from copista.forms import Encoder, Fitted, Trees
from copista.plugin import Array, CopyHypothesis, Task, setting
from copista_plugins.hypotheses.capacities import doublings
from copista_plugins.hypotheses.regression import OFFERS, Regression
from copista_plugins.training.scikit_warnings import many_classes_allowed

_LEAST_GAIN = 1e-12  # of the targets' variance. Below it, a split would only fit rounding.


@attrs.frozen
class Tree(CopyHypothesis):
    """One tree, grown until it fits every point or has `max_leaves`."""

    forms = ("trees",)
    offers = OFFERS
    max_leaves: int | None = setting(None, help="the most leaves in a tree; no limit by default", least=2)

    def capacities(self, task: Task) -> Sequence[float]:
        """Two leaves, four, eight and so on."""
        return doublings(2, self.max_leaves or len(task.data))

    def fit(self, task: Task) -> Fitted:
        """Grow classification trees on labels, and regression trees on scores."""
        if task.learn_from == "scores":
            return self._fit_scores(Regression.of(task))
        encoder = Encoder.for_trees(task.space, task.data)
        with many_classes_allowed():
            trees = self._grown(task, encoder, task.data.labels)
        return Fitted(encoder, Trees.joined([plain(tree, tree.value[:, 0] * (1 / len(trees))) for tree in trees]))

    def _fit_scores(self, regression: Regression) -> Fitted:
        encoder, targets = regression.tree_encoder(), regression.targets
        middle, spread = targets.middle, targets.spread
        standardised = (targets.values - middle) / spread
        trees = self._grown(regression.task, encoder, standardised if len(middle) > 1 else standardised[:, 0])
        form = Trees.joined([plain(tree, tree.value[:, :, 0] * (spread / len(trees))) for tree in trees])
        return regression.copy(encoder, attrs.evolve(form, bias=middle, link="softmax"))

    def _grown(self, task: Task, encoder: Encoder, answers: Array) -> list[Any]:
        leaves = int(task.capacity) if task.capacity else self.max_leaves
        grower = self._grower(task).set_params(max_leaf_nodes=leaves, random_state=int(task.rng.integers(2**31)))
        grower.fit(encoder.encode(task.data.points), answers, sample_weight=task.data.weights)
        return [one.tree_ for one in getattr(grower, "estimators_", [grower])]

    def _grower(self, task: Task) -> Any:
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        if task.learn_from == "scores":
            return DecisionTreeRegressor(min_impurity_decrease=_LEAST_GAIN)
        return DecisionTreeClassifier()


@attrs.frozen
class Forest(Tree):
    """The mean of trees that are each grown on a resample of the points."""

    trees: int = setting(50, help="number of trees", least=1)

    def _grower(self, task: Task) -> Any:
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        trees = self.trees if task.final else min(self.trees, 16)
        if task.learn_from == "scores":
            return RandomForestRegressor(
                trees, max_features=0.6, min_impurity_decrease=_LEAST_GAIN, n_jobs=task.threads
            )
        return RandomForestClassifier(trees, n_jobs=task.threads)


def plain(tree: Any, shares: Array) -> Trees:
    """A scikit-learn tree's splits, with a row of values for each node."""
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
