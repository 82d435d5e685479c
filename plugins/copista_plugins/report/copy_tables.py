"""The copy as tables. Beside each line stand its evidence, and the real rows that it decided."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from copista import Model
from copista.features import same_numbers
from copista.forms import Rules, Trees
from copista.plugin import Array, Points
from copista.programs import Apply, Evaluator, Expansion, Programmed
from copista_plugins.compare.answers import PairedAnswers
from copista_plugins.readable.text.calculation import Calculation, Line
from copista_plugins.readable.text.subject import Subject
from copista_plugins.report.record import FinishedRun
from copista_plugins.tabulating import as_cards

_MOST_LEAVES = 300


def copy_tables(run: FinishedRun, real: PairedAnswers | None) -> list[dict[str, Any]]:
    """There are none for a copy that is one ensemble, one network or one linear model."""
    if (calculation := _calculation(model := run.model)) is None:
        return []
    cases = run.result["details"].get("evidence", {}).get("pairs", [])
    asked = [row for case in cases for row in case["rows"]]
    tested = model.space.encode(pd.DataFrame(asked, columns=model.space.names, dtype=object))
    rows, agree = tested[:0], np.empty(0, dtype=bool)
    if real:
        columns = [real.rows.space.names.index(name) for name in model.space.names]
        rows, agree = real.rows.points[~real.undecided][:, columns], _agreement(real)[~real.undecided]
    tables = []
    for name, lines in calculation.blocks():
        deciding, of_tests = _deciding(lines, rows), _deciding(lines, tested)
        entries = [
            {
                "when": line.words,
                "value": line.value,
                "tests": int(np.sum(of_tests == at)),
                "edges": list(_edges(cases, of_tests == at, of_tests > at)),
                "rows": int(np.sum(deciding == at)) if real else None,
                "agree": int(np.sum(agree[deciding == at])) if real else None,
            }
            for at, line in enumerate(lines)
        ]
        tables.append({"name": name, "lines": entries})
    return tables


def _calculation(model: Model) -> Calculation | None:
    if isinstance(model.copy, Programmed):
        return Calculation(Subject(model.copy, model.space, model.labels))
    if not model.readable:
        return None
    program = as_cards(model.program, model.space, model.labels)
    forms = [node.form for node in program.nodes if isinstance(node, Apply)]
    if not all(isinstance(form, Rules | Trees) and form.size <= _MOST_LEAVES for form in forms):
        return None
    return Calculation(Subject(Programmed(Expansion.of_program(program)), model.space, model.labels))


def _agreement(real: PairedAnswers) -> Array:
    """In the label or, for a plain number, in the number to nine digits."""
    first, second = real.first, real.second
    if first.labels is None and first.scores is not None and second.scores is not None:
        return np.asarray(same_numbers(first.scores, second.scores).all(axis=1))
    return np.asarray(first.labels == second.labels)


def _deciding(lines: Sequence[Line], points: Points) -> Array:
    """For each point, the first line that holds, or the number of lines if none does."""
    conditions = [line.condition for line in lines if line.condition is not None]
    return np.asarray(np.column_stack([Evaluator(conditions)(points), np.ones(len(points))]).argmax(axis=1))


def _edges(cases: Sequence[Mapping[str, Any]], is_inside: Array, is_later: Array) -> Iterator[dict[str, Any]]:
    """The pairs of which this line takes one row, and leaves the other to a later line."""
    start = 0
    for case in cases:
        inside, later = (mask[start : start + len(case["rows"])] for mask in (is_inside, is_later))
        start += len(case["rows"])
        if len(inside) == 2 and inside.sum() == later.sum() == 1 and (column := case.get("column")):
            values = [row[column] for row in case["rows"]]
            yield {"column": column, "inside": values[inside.argmax()], "outside": values[later.argmax()]}
