"""A scorecard or a linear form, as a table of points and as the points of a row."""

import math
from collections.abc import Sequence
from typing import Any, Self

import attrs
import numpy as np

from copista.features import quoted
from copista.forms import Fitted
from copista.plugin import Array, Points
from copista_plugins.readable.text.explanation import Explanation, Reason
from copista_plugins.readable.text.terms import Term
from copista_plugins.readable.text.words import cell, table

_FINEST_POINT = 2.0**-12


@attrs.frozen(eq=False)
class Additive:
    """With two classes there is one column of points, which count towards the later of the sorted labels."""

    fitted: Fitted
    labels: Sequence[Any]
    order: Sequence[int]
    terms: list[Term]
    base: Array
    point: float | None
    """What one point adds to a score, where all points are whole."""

    @classmethod
    def of(cls, fitted: Fitted, labels: Sequence[Any], order: Sequence[int], terms: list[Term], base: Array) -> Self:
        scores, point = np.array([term.scores for term in terms]), 1.0
        while point >= _FINEST_POINT and np.any(scores % point):
            point /= 2
        whole = point >= _FINEST_POINT and all(term.origin is None for term in terms)
        return cls(fitted, labels, order, terms, base, point if whole else None)

    def describe(self) -> str:
        if not self.terms:
            return f"Every row gets {quoted(self.labels[int(self.base.argmax())])}."
        if len(self.labels) == 2:
            rule, rows = self._cut_off(), [["", "points"]]
        else:
            rule = "The label with the highest total is given; in a tie, the one furthest left."
            rows = [["", *map(quoted, self.labels)], ["every row", *self._shown(self.base)]]
        for before, term in zip([None, *self.terms], self.terms, strict=False):
            if before and before.column != term.column:
                rows.append([""] * len(rows[0]))
            rows.append([term.condition, *self._shown(term.scores)])
        lead = (
            f"A {'scorecard' if self.point else 'sum of points'}. Add the points of each line that holds for the row."
        )
        return "\n".join([lead, rule, "", *table(rows, 1)])

    def explain(self, point: Points) -> Explanation:
        code = int(self.fitted.predict(point)[0])
        shown, added, reasons = 0 if len(self.labels) == 2 else code, [], []
        for term in self.terms:
            if term.holds(value := point[0, term.column]):
                added.append(self._points(term.added(value)))
                column = term.cells.column
                reasons.append(Reason(column.name, cell(column, value), term.condition, float(added[-1][shown])))
        if not reasons:
            return Explanation(self.labels[code], ())
        if len(self.labels) == 2:
            conclusion = f"The total is {np.sum(added):.6g}. {self._cut_off()}"
            return Explanation(self.labels[code], tuple(reasons), conclusion)
        totals, base = np.sum(added, axis=0) + self._points(self.base), self._shown(self.base)
        rival = max(set(range(len(totals))) - {code}, key=lambda at: totals[at])
        listed = ", ".join(f"{quoted(label)} {total:.6g}" for label, total in zip(self.labels, totals, strict=True))
        conclusion = f"With the {base[code]} and {base[rival]} of every row, its total is the highest: {listed}."
        runner_up = self.labels[rival], tuple(float(points[rival]) for points in added)
        return Explanation(self.labels[code], tuple(reasons), conclusion, runner_up)

    def _points(self, scores: Array) -> Array:
        if len(self.labels) == 2:
            scores = np.diff(scores[list(self.order)])
        return scores / (self.point or 1.0) + 0.0

    def _shown(self, scores: Array) -> list[str]:
        return [f"{points:+.6g}" if points else "0" for points in self._points(scores)]

    def _cut_off(self) -> str:
        earlier, later = (quoted(self.labels[code]) for code in self.order)
        cut, takes_ties = -float(self._points(self.base)[0]) + 0.0, self.order[1] == 0
        if self.point:
            cut, takes_ties = math.ceil(cut) if takes_ties else math.floor(cut) + 1, True
        bar = f"of {cut:.6g} or more" if takes_ties else f"above {cut:.6g}"
        return f"A total {bar} gives {later}, and any other gives {earlier}."
