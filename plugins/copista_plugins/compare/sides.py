"""What can be compared: an original, a copy, or logged decisions."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import attrs
import numpy as np
import pandas as pd

from copista import InputError, Model, OracleError, Result, load
from copista.features import UnknownComponentError, checked_labels, spelling, suggestion
from copista.plugin import Array, Oracle, resolve


@attrs.frozen(eq=False)
class Original:
    name: str
    oracle: Oracle


@attrs.frozen(eq=False)
class Copied:
    name: str
    model: Model


@attrs.frozen(eq=False)
class Log:
    """Decisions that are known already, one for each row of the table."""

    name: str
    labels: Array


Side: TypeAlias = Original | Copied | Log


def as_copy(given: Any) -> Copied | None:
    if isinstance(given, str | os.PathLike) and Path(given).suffix.lower() == ".copista":
        return Copied(os.fspath(given), load(given))
    model = given.model if isinstance(given, Result) else given
    return Copied("the copy", model) if isinstance(model, Model) else None


def side_of(given: Any, table: pd.DataFrame | None) -> Log | Original:
    name = os.fspath(given) if isinstance(given, str | os.PathLike) else ""
    if table is not None and isinstance(given, str) and given in table:
        return _log(name, table[given], table)
    if isinstance(given, list | tuple | np.ndarray | pd.Series):
        return _log(str(getattr(given, "name", None) or "the log"), given, table)
    try:
        return Original(name or "the original", resolve("oracle", given))
    except UnknownComponentError:
        if isinstance(given, str):
            near = suggestion(given, map(str, table.columns)) if table is not None else ""
            raise InputError(
                f'"{given}" is no model file, no module:attribute, and no column of the rows.{near}'
            ) from None
        raise


def _log(name: str, given: Any, table: pd.DataFrame | None) -> Log:
    if table is None:
        raise InputError("logged decisions need rows, the table that they belong to")
    labels = np.array(given, dtype=object)
    if labels.shape not in ((len(table),), (len(table), 1)):
        raise InputError(f"needs one label for each of {len(table):,} rows; got an array of shape {labels.shape}")
    labels = labels.ravel()
    present = labels[~pd.isna(labels)]
    try:
        checked_labels(present, len(present), "the log")
    except OracleError as error:
        raise InputError(str(error)) from None
    return Log(name, labels)


def respelled(logged: Array, labels: Collection[Any]) -> Array:
    """A log in the other side's spelling: a file holds 1 as "1" or "1.0", and True as "true"."""
    known = {spelling(label): label for label in labels}
    positions, distinct = pd.factorize(logged)
    matched = [next((known[way] for way in _spellings(cell, labels) if way in known), cell) for cell in distinct]
    return np.array(matched, dtype=object)[positions]


def _spellings(cell: Any, labels: Iterable[Any]) -> list[str]:
    ways = [spelling(cell)]
    if not any(isinstance(label, str) for label in labels):
        with suppress(ValueError):
            ways.append(spelling(float(cell)))
    if all(isinstance(label, bool | np.bool_) for label in labels):
        ways.append({"0": "false", "1": "true"}.get(ways[-1], ""))
    return ways
