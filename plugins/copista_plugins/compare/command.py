"""`copista compare`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import copista
from copista import InputError
from copista.features import COMPONENT
from copista_plugins.compare.limits import OVER_THE_LIMIT, ErrorLimit, exceeded, limit_options
from copista_plugins.tables.writing import write_csv

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("first", type=COMPONENT)
@click.argument("second", type=COMPONENT)
@click.option("--space", type=_FILE, help="The inputs. The default is a copy's own, or the columns of --rows.")
@click.option("--budget", type=int, help="The most rows to send to each side. Without --rows, this many are drawn.")
@click.option("--rows", type=_FILE, help="A table to compare on, in place of drawn points.")
@click.option("--reference", type=COMPONENT, help="The distribution to draw from.")
@click.option("--scores/--no-scores", default=None, help="Require both sides' scores, or compare labels only.")
@click.option("--seed", type=int, help="Fixes every random choice.")
@click.option("--batch-size", type=int, help="The most rows in one call to an original.")
@limit_options
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Write the rows that differ, as CSV.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def compare(
    limits: Sequence[ErrorLimit], score_limit: float | None, out: Path | None, as_json: bool, **arguments: Any
) -> None:
    """Say how often two classifiers differ, and where.

    FIRST and SECOND are each an original (a file, or module:attribute), a saved copy, the name of a column of
    --rows that logs decisions or scores, or a run's folder, which stands for what the original said then.

    Opening a pickle (.joblib, .pkl) runs its code: use only files that you trust.

    \b
    copista compare vendor.joblib runs/loan/model.copista --budget 20000 --max-error 0.02
    copista compare decision runs/loan/model.copista --rows march.csv --max-error decline=0.05
    copista compare score runs/loan/model.copista --rows march.csv --max-score-error 0.01
    copista compare runs/loan vendor.joblib --max-error 0
    """
    if out and not out.parent.is_dir():
        raise InputError(f"out: there is no folder {out.parent}")
    if out and out.exists() and arguments["rows"] and out.samefile(arguments["rows"]):
        raise InputError(f"out: would overwrite the table {out}")
    if score_limit is not None:
        if arguments["scores"] is False:
            raise click.UsageError("give --max-score-error or --no-scores, not both")
        arguments["scores"] = True
    comparison = copista.compare(**arguments)
    failures = exceeded(comparison, limits, score_limit)
    click.echo(json.dumps({**comparison.to_dict(), "failures": failures}) if as_json else comparison)
    if out:
        try:
            with out.open("w", encoding="utf-8", newline="") as stream:
                write_csv(comparison.differences, stream)
        except OSError as error:
            raise InputError(f"cannot write {out}: {error.strerror}") from error
    if failures:
        click.echo("\n".join(f"Failed: {failure}" for failure in failures), err=True)
        raise click.exceptions.Exit(OVER_THE_LIMIT)
