"""The rounds of the search within a run: what each one asks, and when to stop or give up."""

from collections.abc import Mapping

import numpy as np

from copista.forms import FittedRegressor
from copista.plugin import Recovery, Run, Threshold
from copista_plugins.boxes import queries
from copista_plugins.boxes.conditions import Term, thresholds_of
from copista_plugins.boxes.flatness import has_few_steps, has_many_steps
from copista_plugins.boxes.measurements import Measurements
from copista_plugins.boxes.pursuit import Pursuit
from copista_plugins.boxes.trees import as_trees, with_complement
from copista_plugins.loops.recovering import copy_error
from copista_plugins.probing import AnswerLog
from copista_plugins.probing.answers import answers_of

_GROWTH = 0.3  # each round adds this share to the rows
_MOST_ROWS = 60_000
_CLOSE = 0.02  # a score error so small that the ordinary copy is not worth fitting
_CHECKS = (0, 1_500, 6_000, 20_000)  # the numbers of rows from which the search is compared with the ordinary copy
_EARLY_ROWS = 6_000
_CATCHING_UP = 0.22  # as the rows multiply, the search's error falls by about this power more than the ordinary copy's
_WELL_AHEAD = 0.85  # of the ordinary copy's error: no further comparison is needed
_CONFIRMING_ROWS, _MOST_MISSES = 3_000, 1 / 2_000  # so many new rows, with this share missed, end the search
_AVERAGED_FITS, _AVERAGING_WORK = 6, 2e7  # the work is values times terms, summed over the fits
_MEAN_ALLOWANCE = 1.1  # the mean of fits is usually the better, so one fit must beat it clearly


