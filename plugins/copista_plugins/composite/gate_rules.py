"""Grow and test rules that hold whatever the other columns are.

A model's region may be nearly pure, but points with the most contrary values in the other columns get out of it, and
its edge moves with those values. So every test here is made on such contrasts.
"""

from collections.abc import Iterator

import attrs
import numpy as np

from copista.plugin import Array, Points, Run
from copista_plugins.composite.suspects import Surrogate
from copista_plugins.probing import (
    NO_ANSWER,
    AnswerLog,
    Probe,
    looks_chosen,
    with_value,
)
from copista_plugins.structure.answer_sets import AnswerSets
from copista_plugins.structure.conditions import MISSING, Condition, Side, all_hold
from copista_plugins.structure.edges import EdgeFinder
from copista_plugins.structure.rule_growth import RuleGrower
from copista_plugins.structure.rule_list import Rule, RuleList

_MOST_CONDITIONS = 4
_CONTRAST_SHARE = 0.2  # of the answers outside the rules: those that are furthest from a label
_TESTS = (12, 24, 48, 70)  # points inside a rule, in batches
_LONG, _LEAST_NEARBY = 3, 0.45
_MOST_CORRECTIONS, _MOST_WRONG = 8, 0.1
_LEAST_KEPT = 0.5  # of the answers that a rule gets right, when it is given a further condition
_MOST_OVERRULED = 0.3  # of the contrasts inside a rule, by an earlier rule that is still to be found
_EDGE_PAIRS, _LEAST_SHARP, _LEAST_PURE = 12, 0.25, 0.85


@attrs.frozen
class Tested:
    """A rule, and on how many points inside it the original has agreed."""

    rule: Rule
    tests: int


