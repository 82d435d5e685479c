"""Learn a linear model, to the precision of the original's own arithmetic."""

from collections.abc import Callable, Iterator

import numpy as np

from copista.forms import Fitted
from copista.plugin import Labels, Points
from copista_plugins.probing import NO_ANSWER, AnswerLog
from copista_plugins.structure.close_calls import CloseCalls
from copista_plugins.structure.copies import linear_copy
from copista_plugins.structure.draws import Draws
from copista_plugins.structure.learner import Claim, Learner
from copista_plugins.structure.short_sums import rebased
from copista_plugins.structure.sum_learner import SumLearner
from copista_plugins.structure.sums import MOST_WEIGHTS, Slope, Sums, linear_features

_QUERIES_PER_WEIGHT = 45  # about what it takes to pin the weights down
_PRECISION = 1e-6  # as a share of a typical lead
_ROUGH = 5e-3
_ROUNDING = 2e-5  # a contradiction this close to the boundary comes from the original's rounding
_MOST_ROUNDS = 60
_LEAST_BATCH = 60
_SHARE_OF_REST = 0.85  # the other queries are for testing
_UPRIGHT = 0.6  # the share of the weights between two classes that is on one column


class LinearLearner(Learner):
    """One fit asks batch after batch on the boundary, until the weights are known or no weights fit."""

    name = "linear model"

    def __init__(self, log: AnswerLog, draws: Draws, remaining: Callable[[], int]) -> None:
        super().__init__(log, draws)
        self._remaining = remaining
        self._features = linear_features(draws.vocabulary)
        self._sums = SumLearner(log, draws)
        self._form: Sums = self._sums.form
        self._doubt = 1.0

    @property
    def is_affordable(self) -> bool:
        """Whether the budget could pin all the weights down."""
        return self.weights <= min(MOST_WEIGHTS, self._remaining() / _QUERIES_PER_WEIGHT)

    @property
    def slopes(self) -> int:
        """How many numbers the model clearly reads."""
        least = 10 * self._doubt * self._form.typical_lead(self._draws.wide(200))
        pairs = zip(self._form.features, self._form.weights, strict=True)
        return sum(isinstance(feature, Slope) and bool(np.abs(weights).max() > least) for feature, weights in pairs)

    @property
    def has_upright_edges(self) -> bool:
        """Whether one column alone all but decides between any two classes, as it does in a list of simple rules."""
        by_class = self._form.weights @ self._form.loadings.T
        sizes = np.abs(by_class[:, :, None] - by_class[:, None, :])
        return bool(np.all(sizes.max(axis=0, initial=0) >= _UPRIGHT * sizes.sum(axis=0)))

    def fit(self, thorough: bool) -> None:
        """Unless `thorough`, it ends with rough weights. Afterwards `is_short` is False if no weights fit."""
        log, sums = self._log, self._sums
        kept_back = (1 - _SHARE_OF_REST) * self._remaining()
        settled_rounds = 0
        for count in range(1, _MOST_ROUNDS + 1):
            sums.fit(self._features, np.eye(log.classes)[:, 1:])
            if not sums.estimate.is_feasible or self.weights > MOST_WEIGHTS:
                self.is_short = self._doubt < _ROUNDING and self._misses_only_by_rounding()
                self._form = self._without_negligible(self._form) if self.is_short else self._form
                return
            self._form = sums.form
            size = min(max(3 * self.weights // 2, _LEAST_BATCH), int(self._remaining() - kept_back))
            if not thorough and self._doubt < _ROUGH:
                self.is_short = True
                return
            if size < _LEAST_BATCH or settled_rounds == 2 or count == _MOST_ROUNDS:
                break
            settled_rounds = settled_rounds + 1 if self._ask(size) else 0
        self._form, self.is_short = self._without_negligible(sums.shortened()), True

    def predict(self, points: Points) -> Labels:
        return self._form.predict(points)

    def tests(self, size: int) -> Points:
        calls = CloseCalls.drawn(self._form, self._draws, size // 2)
        # A little to either side of the boundary, since the weights are only known to a tolerance.
        distance = self._tolerance * self._form.typical_lead(self._draws.wide(200))
        calls.slide(2 * distance * self._draws.rng.choice([-1, 1], size // 2), calls.coarsest_first())
        return np.concatenate([calls.points[np.abs(calls.leads) > distance], self._draws.wide(size // 2)])

    def claims(self) -> Iterator[Claim]:
        starts = self.tests(400)
        for column, positions in sorted(self._form.by_column.items()):
            if self._form.weights[positions].any():
                yield Claim(self._draws.vocabulary.columns[column], starts)

    def copy(self, classes: int) -> Fitted:
        usual = self._draws.vocabulary.space.draw(1_000, self._draws.rng)
        return linear_copy(self._form, self._form.typical_lead(usual), classes)

    @property
    def weights(self) -> int:
        """How many there are to find."""
        return (len(self._features) + 1) * (self._log.classes - 1)

    @property
    def _tolerance(self) -> float:
        return float(np.clip(30 * self._doubt, 10 * _ROUNDING, 0.02))

    def _ask(self, size: int) -> bool:
        """Ask one batch. Returns whether the weights were right, but for points that are all but on the boundary."""
        points, doubts = self._sums.questions(size)
        # Some other points go with them, in case the original has a rule far from its boundary.
        labels = self._log.ask(np.concatenate([points, self._draws.wide(size // 12)]))[: len(points)]
        is_surprise = (labels != NO_ANSWER) & (labels != self.predict(points))
        self._doubt = float(np.median(doubts)) if len(doubts) else self._doubt
        return not np.any(doubts[is_surprise] > _PRECISION)

    def _without_negligible(self, form: Sums) -> Sums:
        """The model without the weights that are too small to be told from zero."""
        form = rebased(form, self._draws.vocabulary)
        weights = np.where(
            np.abs(form.weights) < _PRECISION * form.typical_lead(self._draws.wide(200)), 0, form.weights
        )
        return form.with_parameters(weights, form.constants)

    def _misses_only_by_rounding(self) -> bool:
        log, form = self._log, self._form
        if log.classes > len(form.loadings):
            return False
        scores = form.scores(form.table(log.points))
        shortfalls = scores.max(axis=1) - scores[np.arange(len(log)), log.answers]
        return bool(shortfalls.max() < self._tolerance * form.typical_lead(self._draws.wide(200)))
