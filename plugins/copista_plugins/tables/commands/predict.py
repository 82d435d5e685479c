"""`copista predict`."""

import io
import json
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

import copista
from copista.plugin import Array
from copista_plugins.tables.reading import read_table
from copista_plugins.tables.writing import write_csv

LABEL = "prediction"


@click.command()
@click.argument("copy", type=click.Path(exists=True, path_type=Path))
@click.argument("table", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--reasons",
    metavar="N",
    type=click.IntRange(1, 100),
    help="Add the N columns that pushed each row most towards its label. These are the copy's reasons.",
)
@click.option(
    "--guess", is_flag=True, help="Also answer rows with an unlisted level, or with a value that must not be missing."
)
@click.option("--json", "as_json", is_flag=True, help='Print {"predictions": [...]}, with any "scores" and "reasons".')
def predict(copy: Path, table: Path, reasons: int | None, guess: bool, as_json: bool) -> None:
    """Label the rows of a table with a saved copy.

    COPY is a .copista file or a run's folder, and TABLE a CSV (plain or gzipped), Parquet or xlsx file. Columns are
    matched by name. The table is printed as CSV, with the label in a last column called "prediction". A copy that was
    made from scores prints its scores before that column, and a copy of several outputs prints a column for each.

    A row that the space rules out gets no decision: its cells are left empty, and a warning says how many there were.
    """
    if reasons and not hasattr(copista, "top_reasons"):
        raise copista.InputError('--reasons needs the plugin "readable", which is not installed or is disabled')
    model = copista.load(copy)
    rows = read_table(table, model.space)
    decided = np.ones(len(rows), dtype=bool) if guess else _decided(model, rows)
    answers = _answers(model, rows[decided], guess)
    scores = _scores(model, rows[decided], guess)
    ranked = copista.top_reasons(model, rows[decided], reasons, guess=guess) if reasons else None

    if as_json:
        lists = _as_json(model, answers, scores, ranked)
        click.echo(json.dumps({key: _spread(values, decided).tolist() for key, values in lists.items()}))
        return
    added = _score_columns(model, scores)
    if ranked is not None:
        added |= {str(name): column.tolist() for name, column in ranked.items()}
    for name, cells in answers.items():
        added[name] = [json.dumps(cell, ensure_ascii=False) if isinstance(cell, list) else cell for cell in cells]
    if not decided.all():
        added = {name: _spread(values, decided) for name, values in added.items()}
    text = io.StringIO()
    write_csv(_with_columns(_with_whole_numbers(rows, model.space), added), text)
    click.echo(text.getvalue().encode(), nl=False)


def _decided(model: copista.Model, rows: pd.DataFrame) -> Array:
    """Whether each row gets a decision. A warning names those that do not."""
    decided = ~model.ruled_out(rows)
    if not decided.all():
        try:
            model.predict(rows)
        except copista.InputError as refusal:
            causes, _ = str(refusal).rsplit("\n", 1)  # its last line is advice for Python
            warnings.warn(f"{causes} To get a guess for them, add --guess.", copista.CopistaWarning, stacklevel=1)
    return decided


def _spread(values: Iterable[Any], decided: Array) -> Array:
    """A cell for every row, with None where there is no decision."""
    cells = np.full(len(decided), None, dtype=object)
    cells[decided] = np.fromiter(values, dtype=object)
    return cells


def _answers(model: copista.Model, rows: pd.DataFrame, guess: bool) -> dict[str, list[Any]]:
    predicted = model.predict(rows, guess=guess)
    if not model.outputs:
        return {LABEL: predicted.tolist()}
    return {name: cells.astype(object).where(cells.notna(), None).tolist() for name, cells in predicted.items()}


def _scores(model: copista.Model, rows: pd.DataFrame, guess: bool) -> Array | None:
    """None for a copy made from labels, and for a copy of a plain number, whose score is its prediction."""
    if model.learned_from == "labels" or not model.labels:
        return None
    # `predict` has already warned of the rows that lie outside the space.
    with warnings.catch_warnings(action="ignore", category=copista.CopistaWarning):
        return model.predict_scores(rows, guess=guess)


def _as_json(
    model: copista.Model, answers: dict[str, list[Any]], scores: Array | None, ranked: pd.DataFrame | None
) -> dict[str, list[Any]]:
    records = [dict(zip(answers, cells, strict=True)) for cells in zip(*answers.values(), strict=True)]
    output = {"predictions": records if model.outputs else answers[LABEL]}
    if scores is not None:
        output["scores"] = scores.tolist()
    if ranked is not None:
        output["reasons"] = [[name for name in names if name is not None] for names in ranked.to_numpy()]
    return output


def _score_columns(model: copista.Model, scores: Array | None) -> dict[str, Any]:
    if scores is None:
        return {}
    if scores.ndim == 1:
        return {"score": scores}
    # Where the labels are bands of one score, they do not name the columns.
    names = model.labels if len(model.labels) == scores.shape[1] else range(scores.shape[1])
    return {f"score_{name}": column for name, column in zip(names, scores.T, strict=True)}


def _with_whole_numbers(rows: pd.DataFrame, space: copista.Space) -> pd.DataFrame:
    """One missing value makes floats of a column of whole numbers, and 3 would be printed as 3.0."""
    rows = rows.copy(deep=False)
    for column in space.columns:
        if column.type == "integer" and rows[column.name].dtype.kind == "f":
            rows[column.name] = rows[column.name].convert_dtypes()
    return rows


def _with_columns(rows: pd.DataFrame, added: dict[str, Any]) -> pd.DataFrame:
    """The rows and then the added columns. One whose name is taken gets a number: prediction_2, prediction_3."""
    renamed: dict[str, Any] = {}
    for name, cells in added.items():
        heading, repeat = name, 1
        while heading in rows or heading in renamed:
            repeat += 1
            heading = f"{name}_{repeat}"
        renamed[heading] = cells
    return pd.concat([rows, pd.DataFrame(renamed, rows.index)], axis=1)
