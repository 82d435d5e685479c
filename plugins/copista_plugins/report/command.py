"""`copista report`."""

import json
from pathlib import Path
from typing import Any

import click

import copista
from copista.features import COMPONENT

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), help="The file to write. The default is FOLDER/report.html.")
@click.option("--columns", nargs=2, metavar="X Y", help="The columns of the slice.")
@click.option("--rows", type=_FILE, help="A table of real rows, for the validator's tables and the audit.")
@click.option("--answers", metavar="COLUMN", help="The column of --rows that logs the original's decisions or scores.")
@click.option("--outcomes", metavar="COLUMN", help="The column of --rows that has 1 for a bad outcome, and 0 for good.")
@click.option("--labels", metavar="COLUMN", help="The column of --rows that holds the true labels, for the audit.")
@click.option("--protected", metavar="COLUMN", multiple=True, help="Repeatable. The default is what the copy excluded.")
@click.option("--positive", metavar="LABEL", help="What counts as selected. The default is the later of two labels.")
@click.option("--oracle", "original", type=COMPONENT, metavar="MODEL", help="The original, to confirm figures on.")
@click.option("--budget", type=int, help="The most rows to send to it.")
@click.option("--batch-size", type=int, help="The most rows in one call to it.")
@click.option("--json", "as_json", is_flag=True, help="Print the report's figures as JSON.")
def report(folder: Path, out: Path | None, as_json: bool, **arguments: Any) -> None:
    """Write a run's report, as one HTML file that needs no network.

    FOLDER is that of a finished run. No query is spent, unless --oracle and --budget are given: the original then
    confirms each column's influence and direction, and draws its own side of the slice.

    \b
    copista report runs/loan
    copista report runs/loan --rows march.csv --answers score --outcomes defaulted
    copista report runs/loan --oracle model.joblib --budget 10000
    """
    out = out or folder / "report.html"
    figures = copista.report(folder, out, **arguments)
    click.echo(json.dumps(figures) if as_json else f"Saved as {out}. It took {figures['queries']:,} queries.")
