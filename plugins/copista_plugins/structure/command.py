"""`copista cases`."""

import io
from pathlib import Path

import click
import pandas as pd

import copista
from copista_plugins.tables.writing import write_csv


@click.command()
@click.argument("copy", type=click.Path(exists=True, path_type=Path))
def cases(copy: Path) -> None:
    """Print the test cases of a recovered rule list, tree, card, linear model or formula, as CSV.

    COPY is a .copista file or a run's folder. Each condition has two rows, which differ in one column and got different
    answers from the original, and each cell of a formula's tables has one row.
    A row's own columns come first, then its label, its pair's number and the condition.

    \b
    copista cases runs/loan > cases.csv
    """
    model = copista.load(copy)
    evidence = getattr(model.copy, "details", {}).get("evidence")
    if not evidence:
        raise copista.InputError(
            f"{copy} has no test cases, since it is not a recovered rule list, tree, card, linear model or formula. "
            "A run looks for those when no sampler, loop or hypothesis is chosen."
        )
    names = model.space.names
    rows = [
        [*(row[name] for name in names), label, number, pair["condition"]]
        for number, pair in enumerate(evidence["pairs"], 1)
        for row, label in zip(pair["rows"], pair["labels"], strict=True)
    ]
    header = [*names, *(_unused(name, names) for name in ("label", "pair", "condition"))]
    text = io.StringIO()
    write_csv(pd.DataFrame(rows, columns=header, dtype=object), text)
    click.echo(text.getvalue().encode(), nl=False)


def _unused(name: str, taken: list[str]) -> str:
    while name in taken:
        name += "_"
    return name
