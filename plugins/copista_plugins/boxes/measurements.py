"""The original's answers so far, and the values on which a sum of boxes is fitted to them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from copista.forms import Link
from copista.plugin import Array, Points
from copista_plugins.boxes.calibration import estimated_curve
from copista_plugins.boxes.conditions import EVERYWHERE, Term
from copista_plugins.boxes.least_squares import Data, Fit
from copista_plugins.boxes.masks import Masks
from copista_plugins.hypotheses.scale import Scale, Targets
from copista_plugins.probing import Edge

_MATCH = 1e-4  # a residual below this share of the values' standard deviation counts as none
_REWEIGHTINGS = 3
_HANDICAP = 1.1  # on the error of a scale that has a curve, and of one that would be a change


class _Choice(NamedTuple):
    """How the scale that the boxes add up on differs from the usual one for such scores."""

    adds_probabilities: bool = False
    curve: Array | None = None


class Measurements:
    """Points and their scores, and the scale on which the boxes add up.

    Boosting adds up log-odds, a forest adds up probabilities, and either may pass through a calibration curve.
    """

    def __init__(self, points: Points, scores: Array) -> None:
        self.points, self.scores = points, scores
        self._usual = Scale.of(scores)
        self._choice = _Choice(adds_probabilities=self._rules_out_log_odds())
        self._fitted_scores = scores  # those of the rows that the latest fit has

    def __len__(self) -> int:
        return len(self.points)

    @property
    def adds_probabilities(self) -> bool:
        """Whether the sum of boxes is the last column of the scores, which are probabilities."""
        return self._choice.adds_probabilities

    @property
    def link(self) -> Link:
        """From a sum of boxes to the scores."""
        link = self._scale(self._choice).link
        return attrs.evolve(link, low=0.0, high=1.0) if self.adds_probabilities else link

    def add(self, points: Points, scores: Array) -> None:
        """Take the rows that were answered."""
        answered = ~np.isnan(scores).any(axis=1)
        self.points = np.concatenate([self.points, points[answered]])
        self.scores = np.concatenate([self.scores, scores[answered]])

    def misses(self, fit: Fit, points: Points, scores: Array) -> int:
        """At how many of these rows the fit is further from the scores than their rounding explains."""
        targets = self._targets(scores, self._choice)
        residuals = targets.residuals(fit.at(points), np.ones(targets.values.shape))
        return int(np.count_nonzero((np.abs(residuals) > targets.blur + _MATCH * fit.data.spread).any(axis=1)))

    def first_fit(self) -> Fit:
        """A constant."""
        self._fitted_scores = self.scores
        targets = self._targets(self.scores, self._choice)
        data = Data(Masks(self.points), targets.values, targets.is_relative)
        return Fit(data, [Term(EVERYWHERE, output) for output in range(data.outputs)])

    def refitted(self, fit: Fit, terms: Sequence[Term], brackets: Sequence[Edge]) -> Fit:
        """The terms, fitted to all the rows but those that would mislead. `fit` is the latest one.

        A row inside a bracket may lie on either side of its threshold. A clipped score that the fit is well beyond
        says nothing of the weights.
        """
        before, self._usual = self._usual.link, Scale.of(self.scores)
        if (before.function, before.complement) != (self._usual.link.function, self._usual.link.complement):
            self._choice = _Choice()  # the new rows have shown that the scores are of another kind
            return self.first_fit()
        targets = self._targets(self.scores, self._choice)
        usable = np.ones(len(self), dtype=bool)
        for bracket in brackets:
            values = self.points[:, bracket.column]
            usable &= ~((bracket.low < values) & (values < bracket.high))
        clipped = np.flatnonzero(targets.sides.all(axis=1) & (not targets.is_relative))
        beyond = (fit.at(self.points[clipped]) - targets.values[clipped]) * targets.sides[clipped]
        usable[clipped] &= beyond.min(axis=1) < 2 * np.sqrt(fit.variance)
        points, targets, self._fitted_scores = self.points[usable], targets[usable], self.scores[usable]
        values = _softened(targets, fit.at(points), fit) if _is_vague(targets, fit) else targets.values
        return Fit(Data(Masks(points), values, targets.is_relative), terms)

    def reweighted(self, fit: Fit) -> Fit:
        """The fit, with less heed paid to the values that are only bounds, or that rounding has blurred."""
        targets = self._targets(self._fitted_scores, self._choice)
        for _ in range(_REWEIGHTINGS if _is_vague(targets, fit) else 0):
            fit = fit.with_values(_softened(targets, fit.fitted, fit))
        return fit

    def rescaled(self, fit: Fit) -> Fit:
        """The fit's terms on the scale on which they come closest to the scores."""
        if fit.data.outputs > 1 or (self.adds_probabilities and self._rules_out_log_odds()):
            return fit
        own = self._choice
        least = self._error(fit, own)
        for choice in self._other_choices(fit, own):
            rival = fit.with_values(self._targets(self._fitted_scores, choice).values)
            error = self._error(rival, choice) * _HANDICAP ** (choice.adds_probabilities != own.adds_probabilities)
            if error < least:
                least, fit, self._choice = error, rival, choice
        return fit

    def _other_choices(self, fit: Fit, own: _Choice) -> Iterator[_Choice]:
        if own.adds_probabilities or own.curve is not None:
            yield _Choice()
        if not own.adds_probabilities and self._usual.link.function == "logistic":
            yield _Choice(adds_probabilities=True)
        if (curve := estimated_curve(fit, self._usual.targets(self._fitted_scores).values[:, 0])) is not None:
            yield _Choice(curve=curve)

    def _error(self, fit: Fit, choice: _Choice) -> float:
        scores = self._scale(choice).link.apply(fit.fitted)
        error = np.abs(scores[:, -1] - self._fitted_scores[:, -1]).mean() + _MATCH * self.scores[:, -1].std() / 10
        return float(error * _HANDICAP ** (choice.curve is not None))

    def _rules_out_log_odds(self) -> bool:
        """Log-odds never give a probability of exactly 0, unless it is rounded."""
        link = self._usual.link
        return link.function == "logistic" and not link.step and not self.scores[:, -1].all()

    def _scale(self, choice: _Choice) -> Scale:
        if choice.adds_probabilities:
            return Scale(Link(step=self._usual.link.step), self._usual.resolution)
        return self._usual.with_link(curve=choice.curve)

    def _targets(self, scores: Array, choice: _Choice) -> Targets:
        return self._scale(choice).targets(scores[:, -1:] if choice.adds_probabilities else scores)


def _trust(targets: Targets, fit: Fit) -> Array:
    """A weight for each value: 1, or less if its rounding is coarser than the fit's error, and than most values'."""
    noise = targets.blur**2 / 3
    usual = max(fit.variance, float(np.median(noise)))
    return np.asarray(usual / np.maximum(noise, usual))


def _is_vague(targets: Targets, fit: Fit) -> bool:
    return bool(targets.sides.any() or _trust(targets, fit).min() < 0.5)


def _softened(targets: Targets, fitted: Array, fit: Fit) -> Array:
    """The values, with the vague ones moved towards the `fitted` ones.

    Masks cannot weigh their rows. Fitting such values over and over comes to the same.
    """
    trust = _trust(targets, fit)
    values = fitted - trust * targets.residuals(fitted, trust)
    return np.asarray(values - values.mean(axis=1, keepdims=True) if targets.is_relative else values)