class Rounds:
    """A search that starts on the first `size` rows that the run has seen, and uses the others before it asks."""

    def __init__(self, run: Run, size: int) -> None:
        self._run, self._unused = run, run.seen[size:]
        first = run.seen[:size]
        assert first.original_scores is not None
        self._rows = Measurements(first.points, first.original_scores)
        self._pursuit = Pursuit(self._rows, run.space, run.rng)
        self._pursuit.improve(passes=5)
        self._resolution = 1 / (4 * min(len(run.seen) + run.remaining, _MOST_ROWS))
        self._checks = list(_CHECKS)
        self._is_well_ahead = False
        self._confirming = self._misses = 0  # among the latest new rows

    def search(self) -> Recovery:
        """Go on until the boxes fit, the budget ends, or the ordinary copy is ahead."""
        recovery = self._last_recovery()
        for bracket in self._pursuit.brackets:
            self._run.facts.add(Threshold.of_column(bracket.column, bracket.low, bracket.high))
        return recovery

    def _last_recovery(self) -> Recovery:
        run = self._run
        while not self._has_lost():
            size = max(int(_GROWTH * len(self._rows)), 50)
            if len(self._unused):
                reason = self._use_known_rows(size)
            else:
                reason = self._ask_new_rows(run.remaining if run.remaining < 1.4 * size else size)
            if reason or len(self._rows) >= _MOST_ROWS:
                return self._finished(reason or "the search for boxes has as many rows as it can use")
            run.candidate(self._copy())  # the reference is revised in its light
        return Recovery(reason="the original has too many steps for this budget")

    def _finished(self, reason: str) -> Recovery:
        """The finished copy. It is final unless the ordinary loop may yet make a better one."""
        run, pursuit = self._run, self._pursuit
        pursuit.improve(passes=2)
        if copy_error(copy := self._copy(), run.validation) <= _CLOSE:
            return Recovery(copy=copy, reason=reason)
        if not self._rows.misses(pursuit.fit, self._rows.points, self._rows.scores):
            return self._with_validation_rows(reason)
        work = len(pursuit.fit.terms) * pursuit.fit.data.values.size
        mean = self._copy(pursuit.averaged(min(int(_AVERAGING_WORK / work), _AVERAGED_FITS)))
        if copy_error(mean, run.validation) < _MEAN_ALLOWANCE * copy_error(copy, run.validation):
            copy = mean
        if run.remaining or not self._is_well_ahead:
            return Recovery(copy=copy, reason="", is_final=False)
        return Recovery(copy=copy, reason=reason)

    def _with_validation_rows(self, reason: str) -> Recovery:
        """A fit that is exact on its own rows lacks a rare box, which a mean of fits would only blur."""
        held = self._run.validation
        assert held.original_scores is not None
        self._rows.add(held.points, held.original_scores)
        self._pursuit.refit()
        self._pursuit.improve(passes=2)
        return Recovery(copy=self._copy(), reason=reason)

    def _use_known_rows(self, size: int) -> str | None:
        """A round on answers that the run began with. Returns the reason to stop, if there is one."""
        known, self._unused = self._unused[:size], self._unused[size:]
        assert known.original_scores is not None
        self._rows.add(known.points, known.original_scores)
        self._pursuit.refit()
        self._pursuit.improve(passes=2)
        return None if len(self._unused) or self._run.remaining else "budget"

    def _ask_new_rows(self, size: int) -> str | None:
        """A round of `size` queries. Returns the reason to stop, if there is one."""
        run, pursuit = self._run, self._pursuit
        left = run.remaining - size
        pursuit.bisect(AnswerLog.of(run), size // 2, self._resolution)
        if self._confirming:
            pursuit.sharpen(AnswerLog.of(run), (run.remaining - left) // 2)
        wanted = max(run.remaining - left, 0)
        points = queries.new_points(pursuit.fit, self._rows.link, run, wanted)
        scores = answers_of(run, points)
        answered = ~np.isnan(scores).any(axis=1)
        self._count(int(answered.sum()), self._rows.misses(pursuit.fit, points[answered], scores[answered]))
        self._rows.add(points, scores)
        pursuit.refit()
        pursuit.improve(passes=2)
        has_boxes = any(term.box for term in pursuit.fit.terms)  # if not, the rows that differ may still be to come
        if has_boxes and self._confirming >= _CONFIRMING_ROWS:
            return "the copy predicted the latest answers"
        if len(points) < wanted / 10:
            return "exhausted"
        return None if run.remaining else "budget"

    def _count(self, rows: int, misses: int) -> None:
        """Keep count of the latest new rows, for as long as the fit predicted nearly all of them."""
        self._confirming, self._misses = self._confirming + rows, self._misses + misses
        if self._misses > _MOST_MISSES * self._confirming:
            self._confirming = self._misses = 0

    def _has_lost(self) -> bool:
        """Whether a check is due, and the ordinary copy is too far ahead for the rows to come to close the gap.

        The search gains little until it has about ten rows for each split of the original, and then gains fast. So an
        early gap does not count against an original that has few steps.
        """
        run, rows = self._run, len(self._rows)
        if self._is_well_ahead or not self._checks or rows < self._checks[0]:
            return False
        is_first, self._checks = self._checks[0] == 0, [check for check in self._checks if check > rows]
        if (error := copy_error(self._copy(), run.validation)) <= _CLOSE:
            return False
        # On synthetic points, boxes can stay ahead of the ordinary copy of a forest, and be far worse on real rows. The
        # ordinary sampler needs the budget to find those rows, so a search that cannot end exact stops at once.
        if is_first and run.remaining > _EARLY_ROWS and has_many_steps(run):
            return True
        used = np.arange(rows) if len(self._unused) else None
        theirs = copy_error(run.fit(final=False, only=used).copy, run.validation)
        self._is_well_ahead = error < _WELL_AHEAD * theirs
        growth = min(rows + len(self._unused) + run.remaining, _MOST_ROWS) / rows
        if error <= growth**_CATCHING_UP * theirs:
            return False
        if rows < _EARLY_ROWS and has_few_steps(run, self._rows.link.step or 0):
            self._checks = [check for check in self._checks if check >= _EARLY_ROWS]
            return False
        return True

    def _copy(self, weights: Mapping[Term, float] | None = None) -> FittedRegressor:
        fit, run = self._pursuit.fit, self._run
        weights = weights or dict(zip(fit.terms, fit.weights.tolist(), strict=True))
        encoder, trees = as_trees(weights, run.space, fit.data.outputs)
        if self._rows.adds_probabilities and self._rows.scores.shape[1] == 2:
            trees = with_complement(trees)
        boxes = len({term.box for term in weights if term.box})
        thresholds = sum(len(thresholds_of(weights, column)) for column in range(len(run.space.columns)))
        note = f"Its score is a sum of {boxes:,} boxes, which use {thresholds:,} thresholds."
        details = {"family": "boxes", "boxes": boxes, "thresholds": thresholds, "notes": [note]}
        return FittedRegressor(encoder, trees, details, link=self._rows.link, cutoffs=run.cutoffs)
