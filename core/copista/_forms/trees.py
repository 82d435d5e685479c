"""The form of one tree, a forest or boosted trees."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import attrs
import numpy as np

from copista._base.arrays import Array
from copista._forms.form import Form

_PAIRS = 2**16  # of a row and a tree, walked at once
_STRIDE = 4  # steps between two looks at which walks have ended


@attrs.frozen(eq=False)
class Trees(Form):
    """The sum of one leaf from each tree, plus `bias`. The nodes of all trees lie in the same arrays.

    A row goes left where its float32 feature is at most the float32 threshold; NaN goes left where `missing_left`.
    A leaf has `left` -1, and children come after their parent. A leaf's values go to the classes that start at its
    tree's entry of `outputs`.
    """

    kind: ClassVar[str] = "trees"
    feature: Array
    threshold: Array
    left: Array
    right: Array
    missing_left: Array
    values: Array
    """One row for each node."""
    roots: Array
    outputs: Array
    bias: Array
    link: Literal["softmax", "share"]
    """Whether the scores are log-odds, or already each class's share of the votes."""

    def __attrs_post_init__(self) -> None:
        splits = np.flatnonzero(self.left >= 0)
        if np.any(self.left[splits] <= splits) or np.any(self.right[splits] <= splits):
            raise ValueError("a child must come after its parent")
        if max(self.left.max(), self.right.max()) >= len(self.left):
            raise ValueError("a child must be one of the nodes")

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The sum of several."""
        starts = np.cumsum([0, *(len(part.left) for part in parts)])

        def joint(name: str) -> Any:
            return np.concatenate([getattr(part, name) for part in parts])

        def renumbered(name: str) -> Any:
            nodes = joint(name)
            shift = np.repeat(starts[:-1], [len(getattr(part, name)) for part in parts])
            return np.where(nodes < 0, -1, nodes + shift).astype(np.int32)

        return attrs.evolve(
            parts[0],
            **{name: joint(name) for name in ("feature", "threshold", "missing_left", "values", "outputs")},
            **{name: renumbered(name) for name in ("left", "right", "roots")},
            bias=np.sum([part.bias for part in parts], axis=0),
        )

    def leaves(self, features: Array) -> Array:
        """The node at which each row ends in each tree, as (trees, rows)."""
        feature, threshold, children, missing_right = self._walkable
        cells, count = features.ravel(), len(features)
        has_missing = bool(np.isnan(cells).any())
        at = nodes = np.repeat(self.roots.astype(np.intp), count)
        walking, row_start = np.arange(len(at)), np.tile(np.arange(count) * features.shape[1], len(self.roots))
        while len(inner := np.flatnonzero(self.left.take(at) >= 0)):
            walking, at, row_start = walking.take(inner), at.take(inner), row_start.take(inner)
            for _ in range(_STRIDE):
                value = cells.take(feature.take(at, mode="clip") + row_start)
                goes_right = value > threshold.take(at, mode="clip")
                if has_missing:
                    goes_right |= np.isnan(value) & missing_right.take(at, mode="clip")
                at = children.take(at + at + goes_right, mode="clip")
            nodes[walking] = at
        return nodes.reshape(len(self.roots), count)

    @cached_property
    def _walkable(self) -> tuple[Array, Array, Array, Array]:
        """Both children of a leaf are the leaf itself, so that a walk need not look for its end at every step."""
        own, is_leaf = np.arange(len(self.left)), self.left < 0
        children = np.where(is_leaf[:, None], own[:, None], np.column_stack([self.left, self.right]))
        return np.where(is_leaf, 0, self.feature).astype(np.intp), self.threshold, children.ravel(), ~self.missing_left

    def scores(self, features: Array) -> Array:
        scores = np.tile(self.bias.astype(float), (len(features), 1))
        step, width = max(_PAIRS // len(self.roots), 16), self.values.shape[1]
        for start in range(0, len(features), step):
            reached = self.values[self.leaves(features[start : start + step])]
            for first in np.unique(self.outputs):
                scores[start : start + step, first : first + width] += reached[self.outputs == first].sum(0, float)
        return scores

    def log_scores(self, features: Array) -> Array:
        scores = self.scores(features)
        return np.log(scores + 1e-12) if self.link == "share" else scores

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.left < 0))
