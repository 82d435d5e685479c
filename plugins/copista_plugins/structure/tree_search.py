"""Search for a small tree that agrees with every answer.

A greedy tree wastes splits. So each subtree is improved by moving one of its conditions to its top, by dropping its
first split, or by growing it again, and a change is kept if the tree is then shorter.
"""

from functools import partial

import numpy as np
from scipy.special import xlogy

from copista.plugin import Array
from copista_plugins.structure.answer_sets import AnswerSets
from copista_plugins.structure.conditions import Condition
from copista_plugins.structure.rule_list import Split, Tree, conditions_in

_DEEPEST = 40
_LONGEST = 200  # a longer tree will not come out short, so no time is spent on it


class TreeSearch:
    """One fit, to the answers at hand."""

    def __init__(self, answers: AnswerSets, rng: np.random.Generator) -> None:
        self._answers = answers
        self._rng = rng
        self._correct: dict[Split, int] = {}
        self._lengths: dict[Split, float] = {}
        self._grown: dict[int, Tree] = {}
        self._splits_left = 0

    def shortest(self, start: Tree, most_splits: int, passes: int) -> Tree:
        """Repair a tree with up to `most_splits` new splits, then improve it in some `passes`."""
        everything, self._splits_left = self._answers.everything, most_splits
        tree = self._repaired(start, everything)
        if self._splits_left <= 0:
            return self._pruned(tree, everything)
        self._splits_left = 100 * most_splits
        tree = self._rotated(self._pruned(tree, everything), everything)
        for _ in range(passes if self._length(tree) < _LONGEST else 0):
            tree = self._rotated(self._regrown(tree, everything), everything)
        return tree

    def size(self, tree: Tree) -> float:
        """The length of a tree in conditions, with two more for each answer that it gets wrong."""
        return self._length(tree) + 2 * (self._answers.everything ^ self._right(tree)).bit_count()

    def _length(self, tree: Tree) -> float:
        if not isinstance(tree, Split):
            return 1.0
        if (length := self._lengths.get(tree)) is None:
            length = self._answers.cost(tree.condition) + self._length(tree.yes) + self._length(tree.no)
            self._lengths[tree] = length = round(length, 6)
        return length

    def _right(self, tree: Tree) -> int:
        """The answers that a subtree would get right, whether or not they reach it."""
        if not isinstance(tree, Split):
            return self._answers.classes[tree]
        if (right := self._correct.get(tree)) is None:
            met, no = self._answers.meeting(tree.condition), self._right(tree.no)
            right = self._correct[tree] = no ^ (met & (no ^ self._right(tree.yes)))
        return right

    def _fits(self, tree: Tree, among: int) -> bool:
        return among & self._right(tree) == among

    def _sides(self, condition: Condition, among: int) -> tuple[int, int]:
        yes = among & self._answers.meeting(condition)
        return yes, among ^ yes

    def _repaired(self, tree: Tree, among: int) -> Tree:
        """Change a split's condition where that is enough, and otherwise grow the leaves that are wrong."""
        if self._fits(tree, among):
            return tree
        if not isinstance(tree, Split):
            return self._greedy(among, 0)
        if self._fits(changed := self._with_best_condition(tree, among), among):
            return changed
        yes, no = self._sides(tree.condition, among)
        return Split(tree.condition, self._repaired(tree.yes, yes), self._repaired(tree.no, no))

    def _with_best_condition(self, tree: Split, among: int) -> Split:
        """The split with the shortest condition that sends each answer to a side that gets it right, if any does."""
        only_yes, only_no = among & ~self._right(tree.no), among & ~self._right(tree.yes)
        if only_yes & only_no or not (condition := self._answers.widest_flawless(only_yes, only_no)):
            return tree
        changed = Split(condition, tree.yes, tree.no)
        is_better = not self._fits(tree, among) or self._length(changed) < self._length(tree)
        return changed if is_better and self._fits(changed, among) else tree

    def _greedy(self, among: int, depth: int) -> Tree:
        label = self._answers.commonest(among)
        if self._fits(label, among) or self._splits_left <= 0 or depth == _DEEPEST:
            return label
        if among not in self._grown:
            wanted = among & self._answers.classes[label]
            gains = partial(_entropy_gains, wanted.bit_count(), (among ^ wanted).bit_count())
            if (condition := self._answers.best_condition(wanted, among ^ wanted, gains)) is None:
                return label
            self._splits_left -= 1
            yes, no = self._sides(condition, among)
            self._grown[among] = Split(condition, self._greedy(yes, depth + 1), self._greedy(no, depth + 1))
        return self._grown[among]

    def _pruned(self, tree: Tree, among: int) -> Tree:
        """The tree without the splits that these answers do not need."""
        if not isinstance(tree, Split):
            return tree
        for label, members in enumerate(self._answers.classes):
            if among & members == among:
                return label
        for side in (tree.yes, tree.no):
            if self._fits(side, among):
                return self._pruned(side, among)
        yes, no = self._sides(tree.condition, among)
        pruned_yes, pruned_no = self._pruned(tree.yes, yes), self._pruned(tree.no, no)
        return tree if pruned_yes is tree.yes and pruned_no is tree.no else Split(tree.condition, pruned_yes, pruned_no)

    def _rotated(self, tree: Tree, among: int) -> Tree:
        """From the top down, start each subtree with whichever of its conditions leaves it shortest."""
        if not isinstance(tree, Split):
            return tree
        options = []
        for condition in dict.fromkeys(conditions_in(tree)):
            yes, no = self._sides(condition, among)
            if yes and no:
                options.append(Split(condition, self._pruned(tree, yes), self._pruned(tree, no)))
        if not options:
            return tree
        # Ties are broken at random, since another shape of the same length may allow a shorter one.
        best = options[int(np.argmin([self._length(option) + 0.01 * self._rng.random() for option in options]))]
        yes, no = self._sides(best.condition, among)
        return self._pruned(Split(best.condition, self._rotated(best.yes, yes), self._rotated(best.no, no)), among)

    def _regrown(self, tree: Tree, among: int) -> Tree:
        """From the bottom up, replace each subtree by a shorter one that is grown afresh or from one of its sides."""
        if not isinstance(tree, Split):
            return tree
        yes, no = self._sides(tree.condition, among)
        best: Tree = Split(tree.condition, self._regrown(tree.yes, yes), self._regrown(tree.no, no))
        assert isinstance(best, Split)
        larger = max(best.yes, best.no, key=self._length)
        best = self._with_best_condition(best, among)
        if isinstance(larger, Split):
            choice = self._rng.random()
            if choice < 0.4:
                trial = self._repaired(larger, among)
            elif choice < 0.6:
                trial = self._greedy(among, 0)
            else:
                conditions = list(conditions_in(best))
                first = conditions[self._rng.integers(len(conditions))]
                trial = Split(first, *(self._greedy(side, 0) for side in self._sides(first, among)))
            if self._fits(trial, among) and self._length(trial) < 2 * self._length(best):
                best = min(self._rotated(self._pruned(trial, among), among), best, key=self._length)
        return best


def _entropy_gains(all_good: int, all_bad: int, good: Array, bad: Array) -> Array:
    def entropy(first: Array, second: Array) -> Array:
        return np.asarray(xlogy(first + second, first + second) - xlogy(first, first) - xlogy(second, second))

    divides = (good + bad > 0) & (good + bad < all_good + all_bad)
    return np.where(divides, -entropy(good, bad) - entropy(all_good - good, all_bad - bad), -np.inf)
