"""Give each answer a class code, and keep the rule by which scores become those codes."""

from typing import Any

import attrs
import numpy as np

from copista._base.arrays import Array, Labels
from copista._base.errors import OracleError
from copista._contracts.classes import Classes
from copista._contracts.oracle import Decision
from copista._forms.cutoffs import Cutoffs
from copista._run.replies import REJECTED, Reply, cutoffs_of, is_plain_number


class Labeller:
    """Class codes are 0, 1, ... in the order in which the classes were first met."""

    def __init__(self, decision: Decision | None, keeps_scores: bool) -> None:
        self.classes = Classes()
        self._decision, self._keeps_scores = decision, keeps_scores
        self._first: Reply | None = None
        """The first scored reply, which fixes the number of scores and their names."""
        self._names: list[Any] = []
        """The label of each band, or of each column of scores."""
        self._has_rule = True
        self._given_labels = decision.labels if decision and decision.threshold is None else None

    def labelled(self, reply: Reply) -> tuple[Labels, Array | None]:
        """Each row's class code or REJECTED, and the scores if the run learns from them."""
        if not self._keeps_scores or reply.scores is None or not reply.accepted.any():
            return reply.decided(self._decision).class_codes(self.classes), None
        decided = self._decided(self._like_first(reply))
        self._names = decided.labels
        return decided.class_codes(self.classes), decided.scores

    @property
    def score_names(self) -> tuple[Any, ...]:
        """The name of each column of scores."""
        assert self._first
        return tuple(self._first.decided(Decision(labels=self._given_labels)).labels)

    def under(self, decision: Decision) -> "Labeller":
        """A labeller of the same scores by another rule, which has met no class yet."""
        other = Labeller(decision, keeps_scores=True)
        other._first, other._given_labels = self._first, self._given_labels
        return other

    def relabelled(self, scores: Array) -> Labels:
        """The class codes for scores that were stored."""
        codes = np.where(np.isnan(scores).any(axis=1), REJECTED, 0)
        return self.labelled(Reply([], codes, scores))[0]

    @property
    def cutoffs(self) -> Cutoffs:
        """The rule, for the classes met so far."""
        if not self._names or self._decision is None:
            return Cutoffs()
        positions = tuple(self._names.index(label) for label in self.classes.labels)
        return attrs.evolve(cutoffs_of(self._decision), positions=positions, decides=self._has_rule)

    @property
    def finished_rule(self) -> tuple[Cutoffs, tuple[Any, ...]]:
        """The rule of a finished copy of scores, and its labels: every class, met or not, in the original's order."""
        if not self._has_rule:
            return Cutoffs((), decides=False), ()
        return attrs.evolve(self.cutoffs, positions=None), tuple(self._names)

    def _like_first(self, reply: Reply) -> Reply:
        """A log may hold one score of two, and has its own names for the columns."""
        self._first = first = self._first or reply
        assert first.scores is not None
        assert reply.scores is not None
        scores, columns = reply.scores, first.scores.shape[1]
        if (columns, scores.shape[1]) == (2, 1):
            totals = first.scores[first.accepted].sum(axis=1)  # 1 for probabilities, and 0 for margins
            scores = np.hstack([np.round(totals[0]) - scores, scores]) if np.ptp(totals) < 1e-3 else scores
        if scores.shape[1] != columns:
            raise OracleError(
                f"the original gave {columns} scores for each row, and these answers have {scores.shape[1]}. "
                "A log or a folder must hold the same scores that the original gives now."
            )
        return Reply(first.labels, reply.codes, scores)

    def _decided(self, reply: Reply) -> Reply:
        assert self._decision is not None
        assert reply.scores is not None
        if is_plain_number(self._decision, reply.scores):
            cut = _typical(reply.scores[reply.accepted, 0])
            self._decision, self._has_rule = Decision(threshold=cut, labels=("low", "high")), False
        return reply.decided(self._decision)


def _typical(numbers: Array) -> float:
    """About the median, but above the least, so that both sides of it have some of the numbers if they differ."""
    above = np.sort(numbers[numbers > numbers.min()])
    if not len(above):
        return float(np.nextafter(numbers[0], np.inf))
    return max(float(above[0]), float(np.median(numbers)))
