"""A problem's rows, and an original that is fitted to four fifths of them."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import attrs
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from copista import CopistaWarning, InputError, Space
from copista.features import suggestion
from copista.forms import Encoder
from copista.plugin import Array, Labelled, Points
from copista_plugins.bench.toys import TOYS
from copista_plugins.tables.reading import read_table

BUNDLED = ("sklearn-breast-cancer", "sklearn-digits", "sklearn-iris", "sklearn-wine")
RULE = "rule"
_MOST_TRAINING_ROWS_JUDGED = 5_000

Described = Literal["summary", "ranges"]


@attrs.frozen(eq=False)
class Table:
    """A problem's rows and true labels, divided into training and test rows."""

    rows: pd.DataFrame
    labels: Array
    training: Array
    """Positions, in no order. They and those of `test` are the same for every original, method and seed."""
    test: Array
    space: Space


def load_table(name: str, file: Path | None, label: str | None, described: Described) -> Table:
    """From a file, a toy or one of scikit-learn's tables. The space is described from the training rows alone."""
    if file:
        rows, labels = _read(file, label)
    elif name in TOYS:
        labels = TOYS[name](rows := TOYS[name].rows())
    else:
        from copista_plugins.bench.originals import bundled  # scikit-learn is slow to load, and a toy needs none

        rows, labels = bundled(name.removeprefix("sklearn-"))
    order = np.random.default_rng(0).permutation(len(labels))
    fifth = pd.Series(order).groupby(labels[order]).cumcount().to_numpy() % 5 == 2
    try:
        with warnings.catch_warnings(record=True) as notes:
            space = _describe(rows.iloc[order[~fifth]], described)
            space.encode(rows)
    except InputError as error:
        raise InputError.of([f"{file}: {fault}" for fault in error.faults]) from error
    for note in notes:
        warnings.warn(f"{name}: {note.message}", CopistaWarning, stacklevel=2)
    return Table(rows, labels, order[~fifth], order[fifth], space)


def _read(file: Path, label: str | None) -> tuple[pd.DataFrame, Array]:
    rows = read_table(file)
    if label is not None and label not in rows:
        raise InputError(f'{file} has no column "{label}" to take labels from.{suggestion(label, rows.columns)}')
    labels = rows.pop(label or rows.columns[-1])
    where = f'the column "{labels.name}" of {file}'
    if labels.isna().any():
        raise InputError(f"{where} lacks a label in {labels.isna().sum():,} rows")
    if not 2 <= labels.nunique() <= len(labels) / 5 or rows.empty:
        raise InputError(
            f"{where} has {labels.nunique():,} values in {len(labels):,} rows. A problem needs other columns, "
            "two classes or more, and about five rows for each. Name the column of classes with `label`."
        )
    return rows, np.array(labels.tolist())


@attrs.frozen(eq=False)
class FittedOriginal:
    """A classifier behind the encoding that it was fitted through."""

    space: Space
    encoder: Encoder
    classifier: Any
    classes: Array

    def __call__(self, rows: pd.DataFrame) -> Array:
        return np.asarray(self.classes[self.classifier.predict(self._features(rows))])

    def scores(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A column for each class: its probability or, if the classifier has none, its margin."""
        features = self._features(rows)
        if hasattr(self.classifier, "predict_proba"):
            scores = self.classifier.predict_proba(features)
        elif hasattr(self.classifier, "decision_function"):
            scores = self.classifier.decision_function(features)
        else:
            raise InputError(f"learn_from: a {type(self.classifier).__name__} gives no scores")
        by_class = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        return pd.DataFrame(by_class, columns=self.classes.tolist())

    def _features(self, rows: pd.DataFrame) -> Array:
        return np.nan_to_num(self.encoder.encode(self.space.encode(rows)))


@attrs.frozen(eq=False)
class AnsweredRows:
    """Real rows with the original's labels and the true ones. No copier sees them."""

    points: Points
    answers: Array
    truth: Array


@attrs.frozen(eq=False)
class Problem:
    """An original, with the rows on which its copies are judged."""

    space: Space
    original: Callable[[pd.DataFrame], Array]
    test: AnsweredRows
    training: AnsweredRows


def prepare(name: str, table: Table, kind: str) -> Problem:
    """Fit an original of this kind to the table's training rows."""
    space, training = table.space, table.training
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        points = space.encode(table.rows)
        original: Callable[[pd.DataFrame], Array]
        if kind == RULE:
            original = TOYS[name]
        else:
            from copista_plugins.bench.originals import fit

            classes, codes = np.unique(table.labels[training], return_inverse=True)
            encoder = Encoder.standardised(space, Labelled(points[training], codes))
            classifier = fit(kind, encoder.encode(points[training]), codes)
            original = FittedOriginal(space, encoder, classifier, classes)

        def answered(at: Array) -> AnsweredRows:
            return AnsweredRows(points[at], original(table.rows.iloc[at]), table.labels[at])

        return Problem(space, original, answered(table.test), answered(training[:_MOST_TRAINING_ROWS_JUDGED]))


def _describe(rows: pd.DataFrame, described: Described) -> Space:
    columns = Space.from_table(rows).to_dict()
    if described == "ranges":
        for name, column in rows.select_dtypes("number").items():
            if column.nunique() > 1:
                four = {"min": column.min(), "max": column.max(), "mean": column.mean(), "std": column.std(ddof=0)}
                columns[str(name)] = {"type": "real", **four, "missing": column.isna().mean()}
    return Space.from_dict(columns)
