"""`copista predict`."""

import io
import json
from pathlib import Path

import click

from copista.features import FILE, FILE_OR_FOLDER

LABEL = "prediction"


@click.command()
@click.argument("copy", type=FILE_OR_FOLDER)
@click.argument("table", type=FILE)
@click.option("--json", "as_json", is_flag=True, help='Print {"predictions": [...]}, one label for each row.')
def predict(copy: Path, table: Path, as_json: bool) -> None:
    """Label the rows of a table with a saved copy.

    COPY is a .copista file or a run's folder, and TABLE a CSV (plain or gzipped), Parquet or xlsx file. Columns are
    matched by name. The table is printed as CSV, with the label in a last column called "prediction".
    """
    import copista
    from copista_plugins.tables.reading import read_table
    from copista_plugins.tables.writing import write_csv

    model = copista.load(copy)
    rows = read_table(table, model.space)
    labels = model.predict(rows)
    if as_json:
        click.echo(json.dumps({"predictions": labels.tolist()}))
        return

    # One missing value makes floats of a column of whole numbers, and 3 would be printed as 3.0.
    for name, column in model.space.to_dict().items():
        if column["type"] == "integer" and name in rows and rows[name].dtype.kind == "f":
            rows[name] = rows[name].convert_dtypes()
    heading, repeat = LABEL, 1
    while heading in rows:
        repeat += 1
        heading = f"{LABEL}_{repeat}"
    text = io.StringIO()
    write_csv(rows.assign(**{heading: labels}), text)
    click.echo(text.getvalue().encode(), nl=False)
