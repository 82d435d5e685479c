"""The user's real rows: which can be used, and which are held out to judge."""

import hashlib
import warnings
from collections.abc import Sequence
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from copista._base.arrays import Array, Points
from copista._base.errors import CopistaWarning, InputError, OracleError
from copista._contracts.classes import checked_labels
from copista._contracts.fields import as_fields
from copista._run.fingerprints import fingerprints
from copista._run.replies import Reply, checked_scores, score_names
from copista._space.frames import as_frame
from copista._space.levels import Leveled
from copista._space.numbers import Integer
from copista._space.real_rows import as_given
from copista._space.space import Space

LEAST_TO_JUDGE = 100
_MOST_HELD_OUT = 5_000


@attrs.frozen(eq=False)
class Rows:
    points: Points
    labels: Array | None = None
    """The original's logged labels."""
    scores: Array | None = None
    """Its logged scores, in a run that learns from them."""
    score_names: Sequence[Any] = ()
    truth: Array | None = None
    """The true labels."""
    frame: pd.DataFrame | None = None
    """The rows as the original must receive them, if the points lack some of that, such as free text. Never stored."""
    left_out: int = 0
    """How many more rows the table had, which the space rules out."""

    @classmethod
    def of(cls, space: Space, table: Any, answers: Any = None, truth: Any = None, are_scores: bool = False) -> Self:
        """A table, with the original's answers and the true labels, each of which may name columns of the table.

        Rows that cannot be sent are left out.
        """
        if table is None:
            return cls(np.empty((0, len(space.columns))))
        frame = as_frame(table, space.names)
        rows = cls(space.encode(frame))
        try:
            if answers is not None:
                answers = _cells(frame, answers, are_scores)
                rows = rows._with_scores(answers) if are_scores else attrs.evolve(rows, labels=rows._labels(answers))
            if truth is not None:
                rows = attrs.evolve(rows, truth=rows._labels(_cells(frame, truth, False)))
        except OracleError as error:
            raise InputError(str(error)) from None
        kept = sendable_rows(space, frame, rows.points)
        rows, given = rows[kept], as_given(space, frame.iloc[kept])
        is_whole = given.equals(space.decode(rows.points))
        return attrs.evolve(rows, frame=None if is_whole else given, left_out=len(frame) - len(kept))

    def _labels(self, given: Any) -> Array:
        labels = checked_labels(given, len(self), "the list of labels")
        _warn_of_lookalikes(labels)
        return labels

    def _with_scores(self, answers: Any) -> Self:
        scores = checked_scores(answers, len(self), "the log")
        if len(faulty := np.flatnonzero(~np.isfinite(scores).all(axis=1))):
            raise InputError(f"every row of the log needs a finite score, and row {faulty[0] + 1} has none")
        return attrs.evolve(self, scores=scores, score_names=score_names(answers, scores))

    @property
    def has_answers(self) -> bool:
        return self.labels is not None or self.scores is not None

    def reply(self) -> Reply:
        """The log's answers, as if the original had just given them."""
        if self.scores is None:
            return Reply.of(self.labels, len(self), None)
        return Reply(list(self.score_names), np.zeros(len(self), dtype=np.intp), self.scores)

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, which: Any) -> Self:
        given = (self.labels, self.scores, self.truth)
        labels, scores, truth = (None if column is None else column[which] for column in given)
        frame = None if self.frame is None else self.frame.iloc[which]
        return type(self)(self.points[which], labels, scores, self.score_names, truth, frame, self.left_out)

    def frame_for(self, points: Points) -> pd.DataFrame | None:
        """The first of these rows that has each of the points."""
        if self.frame is None:
            return None
        prints, firsts = np.unique(fingerprints(self.points), return_index=True)
        return self.frame.iloc[firsts[np.searchsorted(prints, fingerprints(points))]]

    def warn_if_among(self, learned: Self) -> None:
        """Rows of few columns repeat by chance, about as often between two tables as within one."""
        if not (len(self) and len(learned)):
            return
        prints = pd.Index(fingerprints(learned.points))
        shared = np.isin(fingerprints(self.points), prints).sum()
        by_chance = prints.duplicated(keep=False).mean() * len(self)
        if shared > by_chance + 4 * np.sqrt(by_chance + 1):
            message = f"{shared:,} of {len(self):,} test_rows are also among the rows, which the copy learns from."
            warnings.warn(f"{message} The error on them will flatter it: keep the two apart.", CopistaWarning, 5)

    def split(self, affordable: int, rng: np.random.Generator) -> tuple[Self, Self]:
        """Shuffled, as rows to learn from and rows to judge on. Judging an unlabelled row costs a query."""
        held = min(len(self) // 4, _MOST_HELD_OUT if self.has_answers else min(affordable, _MOST_HELD_OUT))
        held = held if held >= LEAST_TO_JUDGE // 4 else 0
        order = rng.permutation(len(self))
        return self[order[held:]], self[order[:held]]


def digest_of(frame: pd.DataFrame | None) -> str:
    """One digest of all the rows together, from which no value can be found again. It is empty for None."""
    return "" if frame is None else hashlib.sha256(frame.to_csv(index=False).encode()).hexdigest()[:16]


def column_names(given: Any, are_scores: bool) -> list[str]:
    """The columns that `given` names, if it does. Labels are in one column of a table, and scores may be in several."""
    if are_scores and isinstance(given, list | tuple) and all(isinstance(name, str) for name in given):
        return list(given)
    return [given] if isinstance(given, str) else []


def _cells(frame: pd.DataFrame, given: Any, are_scores: bool) -> Any:
    names = column_names(given, are_scores)
    if absent := [name for name in names if name not in frame]:
        raise InputError(f'the table has no column "{absent[0]}" to take labels from')
    return frame[names] if names else given


def logged_fields(frame: pd.DataFrame, answers: Any, outputs: Any) -> Array:
    """The outputs in a log. `answers` holds them, or lists their columns in the order of `outputs`."""
    cells = _cells(frame, answers, are_scores=True)
    try:
        fields, fault = as_fields(cells.to_numpy(object) if column_names(answers, True) else cells, len(frame), outputs)
    except OracleError as error:
        fault = str(error)
    if fault:
        raise InputError(fault.replace("the original gave", "the log has"))
    return fields


def sendable_rows(space: Space, table: Any, points: Points | None = None) -> Array:
    """The positions of the table's rows that an original with this space can be sent. It warns of the others.

    Left out are rows with a value that the space does not allow, and rows that break a constraint. If that is all of
    them, it raises `InputError`. Give `points` if you have encoded the table already.
    """
    points = space.encode(table) if points is None else points
    foreign = _foreign_cells(space, table, points)
    usable = ~foreign.any(axis=1)
    columns = ", ".join(f'"{name}"' for name in np.array(space.names)[foreign.any(axis=0)])
    cause = f"an unlisted level, a missing value or a fraction that the space does not allow, in {columns}"
    if not usable.any():
        raise InputError(f"every row has {cause}" if len(points) else "the table has no rows")
    if not usable.all():
        message = f"{np.sum(~usable):,} of {len(points):,} real rows were left out: they have {cause}."
        warnings.warn(message, CopistaWarning, stacklevel=2)
    allowed = space.allows(points)
    if not (usable & allowed).any():
        raise InputError("every row breaks a constraint of the space")
    if breaking := np.sum(usable & ~allowed):
        message = f"{breaking:,} of {len(points):,} real rows were left out: they break a constraint of the space."
        warnings.warn(message, CopistaWarning, stacklevel=2)
    return np.flatnonzero(usable & allowed)


def _warn_of_lookalikes(labels: Array) -> None:
    first: dict[str, str] = {}
    for label in (str(label) for label in pd.unique(labels) if isinstance(label, str)):
        if (other := first.setdefault(label.strip().casefold(), label)) != label:
            message = f"the labels {other!r} and {label!r} differ only in case or spaces, and count as two classes."
            warnings.warn(f"{message} If they are one, spell them alike.", CopistaWarning, stacklevel=3)
            return


def _foreign_cells(space: Space, table: Any, points: Points) -> Array:
    """Cells that the original would not receive as they were written."""
    given = space._matched(table).notna().to_numpy()
    foreign: Array = np.isnan(points) & np.array([not column.missing for column in space.columns])
    for position, column in enumerate(space.columns):
        if isinstance(column, Leveled) and column.missing < 1:
            foreign[:, position] |= np.isnan(points[:, position]) & given[:, position]
        elif isinstance(column, Integer) and column.dtype == "int":
            foreign[:, position] |= points[:, position] % 1 > 0
    return foreign
