"""The search for rules that hold whatever the other columns are.

A model's region may be nearly pure, but points with the most contrary values in the other columns get out of it, and
its edge moves with those values. So every test here is made on such contrasts.
"""

from collections.abc import Iterator
from functools import partial

import attrs
import numpy as np

from copista.plugin import Array, Points, Run
from copista_plugins.composite.anchors import anchor_of
from copista_plugins.composite.suspects import Surrogate
from copista_plugins.probing import NO_ANSWER, AnswerLog, Probe, keys, looks_chosen, redrawn, together, with_value
from copista_plugins.structure.answer_sets import AnswerSets
from copista_plugins.structure.conditions import MISSING, Condition, Side, all_hold
from copista_plugins.structure.edges import EdgeFinder
from copista_plugins.structure.rule_growth import RuleGrower
from copista_plugins.structure.rule_list import Rule, RuleList

_FIRST_SHARE, _SHARE_OF_EACH_RULE, _MOST_SHARE = 0.04, 0.09, 0.36  # of the budget
_LEAST_QUERIES, _MOST_FIRST_QUERIES = 400, 1_500
_SEEDS, _EXPLORED = 6, 200  # in one round
_MOST_RULES, _MOST_CONDITIONS = 12, 4
_CONTRAST_SHARE = 0.2  # of the answers outside the rules: those that are furthest from a label
_TESTS = (12, 24, 48, 70)  # points inside a rule, in batches
_MOST_CORRECTIONS = 10
_EDGE_PAIRS, _LEAST_SHARP = 10, 0.6


@attrs.frozen
class Tested:
    """A rule, and on how many points inside it the original has agreed."""

    rule: Rule
    tests: int


