"""The arguments of an audit, checked before any query."""

import importlib.util
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd

from copista import InputError, Model, Space
from copista.features import Faults, RunFolder, as_space, checked_settings
from copista.plugin import Array, setting
from copista_plugins.compare.arguments import original_side
from copista_plugins.compare.logs import is_log, read_log, respelled
from copista_plugins.compare.rows import absent_columns
from copista_plugins.compare.sides import CopySide, LogSide, OriginalSide
from copista_plugins.compare.table import Table
from copista_plugins.compare.words import listed


@attrs.frozen(kw_only=True)
class Options:
    """The settings of an audit that can be checked each by itself."""

    protected: tuple[str, ...] = ()
    budget: int | None = setting(None, help="the most rows to send to the original", least=100)
    seed: int = setting(0, help="fixes every random choice", least=0)
    batch_size: int | None = setting(None, help="the most rows in one call", least=1)


@attrs.frozen(kw_only=True, eq=False)
class AuditPlan:
    """What is to be audited, with every default chosen."""

    options: Options
    original: OriginalSide | LogSide | None
    model: Model
    inputs: Space
    """The columns that the original receives."""
    space: Space
    """The `inputs`, followed by the protected columns that they lack."""
    table: pd.DataFrame
    truth: LogSide | None
    positive: Any


def plan_audit(
    *, original: Any, copy: Any, space: Any, rows: Any, labels: Any, positive: Any, settings: Mapping[str, Any]
) -> AuditPlan:
    """From the arguments of `copista.audit`. `settings` has those of `Options`, with None for a default."""
    if not importlib.util.find_spec("fairlearn"):
        raise InputError('an audit needs an extra. Install it with: pip install "copista[audit]"')
    options = checked_settings(Options, {name: value for name, value in settings.items() if value is not None})
    faults = Faults()
    with faults.under("copy"):
        copied, inputs = _copy_and_space(copy)
    with faults.under("space"):
        stated = None if space is None else as_space(space)
    if rows is None:
        faults.add("rows: are required, since synthetic points cannot show a proxy")
    faults.raise_any()

    model, inputs = copied.model, stated or inputs
    with faults.under("rows"):
        table = Table.of(rows, inputs)
        table = attrs.evolve(table, frame=table.frame.set_axis([str(name) for name in table.frame.columns], axis=1))
    faults.raise_any()
    side = truth = None
    with faults.under("original"):
        side = None if original is None else _original(original, table, copied)
    with faults.under("labels"):
        truth = None if labels is None else _truth(labels, table, copied)
    with faults.under("positive"):
        positive = _positive(positive, model)
    protected = tuple(dict.fromkeys(options.protected or model.provenance["settings"]["exclude"]))
    if not protected:
        faults.add("protected: is required, as this copy excluded no column")
    for name in protected:
        with faults.under("protected"):
            table.check_has(name)
    if absent := absent_columns(inputs, [copied, side] if side else [copied]):
        faults.add(f"space: give one that has {listed(absent)}, or the run's folder as the copy")
    faults.raise_any()

    frame, whole = table.frame, inputs
    if beyond := [name for name in protected if name not in inputs.names]:
        frame = frame.assign(**dict(table.typed(beyond).items()))  # type: ignore[arg-type]
        derived = {name: text for name, text in inputs.derived.items() if name not in beyond}
        whole = Space(inputs.columns + _described(frame[beyond]).columns, inputs.constraints, derived=derived)
    return AuditPlan(
        options=attrs.evolve(options, protected=protected),
        original=side,
        model=model,
        inputs=inputs,
        space=whole,
        table=frame,
        truth=truth,
        positive=positive,
    )


def _copy_and_space(given: Any) -> tuple[CopySide, Space]:
    """The copy, with the widest space that it knows of."""
    folder = Path(given) if isinstance(given, str | os.PathLike) and Path(given).is_dir() else None
    if not (copied := CopySide.of(folder / "model.copista" if folder else given)):
        raise InputError(f"must be a copy, a .copista file or a run's folder; got {given!r:.80}")
    if not copied.model.labels:
        raise InputError(
            "gives a plain number, and an audit compares how often each group gets a decision. Copy the original "
            "with a threshold, which turns the number into decisions."
        )
    return copied, RunFolder(folder).space if folder else copied.model.space


def _original(given: Any, table: Table, copied: CopySide) -> OriginalSide | LogSide:
    if not is_log(given, table):
        return original_side(given, table)
    log = read_log(given, table, copied)
    if log.labels is not None:
        _check_names(log.labels, copied.model)
    return log


def _truth(given: Any, table: Table, copied: CopySide) -> LogSide:
    truth = attrs.evolve(read_log(given, table, copied), name="labels")
    if truth.labels is None:
        raise InputError(f"must be the copy's classes, {copied.model.classes_.tolist()!r:.200}; got other numbers")
    _check_names(truth.labels, copied.model)
    return truth


def _described(table: pd.DataFrame) -> Space:
    """Every value is kept. A summary would take a column of many levels for an identifier, and drop it."""
    columns = {}
    for name, cells in table.items():
        column: dict[str, Any] = {"type": "categorical", "levels": sorted(cells.dropna().unique(), key=str) or [""]}
        if cells.dtype.kind in "iufM" and cells.nunique() > 1:
            column = {"type": "date" if cells.dtype.kind == "M" else "real", "min": cells.min(), "max": cells.max()}
        columns[str(name)] = {**column, "missing": float(cells.isna().mean())}
    return Space.from_dict(columns)


def _check_names(labels: Array, model: Model) -> None:
    """Labels that are named in another way would make every figure wrong."""
    found = set(respelled(labels[~pd.isna(labels)], model.labels))
    if not found & set(model.labels):
        shown = sorted(found, key=str)
        raise InputError(f"none of {shown!r:.100} is among the copy's classes, {model.classes_.tolist()!r:.200}")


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
