"""Find the rules that stand before a card, from the answers that the card cannot explain."""

from collections.abc import Callable

import numpy as np

from copista.plugin import Array, Labels, Points
from copista_plugins.structure.answer_sets import AnswerSets, as_set
from copista_plugins.structure.conditions import Vocabulary
from copista_plugins.structure.rule_growth import RuleGrower
from copista_plugins.structure.rule_list import Rule

_MOST_RULES, _MOST_CONDITIONS, _SEEDS = 12, 4, 12
_WRONG = 0.7  # the loss of an answer that has an even chance
_CONDITION_COST = 8.0  # nats


def knock_outs(
    vocabulary: Vocabulary,
    points: Points,
    labels: Labels,
    losses_in: Callable[[Array], Array],
    rng: np.random.Generator,
) -> tuple[Rule, ...]:
    """Rules that make no mistake, and that each save more loss than it takes to state them.

    `losses_in` is given a mask of the answers that no rule decides. It fits those, and gives every answer's loss.
    """
    answers = AnswerSets(vocabulary, points, labels)
    grower, rules = RuleGrower(answers), list[Rule]()
    is_left, left, wrong = np.ones(len(points), dtype=bool), answers.everything, 0
    while len(rules) < _MOST_RULES:
        losses = losses_in(is_left)[answers.positions]
        wrong |= (surprising := as_set(losses > _WRONG) & left)
        seeds, gains = answers.members(surprising), dict[Rule, float]()
        for seed in seeds[np.argsort(rng.exponential(size=len(seeds)) / losses[seeds] ** 2)[:_SEEDS]].tolist():
            label = int(answers.labels[seed])
            rule = grower.grown(Rule((), label), surprising | (left & ~answers.classes[label]), seed)
            if rule and 0 < len(rule.conditions) <= _MOST_CONDITIONS:
                saved = losses[answers.members(grower.covered(rule) & surprising)].sum()
                gains[rule] = saved - _CONDITION_COST * grower.length(rule)
        if max(gains.values(), default=0) <= 0:
            break
        rules.append(best := max(gains, key=gains.__getitem__))
        left &= ~grower.covered(best)
        is_left &= ~best.holds(points)
    return _shortened(rules, answers, grower, wrong)


def _shortened(rules: list[Rule], answers: AnswerSets, grower: RuleGrower, wrong: int) -> tuple[Rule, ...]:
    """A rule that was found early may have a condition that only keeps out the rows of a later one."""

    def left_by(some: list[Rule]) -> int | None:
        """None if they make a mistake."""
        left = answers.everything
        for rule in some:
            if left & grower.covered(rule) & ~answers.classes[rule.label]:
                return None
            left &= ~grower.covered(rule)
        return left

    for rule in list(rules):
        others = [one for one in rules if one is not rule]
        if (left := left_by(others)) is None:
            continue
        if not left & wrong & grower.covered(rule):
            rules = others
        elif (wider := grower.widened(rule, left & (wrong | ~answers.classes[rule.label]))).conditions:
            is_better = grower.worth(wider, left & wrong) > grower.worth(rule, left & wrong)
            rules = [*others, wider] if is_better else rules
    return tuple(rules)