class GateSearch:
    """`open_label`, if given, stands for any answer that no rule can give."""

    def __init__(self, run: Run, log: AnswerLog, finder: EdgeFinder, open_label: int | None) -> None:
        self._run, self._log, self._finder, self._open_label = run, log, finder, open_label
        self._draws, self._rng, self._budget = finder.draws, run.rng, run.remaining
        self._tried: set[bytes] = set()
        self._refuted: set[Rule] = set()
        self._waiting: list[tuple[Array, int]] = []
        """Anchored points whose rule has not held yet. An earlier rule may have been in its way."""
        self.found: list[Tested] = []
        self._surrogate: Surrogate

    @property
    def rules(self) -> RuleList:
        return RuleList(tuple(one.rule for one in self.found), NO_ANSWER)

    def search(self) -> None:
        """The more rules it has found, the longer it goes on."""
        while self._has_queries() and len(self.found) < _MOST_RULES and self._refit():
            before = self._run.remaining
            self._explore()
            seeds = self._seeds()
            anchors = self._log.run(
                anchor_of(point, label, self._contrasts(label), self._rng) for point, label in seeds
            )
            for (point, label), anchor in zip(seeds, anchors, strict=True):
                if anchor is not None and self._is_open(point[None])[0]:
                    self._log.run([self._cuts_around(point, label, anchor)])
                    self._pursue(point, label)
            if self._run.remaining == before:
                break
        if self.found:
            self._put_in_order()

    def _has_queries(self) -> bool:
        first = np.clip(_FIRST_SHARE * self._budget, _LEAST_QUERIES, _MOST_FIRST_QUERIES)
        allowed = min(
            first + _SHARE_OF_EACH_RULE * self._budget * (len(self.found) + len(self._waiting) / 4),
            _MOST_SHARE * self._budget,
        )
        return bool(self._budget - self._run.remaining < allowed)

    def _is_open(self, points: Points) -> Array:
        return np.asarray(self.rules.firing(points)[:-1].sum(axis=0) == 0)

    def _refit(self) -> bool:
        """False if the rules leave only one label."""
        log, is_open = self._log, self._is_open(self._log.points)
        if len(np.unique(log.answers[is_open])) < 2 and not self.found:
            return False
        self._surrogate = Surrogate(self._run.space, log.points[is_open], log.answers[is_open], log.classes, self._rng)
        self._draws.refresh()
        return True

    def _contrasts(self, label: int) -> Points:
        surrogate = self._surrogate
        others = np.flatnonzero((surrogate.labels != label) & self._is_open(surrogate.points))
        chances = surrogate.own_chances[others, label] if label < surrogate.own_chances.shape[1] else 0 * others
        furthest = others[np.argsort(chances + 0.02 * self._rng.random(len(others)))]
        return (
            surrogate.points[furthest[: max(int(_CONTRAST_SHARE * len(others)), 30)]]
            if len(others)
            else self._draws.wide(30)
        )

    def _explore(self) -> None:
        """Ask about new points of whose label the surrogate is sure. Another answer there is likely to be a rule's."""
        size = 10 * _EXPLORED
        usual = self._run.reference.draw(size, self._rng)
        points = redrawn(
            usual, self._draws.wide(len(usual)), self._rng.choice([0, 0.3, 0.7], (len(usual), 1)), self._rng
        )
        points = points[self._is_open(points) & self._run.space.allows(points)]
        if len(points):
            chances = self._surrogate.chances(points)
            sureness = chances[:, self._open_label] if self._open_label is not None else chances.max(axis=1)
            chosen = np.argsort(-sureness)[: len(points) // 2]
            self._log.ask(points[self._rng.permutation(chosen)[: _EXPLORED if self.found else _EXPLORED // 2]])
            self._refit()

    def _seeds(self) -> list[tuple[Array, int]]:
        """The most surprising answers, and some at random: a rule that decides many rows surprises nobody."""
        surrogate = self._surrogate
        chances = surrogate.own_chances[np.arange(len(surrogate.labels)), surrogate.labels]
        is_new = np.array([key not in self._tried for key in keys(surrogate.points)]) & (
            surrogate.labels != self._open_label
        )
        counts = np.bincount(surrogate.labels)
        at_random = np.argsort(
            self._rng.exponential(size=len(chances)) * counts[surrogate.labels] ** 2.0 / (chances + 0.05) ** 2
        )
        orders = (np.argsort(chances, kind="stable"), at_random)
        chosen = dict.fromkeys(int(at) for order in orders for at in order[is_new[order]][: _SEEDS // 2])
        self._tried.update(keys(surrogate.points[list(chosen)]))
        return [(surrogate.points[at], int(surrogate.labels[at])) for at in chosen]

    def _cuts_around(self, point: Array, label: int, anchor: Array) -> Probe[None]:
        """Find the threshold of each number in the anchor, on the way to a contrast's value."""
        contrasts, probes = self._contrasts(label), []
        start = np.where(anchor, point, contrasts[self._rng.integers(len(contrasts))])
        for column in np.flatnonzero(anchor & self._run.space.on_line(point[None])[0]).tolist():
            line = self._draws.vocabulary.ordered[column].line
            probes += [self._towards(start, label, column, end) for end in (line.low, line.high)]
        yield from together(probes)

    def _towards(self, start: Array, label: int, column: int, value: float) -> Probe[None]:
        end = with_value(start[None], column, value)
        (other,) = yield end
        if other not in (label, NO_ANSWER):
            yield from self._finder.between(start, end[0], (label, other))

    def _pursue(self, point: Array, label: int) -> None:
        if not (tested := self._rule_for(point, label)):
            self._waiting.append((point, label))
            return
        self.found.append(tested)
        waiting, self._waiting = self._waiting, []
        for other, own in waiting:
            if self._is_open(other[None])[0] and own != label:
                self._pursue(other, own)

    def _rule_for(self, point: Array, label: int) -> Tested | None:
        """Grow a rule around the point, and correct it until it passes its tests."""
        log = self._log
        for _ in range(_MOST_CORRECTIONS):
            rule = self._grown(point, label)
            if rule is None or rule in self._refuted or not self._run.remaining:
                return None
            if len(missed := self._counter_examples(rule)):
                inside = log.points[all_hold(rule.conditions, log.points) & (log.answers == label)]
                log.run(self._edge_towards(inside, label, one) for one in missed[:2])
            elif not self._can_be_wider(rule, point):
                if all(self._is_sharp(rule, at) for at in range(len(rule.conditions))):
                    return Tested(rule, int(np.sum(all_hold(rule.conditions, log.points) & (log.answers == label))))
                self._refuted.add(rule)
        return None

    def _grown(self, point: Array, label: int) -> Rule | None:
        log, is_open = self._log, self._is_open(self._log.points)
        points, labels = np.vstack([point, log.points[is_open]]), np.append(label, log.answers[is_open])
        answers = AnswerSets(self._draws.vocabulary, points, labels, keeps_mixed=True)
        rule = RuleGrower(answers).grown(Rule((), label), answers.everything, seed=0)
        return rule if rule and 0 < len(rule.conditions) <= _MOST_CONDITIONS else None

    def _inside(self, conditions: tuple[Condition, ...], label: int, size: int, columns: list[int]) -> Points:
        """Points that meet the conditions and no rule so far. Most take all but these columns from a contrast."""
        points, contrasts = self._draws.inside(conditions, 6 * size), self._contrasts(label)
        takes = (self._rng.random((len(points), 1)) < 0.8) & ~np.isin(np.arange(points.shape[1]), columns)
        points = np.where(takes, contrasts[self._rng.integers(len(contrasts), size=len(points))], points)
        return np.asarray(points[self._is_open(points) & self._run.space.allows(points)][:size])

    def _counter_examples(self, rule: Rule) -> Points:
        for size in _TESTS:
            points = self._inside(rule.conditions, rule.label, size, _columns_of(rule))
            labels = self._log.ask(points)
            if (is_wrong := (labels != rule.label) & (labels != NO_ANSWER)).any():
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
            kept = np.flatnonzero(all_hold(others, inside) & all_hold(others, outside) & self._is_open(outside))
            yield inside[kept[:_EDGE_PAIRS]], outside[kept[:_EDGE_PAIRS]]
        for value in vocabulary.singles(column) if len(starts) else ():
            outside = with_value(starts[:3], column, np.nan if value == MISSING else value)
            if not condition.holds(outside).any():
                yield starts[:3], outside
        if not isinstance(condition, Side) and column in vocabulary.ordered:
            outside = with_value(starts, column, self._run.space.draw(len(starts), self._rng)[:, column])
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
                probes += [self._towards(outside[0], rule.label, column, end) for end in (line.low, line.high)]
        self._log.run(probes)
        grown = self._grown(point, rule.label)
        return grown is None or set(grown.conditions) != set(rule.conditions)

    def _is_sharp(self, rule: Rule, at: int) -> bool:
        """Whether most contrasts lose the label just outside the condition, at a round threshold."""
        condition, batches = rule.conditions[at], list(self._beyond(rule, at))
        if isinstance(condition, Side):
            if (
                not looks_chosen(condition.cut.threshold)
                and self._run.space.columns[condition.quantity.columns[0]].type != "date"
            ):
                return False
            batches = batches[:1]
        labels = self._log.ask(np.concatenate([self._log.points[:0], *(outside for _, outside in batches)]))
        return bool(len(labels := labels[labels != NO_ANSWER]) and np.mean(labels != rule.label) >= _LEAST_SHARP)

    def _put_in_order(self) -> None:
        """Ask where rules with different labels overlap. Each rule is then placed as soon as it makes no mistake."""
        log, waiting = self._log, list(self.found)
        pairs = [(a.rule, b.rule) for at, a in enumerate(waiting) for b in waiting[:at] if a.rule.label != b.rule.label]
        log.ask(
            np.concatenate([log.points[:0], *(self._draws.inside(a.conditions + b.conditions, 6) for a, b in pairs)])
        )
        answers = AnswerSets(self._draws.vocabulary, log.points, log.answers, keeps_mixed=True)
        grower, left, self.found = RuleGrower(answers), answers.everything, []

        def mistakes(among: int, one: Tested) -> int:
            return (grower.covered(one.rule) & among & ~answers.classes[one.rule.label]).bit_count()

        while waiting:
            waiting.remove(first := min(waiting, key=partial(mistakes, left)))
            if not mistakes(left, first) and grower.covered(first.rule) & left:
                self.found.append(first)
                left &= ~grower.covered(first.rule)


def _columns_of(rule: Rule) -> list[int]:
    return sorted({column for condition in rule.conditions for column in condition.quantity.columns})
