"""Search for a short rule list that agrees with every answer.

A rule may come next in the list if it makes no mistake on the answers that the earlier rules leave (Rivest, "Learning
Decision Lists", 1987). So the search works on a set of rules, and their order follows from the answers.
"""

import numpy as np

from copista_plugins.structure.answer_sets import AnswerSets
from copista_plugins.structure.rule_growth import RuleGrower
from copista_plugins.structure.rule_list import Rule, RuleList

_LONGEST = 400  # a longer list will not come out short, so no time is spent on it
_EXCEPTION_COST = 1.0  # a rule that gives the default label is harder to read, so it counts as this much longer
_OTHER_DEFAULT_COST = 5.0  # of a last rule with no condition, which puts another label in the default's place
_EXCEPTION_WORTHS = (0.1, 0.25, 0.6)  # how readily such a rule is taken; each attempt draws one


class RuleSearch:
    """One fit, to the answers at hand, of a list whose default label is `otherwise`."""

    def __init__(self, answers: AnswerSets, otherwise: int, rng: np.random.Generator) -> None:
        self._answers = answers
        self._grower = RuleGrower(answers)
        self._otherwise = otherwise
        self._undefault = answers.everything ^ answers.classes[otherwise]
        self._rng = rng

    def shortest(self, start: tuple[Rule, ...], most_rules: int, changes: int) -> RuleList:
        """Repair a list, then try some `changes`: each replaces a few rules, and is kept if the list is no longer.

        If `most_rules` are not enough, the list gets the remaining answers wrong.
        """
        best = self._simplified(self._completed(list(start), most_rules))
        for _ in range(changes if best and not self._missed(best) and self._length(best) < _LONGEST else 0):
            change = self._factored if self._rng.random() < 0.4 else self._thinned
            trial = self._completed(change(best), len(best) + 3)
            if not self._missed(trial) and set(trial) != set(best) and self._length(trial) < self._length(best) + 10:
                best = min(self._simplified(trial), best, key=self._length)
        return RuleList(tuple(best), self._otherwise)

    def size(self, form: RuleList) -> float:
        """The length of a list in conditions, with two more for each answer that it misses."""
        return self._length(list(form.rules)) + 2 * self._missed(list(form.rules)).bit_count()

    def _length(self, rules: list[Rule]) -> float:
        exceptions = sum(rule.label == self._otherwise for rule in rules)
        other_default = _OTHER_DEFAULT_COST * any(not rule.conditions for rule in rules)
        return sum(map(self._grower.length, rules)) + _EXCEPTION_COST * exceptions + other_default

    def _completed(self, waiting: list[Rule], most_rules: int) -> list[Rule]:
        """Use the waiting rules where they are flawless, and grow new ones where none is."""
        grower, discount = self._grower, self._rng.choice(_EXCEPTION_WORTHS)
        rules: list[Rule] = []
        grown: list[Rule] = []
        left = self._answers.everything
        for _ in range(2 * most_rules):
            placed, waiting, left = self._ordered(waiting, left)
            rules += placed
            if not left & self._undefault or len(rules) >= most_rules:
                break
            grown = [rule for rule in grown if grower.covered(rule) & left] + self._proposals(waiting, left)
            if grown:
                worths = [
                    grower.worth(rule, left) * (discount if rule.label == self._otherwise else 1) for rule in grown
                ]
                waiting.insert(0, grower.widened(grown.pop(int(np.argmax(worths))), left))
        return rules

    def _proposals(self, waiting: list[Rule], left: int) -> list[Rule]:
        """Flawless rules: a waiting rule made stricter, an exception to it, and rules for random answers."""
        grower = self._grower
        seeds, proposals = [self._one_of(left & self._undefault)], []
        if useful := [rule for rule in waiting if grower.covered(rule) & left & self._answers.classes[rule.label]]:
            flaws = np.array([self._mistakes(rule, left).bit_count() / grower.worth(rule, left) for rule in useful])
            nearest = useful[int((flaws * self._rng.uniform(0.3, 1, len(useful))).argmin())]
            proposals.append(grower.grown(nearest, left))
            seeds.append(self._one_of(self._mistakes(nearest, left)))
        else:
            seeds.append(self._one_of(left))
        proposals += [grower.grown(Rule((), int(self._answers.labels[seed])), left, seed) for seed in seeds]
        return [rule for rule in proposals if rule]

    def _ordered(self, rules: list[Rule], left: int) -> tuple[list[Rule], list[Rule], int]:
        """The rules that can be placed, in order; those that cannot; and the answers that are then left."""
        covered, classes = self._grower.covered, self._answers.classes
        placed = []
        while True:
            blocked = []
            for rule in rules:
                reached = covered(rule) & left
                if reached & classes[rule.label] != reached:
                    blocked.append(rule)
                elif reached:
                    placed.append(rule)
                    left ^= reached
            if len(blocked) == len(rules) or not blocked:
                return placed, blocked, left
            rules = blocked

    def _simplified(self, rules: list[Rule]) -> list[Rule]:
        """Drop rules and conditions and widen the rest, as far as the answers allow."""
        explained = self._answers.everything ^ self._missed(rules)
        while True:
            length = self._length(rules)
            rules = self._pruned(self._each_widened(rules, explained), explained)
            if self._length(rules) > length - 2:
                return rules

    def _each_widened(self, rules: list[Rule], left: int) -> list[Rule]:
        covered, widened = self._grower.covered, []
        for rule in rules:
            if own := covered(rule) & left:
                wider = self._grower.widened(rule, left)
                widened.append(rule if own & ~covered(wider) else wider)  # what it gives up may have no other rule
                left &= ~covered(widened[-1])
        return widened

    def _pruned(self, rules: list[Rule], explained: int) -> list[Rule]:
        """Each change may need another order, so each is tried on the whole list."""
        rules = self._without_needless(rules, explained)
        for rule in list(rules):
            for position in reversed(range(len(rule.conditions))):
                shorter = rule.without(position)
                placed, _, left = self._ordered([shorter if other is rule else other for other in rules], explained)
                if shorter.conditions and not left & self._undefault:
                    rules, rule = placed, shorter
        return self._without_needless(rules, explained)

    def _without_needless(self, rules: list[Rule], explained: int) -> list[Rule]:
        for rule in sorted(rules, key=lambda rule: self._grower.worth(rule, explained)):
            placed, _, left = self._ordered([other for other in rules if other is not rule], explained)
            rules = rules if left & self._undefault else placed
        return rules

    def _thinned(self, rules: list[Rule]) -> list[Rule]:
        """The list without a few rules: random ones, or one and those that share a condition with it."""
        worths = np.array([self._grower.worth(rule, self._answers.everything) for rule in rules])
        order = np.argsort(worths**0.5 * self._rng.exponential(size=len(rules)))
        if self._rng.random() < 0.5:
            return [rules[position] for position in sorted(order[self._rng.integers(1, 5) :])]
        conditions = rules[order[0]].conditions
        shared = conditions[self._rng.integers(len(conditions))].quantity if conditions else None
        return [rule for rule in rules if all(condition.quantity != shared for condition in rule.conditions)]

    def _factored(self, rules: list[Rule]) -> list[Rule]:
        """The list with a common condition taken out of its rules, and an earlier rule for what that lets in."""
        grower = self._grower
        conditions = [condition for rule in rules for condition in rule.conditions]
        if not conditions:
            return rules
        repeats = np.array([conditions.count(condition) for condition in conditions])
        dropped = conditions[int(np.argmax(repeats * self._rng.random(len(conditions))))]
        shorter = [Rule(tuple(one for one in rule.conditions if one != dropped), rule.label) for rule in rules]
        placed, blocked, left = self._ordered([rule for rule in shorter if rule.conditions], self._answers.everything)
        mistakes = 0
        for rule in blocked:
            if rule not in rules:
                mistakes |= self._mistakes(rule, left) & self._answers.classes[self._otherwise]
        exception = grower.grown(Rule((), self._otherwise), mistakes | (left & self._undefault)) if mistakes else None
        return [*placed, *([grower.widened(exception, left)] if exception else []), *blocked]

    def _mistakes(self, rule: Rule, left: int) -> int:
        return self._grower.covered(rule) & left & ~self._answers.classes[rule.label]

    def _missed(self, rules: list[Rule]) -> int:
        missed = self._undefault
        for rule in rules:
            missed &= ~self._grower.covered(rule)
        return missed

    def _one_of(self, answers: int) -> int:
        return int(self._rng.choice(self._answers.members(answers)))
