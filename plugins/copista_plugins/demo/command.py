"""`copista demo`."""

import json
from pathlib import Path

import click

import copista
from copista.features import progress_bar
from copista_plugins.demo.original import trained_original


@click.command()
@click.option("--budget", default=20_000, show_default=True, help="The most rows to send to the original.")
@click.option("--out", "folder", type=click.Path(file_okay=False, path_type=Path), help="Keep the run in this folder.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def demo(budget: int, folder: Path | None, as_json: bool) -> None:
    """Train a model on a real table, then copy it from its labels alone."""
    story, original, rows, test_rows, test_labels = trained_original()
    if not as_json:
        click.echo(f"{story}\nThe copier gets a summary of each column, and {budget:,} labels. It sees no row.\n")
    with progress_bar() as progress:
        result = copista.copy(
            original,
            copista.Space.from_table(rows),
            budget=budget,
            seed=0,
            test_rows=test_rows,
            test_labels=test_labels,
            metrics=["accuracy"],
            folder=folder,
            progress=progress,
        )
    click.echo(json.dumps(result.to_dict()) if as_json else result)
