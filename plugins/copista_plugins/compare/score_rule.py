"""The rule by which one side turns scores into labels. It is lent to another side that has scores and no rule."""

from typing import Self

import attrs
import numpy as np

from copista import InputError, Model
from copista.features import quoted
from copista.forms import Cutoffs
from copista.plugin import Array


@attrs.frozen
class ScoreRule:
    """Thresholds that cut the last score into bands, or else the highest score wins."""

    thresholds: tuple[float, ...] | None
    labels: tuple[object, ...]
    """The label of each band, or of each column of scores."""

    @classmethod
    def of_copy(cls, model: Model) -> Self | None:
        """The rule that the copy's original had. None if that gave labels, or a plain number."""
        decision = model.provenance["settings"].get("decision")
        if decision is None or not model.labels:
            return None
        thresholds = _as_tuple(decision.get("threshold"))
        if model.learned_from == "scores":
            return cls(thresholds, model.labels)
        labels = tuple(decision.get("labels") or model.classes_.tolist())
        return cls(thresholds, labels) if thresholds is None or len(labels) == len(thresholds) + 1 else None

    @classmethod
    def seen_in(cls, threshold: float | tuple[float, ...] | None, scores: Array, labels: Array) -> Self:
        """The rule behind these answers. A class that they lack is named by its position."""
        thresholds = _as_tuple(threshold)
        names = dict(zip(Cutoffs(thresholds).decide_given(scores).tolist(), labels.tolist(), strict=True))
        count = scores.shape[1] if thresholds is None else len(thresholds) + 1
        return cls(thresholds, tuple(names.get(position, position) for position in range(count)))

    def labels_for(self, scores: Array) -> Array:
        """The label for each row of scores."""
        thresholds, columns = self.thresholds, scores.shape[1]
        if thresholds is None and columns == 1 and len(self.labels) == 2:
            is_probability = scores.min() >= 0 and scores.max() <= 1
            thresholds = (float(np.nextafter(0.5 if is_probability else 0.0, 1)),)
        expected = (len(self.labels),) if thresholds is None else (1, 2)
        if columns not in expected:
            raise InputError(f"one side has {columns} scores for each row, and the other's rule takes {expected[0]}")
        return np.array(self.labels, dtype=object)[Cutoffs(thresholds).decide_given(scores)]

    def __str__(self) -> str:
        labels = ", ".join(map(quoted, self.labels[:12])) + (" and more" if self.labels[12:] else "")
        if self.thresholds is None:
            return f"the highest score wins, among {labels}"
        return f"{labels}, divided at {', '.join(f'{threshold:g}' for threshold in self.thresholds)}"


def _as_tuple(threshold: float | tuple[float, ...] | None) -> tuple[float, ...] | None:
    return None if threshold is None else tuple(np.atleast_1d(threshold).tolist())
