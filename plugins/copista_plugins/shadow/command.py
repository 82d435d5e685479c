"""`copista shadow`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from copista.features import COMPONENT
from copista_plugins.compare.limits import OVER_THE_LIMIT, ErrorLimit, exceeded, limit_options
from copista_plugins.shadow import api

ORIGINAL_CHANGED, TRAFFIC_MOVED_FAR = 4, 5


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("log", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--answers",
    metavar="COLUMN",
    required=True,
    multiple=True,
    help="The column of LOG that holds the original's decisions or scores. Repeat it for each class's score.",
)
@click.option("--oracle", "original", type=COMPONENT, metavar="MODEL", help="The original, as it was given to the run.")
@click.option("--budget", type=int, help="The most rows to send to it in this round.")
@click.option("--hypothesis", type=COMPONENT, help="The family of the repaired copy. The default is the run's.")
@click.option("--batch-size", type=int, help="The most rows in one call to the original.")
@limit_options
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def shadow(
    folder: Path,
    log: Path,
    answers: Sequence[str],
    limits: Sequence[ErrorLimit],
    score_limit: float | None,
    as_json: bool,
    **arguments: Any,
) -> None:
    """Measure a run's copy on a new log, and repair it.

    FOLDER is that of a finished run. LOG is a table of real rows with the original's answers. The folder's copy is
    replaced only by a better one, and the same command finishes a round that was cut short.

    The exit status is 4 if the original has changed. Otherwise it is 3 if the copy, before its repair, exceeded a limit
    on the log; 5 if the traffic has moved far; and 0 if all is well.

    Opening a pickled original (.joblib, .pkl) runs its code: use only files that you trust.

    \b
    copista shadow runs/loan march.csv --answers decision --max-error 0.03
    copista shadow runs/loan april.csv --answers score --oracle vendor.joblib --budget 2000
    """
    outcome = api.shadow(folder, log, answers[0] if len(answers) == 1 else list(answers), **arguments)
    failures = exceeded(outcome.comparison, limits, score_limit)
    click.echo(json.dumps({**outcome.to_dict(), "failures": failures}) if as_json else outcome)
    for failure in failures:
        click.echo(f"Failed: {failure}", err=True)
    if outcome.original_changed:
        raise click.exceptions.Exit(ORIGINAL_CHANGED)
    if failures:
        raise click.exceptions.Exit(OVER_THE_LIMIT)
    if outcome.traffic == "moved far":
        raise click.exceptions.Exit(TRAFFIC_MOVED_FAR)
