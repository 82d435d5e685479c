"""Grow one rule that covers many answers of one class, and no answer of another."""

from functools import partial

import numpy as np

from copista.plugin import Array
from copista_plugins.structure.answer_sets import AnswerSets
from copista_plugins.structure.rule_list import Rule

_MOST_CONDITIONS = 14


class RuleGrower:
    """Measures, grows and widens rules on one set of answers."""

    def __init__(self, answers: AnswerSets) -> None:
        self._answers = answers
        self._covers: dict[Rule, int] = {}

    def covered(self, rule: Rule) -> int:
        """The answers for which all of a rule's conditions hold."""
        if (cover := self._covers.get(rule)) is None:
            cover = self._answers.everything
            for condition in rule.conditions:
                cover &= self._answers.meeting(condition)
            self._covers[rule] = cover
        return cover

    def length(self, rule: Rule) -> float:
        """How long a rule is, in conditions. Its label counts as one."""
        return 1 + sum(self._answers.cost(condition) for condition in rule.conditions)

    def worth(self, rule: Rule, among: int) -> float:
        """How many of these answers a rule covers, for each condition of its length."""
        return round((self.covered(rule) & among).bit_count() / self.length(rule), 9)

    def grown(self, rule: Rule, among: int, seed: int | None = None) -> Rule | None:
        """Add conditions to a rule until it makes no mistake on these answers. Each must hold for the `seed` answer."""
        wanted = among & self._answers.classes[rule.label]
        unwanted = among ^ wanted
        while bad := unwanted & self.covered(rule):
            good = wanted & self.covered(rule)
            if not good or len(rule.conditions) >= _MOST_CONDITIONS:
                return None
            gains = partial(_foil_gains, good.bit_count(), bad.bit_count())
            if (condition := self._answers.best_condition(good, bad, gains, seed)) is None:
                return None
            rule = Rule((*rule.conditions, condition), rule.label)
        return self.widened(rule, among)

    def widened(self, rule: Rule, among: int) -> Rule:
        """Drop or replace conditions, for as long as that makes a flawless rule shorter or lets it cover more."""
        wanted = among & self._answers.classes[rule.label]
        unwanted = among ^ wanted
        for position in reversed(range(len(rule.conditions))):
            if not unwanted & self.covered(rule.without(position)):
                rule = rule.without(position)
        unchanged = 0
        while unchanged < len(rule.conditions):
            # The first condition is taken off, and it or a better one is put back at the end.
            rest = rule.without(0)
            same, cover = Rule((*rest.conditions, rule.conditions[0]), rule.label), self.covered(rest)
            if not unwanted & cover:
                rule = rest
            elif condition := self._answers.widest_flawless(wanted & cover, unwanted & cover):
                other = Rule((*rest.conditions, condition), rule.label)
                rule = other if self.worth(other, wanted) > self.worth(same, wanted) else same
            else:
                rule = same
            unchanged = unchanged + 1 if rule is same else 0
        return rule


def _foil_gains(all_good: int, all_bad: int, good: Array, bad: Array) -> Array:
    """The information that a condition gives about the wanted answers that it keeps, as in Quinlan's FOIL."""
    purity = (good + 1e-9) / (good + bad + 1e-9)
    return np.where((good > 0) & (bad < all_bad), good * np.log(purity * (all_good + all_bad) / all_good), -np.inf)
