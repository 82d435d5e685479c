"""`copista compare`."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import copista
from copista import InputError
from copista.features import COMPONENT, FILE, quoted, spelling
from copista_plugins.compare.comparison import rate_in_words
from copista_plugins.tables.writing import write_csv

OVER_THE_LIMIT = 3


class _Limit(click.ParamType[tuple[str | None, float]]):
    name = "[label=]share"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> tuple[str | None, float]:
        label, equals, share = str(value).rpartition("=")
        with suppress(ValueError):
            if 0 <= float(share) <= 1:
                return (label if equals else None), float(share)
        raise click.BadParameter(f"must be a share from 0 to 1, such as 0.02 or decline=0.05; got {value!r}")


@click.command()
@click.argument("first", type=COMPONENT)
@click.argument("second", type=COMPONENT)
@click.option("--space", type=FILE, help="The inputs. The default is a copy's own, or the columns of --rows.")
@click.option("--budget", type=int, help="The most rows to send to each side. Without --rows, this many are drawn.")
@click.option("--rows", type=FILE, help="A table to compare on, in place of drawn points.")
@click.option("--reference", type=COMPONENT, help="The distribution to draw from.")
@click.option("--seed", type=int, help="Fixes every random choice.")
@click.option("--batch-size", type=int, help="The most rows in one call to an original.")
@click.option(
    "--max-error",
    "limits",
    type=_Limit(),
    multiple=True,
    help=f"Exit with status {OVER_THE_LIMIT} if the 95% bound on the disagreement is above this share: overall, or "
    "on the rows to which FIRST gave a label. With 0, if any row differs. Repeatable.",
)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Write the rows that differ, as CSV.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def compare(limits: tuple[tuple[str | None, float], ...], out: Path | None, as_json: bool, **arguments: Any) -> None:
    """Say how often two classifiers differ, and where.

    FIRST and SECOND are each an original (a file, or module:attribute), a saved copy, the name of a column of
    --rows that logs decisions, or a run's folder, which stands for what the original said then.

    Opening a pickle (.joblib, .pkl) runs its code: use only files that you trust.

    \b
    copista compare vendor.joblib runs/loan/model.copista --budget 20000 --max-error 0.02
    copista compare decision runs/loan/model.copista --rows march.csv --max-error decline=0.05
    copista compare runs/loan vendor.joblib --max-error 0
    """
    if out and not out.parent.is_dir():
        raise InputError(f"out: there is no folder {out.parent}")
    if out and out.exists() and arguments["rows"] and out.samefile(arguments["rows"]):
        raise InputError(f"out: would overwrite the table {out}")
    comparison = copista.compare(**arguments)
    failures = [failure for label, share in limits if (failure := _failure(comparison, label, share))]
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


def _failure(comparison: copista.Comparison, written: str | None, share: float) -> str | None:
    classes, first = comparison.fidelity.classes, comparison.names[0]
    label = (
        written if written is None else {spelling(label): label for label in classes}.get(spelling(written), written)
    )
    if comparison.within(share, label):
        return None
    error = comparison._error(label)
    if not error.size:
        return f"{first} gave {quoted(label)} to no row. The labels seen are {', '.join(map(quoted, classes))}."
    rows = "" if label is None else f" where {first} says {quoted(label)}"
    advice = " Only the bound is over it: more rows could settle it." if error.value <= share else ""
    return f"the disagreement{rows} is {rate_in_words(error)}, and the limit is {share * 100:g}%.{advice}"
