"""Move the thresholds of a fit to where its rows say that they are."""

from collections.abc import Collection, Mapping, Sequence, Set
from typing import NamedTuple, TypeAlias

import attrs
import numpy as np

from copista.plugin import Array
from copista_plugins.boxes.conditions import Condition, Term
from copista_plugins.boxes.least_squares import Fit

_NEAR_ROWS = 8  # on each side of a threshold
_NEARLY, _TIE = 8.0, 1e-6  # changes in the squared error, in units of the fit's variance

_Use: TypeAlias = tuple[int, Condition]  # the position of a term, and one of its conditions


@attrs.frozen(eq=False)
class Guess:
    """A threshold that no bisection has confirmed, and that probably lies between `low` and `high`."""

    column: int
    threshold: float
    low: float
    high: float
    row: Array
    """A row at which the fit jumps far as it crosses the threshold."""
    strength: float
    """The usual square of that jump, in units of the fit's variance."""


@attrs.frozen
class Placement:
    """What `placed` found."""

    terms: list[Term]
    """The fit's terms, with each threshold at the best place for all the boxes that share it."""
    proposals: list[Term]
    """Boxes that would fit better with a threshold of their own."""
    guesses: list[Guess]


def placed(fit: Fit, found: Mapping[int, Set[float]]) -> Placement:
    """Try each threshold at every gap between the rows' values. Those that were `found` by bisection stay."""
    residuals, moves, proposals, guesses = fit.residuals.T.copy(), {}, [], []
    for column, uses in _uses(fit.terms).items():
        line, settled = _Line(fit, column, residuals), set(found.get(column, ()))
        known = np.array(sorted(settled.union(uses)))
        for threshold, users in sorted(uses.items(), key=lambda item: -len(item[1])):
            parts = line.parts(users)
            for (position, one), jumps in zip(users, parts, strict=True):
                if (own := line.errors(jumps, threshold).best(known[known != threshold])) != threshold:
                    box, output = fit.terms[position]
                    proposals.append(Term(box - {one} | {one._replace(threshold=own)}, output))
            if threshold in found.get(column, ()) or not len((jumps := line.total(parts)).ranks):
                continue
            best = moves[column, threshold] = line.errors(jumps, threshold).best(np.array(sorted(settled)))
            line.move(jumps, threshold, best)
            if best not in settled:
                settled.add(best)
                guesses.append(line.guess(jumps, best))
    return Placement(moved(fit.terms, moves), moved(proposals, moves), guesses)


def moved(terms: Collection[Term], moves: Mapping[tuple[int, float], float]) -> list[Term]:
    """The terms with new thresholds. `moves` gives them by column and old threshold."""
    moves = {old: new for old, new in moves.items() if new != old[1]}
    return [
        Term(frozenset(one._replace(threshold=moves[one[:2]]) if one[:2] in moves else one for one in box), output)
        for box, output in terms
    ]


def _uses(terms: Sequence[Term]) -> dict[int, dict[float, list[_Use]]]:
    uses: dict[int, dict[float, list[_Use]]] = {}
    for position, term in enumerate(terms):
        for one in term.box:
            if one.has_threshold:
                uses.setdefault(one.column, {}).setdefault(one.threshold, []).append((position, one))
    return uses


class _Jumps(NamedTuple):
    """How much higher the fit is at some rows when they lie below a threshold than when they lie above it."""

    ranks: Array
    """The rows, by their ranks in the threshold's column."""
    outputs: Array
    sizes: Array
    """A row for each of `outputs`, and a column for each of `ranks`."""


class _Errors(NamedTuple):
    """How the squared error changes when a threshold is moved, in units of the fit's variance."""

    threshold: float
    values: Array
    """Those of the rows that the threshold matters to, in rising order."""
    changes: Array
    """The change with none, one, two... of those rows below the threshold."""

    def best(self, preferred: Array) -> float:
        """The best place for the threshold. One of those `preferred` is taken if it is nearly as good."""
        least = int(self.changes.argmin())
        theirs = self.changes[np.searchsorted(self.values, preferred, "right")]
        if len(preferred) and theirs.min() <= self.changes[least] + _NEARLY:
            ties = preferred[theirs <= theirs.min() + _TIE]
            return float(ties[np.abs(ties - self.threshold).argmin()])
        if self.changes[least] > -_TIE or not 0 < least < len(self.values):
            return self.threshold
        return float(self.values[least - 1] + self.values[least]) / 2


