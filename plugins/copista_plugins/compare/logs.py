"""Read a log of answers, and tell whether it holds labels or scores."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from copista import InputError, OracleError
from copista.features import canonical_text, checked_labels, logged_fields
from copista.plugin import Array
from copista_plugins.compare.sides import (
    CopySide,
    LogSide,
    OriginalSide,
    Side,
    copies_scores,
    model_of,
    outputs_of,
    rule_of,
)
from copista_plugins.compare.table import Table, as_numbers

_MOST_FRACTIONAL_LABELS = 20  # classes in a file can be named "1.5"


def is_log(given: Any, table: Table | None) -> bool:
    """Whether this is a list of answers, or names the table's columns that hold them."""
    if isinstance(given, str):
        return table is not None and _listed(given, table)[0] in table.frame
    return isinstance(given, list | tuple) or (hasattr(given, "__array__") and not hasattr(given, "predict"))


def read_log(given: Any, table: Table | None, other: Side | None, wants_scores: bool = False) -> LogSide:
    """The answers for the table's rows. `other` is the side that they are compared with, unless that is a log too."""
    if table is None:
        raise InputError("logged decisions need rows, the table that they belong to")
    columns = _column_names(given, table)
    if outputs := outputs_of([other] if other else []):
        if columns and len(columns) != len(outputs):
            raise InputError(f"needs the column of each output, in this order: {', '.join(outputs)}")
        return LogSide("the log", logged_fields(table.frame, list(columns) or given, outputs), None, columns)
    name = ", ".join(columns) or str(getattr(given, "name", None) or "the log")
    cells = np.array(table.frame[list(columns)] if columns else given, dtype=object)
    if cells.ndim not in (1, 2) or len(cells) != len(table):
        raise InputError(f"needs one label for each of {len(table):,} rows; got an array of shape {cells.shape}")
    cells = cells[:, None] if cells.ndim == 1 else cells

    numbers = None
    if cells.shape[1] > 1 or _may_be_scores(cells[:, 0], other):
        numbers = as_numbers(table.typed(columns) if columns else cells)
        if numbers is None and (wants_scores or (other and copies_scores(other))):
            _refuse_stray_text(cells)
    if numbers is not None and (wants_scores or _are_scores(cells, numbers, other)):
        _check_scores(numbers, other)
        return LogSide(name, None, numbers, columns)
    if cells.shape[1] > 1:
        raise InputError("several columns of answers are scores, one for each class, so they must hold only numbers")
    return LogSide(name, checked_log_labels(cells[:, 0]), None, columns)


def checked_log_labels(labels: Array) -> Array:
    """The labels, of which any may be missing. It raises `InputError` if one cannot be a label."""
    present = labels[~pd.isna(labels)]
    try:
        checked_labels(present, len(present), "the log")
    except OracleError as error:
        raise InputError(str(error)) from None
    return labels


def respelled(logged: Array, labels: Collection[Any]) -> Array:
    """A log in the other side's spelling: a file holds 1 as "1" or "1.0", and True as "true"."""
    known = {canonical_text(label): label for label in labels}
    positions, distinct = pd.factorize(logged)
    matched = [next((known[way] for way in _spellings(cell, labels) if way in known), cell) for cell in distinct]
    return np.array(matched, dtype=object)[positions]


def _spellings(cell: Any, labels: Iterable[Any]) -> list[str]:
    ways = [canonical_text(cell)]
    if not any(isinstance(label, str) for label in labels):
        with suppress(ValueError):
            ways.append(canonical_text(float(cell)))
    if all(isinstance(label, bool | np.bool_) for label in labels):
        ways.append({"0": "false", "1": "true"}.get(ways[-1], ""))
    return ways


def _listed(given: str, table: Table) -> tuple[str, ...]:
    """On the command line, several columns are one text with commas."""
    names = tuple(map(str.strip, given.split(",")))
    return names if given not in table.frame and all(name in table.frame for name in names) else (given,)


def _column_names(given: Any, table: Table) -> tuple[str, ...]:
    if isinstance(given, str):
        for name in (names := _listed(given, table)):
            table.check_has(name)
        return names
    is_list_of_text = isinstance(given, list | tuple) and all(isinstance(name, str) for name in given)
    if not is_list_of_text or len(given) == len(table) or not any(name in table.frame for name in given):
        return ()
    for name in given:
        table.check_has(name)
    return tuple(given)


def _may_be_scores(cells: Array, other: Side | None) -> bool:
    """Whether the cells have digits, and are not simply the other side's labels."""
    present = cells[~pd.isna(cells)]
    if not any(sign.isdigit() for cell in present[:100] for sign in str(cell)):
        return False
    model = other and model_of(other)
    return not model or not model.labels or not set(respelled(present, model.labels)) <= set(model.labels)


def _are_scores(cells: Array, numbers: Array, other: Side | None) -> bool:
    if numbers.shape[1] > 1 or (other and copies_scores(other)):
        return True
    if isinstance(other, OriginalSide) and not other.oracle.offers_scores:
        return False
    if isinstance(other, CopySide) and not rule_of(other):
        return False
    distinct = np.unique(numbers[np.isfinite(numbers)])
    is_text = any(isinstance(cell, str) for cell in cells.flat)
    return bool(np.any(distinct % 1)) and (not is_text or len(distinct) > _MOST_FRACTIONAL_LABELS)


def _refuse_stray_text(cells: Array) -> None:
    """One word among the scores must not turn them all into labels."""
    is_word = np.array([isinstance(cell, str) and not any(map(str.isdigit, cell)) for cell in cells.flat])
    if 0 < is_word.mean() < 0.5:
        at = int(is_word.argmax())
        raise InputError(
            f"row {at // cells.shape[1] + 1:,} has {cells.flat[at]!r:.80} among the scores. A score must be a number, "
            "or else be left empty."
        )


def _check_scores(scores: Array, other: Side | None) -> None:
    if len(infinite := np.flatnonzero(np.isinf(scores).any(axis=1))):
        raise InputError(f"a score must be finite, and that of row {infinite[0] + 1:,} is not")
    model = other and model_of(other)
    outside = scores[(scores < 0) | (scores > 1)]
    if model and model.provenance.get("probabilities") and len(outside):
        raise InputError(
            f"the copy's scores are probabilities, from 0 to 1, and the log has {outside[0]:g}. "
            "Give the log's scores on the same scale, or give its decisions."
        )
