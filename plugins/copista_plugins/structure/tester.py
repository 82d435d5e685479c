"""Test a form on points that it has not seen, until it makes a mistake or has passed enough of them."""

from collections.abc import Callable

import attrs
import numpy as np

from copista.plugin import Array, Distribution, Labelled
from copista_plugins.structure.answers import NO_ANSWER, AnswerLog
from copista_plugins.structure.evidence import Pair
from copista_plugins.structure.learner import Learner

_FIRST_FRESH, _MOST_IN_A_BATCH = 60, 500
_LEAST_TARGETED = 180
_MOST_FRESH = 3_000
_FRESH_SHARE = 0.2  # of the budget
_SHARE_OF_REST = 0.3  # so that a late mistake leaves queries to correct it and to test again
_LEAST_TO_PASS = 200  # fresh tests
_RECENT = 400  # fresh tests, over which the error of a form that is still changing is taken


@attrs.define
class Outcome:
    """How one form has done."""

    fresh: int = 0
    """Draws from the reference that it got right."""
    targeted: int = 0
    """Points chosen to show it wrong, that it got right."""
    mistakes: list[tuple[Array, int]] = attrs.field(factory=list)
    """The points that it got wrong, with the original's labels."""
    pairs: list[Pair] = attrs.field(factory=list)
    unpaired: list[str] = attrs.field(factory=list)

    @property
    def is_passed(self) -> bool:
        """Whether there were enough tests, and no mistake."""
        return self.fresh >= _LEAST_TO_PASS and not self.mistakes

    @property
    def hidden_share(self) -> float:
        """A rule that decides a larger share of draws would, 19 times in 20, have shown in the fresh tests."""
        return float(1 - 0.05 ** (1 / self.fresh)) if self.fresh else 1.0


class Tester:
    """Spends queries on tests. `remaining` gives how many it may still spend."""

    def __init__(
        self, log: AnswerLog, reference: Distribution, remaining: Callable[[], int], rng: np.random.Generator
    ) -> None:
        self._log = log
        self._reference = reference
        self._remaining = remaining
        self._rng = rng
        self._most_fresh = min(_FRESH_SHARE * remaining(), _MOST_FRESH)
        self._fresh_mistakes: list[bool] = []

    @property
    def recent_error(self) -> float:
        """The share of the latest fresh tests that the forms of the time got wrong; 1 if there have been few."""
        return float(np.mean(self._fresh_mistakes[-_RECENT:])) if len(self._fresh_mistakes) >= _LEAST_TO_PASS else 1.0

    def test(self, learner: Learner, known: Labelled) -> Outcome:
        """One batch for a form that is still rough. A finished form must also agree with the `known` answers."""
        record, size, goal = Outcome(), _FIRST_FRESH, _FIRST_FRESH
        if learner.is_short and not len(learner.misfits):
            goal = int(max(min(self._most_fresh, _SHARE_OF_REST * self._remaining()), _LEAST_TO_PASS))
            wrong = known[np.flatnonzero(learner.predict(known.points) != known.labels)[:_MOST_IN_A_BATCH]]
            if len(overlooked := self._log.add(wrong.points, wrong.labels)):
                return Outcome(mistakes=list(zip(wrong.points[overlooked], wrong.labels[overlooked], strict=True)))
        while record.fresh < goal and self._remaining() > 0 and not record.mistakes:
            before = record.fresh
            self._batch(learner, min(size, goal - record.fresh), record)
            if record.fresh == before:
                break
            size = min(2 * size, _MOST_IN_A_BATCH)
        return record

    def _batch(self, learner: Learner, size: int, record: Outcome) -> None:
        fresh = self._reference.draw(size, self._rng)
        points = np.concatenate([fresh, learner.tests(max(size, _LEAST_TARGETED))])[: self._remaining()]
        labels = self._log.ask(points)
        is_answered, is_right = labels != NO_ANSWER, labels == learner.predict(points)
        is_wrong = is_answered & ~is_right
        record.fresh += int(is_right[:size].sum())
        record.targeted += int(is_right[size:].sum())
        record.mistakes += zip(points[is_wrong], labels[is_wrong], strict=True)
        self._fresh_mistakes += is_wrong[:size][is_answered[:size]].tolist()
