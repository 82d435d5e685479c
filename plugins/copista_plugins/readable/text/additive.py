"""A scorecard or a linear copy, as a table of points and as the points of a row."""

from functools import cached_property

import attrs
import numpy as np

from copista.features import quoted
from copista.forms import FittedRegressor
from copista.plugin import Array, Points
from copista_plugins.readable.text.direction import BACKGROUND, Direction, without_noise
from copista_plugins.readable.text.explanation import Explanation
from copista_plugins.readable.text.subject import Subject
from copista_plugins.readable.text.terms import Line
from copista_plugins.readable.text.totals import Totals
from copista_plugins.readable.text.words import table
from copista_plugins.tabulating import Sums


@attrs.frozen(eq=False)
class Additive:
    """The words for a copy whose outputs are `base` plus one term for each column."""

    subject: Subject
    terms: list[Line]
    base: Array
    sums: Sums

    def describe(self) -> str:
        """A line for each range, set of levels or slope, with its points."""
        if not self.terms:
            return f"Every row gets {self.subject.result(self.base)}."
        totals, shown = self._totals, [term for term in self.terms if term.is_possible]
        rows = [["", *totals.headings]]
        if totals.shows_base:
            rows.append(["every row", *self._printed(self.base)])
        for before, term in zip([None, *shown], shown, strict=False):
            if before and before.column != term.column:
                rows.append([""] * len(rows[0]))
            rows.append([term.condition(), *self._printed(term.scores)])
        kind = "scorecard" if self._is_card else "sum of points"
        lead = f"A {kind}. Add the points of each line that holds for the row."
        return "\n".join([lead, *totals.rule, *self.subject.definitions(), "", *table(rows, 1)])

    def explain(self, point: Points) -> Explanation:
        """The points of every column, with the column that contributed most first."""
        label, extended = self.subject.label(point), self.subject.extended(point)
        (contributions,) = self.contributions(point)
        held = [term for term in self.terms if term.holds(extended[:, term.column])[0]]
        held.sort(key=lambda term: -contributions[term.column])
        if not held:
            return Explanation(label, ())
        outputs = np.concatenate([term.added(extended[:, term.column]) for term in held])
        points, by_label = self._totals.points(outputs), len(self._totals.headings) == len(self.subject.labels) > 1
        shown = int(self.subject.copy.predict(point)[0]) if by_label else -1
        reasons = tuple(
            self.subject.reason(
                extended,
                term.column,
                term.condition(extended[0, term.column]),
                points=float(own[shown]),
                contribution=float(contributions[term.column]),
            )
            for term, own in zip(held, points, strict=True)
        )
        if not by_label:
            return Explanation(label, reasons, self._conclusion(outputs.sum(axis=0)), baseline=self._baseline(point))
        totals = self._totals.points(outputs.sum(axis=0) + self.base)
        rival = max(set(range(len(totals))) - {shown}, key=lambda code: totals[code])
        runner_up = self.subject.labels[rival], tuple(points[:, rival].tolist())
        return Explanation(label, reasons, self._comparison(totals, shown, rival), runner_up, self._baseline(point))

    def contributions(self, points: Points) -> Array:
        """In points, as (rows, columns): from a card's least favourable line, or from a linear copy's mean."""
        extended, weights = self.subject.extended(points), self._direction.weights(points)
        contributions = np.zeros(extended.shape)
        for at, terms in self._by_column.items():
            own = (_added(terms, extended[:, at]) * weights).sum(axis=1)
            if self._is_card:
                lines = np.array([term.scores for term in terms if term.is_possible])
                contributions[:, at] = own - (weights @ lines.T).min(axis=1)
            else:
                contributions[:, at] = own - weights @ self._means[at]
        return without_noise(contributions, self._spread) / self._totals.point + 0.0

    @cached_property
    def _by_column(self) -> dict[int, list[Line]]:
        by_column: dict[int, list[Line]] = {}
        for term in self.terms:
            by_column.setdefault(term.column, []).append(term)
        return by_column

    @cached_property
    def _means(self) -> dict[int, Array]:
        background = self.subject.extended(self.subject.background(BACKGROUND))
        return {at: _added(terms, background[:, at]).mean(axis=0) for at, terms in self._by_column.items()}

    @property
    def _spread(self) -> float:
        return 0.0 if self._is_card else self._direction.spread

    @cached_property
    def _is_card(self) -> bool:
        return all(term.origin is None for term in self.terms)

    @cached_property
    def _totals(self) -> Totals:
        return Totals.of(self.subject, self.sums, self.base)

    @cached_property
    def _direction(self) -> Direction:
        return Direction(self.subject)

    def _printed(self, outputs: Array) -> list[str]:
        return [f"{points:+.6g}" if points else "0" for points in self._totals.points(outputs)]

    def _baseline(self, point: Points) -> str:
        start = "its least favourable line" if self._is_card else "its average over the space"
        return f"A contribution is how far a column's points go {self._direction.words(point)}, from {start}."

    def _conclusion(self, added: Array) -> str:
        if not isinstance(self.subject.copy, FittedRegressor):
            return f"The total is {self._totals.points(added)[0]:.6g}. {self._totals.rule[0]}"
        total, result = self._totals.points(added + self.base)[-1], self.subject.result(added + self.base)
        return f"With the {self._printed(self.base)[-1]} of every row, the total is {total:.6g}, which gives {result}."

    def _comparison(self, totals: Array, code: int, rival: int) -> str:
        base, pairs = self._printed(self.base), zip(self.subject.labels, totals, strict=True)
        listed = ", ".join(f"{quoted(label)} {total:.6g}" for label, total in pairs)
        return f"With the {base[code]} and {base[rival]} of every row, the totals are: {listed}."


def _added(terms: list[Line], values: Array) -> Array:
    return np.asarray(np.sum([term.added(values) for term in terms], axis=0))
