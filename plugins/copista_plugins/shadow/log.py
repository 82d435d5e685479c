"""A log of real rows with the original's answers, as a round keeps it."""

import hashlib
import io
import json
import zipfile
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from copista import InputError
from copista.features import RecordedAnswers, for_json
from copista.plugin import Array, Points


@attrs.frozen(kw_only=True, eq=False, slots=False)
class Log:
    """It has labels, or scores, or both."""

    points: Points
    labels: Array | None
    scores: Array | None
    usable: Array
    """Which rows the space allows. The others count when the copy is measured, but cannot be learned from."""

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, which: Any) -> Self:
        labels, scores = (None if part is None else part[which] for part in (self.labels, self.scores))
        return type(self)(points=self.points[which], labels=labels, scores=scores, usable=self.usable[which])

    @cached_property
    def is_held_out(self) -> Array:
        """A quarter of the usable rows. A row's own values decide, so it is held out of every log that it is in."""
        return np.asarray(self.usable & (_hashes(self.points) % 4 == 0))

    @property
    def training(self) -> Self:
        """The rows that a repair may learn from."""
        return self[self.usable & ~self.is_held_out]

    def answers(self, as_scores: bool) -> Array | None:
        """The scores or the labels, whichever a copy learns from."""
        return self.scores if as_scores else self.labels

    def recorded(self, measured_on: str) -> RecordedAnswers:
        """The same rows, in the form in which a folder gives its own."""
        labels = np.full(len(self), None) if self.labels is None else self.labels
        return RecordedAnswers(points=self.points, labels=labels, scores=self.scores, measured_on=measured_on)

    def digest(self) -> str:
        """The same for the same rows and answers, in any order."""
        codes = [] if self.labels is None else [np.unique(self.labels.astype(str), return_inverse=True)[1]]
        whole = np.column_stack([self.points, *codes, *([] if self.scores is None else [self.scores])])
        return hashlib.sha256(np.sort(_hashes(whole)).tobytes()).hexdigest()

    def to_bytes(self) -> bytes:
        """An .npz file of plain arrays."""
        arrays: dict[str, Any] = {"points": self.points, "usable": self.usable}
        if self.labels is not None:
            codes, labels = pd.factorize(self.labels)
            arrays |= {"codes": codes, "labels": np.array(json.dumps(for_json(list(labels))))}
        if self.scores is not None:
            arrays["scores"] = self.scores
        np.savez_compressed(buffer := io.BytesIO(), **arrays)
        return buffer.getvalue()

    @classmethod
    def read(cls, path: Path) -> Self:
        """From a file that `to_bytes` gave."""
        try:
            with np.load(path) as stored:
                labels = None
                if "codes" in stored:
                    labels = np.array(json.loads(stored["labels"].item()), dtype=object)[stored["codes"]]
                return cls(points=stored["points"], labels=labels, scores=stored.get("scores"), usable=stored["usable"])
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is missing or damaged. Restore it from a backup.") from error


def is_among(points: Points, others: Points) -> Array:
    """Which of the points are also among the others."""
    return np.isin(_hashes(points), _hashes(others))


def _hashes(points: Points) -> Array:
    """The same on every machine and in every release, since they decide which rows are held out for ever."""
    # Adding 0 turns -0 into 0, and NaN has many bit patterns.
    rows = np.ascontiguousarray(np.where(np.isnan(points), np.inf, points + 0.0), dtype="<f8")
    return np.frombuffer(b"".join(hashlib.blake2b(row, digest_size=8).digest() for row in rows), "<u8")
