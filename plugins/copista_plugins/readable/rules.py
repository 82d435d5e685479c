"""The hypothesis "rules"."""

from collections.abc import Collection, Sequence

import attrs
import numpy as np

from copista.forms import Fitted
from copista.plugin import Array, Labelled, Task, setting
from copista_plugins.readable.bins import Bins
from copista_plugins.readable.build import Builder, Rule
from copista_plugins.readable.conditions import Condition
from copista_plugins.readable.conjunctions import Conjunctions, Test
from copista_plugins.readable.distilled import Distilled, known_thresholds, sizes
from copista_plugins.readable.rule_search import BinnedList, BinnedRule, RuleSearch
from copista_plugins.readable.thresholds import Thresholds


@attrs.frozen(kw_only=True)
class RuleList(Distilled):
    """The most faithful ordered list of rules that a local search finds. Its capacity is the number of rules."""

    forms = ("rules", "trees")
    max_rules: int = setting(12, help='the most rules, not counting the last "otherwise"', least=1, most=100)
    max_conditions: int = setting(4, help="the most conditions in one rule", least=1, most=16)
    points: int = setting(50_000, help="how many points the teacher labels, at no query", least=100)

    @property
    def offers(self) -> Collection[str]:
        """A rule gives a label, so the list cannot be fitted to the original's scores."""
        return [offer for offer in self.teacher.offers if offer != "original scores"]

    def capacities(self, task: Task) -> Sequence[float]:
        """The numbers of rules below `max_rules`."""
        return [1, *sizes(self.max_rules)] if self.max_rules > 1 else []

    def distil(self, task: Task, data: Labelled) -> Fitted:
        """Search on bins, and then round the thresholds."""
        most, bins = int(task.capacity or self.max_rules), Bins(task.space, data)
        search = RuleSearch(Conjunctions(bins, self.max_conditions), most, task.rng)
        found = search.best(work=8 * self.points * min(most, 24))
        rules = _with_conditions(found, Thresholds(bins, known_thresholds(task)))
        return Builder(task.space, task.classes).rule_list(rules, found.otherwise)


def _with_conditions(found: BinnedList, thresholds: Thresholds) -> list[Rule]:
    """Each test becomes a condition in turn, so that later thresholds allow for the rounding of earlier ones."""
    rules: list[Rule] = []
    for position, rule in enumerate(found.rules):
        others, tests, conditions = found.without(position), list(rule.tests), []
        reached, gains = others.deciding >= position, others.gains(position, rule.outcome)
        for at, test in enumerate(tests):
            rest = [other.holds for other in tests if other is not test]
            conditions.append(_condition(test, np.logical_and.reduce([reached, *rest]), gains, thresholds))
            tests[at] = attrs.evolve(test, holds=conditions[-1].holds(found.data.points))
        found = others.inserted(position, BinnedRule(tuple(tests), rule.outcome))
        rules.append((sorted(conditions, key=lambda condition: condition.column), rule.outcome))
    return rules


def _condition(test: Test, meets_the_rest: Array, gains: Array, thresholds: Thresholds) -> Condition:
    """A level that none of the points here has is left out of the rule."""
    rows = np.flatnonzero(meets_the_rest)
    affected = rows[gains[rows] != 0]
    towards_left = gains[affected] if test.left else -gains[affected]
    left = thresholds.condition(test.split, rows, affected, towards_left, unmet=not test.left)
    return left if test.left else left.negated(thresholds.bins.space)
