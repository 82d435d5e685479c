"""Points that rise evenly with a number between two limits. To the search for edges they look like many thresholds."""

import attrs
import numpy as np

from copista.plugin import Array, Points
from copista_plugins.probing import simplest
from copista_plugins.probing.round_numbers import digits
from copista_plugins.structure.conditions import Cut, Side, Vocabulary
from copista_plugins.structure.sum_learner import SumLearner
from copista_plugins.structure.sums import Feature, Ramp, Sums

_LEAST_ODD_CUTS = 4  # of more than two digits, for a column to have a ramp
_MOST_STEPS = 12  # that are even. A column with no more than these keeps its thresholds.
_MOVES = 3  # of the limits, in one fit
# Shares of a ramp's width: one move of a limit, the doubt about its place, and how far it may be rounded.
_LARGEST_MOVE, _LEAST_DOUBT, _MARGINS = 0.25, 0.04, (0.03, 0.008, 0.002, 0.0003)


def notice_ramps(vocabulary: Vocabulary) -> None:
    """Give a ramp to a column that has many odd thresholds, and forget those, unless many columns have them."""
    found = {}
    for at, grid in vocabulary.grids.items():
        odd = [cut.threshold for cut in vocabulary.cuts_on(vocabulary.columns[at]) if digits(cut.threshold) > 2]
        if grid.is_decimal and len(odd) >= _LEAST_ODD_CUTS and _MOST_STEPS * np.diff(odd).min() < odd[-1] - odd[0]:
            found[at] = odd[0], odd[-1]
    if len(found | vocabulary.sloped) <= 2:
        vocabulary.sloped = found | vocabulary.sloped
    sloped = [vocabulary.columns[at] for at in vocabulary.sloped]
    vocabulary.cuts[:] = [cut for cut in vocabulary.cuts if cut.quantity not in sloped]


def known_ramps(vocabulary: Vocabulary) -> tuple[Ramp, ...]:
    """With the limits that were last estimated."""
    return tuple(Ramp(vocabulary.columns[at], vocabulary.ordered[at], *ends) for at, ends in vocabulary.sloped.items())


class Ramps:
    """A limit is fitted through a step that stands at it: the step's weight says how far the limit must move.

    That is exact but for the answers between the limit and its true place, so those near a limit are left out.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._ramps: tuple[Ramp, ...] = ()
        self._doubt = _LARGEST_MOVE
        self._are_settled = False

    def fit(self, sums: SumLearner, others: tuple[Feature, ...], loadings: Array, points: Points) -> bool:
        """Fit the ramps together with the other features. Returns whether round limits fit every answer."""
        if len(self._ramps) < len(self._vocabulary.sloped):
            self._ramps, self._doubt, self._are_settled = known_ramps(self._vocabulary), _LARGEST_MOVE, False
        if self._are_settled and self._fits(sums, others, loadings, self._ramps):
            return True
        for _ in range(_MOVES):
            sums.fit((*others, *self._with_steps()), loadings, self._near_limits(points))
            self._move(sums.form)
        self._vocabulary.sloped |= {ramp.quantity.columns[0]: (ramp.low, ramp.high) for ramp in self._ramps}
        options = dict.fromkeys(map(self._rounded, _MARGINS)) if sums.estimate.is_feasible else {}
        self._are_settled = any(self._fits(sums, others, loadings, ramps) for ramps in options)
        if not self._are_settled:
            sums.fit((*others, *self._with_steps()), loadings, self._near_limits(points))
        return self._are_settled

    def _fits(self, sums: SumLearner, others: tuple[Feature, ...], loadings: Array, ramps: tuple[Ramp, ...]) -> bool:
        sums.fit((*others, *ramps), loadings)
        self._ramps = ramps if sums.estimate.is_feasible else self._ramps
        return sums.estimate.is_feasible

    def _with_steps(self) -> tuple[Feature, ...]:
        """An end of the range counts as beyond the limit, even if the limit stands on it."""
        cuts = [
            cut
            for ramp in self._ramps
            for cut in (
                Cut(ramp.quantity, ramp.low, np.nextafter(ramp.low, np.inf), ramp.low),
                Cut(ramp.quantity, np.nextafter(ramp.high, -np.inf), ramp.high, ramp.high),
            )
        ]
        return *self._ramps, *(Side(cut, below=False) for cut in cuts)

    def _near_limits(self, points: Points) -> Array:
        near = np.zeros(len(points), dtype=bool)
        for ramp in self._ramps:
            values, line = ramp.quantity.values(points), ramp.column.line
            distances = np.minimum(np.abs(values - ramp.low), np.abs(values - ramp.high))
            near |= (distances < self._doubt * ramp.scale) & (line.low < values) & (values < line.high)
        return near

    def _move(self, form: Sums) -> None:
        """`form` ends in the ramps and their steps."""
        rises, steps = np.split(form.weights[-3 * len(self._ramps) :, 0], [len(self._ramps)])
        moves = np.clip(steps.reshape(-1, 2) / np.where(rises, rises, np.inf)[:, None], -_LARGEST_MOVE, _LARGEST_MOVE)
        self._doubt = float(np.clip(2 * np.abs(moves).max(), _LEAST_DOUBT, _LARGEST_MOVE))
        self._ramps = tuple(
            attrs.evolve(
                ramp,
                low=max(ramp.low - down * ramp.scale, ramp.column.line.low),
                high=min(ramp.high + up * ramp.scale, ramp.column.line.high),
            )
            for ramp, (down, up) in zip(self._ramps, moves.tolist(), strict=True)
        )

    def _rounded(self, share: float) -> tuple[Ramp, ...]:
        """The ramps with the roundest limits within this share of their width."""
        return tuple(
            attrs.evolve(ramp, low=_nearby(ramp.low, share * ramp.scale), high=_nearby(ramp.high, share * ramp.scale))
            for ramp in self._ramps
        )


def _nearby(value: float, margin: float) -> float:
    return simplest(value - margin, value + margin)
