"""`copista bench`."""

import importlib.util
from pathlib import Path

import click
import joblib
import pandas as pd
from rich.console import Console
from rich.progress import track

from copista.features import locked_folder
from copista_plugins.bench import summary
from copista_plugins.bench.grid import Grid
from copista_plugins.bench.spec import read_spec
from copista_plugins.bench.workers import workers_for
from copista_plugins.tables.writing import write_csv

_FOLDER = click.Path(file_okay=False, path_type=Path)
_RESULTS = ("cells.csv", "curves.csv", "ranks.csv", "curves.svg", "failures.txt")


@click.command()
@click.argument("spec", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--out", type=_FOLDER, help="The folder for results and cache. The default is runs/ and the spec's name.")
@click.option("--tables", type=_FOLDER, help="The folder of your own tables, in place of the spec's.")
@click.option("--workers", type=click.IntRange(1), help="Local processes; 1 is this one. The default fills the cores.")
@click.option("--executor", metavar="ADDRESS", help="A Dask scheduler, whose workers run the cells.")
@click.option("--dry-run", is_flag=True, help="Check the spec and count the cells, but run none.")
def bench(
    spec: Path, out: Path | None, tables: Path | None, workers: int | None, executor: str | None, dry_run: bool
) -> None:
    """Compare methods over problems, originals, budgets and seeds.

    SPEC is a TOML file. Finished cells are cached, so the same command resumes a bench, and runs again only what an
    edit has changed. The cache holds pickles: use only a folder that you trust. The exit status is 1 if a cell failed.

    \b
    copista bench samplers.toml
    copista bench paper.toml --tables uci --executor tcp://scheduler:8786
    """
    if workers and executor:
        raise click.UsageError("give --workers or --executor, not both")
    out = out or Path("runs", spec.stem)
    read = read_spec(spec, tables)
    grid = Grid(read, out)
    lacking = len(grid.lacking)
    click.echo(f"{len(grid):,} cells: {len(grid) - lacking:,} cached, {lacking:,} to run.")
    if dry_run:
        return
    console = Console(stderr=True)
    with (
        locked_folder(out / "cache", "bench"),
        workers_for(workers or max(joblib.cpu_count() // read.keys.threads, 1), executor) as pool,
    ):
        for name in _RESULTS:
            (out / name).unlink(missing_ok=True)
        try:
            for cell in track(grid.run(pool), "cells", lacking, console=console, disable=not console.is_terminal):
                if failure := grid.failures.get(cell):
                    click.echo(f"Failed: {cell}: {failure.cause}", err=True)
        finally:
            _write(grid.table(), out / "cells.csv")
        _summarise(grid.table(), out)
        if grid.failures:
            traces = "\n".join(f"{cell}\n{failure.trace}" for cell, failure in grid.failures.items())
            (out / "failures.txt").write_text(traces, encoding="utf-8")
            raise click.ClickException(f"{len(grid.failures):,} of the cells failed. See {out / 'failures.txt'}")


def _summarise(cells: pd.DataFrame, out: Path) -> None:
    _write(curves := summary.curves(cells), out / "curves.csv")
    _write(ranks := summary.ranks(cells), out / "ranks.csv")
    click.echo(f"\n{ranks.to_string(index=False, na_rep='', float_format='{:.3g}'.format)}\n")
    click.echo(f'Errors are on real test rows. Wins, losses and p are against "{cells["method"][0]}". Saved in {out}')
    if importlib.util.find_spec("matplotlib"):
        from copista_plugins.bench.plot import draw_curves  # it needs the extra

        draw_curves(curves, out / "curves.svg")
    else:
        click.echo('To draw the curves too: pip install "copista[report]"')


def _write(table: pd.DataFrame, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        write_csv(table.round(6), stream)
