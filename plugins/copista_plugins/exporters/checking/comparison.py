"""When what a file gives counts as the same as what the copy gives."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from copista import CopistaError, Model
from copista.features import canonical_text
from copista.forms import Form, Trees
from copista.plugin import Array, Export, Exporter, Points, Trial, TrialResult, name_of
from copista.programs import Cell, Evaluator, Output, Part, Program, nodes_of, rewritten
from copista_plugins.exporters.checking import rows

TOLERANCE = 1e-4
"""The share of their size by which an opaque form's scores may be off. docs/exports.md has the details."""

_LAST_DIGITS = 1e-9  # the share by which any other number may be off
_FINEST_POINT = 2.0**-14  # a scorecard's point is a power of two, and its cut-off lies at half of one
_NO_LABEL = -1.0


def check_file(exporter: Exporter, draft: Export, model: Model, path: Path) -> dict[str, Any]:
    """Raise a `CopistaError` unless the draft agrees with `model`, and otherwise give the figures for `Exported`.

    `path` is the name by which the user knows the file.
    """
    space, edges = model.space, rows.edge_points(model)
    drawn = np.concatenate([rows.fresh_points(model), edges])
    columns = {column.name: rows.cells(column, drawn[:, at]) for at, column in enumerate(space.columns)}
    result = exporter.run(Trial(draft.model, draft.path, columns))

    frame = pd.DataFrame(columns, dtype=object)
    points, outputs = space.encode(frame), model.program.outputs
    expected = _expected(model, points)
    expected[np.zeros(len(points), bool) if draft.guess else model.ruled_out(frame)] = np.nan
    is_number = np.array([output.type == "number" for output in outputs for _ in output.values])
    try:
        given = _given(model, result, len(points))
        if (wrong := _wrong_rows(model.program, points, given, expected, is_number)).any():
            row = int(wrong.argmax())
            example = {name: cells[row] for name, cells in columns.items()}
            raise _DisagreementError(
                f"disagreed with the copy on {wrong.sum():,} of {len(wrong):,} rows. It gave "
                f"{_shown(outputs, given[row]):.200}, not {_shown(outputs, expected[row]):.200}, for {example!r:.400}"
            )
    except _DisagreementError as fault:
        raise CopistaError(
            f"{path} was not written, because in {result.runtime} it {fault}. "
            f'That is a fault in the exporter "{name_of(exporter)}".'
        ) from None
    errors = np.nan_to_num(np.abs(given - expected))
    return {
        "runtime": result.runtime,
        "rows": len(points),
        "edge_rows": len(edges),
        "ties": int(errors[:, ~is_number].any(axis=1).sum()),
        "score_error": float(errors[:, is_number].max()) if is_number.any() else None,
    }


class _DisagreementError(Exception):
    """Its message completes "the file ..."."""


def _expected(model: Model, points: Points) -> Array:
    """A column for each value of each output. The label is the one that `predict` gives."""
    values = np.hstack(list(model.program.evaluate(points).values()))
    if model.labels and not model.outputs:
        values[:, -1] = np.where(np.isnan(values[:, -1]), np.nan, model.copy.predict(points))
    return values


def _given(model: Model, result: TrialResult, count: int) -> Array:
    """The same columns, from what the file gave."""
    if len(result.labels) != count:
        raise _DisagreementError(f"gave {len(result.labels):,} labels for {count:,} rows")
    outputs = model.program.outputs
    if model.outputs:
        return np.hstack([_values(output, [row[output.name] for row in result.labels]) for output in outputs])
    prediction = _values(outputs[-1], result.labels)
    if len(outputs) == 2:
        return np.hstack([_values(outputs[0], result.scores, count), prediction])
    if result.scores is not None and not np.allclose(_values(outputs[0], result.scores), prediction, equal_nan=True):
        raise _DisagreementError("gave a score that is not its prediction")
    return prediction


def _values(output: Output, answers: Any, count: int | None = None) -> Array:
    count, width = count or len(answers), len(output.values)
    if output.type == "number":
        try:
            return np.array(pd.DataFrame(answers).astype("Float64").to_numpy(float, na_value=np.nan)).reshape(
                count, width
            )
        except (TypeError, ValueError):
            raise _DisagreementError(f"did not give {width} score(s) for each of {count:,} rows") from None
    # A format with one type for a column gives labels of mixed types as text.
    codes = {canonical_text(label): code for code, label in enumerate(output.labels) if not isinstance(label, str)}
    codes |= {label: code for code, label in enumerate(output.labels)}
    values = np.full((count, width), np.nan)
    for row, answer in enumerate(answers):
        if not isinstance(answer, list) and pd.isna(answer):
            continue
        if output.type == "label":
            values[row] = codes.get(answer, _NO_LABEL)
        else:
            members = answer if isinstance(answer, list) else filter(None, map(str.strip, answer.split(";")))
            own = [codes.get(member, _NO_LABEL) for member in members]
            values[row] = _NO_LABEL if _NO_LABEL in own else np.isin(range(width), own)
    return values


def _wrong_rows(program: Program, points: Points, given: Array, expected: Array, is_number: Array) -> Array:
    """A row is right if the copy gives the same, or would if one score of an opaque form were a little different."""
    values = [value for output in program.outputs for value in output.values]
    parts = list(dict.fromkeys(node for node in nodes_of(values) if isinstance(node, Part)))
    parts = [part for part in parts if not _is_exact(part.apply.form)]
    size = np.maximum(np.abs(expected), np.abs(np.nan_to_num(expected)).mean(axis=0))
    allowed = np.nan_to_num(size) * is_number * (TOLERANCE if parts else _LAST_DIGITS)

    def is_right(rows: Array, values: Array) -> Array:
        return np.asarray((np.abs(given[rows] - values) <= allowed[rows]) | (np.isnan(given[rows]) & np.isnan(values)))

    wrong = ~is_right(np.arange(len(given)), expected)
    if not parts or not wrong.any():
        return np.asarray(wrong.any(axis=1))
    cells = {part: Cell(at) for at, part in enumerate(parts, points.shape[1])}
    from_scores = Evaluator(rewritten(values, lambda node: cells.get(node, node) if isinstance(node, Part) else node))
    doubtful = np.flatnonzero(wrong.any(axis=1) & ~np.isnan(expected).all(axis=1))
    for scores in _nudged(Evaluator(parts)(points), doubtful):
        wrong[doubtful] &= ~is_right(doubtful, from_scores(np.hstack([points[doubtful], scores])))
    return np.asarray(wrong.any(axis=1))


def _nudged(scores: Array, rows: Array) -> Iterator[Array]:
    sizes = TOLERANCE * np.maximum(np.abs(scores[rows]), np.nanmean(np.abs(scores)))
    for unit in np.eye(scores.shape[1]):
        yield from (scores[rows] + unit * sizes, scores[rows] - unit * sizes)


def _is_exact(form: Form) -> bool:
    """One tree, or whole points as in a scorecard: no order of adding can change such a score."""
    if not isinstance(form, Trees):
        return form.kind == "rules"
    return len(form.roots) == 1 or not np.any(np.append(form.values[form.left < 0], form.bias) % _FINEST_POINT)


def _shown(outputs: Sequence[Output], row: Array) -> str:
    shown: list[Any] = []
    for output, own in zip(outputs, np.split(row, np.cumsum([len(one.values) for one in outputs])), strict=False):
        if np.isnan(own).any():
            shown.append(None)
        elif output.type == "label":
            shown.append((*output.labels, "what is no label")[int(own[0])])
        else:
            shown.append(own.squeeze().tolist())
    return ", ".join(map(repr, shown))
