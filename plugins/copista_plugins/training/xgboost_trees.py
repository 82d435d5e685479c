"""Write a `Trees` form as an xgboost model, so that xgboost's compiled code can predict or explain with it."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from copista.forms import Trees
from copista.plugin import Array

_NO_PARENT = 2**31 - 1


def as_booster(
    trees: Trees, parts: Sequence[tuple[int, int, int]], cuts: Array, features: int, covers: Array | None = None
) -> Any:
    """An `xgboost.Booster` whose margins are sums of leaves, without the form's bias.

    Args:
        trees: The form.
        parts: For each tree to write: its root, the column of its leaves' values, and the output that it adds to.
        cuts: For each node, the number that a feature must be below to go left.
        features: How many features a row has.
        covers: For each node, the weight of the rows that reach it. Only Shapley values need these.
    """
    import xgboost

    covers = np.ones(len(trees.left)) if covers is None else covers
    written = [
        {"id": at, **_tree(trees, root, column, cuts, features, covers)} for at, (root, column, _) in enumerate(parts)
    ]
    outputs = [int(output) for _, _, output in parts]
    model = {
        "gbtree_model_param": {"num_parallel_tree": "1", "num_trees": str(len(written))},
        "iteration_indptr": list(range(len(written) + 1)),
        "tree_info": outputs,
        "trees": written,
    }
    sizes = {"base_score": 0, "num_class": 0, "num_feature": features, "num_target": max(outputs, default=0) + 1}
    learner = {
        "attributes": {},
        "gradient_booster": {"name": "gbtree", "model": model},
        "learner_model_param": {name: str(size) for name, size in sizes.items()},
        "objective": {"name": "reg:squarederror", "reg_loss_param": {"scale_pos_weight": "1"}},
    }
    return xgboost.Booster(model_file=bytearray(json.dumps({"learner": learner, "version": [3, 0, 0]}).encode()))


def _tree(trees: Trees, root: int, column: int, cuts: Array, features: int, covers: Array) -> dict[str, Any]:
    """The nodes are numbered level by level, since xgboost takes a right child to follow the left one."""
    levels = [np.array([root])]
    while len(inner := levels[-1][trees.left[levels[-1]] >= 0]):
        levels.append(np.column_stack([trees.left[inner], trees.right[inner]]).ravel())
    nodes = np.concatenate(levels)
    splits = trees.left[nodes] >= 0
    left = np.where(splits, 2 * np.cumsum(splits) - 1, -1)
    sizes = {"num_deleted": 0, "num_feature": features, "num_nodes": len(nodes), "size_leaf_vector": 1}
    return {
        "tree_param": {name: str(size) for name, size in sizes.items()},
        "left_children": left.tolist(),
        "right_children": (left + splits).tolist(),
        "parents": [_NO_PARENT, *np.repeat(np.flatnonzero(splits), 2).tolist()],
        "split_indices": np.where(splits, trees.feature[nodes], 0).tolist(),
        "split_conditions": np.where(splits, cuts[nodes], trees.values[nodes, column]).astype(float).tolist(),
        "default_left": trees.missing_left[nodes].astype(int).tolist(),
        "sum_hessian": covers[nodes].tolist(),
        "base_weights": [0.0] * len(nodes),
        "loss_changes": [0.0] * len(nodes),
    }
