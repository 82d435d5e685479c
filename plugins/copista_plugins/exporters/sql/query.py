"""A copy as one SELECT: read the row, score each class, and choose the label."""

from collections.abc import Sequence

import numpy as np

from copista import InputError
from copista.forms import Linear, Trees
from copista.plugin import Export
from copista_plugins.exporters.features import Number
from copista_plugins.exporters.sql import joins
from copista_plugins.exporters.sql.cases import Cases
from copista_plugins.exporters.sql.dialects import DIALECTS, ROW, Dialect, identifier
from copista_plugins.exporters.sql.reading import Reading
from copista_plugins.exporters.trees import decided
from copista_plugins.exporters.values import typed_labels, unused

_GROUP = 40  # operands at one level: SQLite allows a depth of 1,000, and 127 arguments
_MOST_VALUES = 1600  # in one SELECT, for PostgreSQL


def query(export: Export, dialect: Dialect, table: str) -> str:
    model, form = export.model, export.model.fitted.form
    reading, labels = Reading(model, dialect), [dialect.literal(label) for label in typed_labels(model)]
    names, stages = [f"score_{code}" for code in range(len(labels))], []
    whens = "".join(f" WHEN {name} THEN {label}" for name, label in zip(names, labels, strict=True))
    label = f"CASE {_grouped(names, ', ', dialect.greatest)}{whens} END"
    heading = unused("prediction", {name.lower() for name in model.space.names})
    table = f"{identifier(table)} AS {ROW}"
    if len(labels) == 1:
        label = labels[0]
    elif isinstance(form, Trees) and dialect is DIALECTS["duckdb"] and joins.suits(form):
        return joins.joined(decided(form), export.raw_thresholds(), reading, names, f"{label} AS {heading}", table)
    elif isinstance(form, Trees) and len(form.roots) == 1:
        cases, chosen = Cases(form, export.raw_thresholds(), reading), decided(form).values.argmax(axis=1)
        (label,) = cases.expressions(form.roots.tolist(), chosen, lambda code: labels[int(code)])
    else:
        assert isinstance(form, Linear | Trees)
        terms = _tree_terms(export, form, reading) if isinstance(form, Trees) else _linear_terms(form, reading)
        sums = [_score(bias, own, dialect) for bias, own in zip(form.bias.tolist(), terms, strict=True)]
        stages.append([f"{total} AS {name}" for total, name in zip(sums, names, strict=True)])
    if len(reading.selected) > _MOST_VALUES:
        raise InputError(f"this copy reads over {_MOST_VALUES:,} values, too many for SQL. Export to .onnx, .py or .c.")
    if reading.selected:
        stages.append([f"{expression} AS {name}" for expression, name in reading.selected.items()])
    return _select(dialect, label, heading, stages, table)


def _select(dialect: Dialect, label: str, heading: str, stages: Sequence[Sequence[str]], table: str) -> str:
    """Each stage selects from the next. None of their columns reaches the result."""
    if dialect is DIALECTS["duckdb"]:
        # It would turn a subquery for each row into a join, and lose the order. So the row rides along as a struct.
        inner = table
        for stage in reversed(stages):
            inner = "(\n  SELECT\n    " + ",\n    ".join([ROW, *stage]) + f"\n  FROM {inner}\n)"
        return f"SELECT {ROW}.*, {label} AS {heading}\nFROM {inner};\n"
    # The offset keeps the planner from copying a stage's expressions to each place where they are used.
    inner, fence = "", "LIMIT -1 OFFSET 0" if dialect is DIALECTS["sqlite"] else "OFFSET 0"
    for stage in reversed(stages):
        inner = "\n  FROM (SELECT\n    " + ",\n    ".join(stage) + f"{inner}\n  {fence}) AS stage"
    return f"SELECT {ROW}.*, (\n  SELECT {label}{inner}\n) AS {heading}\nFROM {table};\n"


def _linear_terms(form: Linear, reading: Reading) -> list[list[str]]:
    terms: list[list[str]] = [[] for _ in form.bias]
    for step in reading.steps:
        if isinstance(step, Number):
            weights, number = form.weights[step.start], reading.dialect.number
            for code in np.flatnonzero(weights):
                value = reading.in_own_units(step, reading.column(step.source))
                weight = reading.dialect.score(float(weights[code]) / step.block.scale)
                terms[code].append(f"({value} - {number(step.block.shift)}) * {weight}")
        else:
            points = step.rows @ form.weights[step.start : step.start + step.rows.shape[1]].astype(float)
            for code in np.flatnonzero(points.any(axis=0)):
                terms[code].append(reading.looked_up(step, reading.column(step.source), points[:, code]))
    return terms


def _tree_terms(export: Export, trees: Trees, reading: Reading) -> list[list[str]]:
    cases, score = Cases(trees, export.raw_thresholds(), reading), reading.dialect.score
    terms: list[list[str]] = [[] for _ in trees.bias]
    for at, results in enumerate(trees.values.T):
        for first, term in zip(trees.outputs, cases.expressions(trees.roots.tolist(), results, score), strict=True):
            if term != score(0):
                terms[first + at].append(term)
    return terms


def _score(bias: float, terms: Sequence[str], dialect: Dialect) -> str:
    total = f"CAST({dialect.number(bias)} AS DOUBLE PRECISION)"
    return f"{total} + " + _grouped(terms, "\n      + ") if terms else total


def _grouped(operands: Sequence[str], separator: str, function: str = "") -> str:
    """The operands in parentheses, nested so that none holds many."""
    groups = [operands[at : at + _GROUP] for at in range(0, len(operands), _GROUP)]
    joined = [f"{function if len(group) > 1 else ''}({separator.join(group)})" for group in groups]
    return joined[0] if len(joined) == 1 else _grouped(joined, separator, function)
