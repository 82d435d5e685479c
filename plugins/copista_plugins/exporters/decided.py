"""A single tree's decisions, taken before it is written, so that no runtime's rounding can change one."""

import attrs
import numpy as np

from copista.forms import Trees


def decided(trees: Trees) -> Trees:
    """For one tree, the same tree with a score of 1 for the class that each leaf chooses. Several stay as they are."""
    if len(trees.roots) > 1:
        return trees
    scores = np.tile(trees.bias.astype(float), (len(trees.left), 1))
    scores[:, trees.outputs[0] : trees.outputs[0] + trees.values.shape[1]] += trees.values
    chosen = (np.log(scores + 1e-12) if trees.link == "share" else scores).argmax(axis=1)
    votes = (chosen[:, None] == np.arange(len(trees.bias))).astype(np.float32)
    return attrs.evolve(trees, values=votes, outputs=np.zeros(1, np.int32), bias=np.zeros(len(trees.bias)))
