"""One batch's answers, checked: labels, or scores and the labels decided from them."""

from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from copista._base.arrays import Array, Labels
from copista._base.errors import OracleError
from copista._contracts.classes import Classes, checked_labels
from copista._contracts.oracle import Decision

REJECTED = -2


@attrs.frozen(eq=False)
class Reply:
    labels: list[Any]
    """The batch's distinct labels or, with scores, the original's name for each class."""
    codes: Labels
    """For each row a position in `labels`, or REJECTED."""
    scores: Array | None = None

    @classmethod
    def of(cls, answer: Any, rows: int, decision: Decision | None) -> Self:
        if decision is None:
            classes = Classes()
            codes = classes.codes(checked_labels(answer, rows))
            return cls(classes.labels, codes)
        scores = _checked_scores(answer, rows)
        named = isinstance(answer, pd.DataFrame) and scores.shape[1] > 1
        labels = answer.columns.tolist() if named else list(range(max(scores.shape[1], 2)))
        reply = cls(labels, np.zeros(rows, dtype=np.intp), scores)
        return attrs.evolve(reply, codes=reply.decided(decision).codes)

    @classmethod
    def rejection(cls) -> Self:
        return cls([], np.array([REJECTED]))

    def decided(self, decision: Decision | None) -> Self:
        """With the labels that this decision gives, if there are scores."""
        if self.scores is None or decision is None:
            return self
        if decision.threshold is None and self.scores.shape[1] == 1:
            raise OracleError("the original gave one score for each row, which has no argmax: set a threshold")
        if decision.threshold is not None and len(self.labels) > 2:
            raise OracleError(f"a threshold needs two classes, and the original scores {len(self.labels)}: set argmax")
        labels = list(decision.labels or self.labels)
        if len(labels) != len(self.labels):
            raise OracleError(f"labels: has {len(labels)}, and the original scores {len(self.labels)} classes")
        checked_labels(labels, len(labels), "naming the scores")
        codes = self.scores.argmax(axis=1) if decision.threshold is None else self.scores[:, -1] >= decision.threshold
        return type(self)(labels, codes.astype(np.intp), self.scores)

    def values(self) -> Array:
        """Each row's label; None for a rejected row."""
        return np.array([*self.labels, None, None], dtype=object)[self.codes]


def _checked_scores(answer: Any, rows: int) -> Array:
    try:
        scores = np.asarray(answer, dtype=float)
    except (TypeError, ValueError) as error:
        raise OracleError(f"threshold and argmax need scores, and the original gave {answer!r:.80}") from error
    if scores.ndim not in (1, 2) or len(scores) != rows or not scores.size:
        raise OracleError(f"the original gave scores of shape {scores.shape} for {rows:,} rows")
    if np.isnan(scores).any():
        raise OracleError("the original gave NaN or None in place of a score")
    return scores.reshape(rows, -1)
