"""Every figure of the report, as values that JSON can hold. The page shows these and nothing else."""

import hashlib
import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
import tomlkit

import copista
from copista.forms import Fitted
from copista_plugins.compare.api import comparison_of
from copista_plugins.report.copy_tables import copy_tables
from copista_plugins.report.influence import influence
from copista_plugins.report.original import BudgetedOriginal
from copista_plugins.report.real_rows import RealRows, paired_with_copy
from copista_plugins.report.record import FinishedRun
from copista_plugins.report.scores import score_figures
from copista_plugins.report.slices import boundary_slice
from copista_plugins.report.validation import stability, validation
from copista_plugins.shadow.rounds import Rounds

VERSION = 1


def figures_of(
    run: FinishedRun, real: RealRows, columns: Sequence[str] | None, original: BudgetedOriginal | None
) -> dict[str, Any]:
    """All but the audit. `columns` are those of the slice."""
    changed = original.has_changed() if original else None
    # The slice takes its columns from the ranking, and what the slice leaves of the budget goes to the pairs.
    ranking = influence(run, None, np.random.default_rng(run.seed))
    varying = [column.name for column in run.space.columns if column.type != "constant"]
    columns = columns or [column["name"] for column in ranking["columns"] if column["name"] in varying][:2]
    plane = boundary_slice(run, columns, original, np.random.default_rng(run.seed)) if len(columns) == 2 else None
    return {
        "version": VERSION,
        "result": run.result,
        "scores": score_figures(run, real.answers),
        "validation": validation(real),
        "stability": stability(run, real),
        "shadow": [one.figures() for one in Rounds(run.folder).finished()],
        "size_unit": _size_unit(run.model),
        "volumes": _volumes(run.result),
        "regions": _regions(run, real),
        "slice": plane,
        "influence": influence(run, original, np.random.default_rng(run.seed)) if original else ranking,
        "description": run.model.describe() if run.model.readable else None,
        "tables": copy_tables(run, real.answers),
        "repeat": _repeat(run),
        "queries": original.spent if original else 0,
        "original_changed": changed,
    }


def _size_unit(model: copista.Model) -> str:
    kind = model.copy.form.kind if isinstance(model.copy, Fitted) else "program"
    return {"trees": "leaves", "rules": "lines", "program": "constants"}.get(kind, "parameters")


def _volumes(result: dict[str, Any]) -> list[dict[str, Any]]:
    """The share of the judging points that each side gives to each class."""
    fidelity = result["fidelity"]
    size = fidelity["size"]
    return [
        {"label": one["label"], "original": one["recall"]["size"] / size, "copy": one["precision"]["size"] / size}
        for one in (fidelity["by_class"] if size else ())
    ]


def _regions(run: FinishedRun, real: RealRows) -> list[dict[str, Any]]:
    """On the latest real rows, and on the synthetic points that judged the copy. A plain number has none."""
    if not (run.model.labels or run.model.outputs):
        return []
    entries = []
    for answers in filter(None, (real.answers, paired_with_copy(run, run.synthetic_judging))):
        found = comparison_of(answers, run.seed)
        entries.append(
            {
                "measured_on": found.fidelity.measured_on,
                "size": found.fidelity.size,
                "exact": found.fidelity.exact,
                "disagreements": len(found.differences),
                "regions": found.to_dict()["regions"],
            }
        )
    return entries


def _repeat(run: FinishedRun) -> dict[str, Any]:
    keys = inspect.signature(copista.copy).parameters
    settings = {key: value for key, value in run.result["settings"].items() if key in keys}
    with (run.folder / "model.copista").open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    config = tomlkit.dumps(_without_none({"space": "space.toml", **settings}))
    return {"config": config, "space": run.space.to_toml(), "sha256": digest}


def _without_none(value: Any) -> Any:
    """TOML has no null."""
    if isinstance(value, dict):
        return {key: _without_none(item) for key, item in value.items() if item is not None}
    return [_without_none(item) for item in value] if isinstance(value, list) else value
