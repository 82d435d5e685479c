"""Check what an original answered, and keep its classes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from copista._base.arrays import Array, Labels
from copista._base.errors import OracleError
from copista._base.limits import MOST_CLASSES
from copista._contracts.fields import Fields, suggested_outputs

_SCORES = (
    'That looks like scores. To copy them, set learn_from="scores". To copy only the decisions, set the oracle\'s '
    "threshold or argmax."
)


def label_column(answer: Any, rows: int, source: str = "the original") -> Array:
    """The answer as an array of shape (rows,), whatever its cells hold."""
    if setting := suggested_outputs(answer):
        raise OracleError(f"{source} {setting}")
    # A list goes through object, or numpy would turn the 1 of [1, "a"] into text.
    labels = np.array(answer, dtype=object) if isinstance(answer, list | tuple) else np.asarray(answer)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim > 1 and len(labels) == rows:
        raise OracleError(f"{source} gave an array of shape {labels.shape} for {rows:,} rows. {_SCORES}")
    if labels.shape != (rows,):
        got = f"{labels.size:,} labels" if labels.ndim else f"{answer!r:.80}"
        raise OracleError(f"{source} gave {got} for {rows:,} rows; there must be one label for each row")
    return labels


def checked_labels(answer: Any, rows: int, source: str = "the original") -> Array:
    """One label for each of `rows` rows, or an `OracleError` that says what `source` gave instead."""
    labels = label_column(answer, rows, source)
    if (absent := pd.isna(labels)).any():
        raise OracleError(f"{source} gave NaN or None in place of a label, for {absent.sum():,} of {rows:,} rows")
    try:
        distinct = pd.unique(labels)
    except TypeError:
        distinct = labels
    for label in map(_plain, distinct):
        if isinstance(label, float) and not label.is_integer():
            raise OracleError(f"{source} gave {label:g} as a label. {_SCORES}")
        if not isinstance(label, str | int | float | Fields):
            raise OracleError(f"{source} gave {label!r:.80}; a label must be text, a whole number or a boolean")
    return labels


def _plain(label: Any) -> Any:
    return label.item() if isinstance(label, np.generic) and label.dtype.kind not in "mM" else label


class Classes:
    """The original's labels, each with a code: 0, 1, ... in the order of first appearance, after the `known` ones."""

    def __init__(self, known: Iterable[Any] = ()) -> None:
        self._codes = {_plain(label): code for code, label in enumerate(known)}

    def __len__(self) -> int:
        return len(self._codes)

    @property
    def labels(self) -> list[Any]:
        """The label for each code."""
        return list(self._codes)

    def codes(self, labels: Array) -> Labels:
        """The code of each label. One that is new gets the next code."""
        positions, distinct = pd.factorize(labels)
        codes = [self._codes.setdefault(_plain(label), len(self._codes)) for label in distinct]
        if len(self) > MOST_CLASSES and not isinstance(next(iter(self._codes)), Fields):
            raise OracleError(
                f"the original has given over {MOST_CLASSES:,} different labels, which is the limit. "
                'If they are scores or amounts, set learn_from="scores", or cut them into classes with a threshold.'
            )
        return np.array(codes, dtype=np.intp)[positions]
