"""The user's table of rows, from a frame or a file."""

import os
import warnings
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from copista import CopistaWarning, InputError, Space
from copista.features import as_frame, suggestion
from copista.plugin import Array
from copista_plugins.tables.reading import PARQUET, read_grid, read_table


@attrs.frozen(eq=False)
class Table:
    """The rows as the user knows them, with all of their columns."""

    frame: pd.DataFrame
    path: Path | None = None

    @classmethod
    def of(cls, rows: Any, space: Space | None, logged: Collection[str] = ()) -> Self:
        """In a file, columns that may be `logged` answers stay text, so that labels such as "01" and "NA" survive."""
        if not isinstance(rows, str | os.PathLike):
            return cls(as_frame(rows, space.names if space else None))
        path = Path(rows)
        if space or path.suffix.lower() in PARQUET:
            return cls(read_table(path, space), path)
        with warnings.catch_warnings(action="ignore", category=CopistaWarning):  # the second reading gives its notes
            cells = read_grid(path, ()).cells.reset_index(drop=True)
        text = cells[[name for name in cells.columns if name in logged]]
        frame = read_table(path, drop=list(text.columns)).join(text.mask(text == ""))
        return cls(frame[cells.columns], path)

    def __len__(self) -> int:
        return len(self.frame)

    def check_has(self, name: str) -> None:
        """Raise `InputError` unless the table has this column."""
        if name not in self.frame:
            raise InputError(f'the rows have no column "{name}".{suggestion(name, map(str, self.frame.columns))}')

    def typed(self, names: Sequence[str]) -> pd.DataFrame:
        """These columns as numbers, booleans or dates, where that is what a file's text spells."""
        if self.path is None:
            return self.frame[list(names)]
        with warnings.catch_warnings(action="ignore", category=CopistaWarning):  # the first reading gave its notes
            return read_table(self.path)[list(names)]


def as_numbers(cells: Any) -> Array | None:
    """A matrix of floats with NaN where a cell is missing, or None if any cell is text or a boolean."""
    frame = pd.DataFrame(cells).infer_objects()
    kinds = {pd.api.types.infer_dtype(column) for _, column in frame.items()}
    if not kinds <= {"integer", "floating", "mixed-integer-float", "decimal"}:
        return None
    return np.asarray(frame.astype(object).where(frame.notna(), np.nan).to_numpy(dtype=float))
