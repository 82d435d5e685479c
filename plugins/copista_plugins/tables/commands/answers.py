"""`copista answers`."""

import io
from pathlib import Path

import click

from copista import read_answers
from copista_plugins.tables.writing import write_csv


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def answers(folder: Path) -> None:
    """Print the original's answers in a run's folder, as CSV.

    A row's columns come first, then its label, any scores, what it was for, and whether it was a real row.
    """
    text = io.StringIO()
    write_csv(read_answers(folder), text)
    click.echo(text.getvalue().encode(), nl=False)
