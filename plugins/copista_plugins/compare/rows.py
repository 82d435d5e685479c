"""The rows on which two sides are compared: drawn from a space, or taken from a table."""

import warnings
from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np
import pandas as pd

from copista import CopistaWarning, InputError, Model, Space
from copista.features import as_given, draw_points, sendable_rows
from copista.plugin import Array, Points, Reference
from copista_plugins.compare.sides import CopySide, LogSide, OriginalSide, Side


@attrs.frozen(kw_only=True, eq=False)
class ComparedRows:
    """The same rows in each of the forms that a comparison needs."""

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
    def of_points(cls, space: Space, points: Points, measured_on: str, exact: bool = False) -> Self:
        """These points, all of them."""
        frame, index = space.decode(points), np.arange(len(points))
        return cls(
            space=space, points=points, frame=frame, table=frame, index=index, measured_on=measured_on, exact=exact
        )

    @classmethod
    def drawn(cls, space: Space, reference: Reference, budget: int, seed: int) -> Self:
        """`budget` points from the reference or, if the space has no more than that, all of its points."""
        points, measured_on = draw_points(space, reference, budget, seed)
        return cls.of_points(space, points, measured_on, exact=space.count <= budget)

    @classmethod
    def of_table(
        cls, table: pd.DataFrame, space: Space | None, sides: Sequence[Side], most: int | None, rng: np.random.Generator
    ) -> Self:
        """The rows that every side can answer or, if they are over `most`, a random sample of them."""
        logs = [side for side in sides if isinstance(side, LogSide)]
        index = _answered(len(table), logs)
        asks_original = any(isinstance(side, OriginalSide) for side in sides)
        if space and asks_original:
            index = index[sendable_rows(space, table.iloc[index])]
        where = "rows of the table"
        if most is not None and most < len(index):
            where = f"{where}, drawn from {len(index):,}"
            index = np.sort(rng.choice(index, most, replace=False))
        table = table.iloc[index]
        if space:
            points = space.encode(table)
            frame = as_given(space, table) if asks_original else table
        else:
            logged = [name for log in logs for name in log.columns or [log.name]]
            frame = table.drop(columns=logged, errors="ignore")
            with warnings.catch_warnings(action="ignore", category=CopistaWarning):  # advice on making a copy
                space = Space.from_table(frame)
            points = space.encode(frame)
        return cls(space=space, points=points, frame=frame, table=table, index=index, measured_on=where)

    def __len__(self) -> int:
        return len(self.index)

    def only(self, kept: Array, measured_on: str) -> Self:
        """The rows that a mask keeps, and what they are."""
        frames = {"frame": self.frame[kept], "table": self.table[kept]}
        arrays = {"points": self.points[kept], "index": self.index[kept]}
        return attrs.evolve(self, **frames, **arrays, measured_on=measured_on, exact=False)  # type: ignore[arg-type]


def _answered(count: int, logs: Sequence[LogSide]) -> Array:
    """The positions of the rows that have an answer in every log."""
    index = np.arange(count)
    for log in logs:
        answers = log.labels if log.scores is None else log.scores
        absent = pd.DataFrame(answers).isna().any(axis=1).to_numpy()[index]
        if absent.any():
            kind = "decision" if log.scores is None else "score"
            message = f"{absent.sum():,} of {len(index):,} rows were left out: {log.name} has no {kind} for them."
            warnings.warn(message, CopistaWarning, stacklevel=5)
            index = index[~absent]
    if not len(index):
        raise InputError("rows: there is no row to compare on")
    return index


def space_of(copies: Sequence[Model]) -> Space | None:
    """The columns that any of these copies reads, with their constraints and derived columns."""
    if not copies:
        return None
    columns = {column.name: column for model in reversed(copies) for column in model.space.columns}
    names = dict.fromkeys(name for model in copies for name in model.space.names)
    constraints = dict.fromkeys(rule for model in copies for rule in model.space.constraints)
    derived = {name: text for model in reversed(copies) for name, text in model.space.derived.items()}
    derived = {name: text for name, text in derived.items() if name not in names}
    return Space(tuple(columns[name] for name in names), tuple(constraints), derived=derived)


def absent_columns(space: Space, sides: Sequence[Side]) -> list[str]:
    """Columns that a copy reads or that its original received, and that the space lacks."""
    asks_original = any(isinstance(side, OriginalSide) for side in sides)
    needed: list[str] = []
    for model in (side.model for side in sides if isinstance(side, CopySide)):
        needed += model.space.names
        needed += model.provenance["settings"]["exclude"] if asks_original else []
    return [name for name in dict.fromkeys(needed) if name not in space.names]
