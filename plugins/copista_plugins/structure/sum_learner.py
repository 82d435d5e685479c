"""Learn the weights of a sum, by asking where the weights that fit every answer disagree."""

import attrs
import numpy as np

from copista.plugin import Array, Points
from copista_plugins.probing import AnswerLog
from copista_plugins.structure.close_calls import CloseCalls
from copista_plugins.structure.draws import Draws
from copista_plugins.structure.short_sums import merged
from copista_plugins.structure.sums import Feature, Sums
from copista_plugins.structure.version_space import Centre, centre, most_informative

_KEPT_PER_WEIGHT = 8  # answers; the others are too far from the boundary to matter, and are only checked
_LEAST_KEPT = 400
_TRIES = 4
_POOL = 4  # candidates for each question


class SumLearner:
    """The centre of the version space, which each fit moves."""

    estimate: Centre

    def __init__(self, log: AnswerLog, draws: Draws) -> None:
        self._log = log
        self._draws = draws
        self._kept: Array = np.empty(0, dtype=np.intp)
        self._fitted = 0
        self.form = Sums((), np.zeros((1, 1)), np.zeros(1))
        self.misfits: Array = np.empty(0, dtype=np.intp)
        """The positions of the answers that the weights get wrong."""
        self.used: Array = self.misfits
        """The positions of the answers that they were fitted to."""

    def fit(self, features: tuple[Feature, ...], loadings: Array, doubtful: Array | None = None) -> None:
        """Fit weights for these features to every answer but the `doubtful`, starting from the last weights."""
        log, form = self._log, self._carried_over(features, loadings)
        table = form.table(log.points)
        self.used = np.arange(len(log)) if doubtful is None or doubtful.all() else np.flatnonzero(~doubtful)
        kept = np.concatenate([self._kept, np.arange(self._fitted, len(log))])
        kept = kept[np.isin(kept, self.used)] if np.isin(kept, self.used).any() else self.used
        while True:
            rows = form.constraints(table[kept], log.answers[kept])
            self.estimate = centre(rows, form.parameters)
            form = attrs.evolve(form, parameters=self.estimate.weights)
            self.misfits = np.flatnonzero(form.scores(table).argmax(axis=1) != log.answers)
            overlooked = np.setdiff1d(np.intersect1d(self.misfits, self.used), kept)
            if not len(overlooked) or not self.estimate.is_feasible:
                break
            kept = np.concatenate([kept, overlooked])
        slack = (rows @ form.parameters / self.estimate.uncertainty(rows)).reshape(-1, len(kept)).min(axis=0)
        most = max(_KEPT_PER_WEIGHT * len(form.parameters), _LEAST_KEPT) if self.estimate.is_feasible else len(kept)
        self._kept = np.union1d(kept[np.argsort(slack, kind="stable")[:most]], self.misfits)
        self.form, self._fitted = form, len(log)

    def questions(self, size: int) -> tuple[Points, Array]:
        """The most informative points to ask next, and how uncertain their leads are, as shares of a typical lead."""
        rng = self._draws.rng
        calls = CloseCalls.drawn(self.form, self._draws, _POOL * size)
        calls.slide(np.zeros(len(calls.points)), rng.permutation(len(calls.slopes)))
        doubts = self.estimate.uncertainty(calls.rows)
        calls.slide(0.5 * doubts * rng.standard_normal(len(doubts)), calls.coarsest_first())
        allowed = np.flatnonzero(self._draws.allows(calls.points))
        chosen = allowed[most_informative(calls.rows[allowed], self.estimate, size)]
        return calls.points[chosen], doubts[chosen] / self.form.typical_lead(self._draws.wide(200))

    def shortened(self) -> Sums:
        """The sum with as few distinct weights as the answers allow. It needs weights that fit them all."""
        log, form = self._log, self.form
        table, kept = form.table(log.points), np.intersect1d(self._kept, self.used)
        for _ in range(_TRIES):
            rows = form.constraints(table[kept], log.answers[kept])
            short = merged(form, self.estimate, rows, self._draws.vocabulary)
            if not len(overlooked := self.used[(short.scores(table).argmax(axis=1) != log.answers)[self.used]]):
                return short
            kept = np.union1d(kept, overlooked)
        return form

    def _carried_over(self, features: tuple[Feature, ...], loadings: Array) -> Sums:
        """The last weights, with 0 for each new feature. With other classes, it starts afresh."""
        if not np.array_equal(loadings, self.form.loadings):
            self._kept, self._fitted = self._kept[:0], 0
            return Sums(features, loadings, np.zeros(len(features) * loadings.shape[1] + len(loadings)))
        known = dict(zip(self.form.features, self.form.weights, strict=True))
        weights = np.array([known.get(feature, np.zeros(loadings.shape[1])) for feature in features])
        return Sums(features, loadings, np.concatenate([weights.T.ravel(), self.form.constants]))
