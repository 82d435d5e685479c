"""`copista audit`."""

import json
from pathlib import Path
from typing import Any

import click

import copista
from copista.features import COMPONENT

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("copy", type=click.Path(exists=True, path_type=Path))
@click.argument("rows", type=_FILE)
@click.option(
    "--oracle", "original", type=COMPONENT, metavar="MODEL", help="The original, or the column that logs its decisions."
)
@click.option("--space", type=_FILE, help="The original's inputs. A run's folder has them.")
@click.option("--labels", metavar="COLUMN", help="The column that holds the true labels.")
@click.option("--protected", metavar="COLUMN", multiple=True, help="Repeatable. The default is what the copy excluded.")
@click.option("--positive", metavar="LABEL", help="What counts as selected. The default is the later of two labels.")
@click.option("--budget", type=int, help="The most rows to send to the original.")
@click.option("--seed", type=int, default=0, help="Fixes every random choice.")
@click.option("--batch-size", type=int, help="The most rows in one call to the original.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def audit(as_json: bool, **arguments: Any) -> None:
    """Find proxies for protected columns, and say how each group is treated.

    COPY is a saved copy or a run's folder. ROWS is a table of real rows that has the protected columns. Each row costs
    the original one query, and one more for each protected column.

    Opening a pickled original (.joblib, .pkl) runs its code: use only files that you trust.

    \b
    copista audit runs/loan march.csv --oracle model.joblib --labels outcome --positive approve
    copista audit loan.copista march.csv --oracle decision --protected gender
    """
    found = copista.audit(**arguments)
    click.echo(json.dumps(found.to_dict()) if as_json else found)
