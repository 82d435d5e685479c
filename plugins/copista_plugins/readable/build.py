"""From conditions on columns to a copy that can be saved, exported and described."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import attrs
import numpy as np

from copista import Space
from copista.forms import Derived, Encoder, Fitted, Rules, Trees
from copista.plugin import Array
from copista_plugins.readable.conditions import Condition, FeatureTest

Rule: TypeAlias = tuple[Sequence[Condition], int]
"""One or more conditions, and the class of the rows that meet them all."""


@attrs.frozen(eq=False)
class Fork:
    """An inner node of a tree."""

    condition: Condition
    yes: "Branch"
    no: "Branch"


Branch: TypeAlias = Fork | Array | int
"""A leaf is a class, or a score for each class."""


@attrs.frozen(eq=False)
class Builder:
    """Builds copies that choose among `classes` classes. `derived` are the derived columns that conditions name."""

    space: Space
    classes: int
    derived: tuple[Derived, ...] = ()

    def rule_list(self, rules: Sequence[Rule], otherwise: int) -> Fitted:
        """The first rule that holds decides."""
        tests = [condition.on_feature(self.space) for conditions, _ in rules for condition in conditions]
        form = Rules(
            feature=np.arange(len(tests), dtype=np.int32),
            threshold=np.array([test.threshold for test in tests], dtype=np.float32),
            above=np.array([test.above for test in tests], dtype=bool),
            missing=np.array([test.missing for test in tests], dtype=bool),
            starts=np.cumsum([0, *(len(conditions) for conditions, _ in rules)]).astype(np.int32),
            outcomes=np.array([*(outcome for _, outcome in rules), otherwise], dtype=np.int32),
            classes=self.classes,
        )
        return Fitted(self._encoder(tests), form)

    def tree(self, root: Branch) -> Fitted:
        """One tree. A leaf that is an array holds the share of each class."""
        return self.trees([root], np.zeros(self.classes), "share")

    def trees(self, roots: Sequence[Branch], bias: Array, link: Literal["softmax", "share"]) -> Fitted:
        """The sum of several trees."""
        nodes, tests, left = list(roots), list[FeatureTest](), list[int]()
        for node in nodes:  # which grows as it is walked
            left.append(len(nodes) if isinstance(node, Fork) else -1)
            if isinstance(node, Fork):
                tests.append(node.condition.on_feature(self.space))
                nodes += [node.no, node.yes] if tests[-1].above else [node.yes, node.no]
        splits = np.array(left) >= 0

        def at_splits(values: Sequence[float], dtype: type) -> Array:
            spread: Array = np.zeros(len(nodes), dtype=dtype)
            spread[splits] = values
            return spread

        form = Trees(
            feature=at_splits(range(len(tests)), np.int32),
            threshold=at_splits([test.threshold for test in tests], np.float32),
            left=np.array(left, dtype=np.int32),
            right=(np.array(left) + splits).astype(np.int32),
            missing_left=at_splits([test.missing != test.above for test in tests], bool),
            values=np.array([self._scores(node) for node in nodes], dtype=np.float32),
            roots=np.arange(len(roots), dtype=np.int32),
            outputs=np.zeros(len(roots), dtype=np.int32),
            bias=bias,
            link=link,
        )
        return Fitted(self._encoder(tests), form)

    def _scores(self, node: Branch) -> Array:
        if isinstance(node, Fork):
            return np.zeros(self.classes)
        return node if isinstance(node, np.ndarray) else np.asarray(np.arange(self.classes) == node, dtype=float)

    def _encoder(self, tests: Sequence[FeatureTest]) -> Encoder:
        return Encoder(tuple(test.block for test in tests), self.derived)
