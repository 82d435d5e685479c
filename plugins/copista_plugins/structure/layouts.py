"""Choose the parts of a system of cards: its knock-out rules, and a segment or a conditional table."""

from functools import partial

import attrs
import numpy as np

from copista.plugin import Array, Labels, Points
from copista_plugins.structure.conditions import Condition, Vocabulary
from copista_plugins.structure.knock_outs import knock_outs
from copista_plugins.structure.ramps import known_ramps
from copista_plugins.structure.regression import MOST_LOSS, Regression, ranks_of
from copista_plugins.structure.rule_list import Rule, RuleList
from copista_plugins.structure.segments import best_segment
from copista_plugins.structure.subtotals import Subtotal, best_subtotal
from copista_plugins.structure.sums import card_features, table_of

_LEAST_SHARE = 0.005  # of a card's answers. A rarer label is taken to come from a rule that is still to be found.
_MOST_LOSS = 0.8  # of a segment or a conditional table, as a share of one card's loss
_WEIGHT_COST = 1.0  # nats
_FEW_RULES, _NEARLY_ALL = 4, 0.95
_RULED = -1


@attrs.frozen
class Layout:
    """All of a system but its points."""

    rules: tuple[Rule, ...] = ()
    segment: Condition | None = None
    subtotal: Subtotal | None = None
    rule_labels: tuple[int, ...] = ()
    """The labels that only rules give."""

    def cards(self, points: Points) -> Array:
        """The number of the card that decides each point: 0, or 1 outside the segment, or -1 where a rule does."""
        cards = ~self.segment.holds(points) if self.segment else np.zeros(len(points), dtype=bool)
        return np.where(RuleList(self.rules, 0).firing(points)[:-1].any(axis=0), _RULED, cards)

    def losses(self, vocabulary: Vocabulary, points: Points, labels: Labels, is_left: Array) -> Array:
        """The loss of each answer that `is_left`, under a regression for each card. The others have none."""
        features = (*card_features(vocabulary), *known_ramps(vocabulary))
        table = table_of(self.subtotal.features(features) if self.subtotal else features, points)
        cards, losses = attrs.evolve(self, rules=()).cards(points), MOST_LOSS * is_left
        for card in np.unique(cards[is_left]):
            rows, _, codes = self.card_answers(labels, is_left & (cards == card))
            if len(rows):
                ranks = ranks_of(table[rows], codes)[codes]
                losses[rows] = Regression.fitted(table[rows], ranks, int(ranks.max()) + 1).losses(table[rows], ranks)
        return np.asarray(losses)

    def refitted(self, vocabulary: Vocabulary, points: Points, labels: Labels, rng: np.random.Generator) -> "Layout":
        """The best cards for the answers that these rules leave, and then new rules for those cards."""
        rarer = np.argsort(-np.bincount(labels), kind="stable")[1:].tolist()
        rule_labels = tuple(
            sorted(one for one in rarer if len(rarer) > 1 and _is_of_rules(one, vocabulary, points, labels, rng))
        )
        rows, _, codes = Layout(rule_labels=rule_labels).card_answers(labels, self.cards(points) != _RULED)
        layout = _without_rules(vocabulary, points[rows], codes) if codes.any() else Layout()
        layout = attrs.evolve(layout, rule_labels=rule_labels)
        losses_in = partial(layout.losses, vocabulary, points, labels)
        return attrs.evolve(layout, rules=knock_outs(vocabulary, points, labels, losses_in, rng))

    def card_answers(self, labels: Labels, among: Array) -> tuple[Array, Labels, Labels]:
        """The positions of those that a card can give; their distinct labels; and the place of each among those."""
        counts = np.bincount(labels[among], minlength=labels.max() + 1)
        counts[list(self.rule_labels)] = 0
        rows = np.flatnonzero(among & (counts[labels] > _LEAST_SHARE * counts.sum()))
        return rows, *np.unique(labels[rows], return_inverse=True)


def _is_of_rules(label: int, vocabulary: Vocabulary, points: Points, labels: Labels, rng: np.random.Generator) -> bool:
    """Whether a few rules give nearly every answer with this label. A card would only imitate them."""
    is_own = labels == label
    rules = knock_outs(vocabulary, points, labels, lambda is_left: MOST_LOSS * (is_left & is_own), rng, _FEW_RULES)
    return bool(np.sum(RuleList(rules, _RULED).predict(points[is_own]) == label) >= _NEARLY_ALL * is_own.sum())


def _without_rules(vocabulary: Vocabulary, points: Points, labels: Labels) -> Layout:
    table = table_of((*card_features(vocabulary), *known_ramps(vocabulary)), points)
    ranks = ranks_of(table, labels)[labels]
    plain = Regression.fitted(table, ranks, int(ranks.max()) + 1).losses(table, ranks).sum()
    segment, of_segment = best_segment(vocabulary, points, table, ranks)
    subtotal, of_subtotal = (None, np.inf) if vocabulary.sloped else best_subtotal(vocabulary, points, ranks)
    options = [
        (_MOST_LOSS * plain, Layout()),
        (of_segment + _WEIGHT_COST * table.shape[1], Layout(segment=segment)),
        (of_subtotal + _WEIGHT_COST * table.shape[1], Layout(subtotal=subtotal)),
    ]
    return min(options, key=lambda option: option[0])[1]
