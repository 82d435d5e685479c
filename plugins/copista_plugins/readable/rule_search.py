"""The search for the rule list of a given length that makes the fewest mistakes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import attrs
import numpy as np

from copista.plugin import Array, Labelled
from copista_plugins.readable.conjunctions import Conjunctions, Test

_PRICE = 0.02  # of the constant copy's loss: what a full list's conditions must save, so that none is there for noise
_PROPOSALS = 4  # new rules that are grown, of which the best is tried
_PROMISING = 1.05  # a list within this of the best one's cost is polished
_PATIENCE = 25


@attrs.frozen(eq=False)
class BinnedRule:
    """A rule whose conditions are tests on bins."""

    tests: tuple[Test, ...]
    outcome: int

    @cached_property
    def holds(self) -> Array:
        """For each point."""
        return np.asarray(np.logical_and.reduce([test.holds for test in self.tests]))


@attrs.frozen(eq=False)
class BinnedList:
    """A rule list, and how it does on the points. Those that meet no rule get their heaviest class."""

    data: Labelled
    rules: tuple[BinnedRule, ...] = ()

    @cached_property
    def deciding(self) -> Array:
        """For each point, the position of the first rule that holds, or the number of rules."""
        deciding = np.full(len(self.data), len(self.rules), dtype=np.int16)
        for at in reversed(range(len(self.rules))):
            np.putmask(deciding, self.rules[at].holds, at)
        return deciding

    @cached_property
    def otherwise(self) -> int:
        """The class of the points that meet no rule."""
        return int(np.bincount(self.data.labels, self.data.weights * (self.deciding == len(self.rules))).argmax())

    @cached_property
    def is_right(self) -> Array:
        """For each point."""
        outcomes = np.array([*(rule.outcome for rule in self.rules), self.otherwise])
        return np.asarray(outcomes.take(self.deciding) == self.data.labels)

    @cached_property
    def loss(self) -> float:
        """The weight of the points that get the wrong class."""
        return float(self.data.weights @ ~self.is_right)

    def gains(self, position: int, outcome: int) -> Array:
        """What each point gains if it meets a new rule with this outcome, put at this position."""
        change = (self.data.labels == outcome).astype(np.int8) - self.is_right
        return np.asarray(self.data.weights * (change * (self.deciding >= position)))

    def best_position(self, rule: BinnedRule) -> int:
        """Where a new rule does the most good; the latest such place."""
        by_rule = np.bincount(self.deciding, self.gains(0, rule.outcome) * rule.holds, len(self.rules) + 1)
        return len(self.rules) - int(by_rule[::-1].cumsum().argmax())

    def inserted(self, position: int, rule: BinnedRule) -> Self:
        """The list with one more rule."""
        return type(self)(self.data, (*self.rules[:position], rule, *self.rules[position:]))

    def without(self, position: int) -> Self:
        """The list with one rule fewer."""
        return type(self)(self.data, self.rules[:position] + self.rules[position + 1 :])


class RuleSearch:
    """Iterated local search: add a rule for some of the mistakes, drop the least useful rule, and refit the others."""

    def __init__(self, conjunctions: Conjunctions, most_rules: int, rng: np.random.Generator) -> None:
        self.conjunctions, self.most_rules, self.rng = conjunctions, most_rules, rng
        self.bins, self.empty = conjunctions.bins, BinnedList(conjunctions.bins.data)
        self.price = _PRICE * self.empty.loss / (most_rules * conjunctions.most_tests) + 1e-6

    def best(self, work: float) -> BinnedList:
        """Search until that much work is done, or until nothing more is found. The list is filled at least once."""
        best, idle, rounds = self.empty, 0, 0
        while (self.bins.work < work or rounds < self.most_rules) and idle < _PATIENCE and (best.loss or best.rules):
            trial, rounds = best, rounds + 1
            if best.rules and (idle % 2 or not best.loss):  # a rule that is grown afresh may come out better
                trial = trial.without(int(self.rng.integers(len(best.rules))))
            trial = self.pruned(self.extended(trial))
            if self.cost(trial) < _PROMISING * self.cost(best) and trial.rules != best.rules:
                trial = self.pruned(self.polished(trial))
            idle = 0 if self.cost(trial) < self.cost(best) - self.price / 2 else idle + 1
            best = min(best, trial, key=self.cost)
        return best

    def cost(self, rules: BinnedList) -> float:
        """The loss, with a price for each rule and for each condition."""
        self.bins.work += len(rules.data) * (len(rules.rules) + 10) // 4_000
        return rules.loss + self.price * sum(len(rule.tests) + 1 for rule in rules.rules)

    def extended(self, rules: BinnedList) -> BinnedList:
        """With the best of a few new rules. Each is meant for the class of a point that the list gets wrong."""
        mistakes = rules.data.weights * ~rules.is_right
        trials = []
        for point in self.rng.choice(len(mistakes), _PROPOSALS, p=mistakes / mistakes.sum()) if rules.loss else ():
            outcome, position = int(rules.data.labels[point]), int(rules.deciding[point])
            gains = rules.gains(position if self.rng.random() < 0.5 else 0, outcome)
            if tests := self.conjunctions.polished(self.conjunctions.grown(gains, self.rng), gains, self.price):
                trials.append(self.placed(rules, tests, outcome))
        return min(trials, key=self.cost, default=rules)

    def polished(self, rules: BinnedList) -> BinnedList:
        """Refit each rule, and move it to its best place, with the others held still."""
        for rule in rules.rules:
            position = rules.rules.index(rule)
            others = rules.without(position)
            tests = self.conjunctions.polished(rule.tests, others.gains(position, rule.outcome), self.price)
            rules = min(rules, self.placed(others, tests, rule.outcome) if tests else others, key=self.cost)
        return rules

    def pruned(self, rules: BinnedList) -> BinnedList:
        """Without the rules that are not worth their price, or for which there is no room."""
        while rules.rules:
            shorter = min(map(rules.without, range(len(rules.rules))), key=self.cost)
            if len(rules.rules) <= self.most_rules and self.cost(shorter) >= self.cost(rules):
                break
            rules = shorter
        return rules

    @staticmethod
    def placed(rules: BinnedList, tests: Sequence[Test], outcome: int) -> BinnedList:
        """With a new rule in its best place."""
        rule = BinnedRule(tuple(tests), outcome)
        return rules.inserted(rules.best_position(rule), rule)
