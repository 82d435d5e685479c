"""Read a table's file as a frame."""

import importlib.util
import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from copista import InputError
from copista.features import suggestion
from copista_plugins.tables.declared import Spec, declared_names, read_declared
from copista_plugins.tables.delimited import read_delimited
from copista_plugins.tables.grid import Grid, as_text, check_width
from copista_plugins.tables.header import names_found
from copista_plugins.tables.inferred import infer_columns
from copista_plugins.tables.layout import find_table
from copista_plugins.tables.workbook import read_sheets

if TYPE_CHECKING:
    from copista import Space

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = (".parquet", ".pq")


def read_table(
    path: str | os.PathLike[str], space: "Space | None" = None, *, drop: Collection[str] = ()
) -> pd.DataFrame:
    """Read a CSV (plain or gzipped), Parquet or xlsx table, without the columns in `drop`.

    With no space, columns are typed as pandas.read_csv types them. With one, its columns are read by their declared
    types and take its spelling of their names, and other columns stay as they were written.
    """
    path = Path(path)
    specs = space.to_dict() if space is not None else {}
    if path.suffix.lower() in PARQUET:
        return _read_parquet(path, specs, drop)
    grid = read_grid(path, list(specs))
    grid = replace(grid, cells=_select(grid.cells, grid.source, specs, drop))
    return (read_declared(grid, specs) if specs else infer_columns(grid)).reset_index(drop=True)


def read_grid(path: Path, expected: Collection[str]) -> Grid:
    """The table in a text file or a workbook, as text. The expected column names help to find it."""
    if is_workbook := path.suffix.lower() in WORKBOOKS:
        _require("python_calamine", path)
    try:
        grids = read_sheets(path) if is_workbook else [read_delimited(path)]
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if not grids:
        raise InputError(f"{path} is empty.")

    matches = [int(names_found(grid, expected).max()) if len(grids) > 1 else 0 for grid in grids]
    rivals = [grid for grid, count in zip(grids, matches, strict=True) if count == max(matches)]
    chosen = max(rivals, key=lambda grid: grid.cells.size)
    if any(grid is not chosen and min(grid.cells.shape) > 1 for grid in rivals):
        chosen.note("read this sheet because it is the largest. To read another, save it as a file of its own.")
    return find_table(chosen, expected)


def _require(module: str, path: Path) -> None:
    if importlib.util.find_spec(module) is None:
        raise InputError(f'reading {path} needs an extra. Install it with: pip install "copista[tables]"')


def check_dropped(source: str, names: Collection[str], drop: Collection[str]) -> None:
    """Raise `InputError` if a column that is to be dropped is not among the names."""
    if absent := [name for name in drop if name not in names]:
        raise InputError.of([f'{source} has no column "{name}" to drop.{suggestion(name, names)}' for name in absent])


def _select(frame: pd.DataFrame, source: str, specs: Mapping[str, Spec], drop: Collection[str]) -> pd.DataFrame:
    names = [str(name) for name in frame.columns]
    check_dropped(source, names, drop)
    return frame.set_axis(names, axis=1).drop(columns=list(drop)).rename(columns=declared_names(names, list(specs)))


def _read_parquet(path: Path, specs: Mapping[str, Spec], drop: Collection[str]) -> pd.DataFrame:
    _require("pyarrow", path)
    try:
        frame = pd.read_parquet(path)
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from None
    check_width(str(path), frame.shape[1])
    # A named index is usually the identifier that a prediction has to be matched to, and seldom an input.
    keep_index = bool(specs) and all(name is not None and name not in frame for name in frame.index.names)
    frame = _select(frame.reset_index(drop=not keep_index), str(path), specs, drop)

    text = [name for name in specs if name in frame and pd.api.types.infer_dtype(frame[name]) == "string"]
    cells = as_text(frame[text]).set_axis(pd.RangeIndex(1, len(frame) + 1))
    # A null is missing even where the empty text is a level.
    read = read_declared(Grid(str(path), cells.fillna("")), specs).mask(cells.isna())
    frame[text] = read.reset_index(drop=True)
    return frame
