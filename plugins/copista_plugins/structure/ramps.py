"""Points that rise evenly with a number between two limits. To the search for edges they look like many thresholds."""

import attrs
import numpy as np

from copista_plugins.probing import simplest
from copista_plugins.probing.round_numbers import digits
from copista_plugins.structure.conditions import Cut, Side, Vocabulary
from copista_plugins.structure.sums import Feature, Ramp, Sums

_LEAST_ODD_CUTS = 4  # of more than two digits, for a column to have a ramp
_LARGEST_MOVE = 0.25  # of a ramp's width, in one step


class Ramps:
    """A limit is fitted through a step that stands at it: the step's weight says how far the limit must move."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self.ramps: dict[int, Ramp] = {}

    def notice(self) -> None:
        """Give a ramp to a column that has many odd thresholds, and forget those, unless many columns have them."""
        vocabulary = self._vocabulary
        cuts = {at: vocabulary.cuts_on(vocabulary.columns[at]) for at in vocabulary.ordered}
        odd = {at: [cut.threshold for cut in own if digits(cut.threshold) > 2] for at, own in cuts.items()}
        sloped = [at for at in cuts if len(odd[at]) >= _LEAST_ODD_CUTS and vocabulary.grids[at].is_decimal]
        for at in sloped if len({*sloped, *self.ramps}) <= 2 else ():
            self.ramps.setdefault(at, Ramp(vocabulary.columns[at], vocabulary.ordered[at], min(odd[at]), max(odd[at])))
        vocabulary.cuts[:] = [
            cut for cut in vocabulary.cuts if cut.quantity.is_derived or cut.quantity.columns[0] not in self.ramps
        ]

    def features(self, with_steps: bool) -> tuple[Feature, ...]:
        steps = (
            [_step(ramp, end) for ramp in self.ramps.values() for end in (ramp.low, ramp.high)] if with_steps else []
        )
        return *self.ramps.values(), *steps

    def move(self, form: Sums) -> None:
        """`form` ends in the features with their steps."""
        weights = form.weights[-3 * len(self.ramps) :, 0]
        for (at, ramp), rise, steps in zip(
            self.ramps.items(), weights, weights[len(self.ramps) :].reshape(-1, 2), strict=False
        ):
            moves = np.clip(steps / (rise or np.inf), -_LARGEST_MOVE, _LARGEST_MOVE) * ramp.scale
            line = ramp.column.line
            self.ramps[at] = attrs.evolve(
                ramp, low=max(ramp.low - moves[0], line.low), high=min(ramp.high + moves[1], line.high)
            )

    def rounded(self, share: float) -> tuple[Ramp, ...]:
        """The ramps with the roundest limits within this share of their width."""
        margins = {ramp: share * ramp.scale for ramp in self.ramps.values()}
        return tuple(
            attrs.evolve(ramp, low=_nearby(ramp.low, margin), high=_nearby(ramp.high, margin))
            for ramp, margin in margins.items()
        )


def _nearby(value: float, margin: float) -> float:
    return simplest(value - margin, value + margin)


def _step(ramp: Ramp, end: float) -> Side:
    return Side(Cut(ramp.quantity, np.nextafter(end, -np.inf), end, end), below=False)
