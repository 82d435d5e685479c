"""What every format needs to know of trees."""

import attrs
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


def decided(trees: Trees) -> Trees:
    """One tree with a score of 1 for the class that each leaf chooses, which no runtime's rounding can change.

    Several trees stay as they are.
    """
    if len(trees.roots) > 1:
        return trees
    scores = node_scores(trees)
    chosen = (np.log(scores + 1e-12) if trees.link == "share" else scores).argmax(axis=1)
    votes = (chosen[:, None] == np.arange(len(trees.bias))).astype(np.float32)
    return attrs.evolve(trees, values=votes, outputs=np.zeros(1, np.int32), bias=np.zeros(len(trees.bias)))


class Chains:
    """Trees as chains of "if ... else if ...", which nest little whatever the depth of the trees.

    A chain runs down the larger child of each split, and only the smaller child nests. So a tree of n leaves nests
    at most log2(n) deep.
    """

    def __init__(self, trees: Trees, results: Array) -> None:
        """`results` has a number for each node, of which only those of the leaves are used."""
        self._left, self._right = trees.left.tolist(), trees.right.tolist()
        self._sizes = [1] * len(self._left)
        self.results: list[float | None] = results.tolist()
        """For each node, the result that all the leaves below it have; None if they differ."""
        for node in np.flatnonzero(trees.left >= 0)[::-1].tolist():
            left, right = self._left[node], self._right[node]
            self._sizes[node] = self._sizes[left] + self._sizes[right]
            self.results[node] = self.results[left] if self.results[left] == self.results[right] else None

    def chain(self, node: int) -> tuple[list[tuple[int, bool, int]], float]:
        """The branches that leave the chain, as (split, whether to the left, child), and the result at its end."""
        branches = []
        while (result := self.results[node]) is None:
            left, right = self._left[node], self._right[node]
            is_left = self._cost(left) <= self._cost(right)
            branches.append((node, is_left, left if is_left else right))
            node = right if is_left else left
        return branches, result

    def _cost(self, node: int) -> int:
        return self._sizes[node] if self.results[node] is None else 0