class _Line:
    """The rows in the order of one column. It keeps `residuals` (outputs, rows) up to date as thresholds move."""

    def __init__(self, fit: Fit, column: int, residuals: Array) -> None:
        values = fit.data.points[:, column]
        self._fit, self._column, self._residuals = fit, column, residuals
        self._order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
        self._values = values[self._order]

    def parts(self, users: Sequence[_Use]) -> list[_Jumps]:
        """For each use of a threshold: the term's weight, at the rows that meet its other conditions."""
        fit, parts = self._fit, []
        masks = fit.data.masks.of([fit.terms[position].box - {one} for position, one in users])
        for (position, one), mask in zip(users, masks, strict=True):
            ranks = np.flatnonzero(fit.data.masks.unpacked(mask).take(self._order))
            size = -fit.weights[position] if one.negated else fit.weights[position]
            parts.append(_Jumps(ranks, fit.design.outputs[position : position + 1], np.full((1, len(ranks)), size)))
        return parts

    def total(self, parts: Sequence[_Jumps]) -> _Jumps:
        """The sum of the jumps of several terms."""
        outputs = np.unique([part.outputs for part in parts])
        sizes = np.zeros((len(outputs), len(self._values)))
        for part in parts:
            sizes[np.searchsorted(outputs, part.outputs[0])][part.ranks] += part.sizes[0]
        ranks = np.flatnonzero(sizes.any(axis=0))
        return _Jumps(ranks, outputs, sizes.take(ranks, axis=1))

    def errors(self, jumps: _Jumps, threshold: float) -> _Errors:
        """What moving the threshold would do."""
        values, rows = self._values.take(jumps.ranks), self._order.take(jumps.ranks)
        below = int(np.searchsorted(values, threshold, "right"))
        steps = self._squares(jumps)
        steps[:below] *= -1
        for output, sizes in zip(jumps.outputs, jumps.sizes, strict=True):
            steps -= 2 * sizes * self._residuals[output].take(rows)
        changes = np.concatenate([[0], np.cumsum(steps / self._fit.variance)])
        changes -= changes[below]
        changes[1:-1][values[1:] == values[:-1]] = np.inf
        return _Errors(threshold, values, changes)

    def move(self, jumps: _Jumps, old: float, new: float) -> None:
        """Take note that a threshold has moved."""
        crossed = slice(*np.searchsorted(self._values[jumps.ranks], sorted((old, new)), "right"))
        change = self._fit.data.mixing[jumps.outputs].T @ jumps.sizes[:, crossed]
        self._residuals[:, self._order[jumps.ranks[crossed]]] += change if new < old else -change

    def guess(self, jumps: _Jumps, threshold: float) -> Guess:
        """The threshold, with the range of places that fit nearly as well."""
        _, values, changes = self.errors(jumps, threshold)
        plausible = np.flatnonzero(changes <= _NEARLY)
        ends = np.concatenate([self._values[:1], values, self._values[-1:]])
        below = int(np.searchsorted(values, threshold, "right"))
        near = slice(max(below - _NEAR_ROWS, 0), below + _NEAR_ROWS)
        squares = self._squares(jumps)[near]
        return Guess(
            column=self._column,
            threshold=threshold,
            low=float(ends[plausible[0]]),
            high=float(ends[plausible[-1] + 1]),
            row=self._fit.data.points[self._order[jumps.ranks[near][squares.argmax()]]],
            strength=float(squares.mean() / self._fit.variance),
        )

    def _squares(self, jumps: _Jumps) -> Array:
        data, squares = self._fit.data, np.sum(jumps.sizes**2, axis=0)
        return np.asarray(squares - jumps.sizes.sum(axis=0) ** 2 / data.outputs if data.centred else squares)
