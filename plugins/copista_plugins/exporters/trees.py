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


def decided(trees: Trees) -> Trees:
    """One tree with a score of 1 for the class that each leaf chooses, which no runtime's rounding can change.

    Several trees stay as they are.
    """
    if len(trees.roots) > 1:
        return trees
    scores = np.tile(trees.bias.astype(float), (len(trees.left), 1))
    scores[:, trees.outputs[0] : trees.outputs[0] + trees.values.shape[1]] += trees.values
    chosen = (np.log(scores + 1e-12) if trees.link == "share" else scores).argmax(axis=1)
    votes = (chosen[:, None] == np.arange(len(trees.bias))).astype(np.float32)
    return attrs.evolve(trees, values=votes, outputs=np.zeros(1, np.int32), bias=np.zeros(len(trees.bias)))
