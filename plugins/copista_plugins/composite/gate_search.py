"""Choose where to look for rules that stand before a model, and for how long."""

from collections import Counter

import attrs
import numpy as np

from copista.plugin import Array, Run
from copista_plugins.composite.anchors import anchor_of
from copista_plugins.composite.gate_rules import GateRules
from copista_plugins.composite.suspects import Surrogate
from copista_plugins.probing import NO_ANSWER, AnswerLog, differ, keys, redrawn
from copista_plugins.structure.edges import EdgeFinder
from copista_plugins.structure.rule_list import RuleList

# Shares of the budget: for the first rule, for each further one, and for all.
_FIRST_SHARE, _PATIENCE, _MOST_SHARE = 0.06, 0.25, 0.6
_LEAST_QUERIES, _MOST_FIRST_QUERIES, _MOST_FURTHER_QUERIES = 400, 1_200, 6_000
_LONE_TEST_SHARE, _MOST_LONE_TESTS = 0.04, 1_200
_GRACE = 1_000  # queries, for finding an earlier rule that explains a rule's mistakes
_GROWTH = 1.6  # of the answers, after which the surrogate is fitted again
_SEEDS, _EXPLORED = 8, 200  # in one round
_MOST_RULES = 12


class GateSearch:
    """`open_label`, if given, stands for any answer that no rule can give."""

    def __init__(self, run: Run, log: AnswerLog, finder: EdgeFinder, open_label: int | None) -> None:
        self._run, self._log, self._finder, self._open_label = run, log, finder, open_label
        self._draws, self._rng, self._budget = finder.draws, run.rng, run.remaining
        self._gate = GateRules(run, log, finder, open_label)
        self._at_last_rule = run.remaining
        self._tried: set[bytes] = set()
        self._failures: Counter[int] = Counter()
        self._fitted_for: tuple[RuleList, int] | None = None

    def search(self) -> GateRules:
        """It goes on for as long as it keeps finding rules."""
        while self._has_queries() and len(self._gate.found) < _MOST_RULES and self._refit():
            before = self._run.remaining
            self._explore()
            seeds = self._seeds(self._round_factor * _SEEDS)
            others = [self._other_label(label) for _, label in seeds]
            anchors = self._log.run(
                anchor_of(point, label, other, self._gate.contrasts(label, other), self._draws.wide(100), self._rng)
                for (point, label), other in zip(seeds, others, strict=True)
            )
            self._failures.update(label for _, label in seeds)
            found = zip(seeds, others, anchors, strict=True)
            anchored = [(*seed, other, anchor) for seed, other, anchor in found if anchor is not None]
            for point, label in self._with_round_edges(anchored):
                if self._gate.is_open(point[None])[0]:
                    self._pursue(point, label)
            self._explain_exception()
            if self._run.remaining == before:
                break
            if self._at_last_rule - self._run.remaining > _GRACE and len(self._gate.exceptions()):
                self._gate.drop_wrong_rules()
        self._gate.drop_wrong_rules()
        if len(self._gate.found) == 1:
            self._confirm_lone_rule()
        return self._gate

    def _confirm_lone_rule(self) -> None:
        """A model that gives one column a great weight looks like a single rule, until a rare row escapes it.

        So a single rule gets many more tests. It is dropped if it fails one that no earlier rule explains.
        """
        (lone,), log = self._gate.found, self._log
        size = int(min(_LONE_TEST_SHARE * self._budget, _MOST_LONE_TESTS))
        labels = log.ask(self._draws.inside(lone.rule.conditions, size))
        self._gate.found = [attrs.evolve(lone, tests=lone.tests + int(np.sum(labels == lone.rule.label)))]
        if not np.isin(labels, [lone.rule.label, NO_ANSWER]).all():
            self._explain_exception()
            if len(self._gate.found) == 1:
                self._gate.found = []

    @property
    def _has_found_a_rule(self) -> bool:
        """It may have been dropped since."""
        return self._at_last_rule < self._budget

    @property
    def _has_come_close(self) -> bool:
        """Whether some rule has fitted the answers well enough to be tested."""
        return self._has_found_a_rule or bool(self._gate.failed)

    @property
    def _round_factor(self) -> int:
        """A round takes some fifty calls, whatever its size. So until a rule comes close, rounds are few and large."""
        return 1 if self._has_come_close else int(np.clip(round(_FIRST_SHARE * self._budget / _LEAST_QUERIES), 1, 3))

    def _has_queries(self) -> bool:
        first = np.clip(_FIRST_SHARE * self._budget, _LEAST_QUERIES, _MOST_FIRST_QUERIES) * (1 + self._has_come_close)
        patience = min(_PATIENCE * self._budget, _MOST_FURTHER_QUERIES) if self._has_found_a_rule else first
        remaining, patience = self._run.remaining, patience * (2 if len(self._gate.exceptions()) else 1)
        return bool(self._at_last_rule - remaining < patience and self._budget - remaining < _MOST_SHARE * self._budget)

    def _refit(self) -> bool:
        """False if the answers have one label, or the rules leave none."""
        log, is_open = self._log, self._gate.is_open(self._log.points)
        if len(np.unique(log.answers[is_open])) < (1 if self._gate.found else 2):
            return False
        points, labels, state = log.points[is_open], log.answers[is_open], (self._gate.rules, log.classes)
        if state == self._fitted_for and len(points) < _GROWTH * self._gate.surrogate.fitted_to:
            self._gate.surrogate.extend(points, labels)
        else:
            self._gate.surrogate, self._fitted_for = (
                Surrogate(self._run.space, points, labels, log.classes, self._rng),
                state,
            )
            self._draws.refresh()
        return True

    def _explore(self) -> None:
        """Ask about new points of whose label the surrogate is sure. Another answer there is likely to be a rule's."""
        size = 10 * _EXPLORED
        usual = self._run.reference.draw(size, self._rng)
        points = redrawn(
            usual, self._draws.wide(len(usual)), self._rng.choice([0, 0.3, 0.7], (len(usual), 1)), self._rng
        )
        contrasts = self._gate.contrasts(
            int(self._rng.choice(self._gate.rules.labels[:-1] if self._gate.found else self._gate.surrogate.labels))
        )
        mixed = redrawn(contrasts[self._rng.integers(len(contrasts), size=len(points))], points, 0.6, self._rng)
        points = np.where(self._rng.random((len(points), 1)) < 0.5, points, mixed)
        points = points[self._gate.is_open(points) & self._run.space.allows(points)]
        if len(points):
            chances = self._gate.surrogate.chances(points)
            sureness = chances[:, self._open_label] if self._open_label is not None else chances.max(axis=1)
            chosen = np.argsort(-sureness)[: 2 * len(points) // 3]
            wanted = _EXPLORED if self._gate.found else self._round_factor * _EXPLORED // 2
            self._log.ask(points[self._rng.permutation(chosen)[:wanted]])
            self._refit()

    def _seeds(self, size: int) -> list[tuple[Array, int]]:
        """The most surprising answers, and some at random: a rule that decides many rows surprises nobody."""
        surrogate = self._gate.surrogate
        chances = surrogate.own_chances[np.arange(len(surrogate.labels)), surrogate.labels]
        is_new = np.array([key not in self._tried for key in keys(surrogate.points)]) & (
            surrogate.labels != self._open_label
        )
        is_new &= ~RuleList(tuple(self._gate.failed), NO_ANSWER).firing(surrogate.points)[:-1].any(axis=0)
        # Each label gets about as many seeds, and fewer the longer it has led to no rule.
        delays = np.array([(1 + self._failures[label] / _SEEDS) ** 2 for label in range(self._log.classes)])[
            surrogate.labels
        ]
        at_random = self._rng.exponential(size=len(chances)) * np.bincount(surrogate.labels)[surrogate.labels]
        orders = (np.argsort((chances + 0.03) * delays, kind="stable"), np.argsort(at_random * delays))
        chosen = dict.fromkeys(int(at) for order in orders for at in order[is_new[order]][: size // 2])
        self._tried.update(keys(surrogate.points[list(chosen)]))
        return [(surrogate.points[at], int(surrogate.labels[at])) for at in chosen]

    def _other_label(self, label: int) -> int:
        """One of the labels that the rules leave. The commoner ones are likelier to be the model's."""
        labels = self._gate.surrogate.labels
        return int(self._rng.choice(labels[labels != label])) if (labels != label).any() else NO_ANSWER

    def _explain_exception(self) -> None:
        """An answer that the rules get wrong may come from an earlier rule, which shows against the overruled label."""
        log, given, wrong = self._log, self._gate.rules.predict(self._log.points), self._gate.exceptions()
        if not (new := [at for at, key in zip(wrong, keys(log.points[wrong]), strict=True) if key not in self._tried]):
            return
        at = self._rng.choice(new)
        point, label, self._gate.overruled = log.points[at], int(log.answers[at]), int(given[at])
        self._tried.update(keys(point[None]))
        contrasts = log.points[(given == log.answers) & (given == given[at])]
        if (
            len(contrasts)
            and (anchor := log.run([anchor_of(point, label, int(given[at]), contrasts, contrasts, self._rng)])[0])
            is not None
        ):
            self._with_round_edges([(point, label, self._other_label(label), anchor)])
            self._pursue(point, label)
        self._gate.overruled = NO_ANSWER

    def _with_round_edges(self, anchored: list[tuple[Array, int, int, Array]]) -> list[tuple[Array, int]]:
        """Find the threshold of each number in each anchor, among a contrast's other cells.

        Returns the points whose edges are all thresholds that a person might have chosen, with their labels.
        """
        finder, before, starts, probes = self._finder, len(self._finder.edges), [], []
        for point, label, other, anchor in anchored:
            starts.append(np.where(anchor, point, self._rng.choice(self._gate.contrasts(label, other))))
            for column in np.flatnonzero(anchor & self._run.space.on_line(point[None])[0]).tolist():
                line = finder.vocabulary.ordered[column].line
                probes += [self._gate.towards(starts[-1], label, column, end) for end in (line.low, line.high)]
        self._log.run(probes)
        self._gate.forget_odd_cuts()
        odd = [edge.pair[0] for edge in finder.edges[before:] if not finder.is_explained(edge)]
        pairs = zip(anchored, starts, strict=True)
        return [one[:2] for one, start in pairs if not any(differ(start, point).sum() <= 1 for point in odd)]

    def _pursue(self, point: Array, label: int) -> None:
        if self._gate.pursue(point, label):
            self._failures[label], self._at_last_rule = 0, self._run.remaining