class GateRules:
    """The rules found so far. `open_label`, if given, stands for any answer that no rule can give."""

    surrogate: Surrogate
    """A model of the answers that the rules leave, from which the contrasts are chosen."""

    def __init__(self, run: Run, log: AnswerLog, finder: EdgeFinder, open_label: int | None) -> None:
        self._run, self._log, self._finder, self._open_label = run, log, finder, open_label
        self._draws, self._rng = finder.draws, run.rng
        self._refuted: set[Rule] = set()
        self._excused = NO_ANSWER
        """A label that the rule in hand may have as a rare exception, since an earlier rule may give it."""
        self.overruled = NO_ANSWER
        """The label of a found rule before which the rule in hand must come."""
        self.found: list[Tested] = []
        self.failed: list[Rule] = []
        """Rules that nearly held. Their rows are unlikely to lead to another."""

    def pursue(self, point: Array, label: int) -> bool:
        """Look for a rule that gives this point its label. Returns whether one was found."""
        self._draws.refresh()
        tested, self._excused = self._rule_for(point, label), NO_ANSWER
        if tested:
            self.found.append(tested)
            self._put_in_order()
            self._refuted = set()
        return bool(tested)

    @property
    def rules(self) -> RuleList:
        return RuleList(tuple(one.rule for one in self.found), NO_ANSWER)

    def exceptions(self) -> Array:
        """The positions of the answers that the rules get wrong. They show that a rule is still missing."""
        given = self.rules.predict(self._log.points)
        return np.flatnonzero((given != NO_ANSWER) & (given != self._log.answers))

    def forget_odd_cuts(self) -> bool:
        """Drop the thresholds that no person would choose, which are a model's. Returns whether there were any."""
        vocabulary, before = self._draws.vocabulary, len(self._draws.vocabulary.cuts)
        dates = [at for at, grid in vocabulary.grids.items() if not grid.is_decimal]
        vocabulary.cuts[:] = [
            cut for cut in vocabulary.cuts if looks_chosen(cut.threshold) or cut.quantity.columns[0] in dates
        ]
        return len(vocabulary.cuts) < before

    def is_open(self, points: Points) -> Array:
        return np.asarray(self.rules.firing(points)[:-1].sum(axis=0) == 0)

    def contrasts(self, label: int, of: int | None = None) -> Points:
        """The points that are furthest from getting a label, among those that have the label `of` or else any other."""
        surrogate = self.surrogate
        is_other = self._contradicts(surrogate.labels, label) if of is None else surrogate.labels == of
        others = np.flatnonzero(is_other & self.is_open(surrogate.points))
        chances = surrogate.own_chances[others, label]
        furthest = others[np.argsort(chances + 0.02 * self._rng.random(len(others)))]
        return (
            surrogate.points[furthest[: max(int(_CONTRAST_SHARE * len(others)), 30)]]
            if len(others)
            else self._draws.wide(30)
        )

    def _contradicts(self, labels: Array, label: int) -> Array:
        return np.asarray(~np.isin(labels, [label, self._excused, NO_ANSWER]))

    def towards(self, start: Array, label: int, column: int, value: float) -> Probe[None]:
        end = with_value(start[None], column, value)
        (other,) = yield end
        if value != start[column] and other not in (label, NO_ANSWER):
            yield from self._finder.between(start, end[0], (label, other))

    def _rule_for(self, point: Array, label: int) -> Tested | None:
        """Grow a rule around the point, and correct it until it passes its tests."""
        log, last = self._log, None
        for _ in range(_MOST_CORRECTIONS):
            rule = self._grown(point, label)
            if rule is None or rule in self._refuted or not self._run.remaining:
                break
            last = rule
            if len(missed := self._counter_examples(rule)):
                inside = log.points[all_hold(rule.conditions, log.points) & (log.answers == label)]
                log.run(self._edge_towards(inside, label, one) for one in missed[:2])
            elif not self._can_be_wider(rule, point):
                if (sharp := self._with_sharp_conditions(rule)) and self._stands_alone(sharp):
                    return Tested(sharp, int(np.sum(all_hold(sharp.conditions, log.points) & (log.answers == label))))
                self._refuted.add(rule)
        self.failed += [last] if last else []
        return None

    def _grown(self, point: Array, label: int) -> Rule | None:
        self.forget_odd_cuts()
        log = self._log
        counts = self.is_open(log.points) | (log.answers == self.overruled)
        points, labels = np.vstack([point, log.points[counts]]), np.append(label, log.answers[counts])
        answers = AnswerSets(self._draws.vocabulary, points, labels, keeps_mixed=True)
        grower, options = RuleGrower(answers), list[tuple[int, int, int, Rule]]()
        others = [one for one in np.unique(labels).tolist() if one not in (label, self.overruled, self._open_label)]
        for excused in [NO_ANSWER, *others * (len(np.unique(labels)) > 2)]:
            among = answers.everything & ~(answers.classes[excused] if excused != NO_ANSWER else 0)
            rule = grower.grown(Rule((), label), among, seed=0)
            is_short = rule and 0 < len(rule.conditions) <= _MOST_CONDITIONS
            if rule and is_short and np.mean(labels[all_hold(rule.conditions, points)] == label) >= _LEAST_PURE:
                options.append((len(rule.conditions), len(options), excused, rule))
        *_, self._excused, rule = min(options, default=(NO_ANSWER, None))
        return rule

    def _inside(self, conditions: tuple[Condition, ...], label: int, size: int, columns: list[int]) -> Points:
        """Points that meet the conditions and no rule so far. Most take all but these columns from a contrast."""
        points, contrasts = self._draws.inside(conditions, 6 * size), self.contrasts(label)
        takes = (self._rng.random((len(points), 1)) < 0.8) & ~np.isin(np.arange(points.shape[1]), columns)
        points = np.where(takes, contrasts[self._rng.integers(len(contrasts), size=len(points))], points)
        return np.asarray(points[self.is_open(points) & self._run.space.allows(points)][:size])

    def _counter_examples(self, rule: Rule) -> Points:
        for size in _TESTS:
            points = self._inside(rule.conditions, rule.label, size, _columns_of(rule))
            labels = self._log.ask(points)
            if (is_wrong := self._contradicts(labels, rule.label)).any():
                return np.asarray(points[is_wrong])
        return points[:0]

    def _edge_towards(self, inside: Points, label: int, outside: Array) -> Probe[None]:
        start = inside[np.argmin(self._run.space.distance(inside, np.tile(outside, (len(inside), 1))))]
        (other,) = yield outside[None]
        yield from self._finder.between(start, outside, (label, other))

    def _beyond(self, rule: Rule, at: int) -> Iterator[tuple[Points, Points]]:
        """Pairs of points that differ in one cell, just inside and just outside one condition. Each kind is a batch."""
        condition, vocabulary = rule.conditions[at], self._draws.vocabulary
        starts = self._inside(
            rule.conditions, rule.label, _EDGE_PAIRS * (1 + 3 * condition.quantity.is_derived), _columns_of(rule)
        )
        column, others = condition.quantity.columns[0], rule.without(at).conditions
        if isinstance(condition, Side):
            below, above = self._draws.at_cut(condition.cut, starts, column)
            inside, outside = (below, above) if condition.below else (above, below)
            kept = np.flatnonzero(all_hold(others, inside) & all_hold(others, outside) & self.is_open(outside))
            yield inside[kept[:_EDGE_PAIRS]], outside[kept[:_EDGE_PAIRS]]
        is_special = not isinstance(condition, Side) and column in vocabulary.ordered
        for value in vocabulary.singles(column) if len(starts) and not is_special else ():
            outside = with_value(starts[:3], column, np.nan if value == MISSING else value)
            if not condition.holds(outside).any():
                yield starts[:3], outside
        if not isinstance(condition, Side) and column in vocabulary.ordered:
            line, (value,) = vocabulary.ordered[column].line, condition.values
            # A model may be sure at a special value only because the value is so extreme.
            nearest = np.clip(value, line.low, line.high)
            if condition.negated:
                outside = with_value(starts, column, np.nan if value == MISSING else value)
            elif value == MISSING or nearest == value:
                outside = with_value(starts, column, self._run.space.draw(len(starts), self._rng)[:, column])
            else:
                outside = with_value(starts, column, nearest)
            yield starts[~condition.holds(outside)], outside[~condition.holds(outside)]

    def _can_be_wider(self, rule: Rule, point: Array) -> bool:
        """Ask about the points just outside, and look for the edge where they keep the label. Then grow it again."""
        probes = []
        batches = [(at, *pair) for at in range(len(rule.conditions)) for pair in self._beyond(rule, at)]
        self._log.ask(np.concatenate([self._log.points[:0], *(points for _, *pair in batches for points in pair)]))
        for at, _, outside in batches:
            if len(outside) > 3 and np.all(self._log.ask(outside) == rule.label):
                column = rule.conditions[at].quantity.columns[0]
                line = self._draws.vocabulary.ordered[column].line
                probes += [self.towards(outside[0], rule.label, column, end) for end in (line.low, line.high)]
        self._log.run(probes)
        grown = self._grown(point, rule.label)
        return grown is None or set(grown.conditions) != set(rule.conditions)

    def _with_sharp_conditions(self, rule: Rule) -> Rule | None:
        """A condition that is not sharp may only keep out the rows of an earlier rule, which gives another label."""
        kept = tuple(one for at, one in enumerate(rule.conditions) if self._is_sharp(rule, at))
        if len(kept) == len(rule.conditions):
            return rule
        if not kept or self._log.classes < 3:
            return None
        labels = self._log.ask(
            self._inside(kept, rule.label, _TESTS[-1], _columns_of(shorter := Rule(kept, rule.label)))
        )
        others = labels[(labels != rule.label) & (labels != NO_ANSWER)]
        is_pure = len(labels) and len(set(others.tolist())) <= 1 and len(others) <= _MOST_OVERRULED * len(labels)
        return shorter if is_pure and self._open_label not in others else None

    def _is_sharp(self, rule: Rule, at: int) -> bool:
        """Whether many contrasts lose the label just outside the condition."""
        batches = list(self._beyond(rule, at))[: 1 if isinstance(rule.conditions[at], Side) else None]
        labels = self._log.ask(np.concatenate([self._log.points[:0], *(outside for _, outside in batches)]))
        return bool(len(labels := labels[labels != NO_ANSWER]) and np.mean(labels != rule.label) >= _LEAST_SHARP)

    def _stands_alone(self, rule: Rule) -> bool:
        """Whether ordinary rows just outside a long rule lose its label about as often as others do.

        Where a card's lowest points meet, no row can pass either. But then few do nearby.
        """
        if len(rule.conditions) < _LONG:
            return True
        nearby = [
            self._draws.inside((*rule.without(at).conditions, self._draws.vocabulary.opposite(one)), 12)
            for at, one in enumerate(rule.conditions)
        ]
        rates = []
        for points in (np.concatenate(nearby), self._draws.wide(60)):
            labels = self._log.ask(points[self.is_open(points)])
            rates.append(np.sum((labels != rule.label) & (labels != NO_ANSWER)) / max(np.sum(labels != NO_ANSWER), 1))
        return bool(rates[0] >= _LEAST_NEARBY * rates[1])

    def drop_wrong_rules(self) -> None:
        """Drop the rules that make many mistakes. Those that failed beside them may then be tried again."""
        before = len(self.found)
        self._put_in_order(_MOST_WRONG)
        if len(self.found) < before:
            self._refuted, self.failed = set(), []

    def _put_in_order(self, most_wrong: float = 1) -> None:
        """Ask where the latest rule overlaps others, and place each rule as soon as it makes the fewest mistakes."""
        log, waiting = self._log, sorted(self.found, key=lambda one: len(one.rule.conditions))
        pairs = [(a.rule, b.rule) for at, a in enumerate(waiting) for b in waiting[:at] if a.rule.label != b.rule.label]
        log.ask(
            np.concatenate([log.points[:0], *(self._draws.inside(a.conditions + b.conditions, 6) for a, b in pairs)])
        )
        left, self.found = np.ones(len(log), dtype=bool), []

        def mistakes(one: Tested) -> int:
            return int(np.sum(all_hold(one.rule.conditions, log.points) & left & (log.answers != one.rule.label)))

        while waiting:
            waiting.remove(first := min(waiting, key=mistakes))
            if mistakes(first) and (narrower := self._narrowed([first, *waiting], left)):
                waiting = [one for one in (first, *waiting) if one is not narrower[0]]
                first = narrower[1]
            covered = np.sum(all_hold(first.rule.conditions, log.points) & left)
            if covered and mistakes(first) <= most_wrong * covered:
                # A condition may only have kept out the rows of a rule that is now before it.
                for at in reversed(range(len(first.rule.conditions))):
                    shorter = attrs.evolve(first, rule=first.rule.without(at))
                    first = shorter if shorter.rule.conditions and mistakes(shorter) == mistakes(first) else first
                self.found.append(first)
                left &= ~all_hold(first.rule.conditions, log.points)

    def _narrowed(self, rivals: list[Tested], left: Array) -> tuple[Tested, Tested] | None:
        """Where two rules each overrule the other, one may lack a condition that the model's answers had hidden.

        Returns a rule, and the same with one more condition, with which it makes no mistake on the answers `left`.
        """
        points, labels = self._log.points[left], self._log.answers[left]
        answers = AnswerSets(self._draws.vocabulary, points, labels, keeps_mixed=True)
        grower, best, most_kept = RuleGrower(answers), None, 0.0
        for one in (one for one in rivals if one.rule.label < len(answers.classes)):
            opposed = [other.rule for other in rivals if other.rule.label != one.rule.label]
            their_quantities = {condition.quantity for other in opposed for condition in other.conditions}
            rule, right = grower.grown(one.rule, answers.everything), answers.classes[one.rule.label]
            added = set(rule.conditions) - set(one.rule.conditions) if rule else set()
            if rule and opposed and len(added) == 1 and added.pop().quantity not in their_quantities:
                before, after = ((grower.covered(each) & right).bit_count() for each in (one.rule, rule))
                if (kept := after / max(before, 1)) >= most_kept:
                    best, most_kept = (one, attrs.evolve(one, rule=rule)), kept
        return best if most_kept >= _LEAST_KEPT else None


def _columns_of(rule: Rule) -> list[int]:
    return sorted({column for condition in rule.conditions for column in condition.quantity.columns})
