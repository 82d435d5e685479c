"""Every figure of the report, as values that JSON can hold. The page shows these and nothing else."""

import hashlib
import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
import tomlkit

import copista
from copista_plugins.report.influence import influence
from copista_plugins.report.record import Record
from copista_plugins.report.slices import boundary_slice
from copista_plugins.report.witness import Witness

VERSION = 1


def figures_of(record: Record, columns: Sequence[str] | None, witness: Witness | None) -> dict[str, Any]:
    seed = record.result["settings"]["seed"]
    changed = witness.has_changed() if witness else None
    # The slice takes its columns from the ranking, and what the slice leaves of the budget goes to the pairs.
    ranking = influence(record, None, np.random.default_rng(seed))
    varying = [column.name for column in record.space.columns if column.type != "constant"]
    columns = columns or [column["name"] for column in ranking["columns"] if column["name"] in varying][:2]
    plane = boundary_slice(record, columns, witness, np.random.default_rng(seed)) if len(columns) == 2 else None
    return {
        "version": VERSION,
        "result": record.result,
        "volumes": _volumes(record.result),
        "regions": _regions(record, seed),
        "slice": plane,
        "influence": influence(record, witness, np.random.default_rng(seed)) if witness else ranking,
        "description": record.model.describe() if record.model.readable else None,
        "repeat": _repeat(record),
        "queries": witness.spent if witness else 0,
        "original_changed": changed,
    }


def _volumes(result: dict[str, Any]) -> list[dict[str, Any]]:
    """The share of the judging points that each side gives to each class."""
    fidelity = result["fidelity"]
    size = fidelity["size"]
    return [
        {"label": one["label"], "original": one["recall"]["size"] / size, "copy": one["precision"]["size"] / size}
        for one in (fidelity["by_class"] if size else ())
    ]


def _regions(record: Record, seed: int) -> list[dict[str, Any]]:
    """For real rows and for synthetic points, where the folder holds answers that judged the copy."""
    compared, real = [], record.result["real_fidelity"]
    if (judged := record.judging_rows) is not None:
        labels, rows = record.answers.label[judged].rename("the original"), record.rows[judged]
        found = copista.compare(labels, record.model, record.space, rows=rows, seed=seed)
        compared.append((found, real["measured_on"]))
    if record.has_judging_points:
        found = copista.compare(record.folder, record.model, seed=seed)
        compared.append((found, record.result["fidelity"]["measured_on"]))
    return [
        {
            "measured_on": measured_on,
            "size": found.fidelity.size,
            "exact": found.fidelity.exact,
            "disagreements": len(found.differences),
            "regions": found.to_dict()["regions"],
        }
        for found, measured_on in compared
    ]


def _repeat(record: Record) -> dict[str, Any]:
    keys = inspect.signature(copista.copy).parameters
    settings = {key: value for key, value in record.result["settings"].items() if key in keys}
    with (record.folder / "model.copista").open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    config = tomlkit.dumps(_without_none({"space": "space.toml", **settings}))
    return {"config": config, "space": record.space.to_toml(), "sha256": digest}


def _without_none(value: Any) -> Any:
    """TOML has no null."""
    if isinstance(value, dict):
        return {key: _without_none(item) for key, item in value.items() if item is not None}
    return [_without_none(item) for item in value] if isinstance(value, list) else value
