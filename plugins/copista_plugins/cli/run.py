"""`copista run`."""

import json
import typing
from pathlib import Path
from typing import Any

import click

from copista import copy, features
from copista.features import COMPONENT, Faults, installed_plugins, progress_bar
from copista.plugin import Settings
from copista_plugins.cli.config import read_config
from copista_plugins.cli.dry_run import in_words
from copista_plugins.cli.hints import HAS_CONFIG

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("config", type=FILE, required=False)
@click.option(
    "--oracle", "original", type=COMPONENT, metavar="MODEL", help="The original: a file, a URL, or module:attribute."
)
@click.option("--space", type=FILE, help="The original's inputs, as `copista space` prints them.")
@click.option("--budget", type=int, help="The most rows to send to the original; a log alone needs none.")
@click.option("--out", "folder", type=click.Path(file_okay=False), help="The run's folder; it gets model.copista.")
@click.option("--seed", type=int, help="Fixes every random choice.")
@click.option("--learn-from", type=click.Choice(["labels", "scores"]), help="What of the original's answers to copy.")
@click.option("--outputs", type=COMPONENT, metavar="TABLE", help='The fields to copy: {price = "number", ...}.')
@click.option("--hypothesis", type=COMPONENT, help="The copy's family.")
@click.option("--sampler", type=COMPONENT, help="Chooses the points.")
@click.option("--loop", type=COMPONENT, help="Schedules sampling and fitting.")
@click.option("--capacity", type=COMPONENT, help="Controls the copy's complexity.")
@click.option("--reference", type=COMPONENT, help="The distribution that stands in for real traffic.")
@click.option("--objective", type=click.Choice(["overall", "balanced"]), help="Balanced: every class counts alike.")
@click.option("--rows", type=FILE, help="A table of real rows, which show where the traffic is.")
@click.option("--answers", metavar="COLUMN", help="The column of --rows that logs the original's decisions.")
@click.option("--target", type=COMPONENT, help="The exporter that the copy is meant for.")
@click.option("--test-rows", type=FILE, help="A table of real rows that only judge the copy.")
@click.option("--test-answers", metavar="COLUMN", help="The column of --test-rows that logs the original's decisions.")
@click.option("--test-labels", metavar="COLUMN", help="The column of --test-rows that holds the true labels.")
@click.option("--metric", "metrics", type=COMPONENT, multiple=True, help="A further figure. Repeatable.")
@click.option("--batch-size", type=int, help="The most rows in one call to the original.")
@click.option("--max-calls", type=int, help="The most attempts to reach the original, retries and resumes included.")
@click.option("--skip-rejected", is_flag=True, default=None, help="Leave out the rows that the original refuses.")
@click.option("--executor", metavar="ADDRESS", help="A Dask scheduler, whose workers call the original.")
@click.option("--dry-run", is_flag=True, help="Send nothing: show sample rows and the number of calls.")
@click.option("--threads", type=int, help="Cores to use.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def run(config: Path | None, as_json: bool, dry_run: bool, **flags: Any) -> None:
    """Copy an original, and say how faithful the copy is.

    CONFIG is a TOML file with the arguments of copista.copy; flags override it. A component is a name from
    `copista components`, or a TOML table of its name and settings.

    Every answer is kept in the run's folder, and the same command resumes a run that was cut short.

    Opening a pickled original (.joblib, .pkl) runs its code: use only files that you trust.

    \b
    copista run --oracle model.joblib --space space.toml --budget 100000 --out runs/loan
    copista run loan.toml --hypothesis '{name = "FAMILY", SETTING = 32}'
    """
    click.get_current_context().meta[HAS_CONFIG] = config is not None
    arguments, unknown = read_config(config) if config else ({}, [])
    arguments |= {name: value for name, value in flags.items() if value not in (None, ())}
    arguments = {"original": None, "space": None, **arguments}
    if arguments["original"] is None and "answers" in arguments:
        arguments.setdefault("budget", 0)
    settings, faults = Settings(**arguments), Faults()
    faults.add(*unknown)
    if "folder" not in arguments and not dry_run:
        faults.add("folder: is required, to keep the copy in" + (" (--out)" if config else ""))
    if faults.found or "budget" not in arguments:
        with faults.under():
            features.dry_run(settings)
        faults.raise_any()

    if dry_run:
        foreseen = features.dry_run(settings)
        sample = json.loads(foreseen["sample"].to_json(orient="records", date_format="iso", double_precision=15))
        click.echo(json.dumps({**foreseen, "sample": sample}) if as_json else in_words(foreseen))
        return
    try:
        with progress_bar() as progress:
            result = copy(**arguments, progress=progress)
    except KeyboardInterrupt:
        click.echo(f"\nThe answers so far are in {arguments['folder']}. The same command resumes.", err=True, nl=False)
        raise
    saved = Path(arguments["folder"]) / "model.copista"
    click.echo(json.dumps({**result.to_dict(), "model": str(saved)}) if as_json else f"{result}\n\nSaved as {saved}")


run.params += [
    click.Option(
        [f"--{record.name.replace('_', '-')}"],
        type=record.from_text or COMPONENT,
        multiple=typing.get_origin(record.type) is tuple,
        metavar=record.metavar,
        help=record.summary,
    )
    for plugin in installed_plugins()
    for record in plugin.settings
]
