"""A copy as one SELECT: read the row, work out the form's outputs, and choose the prediction."""

from collections.abc import Sequence

import numpy as np

from copista import InputError, Model
from copista.forms import Linear, Rules, Trees
from copista.plugin import Export
from copista_plugins.exporters.features import Number
from copista_plugins.exporters.scoring import Scoring, output_count
from copista_plugins.exporters.sql import joins, link
from copista_plugins.exporters.sql.cases import Cases
from copista_plugins.exporters.sql.dialects import DUCKDB, ROW, Dialect, grouped, identifier
from copista_plugins.exporters.sql.reading import Reading
from copista_plugins.exporters.sql.stages import Stage, chained, select
from copista_plugins.exporters.trees import decided
from copista_plugins.exporters.values import typed_labels, unused

_MOST_VALUES = 1600  # in one SELECT, for PostgreSQL


def query(export: Export, dialect: Dialect, table_name: str) -> str:
    """The text of the query."""
    model, form = export.model, export.model.fitted.form
    reading, has_scores = Reading(model, dialect), Scoring.of(model) is not None
    table = f"{identifier(table_name)} AS {ROW}"
    outputs = [f"output_{at}" for at in range(output_count(model))]
    stages, results = _after_outputs(model, dialect, outputs)

    if isinstance(form, Trees) and dialect is DUCKDB and joins.suits(form):
        joined = joins.subquery(form if has_scores else decided(form), export.raw_thresholds(), reading, outputs, table)
        return chained(joined, [ROW, "id"], stages, results) + " ORDER BY id;\n"

    if not has_scores and (label := _label_without_sums(export, reading)):
        results = dict.fromkeys(results, label)
    else:
        stages.insert(0, Stage("copista_outputs", dict(zip(outputs, _sums(export, reading), strict=True))))

    if len(reading.selected) + len(reading.derived) > _MOST_VALUES:
        raise InputError(f"this copy reads over {_MOST_VALUES:,} values, too many for SQL. Export to .onnx, .py or .c.")
    values = Stage("copista_values", {name: expression for expression, name in reading.selected.items()})
    derived = Stage("copista_derived", {name: expression for expression, name in reading.derived.items()}, True)
    return select(dialect, [values, derived, *stages], results, table)


def _after_outputs(model: Model, dialect: Dialect, outputs: Sequence[str]) -> tuple[list[Stage], dict[str, str]]:
    """The stages that follow the form's outputs, and the expression for each column that the query adds."""
    heading = unused("prediction", {name.lower() for name in model.space.names})
    labels = [dialect.literal(label) for label in typed_labels(model)]
    if (scoring := Scoring.of(model)) is None:
        return [], {heading: link.highest(dialect, outputs, labels)}
    stages, scores = link.linked(dialect, scoring, outputs)
    if not scoring.decides:
        return stages, {heading: scores[0]}
    results = dict(zip(scoring.headings(model), scores, strict=True))
    return stages, results | {heading: link.label_of(dialect, scoring, scores, labels)}


def _label_without_sums(export: Export, reading: Reading) -> str | None:
    """The label as one CASE, for a rule list or a single tree. Other forms have none."""
    form = export.model.fitted.form
    labels = [reading.dialect.literal(label) for label in typed_labels(export.model)]
    if len(labels) == 1:
        return labels[0]
    if isinstance(form, Rules):
        return Cases(export, reading).of_rules(form, labels)
    if isinstance(form, Trees) and len(form.roots) == 1:
        chosen = decided(form).values.argmax(axis=1)
        return Cases(export, reading).of_trees(form, chosen, lambda code: labels[int(code)])[0]
    return None


def _sums(export: Export, reading: Reading) -> list[str]:
    """An expression for each of the form's outputs."""
    form = export.model.fitted.form
    assert isinstance(form, Linear | Trees)
    terms = _tree_terms(export, form, reading) if isinstance(form, Trees) else _linear_terms(form, reading)
    starts = [f"CAST({reading.dialect.number(bias)} AS DOUBLE PRECISION)" for bias in form.bias.tolist()]
    return [
        f"{start} + " + grouped(own, "\n      + ") if own else start for start, own in zip(starts, terms, strict=True)
    ]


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
    cases = Cases(export, reading)
    # A single tree has no sum to blur its last bit, which may decide on which side of a threshold a score lies.
    written = reading.dialect.number if len(trees.roots) == 1 else reading.dialect.score
    terms: list[list[str]] = [[] for _ in trees.bias]
    for at, results in enumerate(trees.values.T):
        for first, term in zip(trees.outputs, cases.of_trees(trees, results, written), strict=True):
            if term != written(0):
                terms[first + at].append(term)
    return terms
