"""The one store of a run's answers: each point's label and scores, and what it was asked for."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from copista._base.arrays import Array, Labels, Points
from copista._base.labelled import Answers, Labelled
from copista._run.fingerprints import UNKNOWN, FingerprintIndex
from copista._run.replies import REJECTED

Purpose: TypeAlias = Literal["training", "validation", "judging"]


class AnswerStore:
    """Every answer can be looked up by its point's fingerprint. Points themselves are kept only if a fit reads them."""

    def __init__(self, columns: int, has_classes: bool) -> None:
        """The labels are not classes where each stands for one whole answer of several outputs."""
        self._index = FingerprintIndex()
        self._answers = _GrowingTable(labels=np.empty(0, dtype=np.int32))
        self._has_classes = has_classes
        self._training, self._validation = (
            _GrowingTable(points=np.empty((0, columns)), labels=np.empty(0, np.intp), real=np.empty(0, bool))
            for _ in range(2)
        )

    @property
    def training(self) -> Labelled:
        """A view that no component can write to."""
        return Labelled(**self._training.view())

    @property
    def validation(self) -> Labelled:
        return Labelled(**self._validation.view())

    def is_known(self, prints: Array) -> Array:
        return np.asarray(self._index.get(prints) != UNKNOWN)

    def first_unknown(self, prints: Array) -> Array:
        """The position at which each unknown point first comes."""
        return np.flatnonzero(~self.is_known(prints) & ~pd.Index(prints).duplicated())

    def add(
        self, points: Points, prints: Array, labels: Labels, scores: Array | None, purpose: Purpose, real: bool
    ) -> None:
        """Keep the answers for points that were unknown. The label of a rejected point is REJECTED."""
        self._index.add(prints, len(self._answers) + np.arange(len(prints)))
        self._answers.append(len(prints), labels=labels, original_scores=scores)
        if purpose == "training":
            trains = np.flatnonzero(labels != REJECTED)
        elif purpose == "validation" and self._has_classes:
            # A class that training has not met is worth more there, and keeps its codes free of gaps.
            trains = np.flatnonzero(labels > self._training.view()["labels"].max(initial=-1))
        else:
            return
        kept = {"points": taken(points, trains), "labels": labels[trains]}
        self._training.append(len(trains), **kept, real=real, original_scores=_rows(scores, trains))

    def add_validation(self, answers: Answers, real: bool) -> None:
        """Count these known points as validation points. A repeat counts each time, as it does in traffic."""
        kept = {"points": answers.points, "labels": answers.labels, "original_scores": answers.original_scores}
        self._validation.append(len(answers), **kept, real=real)

    def relabel(self, labels_of: Callable[[Array], Labels]) -> None:
        """Give every answer the label that its scores now have. The training points come first, as their codes do."""
        for table in (self._training, self._validation, self._answers):
            if len(table):
                table.replace("labels", labels_of(table.view()["original_scores"]))

    def look_up(self, points: Points, prints: Array) -> Answers:
        """The answers for those of the points that are known and were accepted."""
        rows, answers = self._index.get(prints), self._answers.view()
        index = np.flatnonzero(rows != UNKNOWN)
        index = index[answers["labels"][rows[index]] != REJECTED]
        labels = answers["labels"][rows[index]].astype(np.intp)
        return Answers(taken(points, index), labels, index, _rows(answers.get("original_scores"), rows[index]))


class _GrowingTable:
    """Named arrays of one length, which grow in place so that no round copies them."""

    def __init__(self, **empty: Array) -> None:
        self._arrays, self._count = empty, 0

    def __len__(self) -> int:
        return self._count

    def append(self, count: int, **columns: Any) -> None:
        """An array that is first given now, as scores are after some rejected rows, has NaN in the earlier rows."""
        start, end = self._count, self._count + count
        for name, values in columns.items():
            if values is not None and name not in self._arrays:
                self._arrays[name] = np.full((start, *values.shape[1:]), np.nan)
        for name, array in self._arrays.items():
            if end > len(array):
                self._arrays[name] = np.empty((max(end, 2 * len(array)), *array.shape[1:]), dtype=array.dtype)
                self._arrays[name][:start] = array[:start]
            self._arrays[name][start:end] = np.nan if columns[name] is None else columns[name]
        self._count = end

    def replace(self, name: str, values: Array) -> None:
        self._arrays[name] = np.resize(values, len(self._arrays[name]))

    def view(self) -> dict[str, Any]:
        views = {name: array[: self._count] for name, array in self._arrays.items()}
        for view in views.values():
            view.flags.writeable = False
        return views


def taken(points: Points, positions: Array) -> Points:
    """The points at these rising positions, with no copy if that is all of them."""
    return points if len(positions) == len(points) else points[positions]


def _rows(scores: Array | None, positions: Array) -> Array | None:
    return None if scores is None else scores[positions]
