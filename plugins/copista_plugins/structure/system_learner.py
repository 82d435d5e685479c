"""Learn a system of cards: knock-out rules, and then one card, or a card for each of two segments."""

from collections.abc import Iterator
from functools import partial

import attrs
import numpy as np

from copista.plugin import Array, Labels, Points
from copista.programs import Expression, If, Number, Output, Program, Programmed
from copista_plugins.probing import AnswerLog
from copista_plugins.structure.card_learner import CardLearner
from copista_plugins.structure.copies import expressions_of
from copista_plugins.structure.draws import Draws
from copista_plugins.structure.layouts import Layout
from copista_plugins.structure.learner import Claim, Learner
from copista_plugins.structure.ramps import notice_ramps
from copista_plugins.structure.rule_list import Rule, RuleList
from copista_plugins.structure.rule_tests import RuleTests

_STARTS = 400  # points among which a test or the pair for a condition is sought
_SUSPECTS = 16


class _Card:
    """The card for the points of one region. It is a constant if they have one label."""

    def __init__(self, layout: Layout, number: int, draws: Draws, labels: Labels) -> None:
        space = draws.vocabulary.space
        self.labels, self._log = labels, AnswerLog(space, lambda points: points)
        self.draws = Draws(draws.vocabulary, draws.rng, lambda at: (layout.cards(at) == number) & space.allows(at))
        self.learner = CardLearner(self._log, self.draws, layout.subtotal) if len(labels) > 1 else None

    def fit(self, points: Points, codes: Labels, thorough: bool) -> None:
        self._log.add(points, codes)
        self.draws.refresh()
        if self.learner:
            self.learner.fit(thorough)

    def predict(self, points: Points) -> Labels:
        return self.labels[self.learner.predict(points) if self.learner else np.zeros(len(points), dtype=np.intp)]

    def code(self) -> Expression:
        return self.learner.code(self.labels.tolist()) if self.learner else Number(self.labels[0])


