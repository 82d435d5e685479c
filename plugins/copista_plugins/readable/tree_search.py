"""The search for the tree of a given size that has the least loss."""

import heapq
import itertools
from collections.abc import Iterator
from typing import cast

import attrs
import numpy as np

from copista.plugin import Array
from copista_plugins.readable.bins import Bins, Groups, Split, majority, purity
from copista_plugins.readable.leaf_loss import LeafLoss

_PRICE = 0.02  # of the constant copy's loss: what a full set of leaves must save, so that none is there for noise
_PROMISING = 1.03  # a rival within this of the subtree's cost is worked on further
_PROMOTED = 0.5
_PATIENCE = 6


@attrs.define(eq=False)
class Node:
    """A subtree, with the points that reach it."""

    rows: Array
    weights: Array
    """Of each group among them."""
    loss_as_leaf: float
    split: Split | None = None
    children: tuple["Node", ...] = ()

    def walk(self) -> Iterator["Node"]:
        """Each node before its children."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += node.children

    @property
    def leaves(self) -> list["Node"]:
        """Those of this subtree."""
        return [node for node in self.walk() if not node.split]


class TreeSearch:
    """Iterated local search: a subtree is built afresh from another first split, and kept if it is better."""

    def __init__(self, bins: Bins, loss: LeafLoss, leaves: int, rng: np.random.Generator) -> None:
        self.bins, self.loss, self.leaves, self.rng = bins, loss, leaves, rng
        self.tree = self.node(np.arange(len(bins.data)))
        self.price = _PRICE * self.tree.loss_as_leaf / leaves + 1e-6

    def best(self, work: float) -> Node:
        """Search until that much work is done, or until nothing more is found."""
        tree, idle = self.tree, 0
        self.rebalance(tree, self.leaves)
        while self.bins.work < work and tree.split and idle < _PATIENCE:
            before = self.cost(tree)
            for _ in range(self.leaves // 2 + 2):
                if nodes := [node for node in tree.walk() if node.split and self.bins.work < work]:
                    self.rebuild(nodes[self.rng.integers(len(nodes))])
            self.rebalance(tree, self.leaves)
            idle = 0 if self.cost(tree) < before - 1e-6 else idle + 1
        prune(tree, self.leaves, self.price)
        return tree

    def cost(self, tree: Node) -> float:
        """The loss, with a price for each leaf."""
        return sum(leaf.loss_as_leaf + self.price for leaf in tree.leaves)

    def node(self, rows: Array) -> Node:
        """A leaf for these rows."""
        return Node(rows, *self.loss.leaf(rows))

    def rebalance(self, tree: Node, leaves: int) -> None:
        """Overgrow and cut back, which moves leaves to where they do the most good."""
        self.grow(tree, 2 * leaves + 2)
        prune(tree, leaves, self.price)
        self.alternate(tree)

    def rebuild(self, node: Node) -> None:
        """Build the subtree afresh from another first split, and keep the better of the two."""
        rival, leaves = Node(node.rows, node.weights, node.loss_as_leaf), len(node.leaves)
        self.divide(rival, self.first_split(node))
        self.rebalance(rival, leaves)
        if self.cost(rival) < _PROMISING * self.cost(node):
            self.rebalance(rival, leaves)
            self.alternate(rival)
        if self.cost(rival) < self.cost(node):
            node.split, node.children = rival.split, rival.children

    def first_split(self, node: Node) -> Split:
        """A good column's best split, or a split from further down, whose worth may not show until after the next."""
        deeper = [inner for child in node.children for inner in child.walk() if inner.split]
        if deeper and self.rng.random() < _PROMOTED:
            sizes = np.array([len(inner.rows) + 1.0 for inner in deeper])
            return cast(Split, deeper[self.rng.choice(len(deeper), p=sizes / sizes.sum())].split)
        groups = self.loss.groups(node.rows)
        columns = self.bins.ranked(groups, purity)
        return self.bins.best(columns[(self.rng.geometric(0.3) - 1) % len(columns)], groups, purity)

    def divide(self, node: Node, split: Split) -> None:
        """Give the node this split, and two new leaves."""
        left = self.bins.sides(split, node.rows)
        node.split, node.children = split, (self.node(node.rows.compress(left)), self.node(node.rows.compress(~left)))

    def grow(self, tree: Node, leaves: int) -> None:
        """Split the leaf that gains the most purity, until there are that many."""
        fresh, order = tree.leaves, itertools.count()
        offers: list[tuple[float, int, Node, Split]] = []
        for _ in range(leaves - len(fresh)):
            for leaf in fresh:
                if leaf.loss_as_leaf > self.price:
                    groups = self.loss.groups(leaf.rows)
                    split = self.bins.best(self.bins.ranked(groups, purity)[0], groups, purity)
                    if split.gain > 1e-6:
                        heapq.heappush(offers, (-split.gain, next(order), leaf, split))
            if not offers:
                return
            *_, leaf, split = heapq.heappop(offers)
            self.divide(leaf, split)
            fresh = list(leaf.children)

    def alternate(self, tree: Node) -> None:
        """Tree alternating optimisation (Carreira-Perpiñán and Tavallali, 2018): refit each split, all else fixed."""
        for node in tree.walk():
            if node.split and self.refit(node, node.split):
                self.route(node, node.rows)

    def refit(self, node: Node, split: Split) -> bool:
        """Give the node the split that serves its children best. False if it has that already."""
        groups = self.affected(node)
        rows, weights, wants_right = groups.rows, groups.weights[:, 0], groups.codes[:, 0]
        if not len(rows):
            return False
        served, children = weights @ (self.bins.sides(split, rows) != wants_right), node.children
        for column in sorted({split.column, self.bins.ranked(groups, majority)[0]}):
            rival = self.bins.best(column, groups, majority)
            straight = weights @ (self.bins.sides(rival, rows) != wants_right)
            for weight, pair in ((straight, children), (weights.sum() - straight, children[::-1])):
                if weight > served + 1e-6:
                    served, node.split, node.children = weight, rival, pair
        return node.split is not split

    def affected(self, node: Node) -> Groups:
        """The rows that one child serves better than the other, and by how much. Group 1 is better on the right."""
        left, right = (self.errors(child, node.rows) for child in node.children)
        differ = np.flatnonzero(left != right)
        saved = left.take(differ) - right.take(differ)
        return Groups.of(node.rows.take(differ), saved > 0, np.abs(saved))

    def errors(self, node: Node, rows: Array) -> Array:
        """The loss of each of these rows, if it were sent to the subtree."""
        if not node.split:
            return self.loss.errors(node.weights, rows)
        left, errors = self.bins.sides(node.split, rows), np.empty(len(rows))
        for child, side in zip(node.children, (np.flatnonzero(left), np.flatnonzero(~left)), strict=True):
            errors[side] = self.errors(child, rows.take(side))
        return errors

    def route(self, node: Node, rows: Array) -> None:
        """Send these rows down the subtree, and drop the splits that no longer part them."""
        node.rows, (node.weights, node.loss_as_leaf) = rows, self.loss.leaf(rows)
        if node.split:
            left = self.bins.sides(node.split, rows)
            for child, side in zip(node.children, (left, ~left), strict=True):
                self.route(child, rows.compress(side))
            if len(reached := [child for child in node.children if len(child.rows)]) == 1:
                node.split, node.children = reached[0].split, reached[0].children


def prune(tree: Node, leaves: int, price: float) -> None:
    """Cut the tree back to its best subtree of at most that many leaves, each of which must save `price`."""
    least: dict[Node, Array] = {}  # the least loss with at most 1, 2, ... leaves
    on_left: dict[Node, Array] = {}  # how many of them are then on the left; 0 to make the node a leaf
    for node in reversed(list(tree.walk())):
        least[node] = np.array([node.loss_as_leaf + price])
        if node.split:
            first, second = (least[child] for child in node.children)
            losses = np.full((len(first) + 1, len(first) + len(second)), np.inf)
            losses[0] = least[node]
            for count, loss in enumerate(first, 1):
                losses[count, count : count + len(second)] = loss + second
            least[node], on_left[node] = losses.min(axis=0)[:leaves], losses.argmin(axis=0)
    allowed = {tree: len(least[tree])}
    for node in tree.walk():
        if node.split and (count := on_left[node][allowed[node] - 1]):
            allowed.update(zip(node.children, (count, allowed[node] - count), strict=True))
        else:
            node.split, node.children = None, ()
