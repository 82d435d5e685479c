"""Learn a points card: points for each level and for each step of a number, and cut-offs for their total."""

from collections.abc import Iterator

import numpy as np

from copista.plugin import Array, Labels, Points
from copista.programs import Plain
from copista_plugins.probing import AnswerLog
from copista_plugins.structure.answer_sets import AnswerSets
from copista_plugins.structure.close_calls import CloseCalls
from copista_plugins.structure.conditions import Among, Condition
from copista_plugins.structure.copies import CopyBuilder
from copista_plugins.structure.draws import Draws
from copista_plugins.structure.learner import Claim, Learner
from copista_plugins.structure.ramps import Ramps
from copista_plugins.structure.short_sums import with_whole_points
from copista_plugins.structure.sum_learner import SumLearner
from copista_plugins.structure.sums import MOST_WEIGHTS, Slope, Sums, card_features

_SETTLED = 0.06  # the share of the latest answers that the weights got wrong, below which a short card is sought
_QUERIES_PER_WEIGHT = 15  # the least in which the points can be found
_RAMP_STEPS, _RAMP_MARGINS = 2, (0.03, 0.008, 0.002, 0.0003)
_MOST_BANDS = 8
_MOST_POINTS = 100.0  # on one line of a card whose points are not whole


class CardLearner(Learner):
    """While its weights are still moving, the card has one for every level of every column."""

    name = "points card"

    def __init__(self, log: AnswerLog, draws: Draws) -> None:
        super().__init__(log, draws)
        self._vocabulary = draws.vocabulary
        self._sums = SumLearner(log, draws)
        self._ramps = Ramps(draws.vocabulary)
        self._fitted = 0
        self._form: Sums = self._sums.form

    def is_affordable(self, budget: int) -> bool:
        """Whether there are few enough weights and classes."""
        most = min(MOST_WEIGHTS, budget / _QUERIES_PER_WEIGHT)
        return len(card_features(self._vocabulary)) <= most and self._log.classes <= _MOST_BANDS

    def fit(self, thorough: bool) -> None:
        log, sums = self._log, self._sums
        surprises = self.predict(log.points[self._fitted :]) != log.answers[self._fitted :]
        self._fit_weights()
        self._form, self._fitted = sums.form, len(log)
        self.is_short = sums.estimate.is_feasible and (thorough or surprises.sum() <= _SETTLED * len(surprises))
        if self.is_short:
            form = sums.shortened()
            self._form = with_whole_points(form, form.table(log.points), log.answers) or form.scaled(_MOST_POINTS)
        self.misfits = self.suspects = sums.misfits
        self.unexplained = len(self.misfits)
        cuts = len(self._vocabulary.cuts)
        lines = len(self._lines()) if self.is_short else cuts + (len(self._form.features) - cuts) / 6
        # Mistakes are counted as for the other forms, which leave out the answers that no condition tells apart.
        distinct = AnswerSets(self._vocabulary, log.points, log.answers).positions
        self.size = 2 * lines + 1 + 2 * len(np.intersect1d(self.misfits, distinct))

    def _fit_weights(self) -> None:
        """With ramps, their limits are moved a few times, and then rounded as far as the answers allow."""
        ramps, sums = self._ramps, self._sums
        ramps.notice()
        features, loadings = card_features(self._vocabulary), self._ranks()[:, None]
        for _ in range(_RAMP_STEPS if ramps.ramps else 0):
            sums.fit((*features, *ramps.features(with_steps=True)), loadings)
            ramps.move(sums.form)
        for own in dict.fromkeys(ramps.rounded(share) for share in _RAMP_MARGINS):
            sums.fit((*features, *own), loadings)
            if sums.estimate.is_feasible:
                break

    def predict(self, points: Points) -> Labels:
        return self._form.predict(points)

    def claims(self) -> Iterator[Claim]:
        starts = CloseCalls.drawn(self._form, self._draws, 400).points
        return (Claim(condition, starts) for condition, _ in self._lines())

    def copy(self, classes: int) -> Plain:
        lines = self._lines()
        builder = CopyBuilder([condition for condition, _ in lines], self._draws, classes)
        return builder.card_with_ramps(self._form, lines) if self._ramps.ramps else builder.card(self._form, lines)

    def _lines(self) -> list[tuple[Condition, float]]:
        """The conditions that have points. The levels of a column that have the same points make one line."""
        lines: dict[object, tuple[Condition, float]] = {}
        for feature, points in zip(self._form.features, self._form.weights[:, 0].tolist(), strict=True):
            if isinstance(feature, Slope) or not points:
                continue
            is_level = isinstance(feature, Among) and feature.quantity.columns[0] in self._vocabulary.leveled
            key = (feature.quantity, points) if is_level else feature
            if isinstance(feature, Among) and isinstance(earlier := lines.get(key, [None])[0], Among):
                feature = Among(feature.quantity, earlier.values | feature.values)
            lines[key] = feature, points
        return sorted(lines.values(), key=lambda line: line[0].quantity.columns)

    def tests(self, size: int) -> Points:
        if not self.is_short:
            return self._sums.questions(size)[0]
        doubtful, _ = self._sums.questions(min(size // 4, 100))
        at_cut_off = CloseCalls.drawn(self._form, self._draws, size // 2).points
        return np.concatenate([doubtful, at_cut_off, self._draws.wide(size // 4)])

    def _ranks(self) -> Array:
        """The order of the classes along the total, from the one direction that best tells them apart."""
        log, previous = self._log, self._sums.form.loadings[:, 0]
        if log.classes == 2:
            return np.arange(2.0)
        table = Sums(card_features(self._vocabulary), np.zeros((1, 1)), np.zeros(1)).table(log.points)
        table -= table.mean(axis=0)
        members = np.eye(log.classes)[log.answers]
        counts = np.maximum(members.sum(axis=0), 1)
        moments = table.T @ members / np.sqrt(counts)
        explained = moments.T @ np.linalg.solve(table.T @ table + np.eye(table.shape[1]), moments)
        ranks = np.argsort(np.argsort(np.linalg.eigh(explained)[1][:, -1] / np.sqrt(counts))).astype(float)
        return previous if np.array_equal(ranks.max() - ranks, previous) else ranks
