"""`copista space`."""

import json
from pathlib import Path

import click

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("table", type=_FILE, required=False)
@click.option("--drop", metavar="COLUMN", multiple=True, help="Leave a column out, such as the label. Repeatable.")
@click.option("--keep", metavar="COLUMN", multiple=True, help="Describe a column that looks personal. Repeatable.")
@click.option("--input", "inputs", metavar="NAME=CELL", multiple=True, help="An input cell of a workbook. Repeatable.")
@click.option("--dictionary", type=_FILE, help="Read a data dictionary, with one row for each column, and no table.")
@click.option("--template", is_flag=True, help="Print a data dictionary to fill in, as CSV.")
@click.option("--json", "as_json", is_flag=True, help="Print the columns as JSON.")
def space(
    table: Path | None,
    drop: tuple[str, ...],
    keep: tuple[str, ...],
    inputs: tuple[str, ...],
    dictionary: Path | None,
    template: bool,
    as_json: bool,
) -> None:
    """Describe the original's inputs, as TOML.

    TABLE is a CSV (plain or gzipped), Parquet or xlsx file of rows such as the original takes. Each column's
    quantiles or level frequencies are kept, but no rows, and no value of a column of identifiers.

    It may also be an original that declares its inputs: a PMML file, or a workbook whose input cells have validation
    rules. A range or a list of levels that it does not declare is left for you to fill in.

    \b
    copista space loans.csv --drop defaulted > space.toml
    copista space rater.xlsx > space.toml
    copista space --template > dictionary.csv
    copista space --dictionary dictionary.csv > space.toml
    """
    if (table is not None) + (dictionary is not None) + template != 1:
        raise click.UsageError("Give one of TABLE, --dictionary FILE and --template.")
    if keep and table is None:
        raise click.UsageError("--keep applies only to a TABLE.")
    if template and (drop or as_json):
        raise click.UsageError("--template takes no other option.")

    from copista import Space
    from copista_plugins.tables.describe import dictionary as dictionaries
    from copista_plugins.tables.describe.drafts import declared_columns, draft_text, lacking_keys
    from copista_plugins.tables.reading import read_table

    if table is not None and (draft := declared_columns(table, inputs, drop)):
        if lacking := [name for name, column in draft.items() if lacking_keys(column)]:
            click.echo(f"Fill in what {table.name} does not declare, for: {', '.join(lacking)}", err=True)
            click.echo(
                json.dumps({"columns": draft}, default=str) if as_json else draft_text(draft).encode(), nl=as_json
            )
            return
        described = Space.from_dict(draft)
    elif table is not None:
        described = Space.from_table(read_table(table, drop=drop), keep=keep)
    elif dictionary is not None:
        described = Space.from_dict(dictionaries.read_dictionary(dictionary, drop=drop))
    else:
        click.echo(dictionaries.template(), nl=False)
        return
    if as_json:
        click.echo(json.dumps(described.to_dict(), default=lambda date: date.isoformat()))
    else:
        # As bytes, because TOML is UTF-8 whatever the terminal's encoding is.
        click.echo(described.to_toml().encode(), nl=False)
