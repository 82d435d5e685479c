"""`copista export`."""

import json
import tomllib
from pathlib import Path
from typing import Any

import click

import copista


@click.command()
@click.argument("copy", type=click.Path(exists=True, path_type=Path))
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--set", "settings", metavar="KEY=VALUE", multiple=True, help="A setting of the exporter. Repeatable.")
@click.option("--no-check", is_flag=True, help="Do not run the file.")
@click.option("--guess", is_flag=True, help="Make the file answer for rows that the space rules out.")
@click.option("--json", "as_json", is_flag=True, help="Print what was checked as JSON.")
def export(copy: Path, out: Path, settings: tuple[str, ...], no_check: bool, guess: bool, as_json: bool) -> None:
    """Write a saved copy as SQL, an Excel workbook, DMN, PMML, ONNX, Python or C.

    COPY is a .copista file or a run's folder, and the suffix of OUT chooses the format. The file is run where its
    runtime is at hand, and is kept only if it agrees with the copy. For the settings, see: copista components exporter

    \b
    copista export runs/loan/model.copista loan.onnx
    copista export runs/loan/model.copista loan.sql --set dialect=duckdb --set table=applications
    """
    exported = copista.load(copy).export(
        out, **{"check": not no_check, "guess": guess, **dict(map(_setting, settings))}
    )
    click.echo(json.dumps(exported.to_dict()) if as_json else exported)


def _setting(given: str) -> tuple[str, Any]:
    """The value is read as TOML if it can be, and is otherwise text."""
    key, equals, value = given.partition("=")
    if not equals or key in ("self", "path"):
        raise click.BadParameter(
            f"must be a setting and its value, as in dialect=duckdb; got {given!r}", None, None, "--set"
        )
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value
