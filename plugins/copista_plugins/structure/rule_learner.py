"""Learn a rule list or a tree: each fit repairs the last one, and looks for a shorter."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from copista.forms import Fitted
from copista.plugin import Labels, Points
from copista_plugins.probing import AnswerLog
from copista_plugins.structure.answer_sets import AnswerSets
from copista_plugins.structure.conditions import Condition, all_hold
from copista_plugins.structure.copies import CopyBuilder
from copista_plugins.structure.draws import Draws
from copista_plugins.structure.learner import Claim, Learner
from copista_plugins.structure.rule_list import Rule, RuleList, Split, Tree, conditions_in, paths
from copista_plugins.structure.rule_search import RuleSearch
from copista_plugins.structure.rule_tests import RuleTests
from copista_plugins.structure.survey import looks_trained
from copista_plugins.structure.tree_search import TreeSearch

_FAVOURABLE = re.compile(r"(accept|approve|grant|pass)(e?d)?|eligible|good|ok", re.IGNORECASE)
_FEW_ANSWERS = 3  # a rule that rests on no more may only be covering up an unknown threshold
_STARTS = 400  # points among which the pair for a condition is sought
_LONG = 90  # conditions
_MOST_RULES = 60
_FRESH_STARTS = 3  # in a thorough fit
_NEW_RULES, _NEW_SPLITS = 25, 130  # in one fit


class _BoxLearner(Learner):
    """What the two share. A tree is tested as the list of its paths."""

    _tests: RuleTests

    def __init__(self, log: AnswerLog, draws: Draws, usual_label: int) -> None:
        super().__init__(log, draws)
        self._rules = RuleList((), usual_label)

    def fit(self, thorough: bool) -> None:
        log = self._log
        answers = AnswerSets(self._draws.vocabulary, log.points, log.answers)
        regions = self._refit(answers, thorough and not self.is_short)
        self._tests, self.is_short = RuleTests(self._rules, regions, self._draws), thorough
        deciding = RuleList(tuple(regions), 0).firing(log.points).argmax(axis=0)
        distinct = np.bincount(deciding[answers.positions], minlength=len(regions) + 1)
        is_wrong = self.predict(log.points) != log.answers
        self.misfits = np.flatnonzero(is_wrong)
        self.suspects = np.flatnonzero(is_wrong | (distinct[deciding] <= _FEW_ANSWERS))
        self.unexplained = int(np.sum(is_wrong | (np.bincount(deciding)[deciding] < _FEW_ANSWERS)))

    def predict(self, points: Points) -> Labels:
        return self._rules.predict(points)

    def tests(self, size: int) -> Points:
        return self._tests.batch(self._log.points, size)

    @abstractmethod
    def _refit(self, answers: AnswerSets, thorough: bool) -> list[Rule]:
        """Set the rules and the size. Returns the regions in which to test: the rules, or the leaves."""


class RuleLearner(_BoxLearner):
    """Learns an ordered list of rules."""

    name = "rule list"
    _fits = 0

    def __init__(self, log: AnswerLog, draws: Draws, usual_label: int, labels: Sequence[Any]) -> None:
        super().__init__(log, draws, usual_label)
        self._labels = labels

    def claims(self) -> Iterator[Claim]:
        for position, rule in enumerate(self._rules.rules):
            for index, condition in enumerate(rule.conditions):
                starts = self._draws.inside(rule.without(index).conditions, _STARTS)
                yield Claim(condition, starts, partial(self._rules.is_decided_by, position))

    def copy(self, classes: int) -> Fitted:
        return CopyBuilder(self._rules.conditions, self._draws, classes).rule_list(self._rules)

    def _refit(self, answers: AnswerSets, thorough: bool) -> list[Rule]:
        self._fits += 1
        start = self._rules.rules
        search = RuleSearch(answers, self._rules.otherwise, self._draws.rng)
        best = search.shortest(start, min(len(start) + _NEW_RULES, _MOST_RULES), changes=3 if start else 0)
        # Repairs keep the shape of the first lists, which few answers decided. So some fits also start afresh.
        for _ in range(_FRESH_STARTS if thorough else self._fits % 3 == 0):
            fresh = search.shortest((), len(best.rules) + 5, changes=0)
            if search.size(fresh) < 1.3 * search.size(best):
                fresh = search.shortest(fresh.rules, _MOST_RULES, changes=6 if thorough else 2)
            best = min(best, fresh, key=search.size)
        self._rules = search.shortest(best.rules, _MOST_RULES, changes=30) if thorough else best
        self.size = search.size(self._rules)
        # A wrong default makes a long list.
        if thorough or (self.size > _LONG and self._fits in (2, 3, 5, 8) and not looks_trained(answers.vocabulary)):
            self._try_other_defaults(answers)
        if thorough:
            self._rules = self._as_knock_outs(self._rules)
        return list(self._rules.rules)

    def _as_knock_outs(self, form: RuleList) -> RuleList:
        """One rule that approves if all its conditions hold is shorter than a rule that declines for each of them.

        But people write the latter, and it gives every declined row its reason.
        """
        label = form.rules[0].label if len(form.rules) == 1 else len(self._labels)
        if label >= len(self._labels) or not _FAVOURABLE.fullmatch(str(self._labels[label])):
            return form
        opposites = map(self._draws.vocabulary.opposite, form.rules[0].conditions)
        return RuleList(tuple(Rule((condition,), form.otherwise) for condition in opposites), label)

    def _try_other_defaults(self, answers: AnswerSets) -> None:
        """The commonest label is the likeliest default, so another must give a clearly shorter list."""
        commonest = np.argsort(-np.bincount(answers.labels), kind="stable")[:3].tolist()
        for otherwise in [label for label in commonest if label != self._rules.otherwise]:
            search = RuleSearch(answers, otherwise, self._draws.rng)
            other = search.shortest((), len(self._rules.rules) + 2, changes=0)
            if search.size(other) < 1.2 * self.size:
                other = search.shortest(other.rules, _MOST_RULES, changes=8)
            if search.size(other) < 0.85 * self.size:
                self._rules, self.size = other, search.size(other)


class TreeLearner(_BoxLearner):
    """Learns one tree."""

    name = "tree"
    _tree: Tree = 0

    def claims(self) -> Iterator[Claim]:
        waiting: list[tuple[Tree, tuple[Condition, ...]]] = [(self._tree, ())]
        while waiting:
            node, above = waiting.pop()
            if isinstance(node, Split):
                yield Claim(node.condition, self._draws.inside(above, _STARTS), partial(all_hold, above))
                waiting.append((node.no, (*above, self._draws.vocabulary.opposite(node.condition))))
                waiting.append((node.yes, (*above, node.condition)))

    def copy(self, classes: int) -> Fitted:
        return CopyBuilder(conditions_in(self._tree), self._draws, classes).tree(self._tree)

    def _refit(self, answers: AnswerSets, thorough: bool) -> list[Rule]:
        search, otherwise = TreeSearch(answers, self._draws.rng), self._rules.otherwise
        self._tree = search.shortest(self._tree, _NEW_SPLITS, 3 if thorough else int(self.size > 0))
        self.size = search.size(self._tree)
        leaves = paths(self._tree, answers.vocabulary)
        self._rules = RuleList(tuple(leaf for leaf in leaves if leaf.label != otherwise), otherwise)
        return leaves
