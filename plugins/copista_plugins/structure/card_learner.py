"""Learn a points card: points for each level and for each step of a number, and cut-offs for their total."""

from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from copista.plugin import Array, Labels, Points
from copista.programs import Expression, Output, Plain, Program, Programmed
from copista_plugins.probing import AnswerLog
from copista_plugins.structure.answer_sets import AnswerSets
from copista_plugins.structure.card_programs import card_code, lines_of
from copista_plugins.structure.close_calls import CloseCalls
from copista_plugins.structure.copies import CopyBuilder
from copista_plugins.structure.draws import Draws
from copista_plugins.structure.learner import Claim, Learner
from copista_plugins.structure.ramps import Ramps, notice_ramps
from copista_plugins.structure.regression import ranks_of
from copista_plugins.structure.short_sums import with_whole_points
from copista_plugins.structure.subtotals import Subtotal
from copista_plugins.structure.sum_learner import SumLearner
from copista_plugins.structure.sums import MOST_WEIGHTS, Sums, Where, card_features, table_of

_SETTLED = 0.06  # the share of the latest answers that the weights got wrong, below which a short card is sought
_SURE = 0.004  # or how uncertain the lead of the latest questions was, as a share of a typical lead
_QUERIES_PER_WEIGHT = 15  # the least in which the points can be found
_SUBTOTAL_FITS = 2
_MOST_BANDS = 8
_MOST_POINTS = 100.0  # on one line of a card whose points are not whole


class CardLearner(Learner):
    """While its weights are still moving, the card has one for every level of every column."""

    name = "points card"

    def __init__(self, log: AnswerLog, draws: Draws, subtotal: Subtotal | None = None) -> None:
        super().__init__(log, draws)
        self._vocabulary = draws.vocabulary
        self._sums = SumLearner(log, draws)
        self._ramps = Ramps(draws.vocabulary)
        self._subtotal = subtotal
        self._fitted, self._doubt = 0, 1.0
        self._form: Sums = self._sums.form

    def is_affordable(self, budget: int) -> bool:
        """Whether there are few enough weights and classes."""
        most = min(MOST_WEIGHTS, budget / _QUERIES_PER_WEIGHT)
        return len(card_features(self._vocabulary)) <= most and self._log.classes <= _MOST_BANDS

    def fit(self, thorough: bool) -> None:
        log, sums = self._log, self._sums
        surprises = self.predict(log.points[self._fitted :]) != log.answers[self._fitted :]
        is_feasible = self._fit_weights()
        self._form, self._fitted = sums.form, len(log)
        is_settled = surprises.sum() <= _SETTLED * len(surprises)
        self.is_short = is_feasible and (thorough or is_settled)
        if self.is_short or (is_feasible and self._doubt < _SURE):
            form = sums.shortened()
            whole = with_whole_points(form, form.table(log.points[sums.used]), log.answers[sums.used])
            self.is_short |= whole is not None
            self._form = whole or (form.scaled(_MOST_POINTS) if self.is_short else sums.form)
        if self._subtotal:
            self._follow_subtotal(self._subtotal)
        self.misfits = self.suspects = np.flatnonzero(self.predict(log.points) != log.answers)
        self.unexplained = 0 if is_feasible and not self.is_short else len(self.misfits)
        cuts = len(self._vocabulary.cuts)
        estimate = cuts + (len(self._form.features) - cuts) / 6
        lines = len(lines_of(self._form, self._vocabulary)) if self.is_short else estimate
        # Mistakes are counted as for the other forms, which leave out the answers that no condition tells apart.
        distinct = AnswerSets(self._vocabulary, log.points, log.answers).positions
        self.size = 2 * lines + 1 + 2 * len(np.intersect1d(self.misfits, distinct))

    def _fit_weights(self) -> bool:
        """Returns whether they fit every answer that can be relied on."""
        log, sums = self._log, self._sums
        notice_ramps(self._vocabulary)
        features, loadings = card_features(self._vocabulary), self._ranks()[:, None]
        if self._subtotal:
            for _ in range(_SUBTOTAL_FITS):
                sums.fit(self._subtotal.features(features), loadings, self._subtotal.is_doubtful(log.points))
                self._subtotal = self._subtotal.following(sums.form, log.points, log.answers)
        elif self._vocabulary.sloped:
            return self._ramps.fit(sums, features, loadings, log.points)
        else:
            sums.fit(features, loadings)
        return sums.estimate.is_feasible

    def _follow_subtotal(self, subtotal: Subtotal) -> None:
        """Make the subtotal one of the form's own points."""
        self._subtotal = subtotal.following(self._form, self._log.points, self._log.answers)
        features = [
            attrs.evolve(one, condition=self._subtotal.holds) if isinstance(one, Where) else one
            for one in self._form.features
        ]
        self._form = attrs.evolve(self._form, features=tuple(features))

    def predict(self, points: Points) -> Labels:
        return self._form.predict(points)

    def claims(self) -> Iterator[Claim]:
        starts = CloseCalls.drawn(self._form, self._draws, 400).points
        conditions = [condition for condition, _ in lines_of(self._form, self._vocabulary)]
        for side in (True, False):
            conditions += [condition for condition, _ in lines_of(self._form, self._vocabulary, side)]
        conditions += [self._subtotal.also] if self._subtotal and self._subtotal.also else []
        return (Claim(condition, starts) for condition in dict.fromkeys(conditions))

    def copy(self, classes: int) -> Plain:
        if self._vocabulary.sloped or self._subtotal:
            return Programmed(Program([Output("label", "label", [self.code(range(classes))])]), classes)
        lines = lines_of(self._form, self._vocabulary)
        return CopyBuilder([condition for condition, _ in lines], self._draws, classes).card(self._form, lines)

    def code(self, codes: Sequence[int]) -> Expression:
        """The card as an expression that gives one of these codes for each of its classes."""
        return card_code(self._form, self._subtotal, self._draws, codes)

    def tests(self, size: int) -> Points:
        doubtful, doubts = self._sums.questions(min(size // 4, 100) if self.is_short else size)
        self._doubt = float(np.median(doubts)) if len(doubts) else self._doubt
        if not self.is_short:
            return doubtful
        at_cut_off = CloseCalls.drawn(self._form, self._draws, size // 2).points
        return np.concatenate([doubtful, at_cut_off, self._draws.wide(size // 4)])

    def _ranks(self) -> Array:
        """The order of the classes along the total."""
        log, previous = self._log, self._sums.form.loadings[:, 0]
        if log.classes == 2:
            return np.arange(2.0)
        ranks = ranks_of(table_of(card_features(self._vocabulary), log.points), log.answers).astype(float)
        return previous if np.array_equal(ranks.max() - ranks, previous) else ranks
