"""Rule lists and trees, as the search holds them."""

from collections.abc import Iterator
from functools import cached_property
from typing import TypeAlias

import attrs
import numpy as np

from copista.plugin import Array, Labels, Points
from copista_plugins.structure.conditions import Condition, Vocabulary, all_hold


@attrs.frozen(cache_hash=True)
class Rule:
    """If all the conditions hold, the label."""

    conditions: tuple[Condition, ...]
    label: int

    def holds(self, points: Points) -> Array:
        """Which points meet all of its conditions."""
        return all_hold(self.conditions, points)

    def without(self, position: int) -> "Rule":
        """The rule with one condition fewer."""
        return Rule(self.conditions[:position] + self.conditions[position + 1 :], self.label)


@attrs.frozen
class RuleList:
    """The first rule that holds decides. Where none does, the label is `otherwise`."""

    rules: tuple[Rule, ...]
    otherwise: int

    def firing(self, points: Points) -> Array:
        """Where each rule holds, as (rules + 1, points). The last row is `otherwise`, which always does."""
        points, firing = np.asfortranarray(points), np.ones((len(self.rules) + 1, len(points)), dtype=bool)
        held = {condition: condition.holds(points) for condition in self.conditions}
        for row, rule in zip(firing, self.rules, strict=False):
            for condition in rule.conditions:
                row &= held[condition]
        return firing

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        """The distinct conditions, in order."""
        return tuple(dict.fromkeys(condition for rule in self.rules for condition in rule.conditions))

    @property
    def labels(self) -> Labels:
        """The label for each row of `firing`."""
        return np.array([*(rule.label for rule in self.rules), self.otherwise])

    def predict(self, points: Points) -> Labels:
        """The label of each point."""
        return np.asarray(self.labels[self.firing(points).argmax(axis=0)])

    def is_decided_by(self, position: int, points: Points) -> Array:
        """Where this rule is the first that holds."""
        return np.asarray(self.firing(points).argmax(axis=0) == position)

    def is_decisive(self, position: int, firing: Array) -> Array:
        """Where the label depends on whether this rule holds: no earlier rule does, and the later ones differ."""
        later = self.labels[position + 1 :][firing[position + 1 :].argmax(axis=0)]
        return np.asarray(~firing[:position].any(axis=0) & (later != self.rules[position].label))


@attrs.frozen(eq=False)
class Split:
    """A node of a tree. Each side is another split, or a label."""

    condition: Condition
    yes: "Tree"
    no: "Tree"


Tree: TypeAlias = Split | int


def conditions_in(tree: Tree) -> Iterator[Condition]:
    """The condition of each split."""
    if isinstance(tree, Split):
        yield tree.condition
        yield from conditions_in(tree.yes)
        yield from conditions_in(tree.no)


def paths(tree: Tree, vocabulary: Vocabulary, above: tuple[Condition, ...] = ()) -> list[Rule]:
    """One rule for each leaf."""
    if not isinstance(tree, Split):
        return [Rule(above, tree)]
    yes, no = (*above, tree.condition), (*above, vocabulary.opposite(tree.condition))
    return paths(tree.yes, vocabulary, yes) + paths(tree.no, vocabulary, no)