class SystemLearner(Learner):
    """Whenever its cards cannot fit every answer, it chooses its layout again."""

    def __init__(self, log: AnswerLog, draws: Draws) -> None:
        super().__init__(log, draws)
        self._layout, self._cards = Layout(), dict[int, _Card]()
        self._rule_tests: RuleTests | None = None

    @property
    def name(self) -> str:  # type: ignore[override]
        cards = "points card for each of two segments" if self._layout.segment else "points card"
        return f"rule list before a {cards}" if self._layout.rules else cards

    @property
    def rules(self) -> RuleList:
        """Where none holds, the label is one that the original does not have."""
        return RuleList(self._layout.rules, self._log.classes)

    def fit(self, thorough: bool) -> None:
        log, vocabulary, is_first = self._log, self._draws.vocabulary, not self._cards
        if not is_first:
            self._fit_cards(thorough)
        if is_first or self.unexplained:
            notice_ramps(vocabulary)
            layout = self._layout
            for _ in range(1 + is_first):
                layout = layout.refitted(vocabulary, log.points, log.answers, self._draws.rng)
            self._lay_out(layout, thorough)
            losses = layout.losses(vocabulary, log.points, log.answers, layout.cards(log.points) >= 0)
            self.suspects = np.r_[
                np.argsort(-losses)[:_SUSPECTS], self._draws.rng.permutation(self.misfits)[:_SUSPECTS]
            ]
        elif self.is_short:
            self._drop_needless_rule(thorough)

    def _lay_out(self, layout: Layout, thorough: bool) -> None:
        if layout != self._layout or not self._cards:
            self._layout, self._cards = layout, {}
            self._rule_tests = RuleTests(self.rules, list(layout.rules), self._draws) if layout.rules else None
            self._fit_cards(thorough)

    def _fit_cards(self, thorough: bool) -> None:
        log, numbers = self._log, self._layout.cards(self._log.points)
        for number in np.unique(numbers[numbers >= 0]).tolist():
            rows, labels, codes = self._layout.card_answers(log.answers, numbers == number)
            if not len(rows):
                continue
            if number not in self._cards or not np.array_equal(self._cards[number].labels, labels):
                self._cards[number] = _Card(self._layout, number, self._draws, labels)
            self._cards[number].fit(log.points[rows], codes, thorough)
        learners = [card.learner for card in self._cards.values() if card.learner]
        self.misfits = self.suspects = np.flatnonzero(self.predict(log.points) != log.answers)
        self.unexplained = len(self.misfits) - sum(len(one.misfits) - one.unexplained for one in learners)
        self.is_short = all(one.is_short for one in learners)
        self.size = sum(len(rule.conditions) + 1 for rule in self._layout.rules) + sum(one.size for one in learners)

    def _drop_needless_rule(self, thorough: bool) -> None:
        """A rule may have been found while a card was wrong, and say nothing that the card now does not."""
        points, rules = self._log.points, self._layout.rules
        for rule in rules:
            others = tuple(one for one in rules if one is not rule)
            if np.array_equal(self._predict(points, others), self._log.answers):
                self._lay_out(attrs.evolve(self._layout, rules=others), thorough=True)
                return

    def predict(self, points: Points) -> Labels:
        return self._predict(points, self._layout.rules)

    def _predict(self, points: Points, rules: tuple[Rule, ...]) -> Labels:
        labels, numbers = RuleList(rules, 0).predict(points), attrs.evolve(self._layout, rules=rules).cards(points)
        for number, card in self._cards.items():
            labels[numbers == number] = card.predict(points[numbers == number])
        return labels

    def tests(self, size: int) -> Points:
        learners = [card.learner for card in self._cards.values() if card.learner]
        parts = [learner.tests(size // len(learners) if self.is_short else size) for learner in learners]
        parts += [self._rule_tests.batch(self._log.points, size // 3)] if self._rule_tests else []
        points = np.concatenate([*parts, self._draws.wide(size // 8), *self._contrasts(size // 3)])
        return self._draws.rng.permutation(points)[:size] if self.is_short else points

    def _contrasts(self, size: int) -> Iterator[Points]:
        """Points that meet all but one of a rule's conditions, and to which the cards give another label."""
        rules = self._layout.rules
        each = -(-size // max(sum(len(rule.conditions) for rule in rules), 1))
        for at, rule in enumerate(rules):
            for shorter in map(rule.without, range(len(rule.conditions))):
                points = self._draws.inside(shorter.conditions, _STARTS)
                points = points[self._predict(points, rules[:at] + rules[at + 1 :]) != rule.label]
                yield from (points[side][: each // 2 + 1] for side in (rule.holds(points), ~rule.holds(points)))

    def claims(self) -> Iterator[Claim]:
        for position, rule in enumerate(self._layout.rules):
            for index, condition in enumerate(rule.conditions):
                starts = self._draws.inside(rule.without(index).conditions, _STARTS)
                yield Claim(condition, starts, partial(self.rules.is_decided_by, position))
        if self._layout.segment:
            yield Claim(self._layout.segment, self._draws.wide(_STARTS), partial(self._is_decided_by, 0))
        for number, card in self._cards.items():
            for claim in card.learner.claims() if card.learner else ():
                yield attrs.evolve(claim, decides=partial(self._is_decided_by, number))

    def _is_decided_by(self, card: int, points: Points) -> Array:
        return np.asarray(self._layout.cards(points) == card)

    def copy(self, classes: int) -> Programmed:
        rules, segment = self._layout.rules, self._layout.segment
        first, *others = [card.code() for card in self._cards.values()] or [Number(0)]
        label = If(expressions_of([[segment]], self._draws), [first], others[0]) if segment and others else first
        if rules:
            conditions = expressions_of([rule.conditions for rule in rules], self._draws)
            label = If(conditions, [rule.label for rule in rules], label)
        return Programmed(Program([Output("label", "label", [label])]), classes, {"rules": len(rules)} if rules else {})
