"""The rows on which two sides are compared: drawn from a space, or taken from a table."""

import os
import warnings
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from copista import CopistaWarning, InputError, Model, Space
from copista.features import Generators, build_reference, sendable_rows
from copista.plugin import Array, Points, Reference
from copista_plugins.compare.sides import Copied, Log, Original, Side
from copista_plugins.tables.reading import PARQUET, read_grid, read_table


@attrs.frozen(kw_only=True, eq=False)
class Ground:
    space: Space
    points: Points
    frame: pd.DataFrame
    """The rows as an original receives them."""
    table: pd.DataFrame
    """The rows as the user knows them, other columns included."""
    index: Array
    """The position of each in the table that was given, and so in a log."""
    measured_on: str
    exact: bool = False

    @classmethod
    def drawn(cls, space: Space, reference: Reference, budget: int, generators: Generators) -> Self:
        if exact := space.count <= budget:
            points = space._listing()
            where = f"all {len(points):,} possible rows, each counted once"
        else:
            distribution = build_reference(reference, space, generators)
            # A role of its own, so that the seed of a run does not draw the points that its copy has met.
            points = space.snap(distribution.draw(budget, generators("comparing")))
            where = f"fresh synthetic points drawn {distribution.description}"
        frame, index = space.decode(points), np.arange(len(points))
        return cls(space=space, points=points, frame=frame, table=frame, index=index, measured_on=where, exact=exact)

    @classmethod
    def of_table(
        cls, table: pd.DataFrame, space: Space | None, sides: Sequence[Side], most: int | None, rng: np.random.Generator
    ) -> Self:
        index = np.arange(len(table))
        for log in (side for side in sides if isinstance(side, Log)):
            if (absent := pd.isna(log.labels[index])).any():
                message = f"{absent.sum():,} of {len(index):,} rows were left out: {log.name} has no decision for them."
                warnings.warn(message, CopistaWarning, stacklevel=3)
                index = index[~absent]
        if not len(index):
            raise InputError("rows: there is no row to compare on")
        asks_original = any(isinstance(side, Original) for side in sides)
        if space and asks_original:
            index = index[sendable_rows(space, table.iloc[index])]
        where = "rows of the table"
        if most is not None and most < len(index):
            index, where = np.sort(rng.choice(index, most, replace=False)), f"{where}, drawn from {len(index):,}"
        table = table.iloc[index]
        if space:
            points = space.encode(table)
            frame = space.decode(points) if asks_original else table
        else:
            frame = table.drop(columns=[side.name for side in sides if isinstance(side, Log)], errors="ignore")
            with warnings.catch_warnings(action="ignore", category=CopistaWarning):  # advice on making a copy
                space = Space.from_table(frame)
            points = space.encode(frame)
        return cls(space=space, points=points, frame=frame, table=table, index=index, measured_on=where)


def space_of(copies: Sequence[Model]) -> Space | None:
    """The columns that any of these copies reads."""
    columns = {column.name: column for model in reversed(copies) for column in model.space.columns}
    names = dict.fromkeys(name for model in copies for name in model.space.names)
    constraints = dict.fromkeys(rule for model in copies for rule in model.space.constraints)
    return Space(tuple(columns[name] for name in names), tuple(constraints)) if copies else None


def absent_columns(space: Space, sides: Sequence[Side]) -> list[str]:
    """Columns that a copy reads or that its original received, and that the space lacks."""
    asks_original = any(isinstance(side, Original) for side in sides)
    needed: list[str] = []
    for model in (side.model for side in sides if isinstance(side, Copied)):
        needed += [*model.space.names, *(model.provenance["settings"]["exclude"] if asks_original else ())]
    return [name for name in dict.fromkeys(needed) if name not in space.names]


def table_of(rows: Any, space: Space | None, logs: Collection[str]) -> pd.DataFrame:
    """The rows as a frame. From a file, columns that may be `logs` stay text, in which "01" and "NA" survive."""
    if not isinstance(rows, str | os.PathLike):
        try:
            return space._matched(rows) if space and isinstance(rows, np.ndarray) else pd.DataFrame(rows)
        except (TypeError, ValueError) as error:
            raise InputError(f"must be a frame, or the path of a table: {error}") from None
    if space or Path(rows).suffix.lower() in PARQUET:
        return read_table(rows, space)
    with warnings.catch_warnings(action="ignore", category=CopistaWarning):  # the second reading gives its notes
        cells = read_grid(Path(rows), ()).cells.reset_index(drop=True)
    found = [name for name in cells.columns if name in logs]
    return read_table(rows, drop=found).join(cells[found].mask(cells[found] == ""))[cells.columns]
