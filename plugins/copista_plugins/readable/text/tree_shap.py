"""Shapley values of trees, by xgboost's TreeSHAP (Lundberg and others, 2020)."""

import json
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from copista.forms import Trees
from copista.plugin import Array

_LEAST_COVER = 1e-3  # TreeSHAP divides by the number of background rows at each node


@attrs.frozen(eq=False)
class TreeShap:
    """The trees are rewritten as xgboost models, one for each output.

    xgboost tests "<" where a form tests "<=". So it is given each feature's rank among that feature's thresholds.
    """

    trees: Trees
    columns: Array
    """The column that each feature comes from."""
    background: Array
    _boosters: dict[int, Any] = attrs.field(factory=dict, init=False)

    def values(self, features: Array, weights: Array) -> Array:
        """For the sum of the outputs under each row's `weights`, as (rows, features)."""
        import xgboost

        ranks, values = self._ranks(features), np.zeros(features.shape)
        for output in np.flatnonzero(weights.any(axis=0)).tolist() if features.size else ():
            if output not in self._boosters:
                model = json.dumps(self._model(output)).encode()
                self._boosters[output] = xgboost.Booster(model_file=bytearray(model))
            rows = np.flatnonzero(weights[:, output])
            with_bias = self._boosters[output].predict(xgboost.DMatrix(ranks[rows]), pred_contribs=True)
            values[rows] += weights[rows, output, None] * with_bias[:, :-1]
        return values

    @cached_property
    def _thresholds(self) -> list[Array]:
        """The distinct thresholds of each feature."""
        splits = self.trees.left >= 0
        feature, threshold = self.trees.feature[splits], self.trees.threshold[splits]
        return [np.unique(threshold[feature == at]) for at in range(len(self.columns))]

    def _ranks(self, features: Array) -> Array:
        ranks = np.empty(features.shape, dtype=np.float32)
        for at, thresholds in enumerate(self._thresholds):
            ranks[:, at] = np.searchsorted(thresholds, features[:, at])
        return np.where(np.isnan(features), np.nan, ranks)

    @cached_property
    def _cuts(self) -> Array:
        """For each node, the number that the ranks which go left are below."""
        cuts = np.zeros(len(self.trees.left))
        for at, thresholds in enumerate(self._thresholds):
            nodes = (self.trees.left >= 0) & (self.trees.feature == at)
            cuts[nodes] = np.searchsorted(thresholds, self.trees.threshold[nodes]) + 0.5
        return cuts

    @cached_property
    def _covers(self) -> Array:
        """How many background rows reach each node."""
        trees = self.trees
        covers = np.bincount(trees.leaves(self.background).ravel(), minlength=len(trees.left)) + _LEAST_COVER
        for node in np.flatnonzero(trees.left >= 0)[::-1]:
            covers[node] = covers[trees.left[node]] + covers[trees.right[node]]
        return covers

    def _model(self, output: int) -> dict[str, Any]:
        """In xgboost's JSON schema."""
        offsets = output - self.trees.outputs
        giving = np.flatnonzero((offsets >= 0) & (offsets < self.trees.values.shape[1]))
        trees = [{"id": at, **self._tree(self.trees.roots[k], offsets[k])} for at, k in enumerate(giving)]
        model = {
            "gbtree_model_param": {"num_parallel_tree": "1", "num_trees": str(len(trees))},
            "iteration_indptr": list(range(len(trees) + 1)),
            "tree_info": [0] * len(trees),
            "trees": trees,
        }
        learner = {
            "attributes": {},
            "gradient_booster": {"name": "gbtree", "model": model},
            "learner_model_param": {"base_score": "0", "num_class": "0", "num_feature": str(len(self.columns))},
            "objective": {"name": "reg:squarederror", "reg_loss_param": {"scale_pos_weight": "1"}},
        }
        return {"learner": learner, "version": [3, 0, 0]}

    def _tree(self, root: int, offset: int) -> dict[str, Any]:
        """The nodes are numbered level by level, since xgboost takes a right child to follow the left one."""
        trees, nodes, parents, left = self.trees, [root], [2**31 - 1], []
        for at, node in enumerate(nodes):  # which grows as it is walked
            left.append(len(nodes) if trees.left[node] >= 0 else -1)
            if trees.left[node] >= 0:
                nodes += [trees.left[node], trees.right[node]]
                parents += [at, at]
        splits, count = np.array(left) >= 0, len(nodes)
        sizes = {"num_deleted": 0, "num_feature": len(self.columns), "num_nodes": count, "size_leaf_vector": 1}
        return {
            "tree_param": {name: str(size) for name, size in sizes.items()},
            "left_children": left,
            "right_children": (left + splits).tolist(),
            "parents": parents,
            "split_indices": np.where(splits, trees.feature[nodes], 0).tolist(),
            "split_conditions": np.where(splits, self._cuts[nodes], trees.values[nodes, offset]).tolist(),
            "default_left": trees.missing_left[nodes].astype(int).tolist(),
            "sum_hessian": self._covers[nodes].tolist(),
            "base_weights": [0.0] * count,
            "loss_changes": [0.0] * count,
        }
