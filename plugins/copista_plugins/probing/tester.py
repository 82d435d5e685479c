"""Test a form on points that it has not seen, until it makes a mistake or has passed enough of them."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

import numpy as np

from copista.plugin import Array, Ordered, Points, Run
from copista_plugins.probing.answers import AnswerLog, are_same, is_answered
from copista_plugins.probing.cells import differ, with_value
from copista_plugins.probing.evidence import LEAST_TO_PASS, Case, Outcome
from copista_plugins.probing.round_numbers import plain_values

_FIRST_FRESH, _MOST_IN_A_BATCH = 60, 500
_LEAST_TARGETED = 180
_MOST_FRESH = 3_000
_FRESH_SHARE = 0.2  # of the budget
_SHARE_OF_REST = 0.3  # so that a late mistake leaves queries to correct it and to test again
_ROWS_PER_CODE = 4
_RECENT = 400  # fresh tests, over which the error of a form that is still changing is taken

Predict: TypeAlias = Callable[[Points], Array]


class Tester:
    """Looks for a counter-example to each form that one search proposes. Its queries go into the search's log."""

    __test__ = False  # for pytest, which would take it for a class of tests

    def __init__(
        self, run: Run, log: AnswerLog, *, kept_back: int = 0, agree: Callable[[Array, Array], Array] = are_same
    ) -> None:
        """`test` leaves `kept_back` queries of the budget. `agree` says which of a form's answers are right."""
        self._run = run
        self._log = log
        self._kept_back = kept_back
        self._agree = agree
        self._most_fresh = min(_FRESH_SHARE * self.remaining, _MOST_FRESH)
        self._fresh_mistakes: list[bool] = []
        self._attempts = 0
        self._plain: Points | None = None

    @property
    def remaining(self) -> int:
        """The queries that tests may still take."""
        return max(self._run.remaining - self._kept_back, 0)

    @property
    def recent_error(self) -> float:
        """The share of the latest fresh tests that the forms of the time got wrong; 1 if there have been few."""
        return float(np.mean(self._fresh_mistakes[-_RECENT:])) if len(self._fresh_mistakes) >= LEAST_TO_PASS else 1.0

    def test(self, predict: Predict, targeted: Callable[[int], Points], is_finished: bool = True) -> Outcome:
        """Test a form on fresh draws, and on the points that `targeted` gives when it is told about how many.

        A form that `is_finished` must also agree with every answer that the run has. Any other gets one small batch.
        """
        outcome, size, goal = Outcome(), _FIRST_FRESH, _FIRST_FRESH
        if is_finished:
            if overlooked := self._overlooked(predict):
                return Outcome(mistakes=overlooked)
            self._attempts += 1
            outcome.attempt = self._attempts
            goal = int(max(min(self._most_fresh, _SHARE_OF_REST * self.remaining), LEAST_TO_PASS))
        while outcome.fresh < goal and self.remaining > 0 and not outcome.mistakes:
            before = outcome.fresh
            fresh = self._run.reference.draw(min(size, goal - before), self._run.rng)
            self._batch(predict, fresh, targeted(max(len(fresh), _LEAST_TARGETED)), outcome)
            if outcome.fresh == before:
                break
            size = min(2 * size, _MOST_IN_A_BATCH)
        if is_finished and outcome.is_passed:
            if self._plain is None:  # the same rows serve every form, so that they are paid for once
                self._plain = self._with_plain_values(predict)[: self.remaining // 3]
            self.test_on(predict, self._plain, outcome)
        return outcome

    def test_on(self, predict: Predict, points: Points, outcome: Outcome) -> None:
        """Add the results on some more targeted points to an outcome."""
        self._batch(predict, points[:0], points, outcome)

    def add_cases(self, predict: Predict, parts: Iterable[tuple[str, Points]], outcome: Outcome) -> None:
        """Ask about the rows for each part of a form, given with its words, and keep them as the outcome's evidence."""
        parts = list(parts)
        self._log.ask(np.concatenate([self._log.points[:0], *(points for _, points in parts)]))  # all in one call
        for words, points in parts:
            answers = self._log.ask(points)
            if not len(points) or not is_answered(answers).all():
                outcome.unpaired.append(words)
            elif self._count(predict, points, answers, 0, outcome):
                outcome.cases.append(Case(words, points, answers))
            else:
                outcome.unpaired.append(words)

    def _with_plain_values(self, predict: Predict) -> Points:
        """No draw hits a code such as 0 or 999 inside a range. So each is put into rows that get different answers."""
        space, rng = self._run.space, self._run.rng
        pool = self._run.reference.draw(_MOST_IN_A_BATCH, rng)
        firsts = np.unique(predict(pool), axis=0, return_index=True)[1]
        rows = pool[[*rng.permutation(firsts), *range(_ROWS_PER_CODE)][:_ROWS_PER_CODE]]
        ordered = [(at, column) for at, column in enumerate(space.columns) if isinstance(column, Ordered)]
        changed = [with_value(rows, at, value) for at, column in ordered for value in plain_values(column)]
        return np.stack(changed, axis=1).reshape(-1, pool.shape[1]) if changed else pool[:0]

    def _overlooked(self, predict: Predict) -> list[tuple[Array, Array]]:
        """The run's answers that the form gets wrong, and that the log did not have."""
        known = self._run.seen + self._run.validation
        answers = known.labels if self._log.answers.ndim == 1 else known.original_scores
        assert answers is not None
        is_valid = ~differ(self._run.space.snap(known.points), known.points).any(axis=1)
        wrong = np.flatnonzero(is_valid & ~self._agree(predict(known.points), answers))[:_MOST_IN_A_BATCH]
        new = wrong[self._log.add(known.points[wrong], answers[wrong])]
        return list(zip(known.points[new], answers[new], strict=True))

    def _batch(self, predict: Predict, fresh: Points, targeted: Points, outcome: Outcome) -> None:
        points = np.concatenate([fresh, targeted])[: self.remaining]
        self._count(predict, points, self._log.ask(points), len(fresh), outcome)

    def _count(self, predict: Predict, points: Points, answers: Array, fresh: int, outcome: Outcome) -> bool:
        """The first points, as many as `fresh`, are draws from the reference. Returns whether none was wrong."""
        has_answer = is_answered(answers)
        is_right = has_answer & self._agree(predict(points), answers)
        is_wrong = has_answer & ~is_right
        outcome.fresh += int(is_right[:fresh].sum())
        outcome.targeted += int(is_right[fresh:].sum())
        outcome.mistakes += zip(points[is_wrong], answers[is_wrong], strict=True)
        self._fresh_mistakes += is_wrong[:fresh][has_answer[:fresh]].tolist()
        return not is_wrong.any()
