"""An answer with several named fields: find its label and its scores, and keep the scores in their order."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

_LABEL_NAME = re.compile(
    r"((output|predicted|pred)[_ ]?)?(label|class|decision|predict|prediction)(e?s)?", re.IGNORECASE
)


def as_frame(answer: Any) -> pd.DataFrame:
    """Any answer with a row for each row, and a column for each field or position."""
    if isinstance(answer, list) and any(isinstance(item, Mapping) for item in answer):
        return pd.DataFrame([item or {} for item in answer])
    return pd.DataFrame(answer)


def as_outputs(tensors: Mapping[str, Any], names: tuple[str, ...]) -> Any:
    """Named tensors as the outputs of a run. One matrix that has none of their names has a column for each."""
    if len(tensors) == 1 and not set(tensors) & set(names):
        return np.asarray(next(iter(tensors.values())))
    matrices = {name: np.asarray(tensor).reshape(len(tensor), -1) for name, tensor in tensors.items()}
    return pd.DataFrame({name: one[:, 0] if one.shape[1] == 1 else one.tolist() for name, one in matrices.items()})


def label_field(fields: Mapping[Any, Any] | pd.DataFrame) -> Any:
    """The name of the one field that is named like a label and holds text or whole numbers, or else None."""
    named = [name for name in fields if _LABEL_NAME.fullmatch(str(name)) and _holds_labels(fields[name])]
    return named[0] if len(named) == 1 else None


def _holds_labels(cells: Any) -> bool:
    cells = np.asarray(cells, dtype=object)
    given = pd.Series(cells.ravel()).dropna()
    return cells.size == len(cells) and all(
        isinstance(cell, str | int) or (isinstance(cell, float) and cell.is_integer()) for cell in given
    )


def scores_among(fields: Mapping[Any, Any]) -> dict[Any, Any]:
    """The fields that hold scores: the last that has several for each row, or else all but the label."""
    label = label_field(fields) if len(fields) > 1 else None
    others = {name: cells for name, cells in fields.items() if label is None or name != label}
    wide = [name for name, cells in others.items() if any(map(_has_several, cells[:8]))]
    return {wide[-1]: others[wide[-1]]} if wide else others


def _has_several(cell: Any) -> bool:
    return isinstance(cell, Mapping | list | np.ndarray) and len(cell) > 1


def with_numbered_classes(scores: pd.DataFrame) -> pd.DataFrame:
    """A name in JSON is text. So names that are all whole numbers are taken for those numbers."""
    are_numbers = all(re.fullmatch(r"0|-?[1-9][0-9]*", name) for name in scores.columns)
    return scores.rename(columns=int) if are_numbers else scores


def sorted_keys(scores: pd.DataFrame) -> pd.DataFrame:
    """Scores from JSON objects, whose order may change between replies: by name, with "p2" before "p10"."""

    def numbered(name: str | int) -> list[Any]:
        parts: list[Any] = re.split(r"([0-9]+)", name) if isinstance(name, str) else ["", name]
        return [int(part) if at % 2 else part for at, part in enumerate(parts)]

    scores = with_numbered_classes(scores)
    return scores[sorted(scores.columns, key=numbered)]


def in_order_of(labels: tuple[Any, ...] | None, answer: Any) -> Any:
    """Scores that are named by these very labels, in their order. Only text counts, as numbers may rename."""
    is_named = labels and isinstance(answer, pd.DataFrame) and all(isinstance(label, str) for label in labels)
    return answer[list(labels)] if labels and is_named and set(answer.columns) == set(labels) else answer
