"""Trees of tests on columns, and their plain form."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import attrs
import numpy as np

from copista.forms import Block, Encoder, Fitted, Indicators, Lookup, Scaled, Trees
from copista.plugin import Array, Points


@attrs.frozen
class Question:
    """Whether the block's one feature is at most the threshold or, if `negated`, is not."""

    block: Block
    threshold: float = 0.5
    of_missing: bool = False
    negated: bool = False

    @classmethod
    def at_most(cls, column: int, value: float, of_missing: bool) -> "Question":
        # The difference is taken in float64 and keeps its sign in float32, so the printed threshold holds exactly.
        return cls(Scaled(column, shift=value, keep_missing=True), 0.0, of_missing)

    @classmethod
    def among(cls, column: int, levels: Array) -> "Question":
        """`levels` says which are among them, and lastly whether missing is."""
        return cls(Lookup(column, (~levels).astype(np.float32)[:, None]))

    @classmethod
    def equal_to(cls, column: int, value: float | None) -> "Question":
        return cls(Indicators(column, (value,)), negated=True)

    def holds(self, points: Points) -> Array:
        feature = Encoder((self.block,)).encode(points)[:, 0]
        return np.asarray(np.where(np.isnan(feature), self.of_missing, feature <= self.threshold) != self.negated)


@attrs.frozen(eq=False)
class Fork:
    question: Question
    yes: "Branch"
    no: "Branch"


Branch: TypeAlias = Fork | Array
"""A leaf is its score for each class."""


def plain(trees: Sequence[Branch], bias: Array, link: Literal["softmax", "share"]) -> Fitted:
    nodes, forks = list(trees), dict[int, Fork]()
    left = []
    for at, node in enumerate(nodes):  # which grows as it is walked
        left.append(len(nodes) if isinstance(node, Fork) else -1)
        if isinstance(node, Fork):
            forks[at] = node
            nodes += [node.no, node.yes] if node.question.negated else [node.yes, node.no]
    questions, splits = [fork.question for fork in forks.values()], np.array(left) >= 0

    def at_splits(values: Sequence[float], dtype: type) -> Array:
        spread: Array = np.zeros(len(nodes), dtype=dtype)
        spread[splits] = values
        return spread

    form = Trees(
        feature=at_splits(range(len(questions)), np.int32),
        threshold=at_splits([question.threshold for question in questions], np.float32),
        left=np.array(left, dtype=np.int32),
        right=(np.array(left) + splits).astype(np.int32),
        missing_left=at_splits([question.of_missing for question in questions], bool),
        values=np.array([0 * bias if isinstance(node, Fork) else node for node in nodes], dtype=np.float32),
        roots=np.arange(len(trees), dtype=np.int32),
        outputs=np.zeros(len(trees), dtype=np.int32),
        bias=bias,
        link=link,
    )
    return Fitted(Encoder(tuple(question.block for question in questions)), form)
