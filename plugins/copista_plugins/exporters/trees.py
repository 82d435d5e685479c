"""What every format needs to know of trees."""

import numpy as np

from copista.forms import Trees
from copista.plugin import Array


def levels(trees: Trees) -> list[Array]:
    """The nodes at each depth, the roots first."""
    found = [trees.roots]
    while len(splits := found[-1][trees.left[found[-1]] >= 0]):
        found.append(np.concatenate([trees.left[splits], trees.right[splits]]))
    return found


def tree_of_node(trees: Trees) -> Array:
    """For each node, the position of its tree among the roots."""
    tree = np.zeros(len(trees.left), dtype=np.intp)
    tree[trees.roots] = np.arange(len(trees.roots))
    for level in levels(trees):
        splits = level[trees.left[level] >= 0]
        tree[trees.left[splits]] = tree[trees.right[splits]] = tree[splits]
    return tree


def node_scores(tree: Trees) -> Array:
    """For a form of one tree, its outputs for a row that ends at each node."""
    scores = np.tile(tree.bias.astype(float), (len(tree.left), 1))
    scores[:, tree.outputs[0] : tree.outputs[0] + tree.values.shape[1]] += tree.values
    return scores
