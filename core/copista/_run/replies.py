"""The original's answers to some rows, checked: labels, or scores and the labels that follow from them."""

from collections.abc import Sequence
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from copista._base.arrays import Array, Labels
from copista._base.errors import OracleError
from copista._contracts.classes import Classes, checked_labels, label_column
from copista._contracts.fields import suggested_outputs
from copista._contracts.oracle import Decision
from copista._forms.cutoffs import Cutoffs

REJECTED = -2


@attrs.frozen(eq=False)
class Reply:
    """Some rows' answers, as the journal keeps them."""

    labels: list[Any]
    """The distinct labels or, with scores, the name of each class that is scored."""
    codes: Labels
    """For each row a position in `labels`, or REJECTED."""
    scores: Array | None = None

    @classmethod
    def of(cls, answer: Any, rows: int, decision: Decision | None, finite: bool = False) -> Self:
        """From what an oracle returned. A row that has no answer, or with `finite` an infinite one, is REJECTED."""
        if decision is None:
            labels, classes = label_column(answer, rows), Classes()
            codes, present = np.full(rows, REJECTED, dtype=np.intp), ~pd.isna(labels)
            codes[present] = classes.codes(checked_labels(labels[present], int(present.sum())))
            return cls(classes.labels, codes)
        scores = checked_scores(answer, rows)
        names = score_names(answer, scores)
        absent = (~np.isfinite(scores) if finite else np.isnan(scores)).any(axis=1)
        reply = cls(names, np.where(absent, REJECTED, 0), scores)
        codes = reply.decided(decision).codes
        # Bands can outnumber the names. Whoever reads scores decides them again, so the codes only mark rejections.
        return attrs.evolve(reply, codes=np.minimum(codes, len(names) - 1))

    @classmethod
    def rejection(cls, rows: int = 1) -> Self:
        return cls([], np.full(rows, REJECTED))

    @classmethod
    def joined(cls, parts: Sequence[tuple[Array, Self]], rows: int) -> Self:
        """One reply from several, each with the positions of its rows. They may have come in any order."""
        codes = np.full(rows, REJECTED, dtype=np.intp)
        scored = next((reply for _, reply in parts if reply.scores is not None), None)
        if scored is not None:
            assert scored.scores is not None
            scores = np.full((rows, scored.scores.shape[1]), np.nan)
            for positions, reply in parts:
                codes[positions] = reply.codes
                scores[positions] = np.nan if reply.scores is None else reply.scores
            return cls(scored.labels, codes, scores)
        classes = Classes()
        for positions, reply in parts:
            codes[positions] = _looked_up(classes.codes(np.array(reply.labels, dtype=object)), reply.codes, REJECTED)
        return cls(classes.labels, codes)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, which: Any) -> Self:
        return type(self)(self.labels, self.codes[which], None if self.scores is None else self.scores[which])

    @property
    def accepted(self) -> Array:
        return np.asarray(self.codes != REJECTED)

    def decided(self, decision: Decision | None) -> Self:
        """With the labels that this decision gives, if there are scores. A plain number has no label."""
        if self.scores is None or decision is None:
            return self
        if is_plain_number(decision, self.scores):
            return type(self)([None], np.where(self.accepted, 0, REJECTED), self.scores)
        cutoffs = cutoffs_of(decision)
        if cutoffs.thresholds is not None and len(self.labels) > 2:
            raise OracleError(f"a threshold needs two classes, and the original scores {len(self.labels)}: set argmax")
        count = len(self.labels) if cutoffs.thresholds is None else len(cutoffs.thresholds) + 1
        labels = list(decision.labels or (self.labels if len(self.labels) == count else range(count)))
        if len(labels) != count:
            raise OracleError(f"labels: has {len(labels)}, and the original scores {count} classes")
        checked_labels(labels, len(labels), "naming the scores")
        return type(self)(labels, np.where(self.accepted, cutoffs.decide_given(self.scores), REJECTED), self.scores)

    def class_codes(self, classes: Classes) -> Labels:
        """Each row's code among `classes`, to which new labels are added in the order of the rows."""
        met = pd.unique(self.codes[self.accepted])
        codes = np.full(len(self.labels), REJECTED, dtype=np.intp)
        codes[met] = classes.codes(np.array(self.labels, dtype=object)[met])
        return _looked_up(codes, self.codes, REJECTED)

    def values(self) -> Array:
        """Each row's label; None for a rejected row."""
        return _looked_up(np.array(self.labels, dtype=object), self.codes, None)


def cutoffs_of(decision: Decision) -> Cutoffs:
    return Cutoffs(None if decision.threshold is None else tuple(np.atleast_1d(decision.threshold).tolist()))


def is_plain_number(decision: Decision, scores: Array) -> bool:
    """Whether these scores are one number for each row, which no threshold cuts."""
    return decision.threshold is None and scores.shape[1] == 1


def checked_scores(answer: Any, rows: int, source: str = "the original") -> Array:
    """Scores as float64, with a row for each of `rows` rows and NaN where one is missing."""
    try:
        given = np.asarray(answer)
        scores = np.where(pd.isna(given), np.nan, given).astype(float) if given.dtype == object else given.astype(float)
    except (TypeError, ValueError) as error:
        if setting := suggested_outputs(answer):
            raise OracleError(f"{source} {setting}, and leave out learn_from") from error
        raise OracleError(
            f'threshold, argmax and learn_from="scores" need scores, and {source} gave {answer!r:.80}'
        ) from error
    if scores.ndim not in (1, 2) or len(scores) != rows or not scores.size:
        raise OracleError(f"{source} gave scores of shape {scores.shape} for {rows:,} rows")
    return scores.reshape(rows, -1)


def score_names(answer: Any, scores: Array) -> list[Any]:
    """The name of each class that is scored: a frame's column names, or else 0, 1, ... One score stands for two."""
    if isinstance(answer, pd.DataFrame) and scores.shape[1] > 1:
        return answer.columns.tolist()
    return list(range(max(scores.shape[1], 2)))


def _looked_up(table: Array, codes: Labels, rejected: Any) -> Array:
    # REJECTED is -2, and so counts from the end.
    return np.concatenate([table, np.array([rejected] * 2, dtype=table.dtype)])[codes]
