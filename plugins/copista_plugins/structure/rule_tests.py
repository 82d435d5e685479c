"""Choose the points that would show a rule list or a tree to be wrong."""

from collections.abc import Iterator

import numpy as np

from copista.plugin import Array, Points
from copista_plugins.probing import redrawn, with_value
from copista_plugins.structure.conditions import MISSING, Condition, Side, all_hold
from copista_plugins.structure.draws import Draws
from copista_plugins.structure.rule_list import Rule, RuleList

_CANDIDATES = 12  # drawn for each test, since earlier rules take some
_MOST_WITNESSES = 3  # answers that are wanted for each value of each condition
_MANY_LEVELS = 10


class RuleTests:
    """The tests of one list. Each batch asks for more evidence on each condition than the last."""

    def __init__(self, form: RuleList, regions: list[Rule], draws: Draws) -> None:
        self._form = form
        self._regions = regions
        self._draws = draws
        self._rng = draws.rng
        self._vocabulary = draws.vocabulary
        self._batches = 0

    def batch(self, seen: Points, size: int) -> Points:
        """About `size` points that test each condition, each rule and their order, and that look for hidden rules."""
        self._batches += 1
        none = self._draws.wide(0)
        at_conditions = self._rng.permutation(np.concatenate([none, *self._condition_tests(seen)]))[: size * 3 // 5]
        quarter = (size - len(at_conditions)) // 4
        in_order = self._rng.permutation(np.concatenate([none, *self._order_tests(seen)]))[: quarter // 2]
        in_regions = np.concatenate([none, *self._region_tests(2 * quarter - len(in_order))])
        return np.concatenate(
            [at_conditions, in_order, in_regions, self._undecided(quarter), self._near(seen, quarter)]
        )

    def _undecided(self, size: int) -> Points:
        """Unusual points that no rule decides. A rare knock-out rule would show there."""
        points = self._draws.wide(5 * size)
        return points[np.argsort(self._form.firing(points)[:-1].any(axis=0), kind="stable")[:size]]

    def _near(self, seen: Points, size: int) -> Points:
        """Known points of each class with some columns redrawn. They crowd where the original is intricate."""
        labels = self._form.predict(seen)
        chances = 1 / np.bincount(labels)[labels]
        starts = seen[self._rng.choice(len(seen), size, p=chances / chances.sum())]
        return redrawn(starts, self._draws.wide(size), 0.35, self._rng)

    def _region_tests(self, size: int) -> Iterator[Points]:
        """Points anywhere in each rule or leaf."""
        counts = np.bincount(self._rng.integers(max(len(self._regions), 1), size=size), minlength=len(self._regions))
        for region, count in zip(self._regions, counts, strict=False):
            if count and region in self._form.rules:
                points = self._draws.inside(region.conditions, count * _CANDIDATES)
                is_decisive = self._form.is_decisive(self._form.rules.index(region), self._form.firing(points))
                yield points[is_decisive][:count]
            elif count:
                yield self._draws.inside(region.conditions, count)

    def _order_tests(self, seen: Points) -> Iterator[Points]:
        """Points at which two rules with different labels both hold, where too few answers show which comes first."""
        rules, firing = self._form.rules, self._form.firing(seen)
        deciding = firing.argmax(axis=0)
        for position, rule in enumerate(rules if self._regions == list(rules) else ()):
            overlaps = firing[:, deciding == position].sum(axis=1)
            later = range(position + 1, len(rules))
            rivals = [rules[at] for at in later if rules[at].label != rule.label and overlaps[at] < self._batches]
            groups = [self._draws.inside(rule.conditions + rival.conditions, _CANDIDATES) for rival in rivals]
            if groups:
                points = np.concatenate(groups)
                yield _first_of_each(groups, self._form.firing(points).argmax(axis=0) == position)

    def _condition_tests(self, seen: Points) -> Iterator[Points]:
        """For each condition, the values at which too few answers show that the rule draws its line rightly."""
        form, firing = self._form, self._form.firing(seen)
        for position, rule in enumerate(form.rules):
            decisive = np.asfortranarray(seen[form.is_decisive(position, firing)])
            groups = []
            for index, condition in enumerate(rule.conditions):
                others = rule.without(index).conditions
                groups += self._candidates(condition, others, decisive[all_hold(others, decisive)])
            if groups:
                points = np.concatenate(groups)
                usable = form.is_decisive(position, form.firing(points)) & self._vocabulary.space.allows(points)
                yield _first_of_each(groups, usable)

    def _candidates(self, condition: Condition, others: tuple[Condition, ...], witnesses: Points) -> list[Points]:
        """A group of candidates for each test that the condition still needs."""
        quantity = condition.quantity
        if isinstance(condition, Side) and quantity.is_derived:
            return self._derived_candidates(condition, others)
        (column,) = quantity.columns
        values = self._vocabulary.singles(column)
        if isinstance(condition, Side):
            values += [condition.cut.low, condition.cut.high]
        cells = np.fmin(witnesses[:, column], MISSING)
        counts = np.sum(cells[:, None] == np.array(values), axis=0)
        wanted = min(self._batches, _MOST_WITNESSES)
        lacking = np.array(values)[counts < (wanted if len(values) < _MANY_LEVELS else (wanted + 1) // 2)]
        if not len(lacking) or not len(starts := self._draws.inside(others, 4 * _CANDIDATES)):
            return []
        chosen = starts[self._rng.integers(len(starts), size=len(lacking) * _CANDIDATES)]
        points = with_value(chosen, column, np.repeat(lacking, _CANDIDATES))
        is_met = all_hold(others, points).reshape(len(lacking), -1)
        return [group[met] for group, met in zip(np.split(points, len(lacking)), is_met, strict=True)]

    def _derived_candidates(self, condition: Side, others: tuple[Condition, ...]) -> list[Points]:
        """The points nearest to the threshold on each side come first."""
        cut, groups = condition.cut, []
        column = self._rng.choice([at for at in cut.quantity.columns if at in self._vocabulary.ordered])
        starts = self._draws.inside(others, 20 * _CANDIDATES)
        for points in self._draws.at_cut(cut, starts, int(column)):
            points = points[all_hold(others, points)]
            groups.append(points[np.argsort(np.abs(cut.quantity.values(points) - cut.threshold))])
        return [*groups, starts[np.isnan(cut.quantity.values(starts))]]


def _first_of_each(groups: list[Points], usable: Array) -> Points:
    """The first usable point of each group. `usable` runs over the points of all the groups."""
    group = np.repeat(np.arange(len(groups)), [len(points) for points in groups])
    return np.concatenate(groups)[usable][np.unique(group[usable], return_index=True)[1]]
