"""Notice answers that are not what the settings take them for: scores given as labels, or labels given as scores."""

from collections import Counter

import numpy as np

from copista._base.arrays import Labels
from copista._base.errors import OracleError
from copista._base.limits import MOST_CLASSES
from copista._contracts.classes import Classes
from copista._contracts.fields import Fields
from copista._contracts.oracle import Decision
from copista._run.replies import Reply

LOOK_WITHIN = 400
"""The rows after which labels that look like scores have shown themselves."""
_MANY_NUMBERS = 20
_FEW_NUMBERS, _LARGE_NUMBER = 4, 20  # in the first batch, either is reason to look early
_ENOUGH_ROWS, _ROWS_TO_ESTIMATE = 100, 400


class AnswerWatcher:
    """Sees each reply as it arrives, and gives one warning at most."""

    def __init__(self, decision: Decision | None) -> None:
        self._decision = decision
        self._labels = Classes()  # which also holds the original to the limit on classes, batch by batch
        self._whole_scores: set[float] | None = set()
        """The distinct scores, for as long as they are few and whole."""
        self._counts = Counter[int]()
        self._has_warned = False
        self.rows = 0

    @property
    def wants_early_look(self) -> bool:
        """Whether the next batch should stop at `LOOK_WITHIN` rows, so that a warning comes early."""
        if self._has_warned or self.rows >= LOOK_WITHIN:
            return False
        numbers = self._numbers()
        return len(numbers) >= _FEW_NUMBERS or any(abs(number) >= _LARGE_NUMBER for number in numbers)

    def see(self, reply: Reply) -> str | None:
        """A warning, if this reply is the one that gives cause for it."""
        self.rows += len(reply)
        if reply.scores is None:
            self._refuse_too_many_classes(reply.class_codes(self._labels)[reply.accepted])
        elif np.ptp(reply.scores[reply.accepted].sum(axis=1).tolist() or [0]) and reply.scores.shape[1] > 1:
            self._whole_scores = None  # hard labels in a column for each class would have one sum
        elif self._whole_scores is not None:
            distinct = np.unique(reply.scores[reply.accepted])
            are_whole = len(distinct) <= _MANY_NUMBERS and np.array_equal(distinct, np.round(distinct))
            self._whole_scores = {*self._whole_scores, *distinct.tolist()} if are_whole else None
        return self.warning(is_over=False)

    def warning(self, is_over: bool = True) -> str | None:
        """The warning that the replies so far give cause for, unless it has been given."""
        if self._has_warned:
            return None
        found = self._scores_as_labels() or (self._labels_as_scores() if is_over or self.rows >= _ENOUGH_ROWS else None)
        self._has_warned = found is not None
        return found

    def _refuse_too_many_classes(self, codes: Labels) -> None:
        """Early, by Chao's estimate of the number of labels. It is a lower bound, and gets a wide margin."""
        self._counts.update(codes.tolist() if self.rows - len(codes) < 4 * MOST_CLASSES else ())
        once, twice = (sum(count == times for count in self._counts.values()) for times in (1, 2))
        is_hopeless = len(self._counts) + once * (once - 1) / (2 * twice + 2) > 1.7 * MOST_CLASSES
        if is_hopeless and self.rows >= _ROWS_TO_ESTIMATE and not isinstance(self._labels.labels[0], Fields):
            raise OracleError(
                f"the original has given {len(self._labels):,} different labels in {self.rows:,} rows, so it has over "
                f'{MOST_CLASSES:,}, which is the limit. If they are scores or amounts, set learn_from="scores", or '
                "cut them into classes with a threshold."
            )

    def _numbers(self) -> list[float]:
        """The labels, if all are numbers or their digits."""
        try:
            return [float(label) for label in self._labels.labels]
        except (TypeError, ValueError):
            return []

    def _scores_as_labels(self) -> str | None:
        if len(self._labels) <= _MANY_NUMBERS or not (numbers := self._numbers()):
            return None
        return (
            f"the original has given {len(numbers):,} different numbers, from {min(numbers):g} to {max(numbers):g}, in "
            f"{self.rows:,} rows. Each is taken for a class of its own. If they are scores or amounts, stop the run "
            'and set learn_from="scores" to copy the number, or set the oracle\'s threshold to cut it into classes.'
        )

    def _labels_as_scores(self) -> str | None:
        values = sorted(self._whole_scores or ())
        if self._decision is None or len(values) < 2:
            return None
        threshold = self._decision.threshold
        expects_probability = threshold is not None and all(0 < cut < 1 for cut in np.atleast_1d(threshold))
        if not expects_probability and (len(values) > 2 or (threshold is None and values != [0, 1])):
            return None
        effect = "a copy of its scores learns nothing more" if threshold is None else "the threshold has no effect"
        return (
            f"in {self.rows:,} rows the original's only scores were {', '.join(f'{value:g}' for value in values)}. "
            f"These look like hard labels, so {effect}. Ask the original for its probabilities: a server may need the "
            'name of that output, as in output="predict_proba".'
        )
