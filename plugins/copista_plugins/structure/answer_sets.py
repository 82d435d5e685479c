"""The answers as sets, and the conditions that best tell two such sets apart.

A set of answers is a Python integer with one bit for each, since those intersect and count quickly.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import gammaln

from copista.plugin import Array, Labels, Points
from copista_plugins.structure.conditions import Among, Condition, Side, Vocabulary

_NATS_PER_CONDITION = 8.0  # a set of levels that takes this much to describe counts as one more condition
_SET_COST = 0.9
_REST_OF_RULE = 3.0  # the usual length of the other parts of a rule
_EXTRA_COST = 0.2  # of "or missing", and of a ratio, as a share of a condition


class AnswerSets:
    """Points that no known condition tells apart count as one answer."""

    def __init__(self, vocabulary: Vocabulary, points: Points, labels: Labels, keeps_mixed: bool = False) -> None:
        """If `keeps_mixed`, such points count once for each of their labels. Otherwise they must have one label."""
        self.vocabulary = vocabulary
        self._numbers = list(vocabulary.number_conditions())
        self._levels = [vocabulary.singles(position) for position in vocabulary.leveled]
        singles = [
            Among(vocabulary.columns[position], frozenset([value]))
            for position, values in zip(vocabulary.leveled, self._levels, strict=True)
            for value in values
        ]
        points = np.asfortranarray(points)
        held = np.array([np.ones(len(points), bool), *(one.holds(points) for one in [*self._numbers, *singles])])
        by_label = np.vstack([held, labels == np.unique(labels)[:, None]]) if keeps_mixed else held
        self.positions = _distinct(by_label, labels)
        """The position in `points` of each answer. Points that differ only in their labels are left out."""
        self.labels = labels[self.positions]
        self.everything = (1 << len(self.positions)) - 1
        self.classes = [as_set(self.labels == label) for label in range(labels.max() + 1)]
        self._held = held[1:, self.positions]
        self._words = np.ascontiguousarray(_packed(self._held).T)
        self._points = np.asfortranarray(points[self.positions])
        self._sets: dict[Condition, int] = {}
        self._costs: dict[Condition, float] = {}
        self._widest: dict[tuple[int, int], Condition | None] = {}
        counts = np.array([len(values) for values in self._levels], dtype=np.intp)
        self._is_level = np.arange(counts.max(initial=1)) < counts[:, None]
        choices = _log_choices(counts[:, None], np.arange(self._is_level.shape[1] + 1))
        self._set_costs = _SET_COST + choices / _NATS_PER_CONDITION
        self._number_costs = np.array([self.cost(condition) for condition in self._numbers])

    def meeting(self, condition: Condition) -> int:
        """The answers for which a condition holds."""
        if (answers := self._sets.get(condition)) is None:
            answers = self._sets[condition] = as_set(condition.holds(self._points))
        return answers

    def members(self, answers: int) -> Array:
        """The positions of a set's answers."""
        return np.flatnonzero(np.unpackbits(self._as_words(answers).view(np.uint8), bitorder="little"))

    def commonest(self, answers: int) -> int:
        """The label that most of these answers have."""
        counts = [(answers & members).bit_count() for members in self.classes]
        return counts.index(max(counts))

    def cost(self, condition: Condition) -> float:
        """How long a condition is: about 1, and more for a set of many levels."""
        if (cost := self._costs.get(condition)) is None:
            if isinstance(condition, Side):
                cost = 1 + _EXTRA_COST * (condition.or_missing + condition.quantity.is_derived)
            else:
                count = len(self.vocabulary.singles(condition.quantity.columns[0]))
                cost = _SET_COST + math.log(math.comb(count, len(condition.values))) / _NATS_PER_CONDITION
            self._costs[condition] = cost
        return cost

    def best_condition(
        self, wanted: int, unwanted: int, gains: Callable[[Array, Array], Array], seed: int | None = None
    ) -> Condition | None:
        """The condition with the greatest gain, less the cost of stating it. It must hold for the `seed` answer.

        `gains` is given how many wanted and unwanted answers each condition keeps. It returns nats, or -inf to refuse.
        """
        (good, good_levels), (bad, bad_levels) = self._counts(wanted), self._counts(unwanted)
        number_gains = gains(good, bad) - 2 * self._number_costs
        # The best set of levels is among those that take the levels in order of purity.
        seen = good_levels + bad_levels > 0
        purity = np.where(seen, (good_levels + 0.01) / (good_levels + bad_levels + 0.02), -1)
        if seed is not None:
            number_gains[~self._held[: len(self._numbers), seed]] = -np.inf
            purity[self._by_column(self._held[len(self._numbers) :, seed]) > 0] = 2
        order = np.argsort(-purity, axis=1, kind="stable")
        columns = np.arange(len(order))[:, None]
        set_gains = gains(good_levels[columns, order].cumsum(axis=1), bad_levels[columns, order].cumsum(axis=1))
        set_gains -= 2 * _SET_COST + 0.7 * _NATS_PER_CONDITION * (self._set_costs[:, 1:] - _SET_COST)
        best_number, best_set = number_gains.max(initial=-np.inf), set_gains.max(initial=-np.inf)
        if best_number >= best_set:
            return self._numbers[int(number_gains.argmax())] if best_number > -np.inf else None
        column, last = map(int, np.unravel_index(set_gains.argmax(), set_gains.shape))
        return self._among(column, order[column, : last + 1], seen[column])

    def widest_flawless(self, wanted: int, unwanted: int) -> Condition | None:
        """The condition that shuts out every unwanted answer and keeps the most wanted ones, for its cost."""
        if (wanted, unwanted) not in self._widest:
            self._widest[wanted, unwanted] = self._find_widest(wanted, unwanted)
        return self._widest[wanted, unwanted]

    def _find_widest(self, wanted: int, unwanted: int) -> Condition | None:
        (good, good_levels), (bad, bad_levels) = self._counts(wanted), self._counts(unwanted)
        number_worths = good * (bad == 0) / (self._number_costs + _REST_OF_RULE)
        kept_levels = good_levels * (bad_levels == 0)
        set_costs = self._set_costs[np.arange(len(kept_levels)), (kept_levels > 0).sum(axis=1)]
        worths = np.concatenate([[0], number_worths, kept_levels.sum(axis=1) / (set_costs + _REST_OF_RULE)])
        best = int(worths.argmax()) - 1
        if best < len(self._numbers):
            return self._numbers[best] if best >= 0 else None
        column = best - len(self._numbers)
        return self._among(column, np.flatnonzero(kept_levels[column]), good_levels[column] + bad_levels[column] > 0)

    def _among(self, column: int, chosen: Array, seen: Array) -> Among:
        """The levels that have not been seen join the larger side."""
        levels = chosen.tolist()
        if 2 * len(levels) > seen.sum():
            levels += np.flatnonzero(~seen & self._is_level[column]).tolist()
        quantity = self.vocabulary.columns[self.vocabulary.leveled[column]]
        return Among(quantity, frozenset(self._levels[column][level] for level in levels))

    def _counts(self, answers: int) -> tuple[Array, Array]:
        """How many of the answers meet each condition on a number, and how many have each level of each column."""
        counts = np.bitwise_count(self._words & self._as_words(answers)[:, None]).sum(axis=0, dtype=np.int32)
        return counts[: len(self._numbers)], self._by_column(counts[len(self._numbers) :])

    def _by_column(self, values: Array) -> Array:
        table = np.zeros(self._is_level.shape)
        table[self._is_level] = values
        return table

    def _as_words(self, answers: int) -> Array:
        return np.frombuffer(answers.to_bytes(8 * len(self._words), "little"), dtype=np.uint64)


def _log_choices(count: Array, chosen: Array) -> Array:
    chosen = np.minimum(chosen, count)
    return np.asarray(gammaln(count + 1) - gammaln(chosen + 1) - gammaln(count - chosen + 1))


def _distinct(held: Array, labels: Labels) -> Array:
    """One point for each pattern of conditions whose points all have one label."""
    patterns = np.ascontiguousarray(np.packbits(held, axis=0).T)
    _, first, group = np.unique(patterns.view(f"V{patterns.shape[1]}")[:, 0], return_index=True, return_inverse=True)
    is_mixed = np.bincount(group, labels != labels[first][group]) > 0
    return np.sort(first[~is_mixed])


def _packed(held: Array) -> Array:
    padded = np.pad(held, ((0, 0), (0, -held.shape[1] % 64)))
    return np.ascontiguousarray(np.packbits(padded, axis=1, bitorder="little")).view(np.uint64)


def as_set(mask: Array) -> int:
    """The answers that a mask keeps."""
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")
