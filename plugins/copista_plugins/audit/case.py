"""The arguments of an audit, checked before any query."""

import importlib.util
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from copista import InputError, Model, Space
from copista.features import Faults, RunFolder, as_space, quoted, structure, suggestion
from copista.plugin import Array, setting
from copista_plugins.compare.ground import absent_columns, table_of
from copista_plugins.compare.sides import Copied, Log, Original, _log, as_copy, respelled, side_of
from copista_plugins.tables.reading import read_table


@attrs.frozen(kw_only=True)
class _Options:
    protected: tuple[str, ...] = ()
    budget: int | None = setting(None, help="the most rows to send to the original", least=100)
    seed: int = setting(0, help="fixes every random choice", least=0)
    batch_size: int | None = setting(None, help="the most rows in one call", least=1)


@attrs.frozen(kw_only=True, eq=False)
class Case(_Options):
    original: Original | Log | None
    model: Model
    space: Space
    """It has the copy's columns and the protected ones."""
    inputs: list[str]
    """Those of its columns that the original receives."""
    table: pd.DataFrame
    truth: Log | None
    positive: Any

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """From the arguments of `copista.audit`, where None stands for the default."""
        if not importlib.util.find_spec("fairlearn"):
            raise InputError('an audit needs an extra. Install it with: pip install "copista[audit]"')
        given = {name: value for name, value in arguments.items() if value is not None}
        options = structure(_Options, {name: given[name] for name in attrs.fields_dict(_Options) if name in given})
        faults = Faults()
        with faults.under("copy"):
            copied, whole = _copy(given.get("copy"))
        with faults.under("space"):
            stated = as_space(given["space"]) if "space" in given else None
        if "rows" not in given:
            faults.add("rows: are required, since synthetic points cannot show a proxy")
        faults.raise_any()

        model, space, original, truth = copied.model, stated or whole, None, None
        with faults.under("rows"):
            table = table_of(given["rows"], space, ())
        faults.raise_any()
        with faults.under("original"):
            original = side_of(given["original"], table) if "original" in given else None
            if isinstance(original, Log):
                _check_names(original.labels, model)
        with faults.under("labels"):
            truth = _truth(given["labels"], table, model) if "labels" in given else None
        with faults.under("positive"):
            positive = _positive(given.get("positive"), model)
        protected = tuple(dict.fromkeys(options.protected or model.provenance["settings"]["exclude"]))
        if not protected:
            faults.add("protected: is required, as this copy excluded no column")
        for name in protected:
            if name not in table:
                faults.add(f'protected: the rows have no column "{name}".{suggestion(name, map(str, table.columns))}')
        if absent := absent_columns(space, [copied, original] if original else [copied]):
            faults.add(f"space: give one that has {', '.join(map(quoted, absent))}, or the run's folder as the copy")
        faults.raise_any()

        settings = attrs.asdict(options)
        settings.update(protected=protected, positive=positive, inputs=space.names)
        if beyond := [name for name in protected if name not in space.names]:
            if isinstance(given["rows"], str | os.PathLike):  # as numbers, where that is what they are
                table[beyond] = read_table(given["rows"])[beyond]
            space = attrs.evolve(space, columns=space.columns + _described(table[beyond]).columns)
        return cls(**settings, original=original, model=model, space=space, table=table, truth=truth)


def _copy(given: Any) -> tuple[Copied, Space]:
    """With the widest space that it knows of."""
    folder = Path(given) if isinstance(given, str | os.PathLike) and Path(given).is_dir() else None
    if not (copied := as_copy(folder / "model.copista" if folder else given)):
        raise InputError(f"must be a copy, a .copista file or a run's folder; got {given!r:.80}")
    return copied, RunFolder(folder).space if folder else copied.model.space


def _described(table: pd.DataFrame) -> Space:
    """Every value is kept. A summary would take a column of many levels for an identifier, and drop it."""
    columns = {}
    for name, cells in table.items():
        column: dict[str, Any] = {"type": "categorical", "levels": sorted(cells.dropna().unique(), key=str) or [""]}
        if cells.dtype.kind in "iufM" and cells.nunique() > 1:
            column = {"type": "date" if cells.dtype.kind == "M" else "real", "min": cells.min(), "max": cells.max()}
        columns[str(name)] = {**column, "missing": float(cells.isna().mean())}
    return Space.from_dict(columns)


def _truth(given: Any, table: pd.DataFrame, model: Model) -> Log:
    if isinstance(given, str) and given not in table:
        raise InputError(f'the rows have no column "{given}".{suggestion(given, map(str, table.columns))}')
    truth = _log("labels", table[given] if isinstance(given, str) else given, table)
    _check_names(truth.labels, model)
    return truth


def _check_names(labels: Array, model: Model) -> None:
    """Labels that are named in another way would make every figure wrong."""
    found = set(respelled(labels[~pd.isna(labels)], model.labels))
    if not found & set(model.labels):
        listed = sorted(found, key=str)
        raise InputError(f"none of {listed!r:.100} is among the copy's classes, {model.classes_.tolist()!r:.200}")


def _positive(given: Any, model: Model) -> Any:
    classes = model.classes_.tolist()
    if given is None and len(classes) > 2:
        raise InputError(f"is required with more than two classes: one of {classes!r:.200}")
    if given is None:
        return classes[-1]
    if isinstance(given, str | int | float | np.generic):
        label = given if given in classes else respelled(np.array([given], dtype=object), classes)[0]
        if label in classes:
            return classes[classes.index(label)]
    raise InputError(f"must be one of the copy's classes, {classes!r:.200}; got {given!r:.80}")
