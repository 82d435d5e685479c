"""Find the rules that stand before a card, from the answers that the card cannot explain."""

from collections.abc import Callable

import numpy as np

from copista.plugin import Array, Labels, Points
from copista_plugins.structure.answer_sets import AnswerSets, as_set
from copista_plugins.structure.conditions import Vocabulary
from copista_plugins.structure.regression import MOST_LOSS
from copista_plugins.structure.rule_growth import RuleGrower
from copista_plugins.structure.rule_list import Rule, RuleList

_MOST_RULES, _MOST_CONDITIONS, _SEEDS = 12, 4, 12
_WRONG = 0.7  # the loss of an answer that has an even chance
_CONDITION_COST, _EXCEPTION_COST = 8.0, 4.0  # nats
_MOST_EXCEPTIONS = 0.15  # of a rule's answers. They have one label, which an earlier rule may yet be found to give.


def knock_outs(
    vocabulary: Vocabulary,
    points: Points,
    labels: Labels,
    losses_in: Callable[[Array], Array],
    rng: np.random.Generator,
    most: int = _MOST_RULES,
) -> tuple[Rule, ...]:
    """Rules that each save more loss than it takes to state them.

    `losses_in` is given a mask of the answers that no rule decides. It fits those, and gives every answer's loss.
    """
    search, rules = _Search(AnswerSets(vocabulary, points, labels)), list[Rule]()
    for _ in range(most):
        losses = losses_in(RuleList(tuple(rules), 0).firing(points).argmax(axis=0) == len(rules))
        if (rule := search.next_rule(rules, losses[search.answers.positions], rng)) is None:
            break
        rules = search.ordered([*rules, rule])
    return tuple(search.shortened(rules))


class _Search:
    def __init__(self, answers: AnswerSets) -> None:
        self.answers, self._grower = answers, RuleGrower(answers)
        self._surprising = 0
        """The answers that the cards have missed at any time."""

    def next_rule(self, rules: list[Rule], losses: Array, rng: np.random.Generator) -> Rule | None:
        answers, (left, wrong) = self.answers, self._decided(rules)
        losses[answers.members(wrong)] = MOST_LOSS
        self._surprising |= (surprising := as_set(losses > _WRONG))
        seeds, gains = answers.members(surprising), dict[Rule, float]()
        for seed in seeds[np.argsort(rng.exponential(size=len(seeds)) / losses[seeds] ** 2)[:_SEEDS]].tolist():
            # A rule for an answer that another gets wrong must come before that one.
            overruled = next((self._grower.covered(one) for one in rules if self._grower.covered(one) >> seed & 1), 0)
            others = (left | overruled) & ~answers.classes[label := int(answers.labels[seed])]
            for excused in (0, *(one for one in answers.classes if 0 < one & others < others)):
                among = (surprising & answers.classes[label]) | (others & ~excused)
                rule = self._grower.grown(Rule((), label), among, seed)
                if rule and 0 < len(rule.conditions) <= _MOST_CONDITIONS and rule not in rules:
                    covered = self._grower.covered(rule) & (left | overruled)
                    if (exceptions := (covered & others).bit_count()) <= _MOST_EXCEPTIONS * covered.bit_count():
                        cost = _CONDITION_COST * self._grower.length(rule) + _EXCEPTION_COST * exceptions
                        gains[rule] = losses[answers.members(covered & among)].sum() - cost
        return max(gains, key=gains.__getitem__) if max(gains.values(), default=0) > 0 else None

    def ordered(self, rules: list[Rule]) -> list[Rule]:
        """Each rule comes as soon as it makes the fewest mistakes."""
        placed, waiting = list[Rule](), list(rules)
        while waiting:
            waiting.remove(first := min(waiting, key=lambda rule: self._decided([*placed, rule])[1].bit_count()))
            placed.append(first)
        return placed

    def shortened(self, rules: list[Rule]) -> list[Rule]:
        """A rule that was found early may be needless, or have a condition that only keeps out a later one's rows."""
        for rule in list(rules):
            others = [one for one in rules if one is not rule]
            left, wrong = self._decided(others)
            if (
                wrong & ~self._decided(rules)[1]
                or left & self._grower.covered(rule) & ~self.answers.classes[rule.label]
            ):
                continue
            wanted = left & self._surprising & self.answers.classes[rule.label]
            if not wanted & self._grower.covered(rule):
                rules = others
            elif (wider := self._grower.widened(rule, wanted | (left & ~self.answers.classes[rule.label]))).conditions:
                rules = (
                    [*others, wider] if self._grower.worth(wider, wanted) > self._grower.worth(rule, wanted) else rules
                )
        return rules

    def _decided(self, rules: list[Rule]) -> tuple[int, int]:
        """The answers that the rules leave, and those that they get wrong."""
        left, wrong = self.answers.everything, 0
        for rule in rules:
            wrong |= left & self._grower.covered(rule) & ~self.answers.classes[rule.label]
            left &= ~self._grower.covered(rule)
        return left, wrong
