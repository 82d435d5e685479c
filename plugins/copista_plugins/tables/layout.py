"""Find the table in a grid: its header, and the rows that are data."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from copista import InputError
from copista_plugins.tables.grid import MISSING_WORDS, Grid, fold, listed

HEAD_ROWS = 60
NUMBER_LIKE = r"[-+]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?"
TOTAL_WORDS = frozenset({"total", "totals", "grandtotal", "sum"})


def names_found(grid: Grid, expected: Collection[str]) -> "pd.Series[int]":
    """How many of the expected column names each row near the top holds."""
    wanted = {fold(name) for name in expected} - {""}
    head = grid.cells.head(HEAD_ROWS)
    counts = [len(wanted.intersection(map(fold, row))) if wanted else 0 for row in head.to_numpy(object, na_value="")]
    return pd.Series(counts, head.index, dtype=int)


def find_table(grid: Grid, expected: Collection[str] = ()) -> Grid:
    """The data rows under their column names. Rows are never left out in silence unless they are plainly no data."""
    cells = grid.cells
    held = pd.DataFrame({place: cells[place].str.strip().str.len() > 0 for place in cells}, cells.index)
    occupied = held.any(axis=1)
    if not occupied.any():
        raise InputError(f"{grid.source} is empty.")

    found = names_found(grid, expected)
    if found.max() > 1 or (found.max() == 1 and len(expected) == 1):
        header = int(found.index[int(found.argmax())])
    else:
        header = _guess_header(grid, cells.index[occupied][:HEAD_ROWS].tolist())
    below = cells.index > header
    body = _without_total(grid, cells[occupied & below])
    _check_lengths(grid, cells.loc[[header]].notna().sum().sum(), body, held)

    if len(body):
        gaps = cells.index[~occupied & below & (cells.index < body.index[-1]) & cells.notna().any(axis=1)]
        if len(gaps):
            grid.note(f"left out {len(gaps)} empty row(s) between the data, the first being row {gaps[0]}.")
    places = cells.columns[held.loc[header:].any()]
    written = cells.loc[[header]].to_numpy(object, na_value="")[0]
    names = _names(grid, {int(place): written[place] for place in places}, expected)
    dated = frozenset(name for place, name in names.items() if place in grid.dated)
    return replace(grid, cells=body[places].fillna("").rename(columns=names), dated=dated)


def _guess_header(grid: Grid, rows: list[int]) -> int:
    """The header among the first rows that are not empty."""
    text = np.vectorize(str.strip, otypes=[object])(grid.cells.loc[rows].to_numpy(object, na_value=""))
    held = text != ""
    valued = ~np.vectorize(MISSING_WORDS.__contains__)(text)
    numeric = np.vectorize(lambda cell: bool(re.fullmatch(NUMBER_LIKE, cell)))(text)
    used = held[1:].any(axis=0)

    def could_name(at: int) -> bool:
        names = held[at, used]
        # pandas writes its index under an empty name.
        return bool(names.sum() * 2 > len(names) or (len(names) == 2 and names[1]))

    def tops_numbers(at: int) -> bool:
        """Whether the row is all words, with a column of nothing but numbers below it."""
        number_columns = valued[at + 1 :].any(axis=0) & (numeric == valued)[at + 1 :].all(axis=0)
        return bool((valued[at] & number_columns).any() and not numeric[at].any())

    header = next(filter(could_name, range(len(rows))), 0)
    # One name straight above a row of numbers is no title: the numbers have been split at their decimal commas.
    if rows[header] == rows[0] + 1 and numeric[header].all():
        return rows[0]
    # Export details, or group names, can be as wide as a header. The real one follows a gap, or is fuller.
    for at in range(header + 1, min(header + 11, len(rows))):
        set_apart = rows[at] > rows[at - 1] + 1 or (at == header + 1 and held[at].sum() > held[header].sum() + 1)
        if set_apart and could_name(at) and tops_numbers(at):
            header = at
            break

    names, row = text[header, held[header]].tolist(), rows[header]
    if header:
        grid.note(f"took row {row} for the header ({listed(names, 3)}) and left out the rows above.")
    # A frame made from an array has its columns counted, not named.
    if numeric[header].sum() * 2 > len(names) and not set(names) <= set(map(str, range(len(names) + 1))):
        grid.note(f"row {row} was taken for the header, but it looks like data. If it is, add a row of names.")
    return row


def _without_total(grid: Grid, body: pd.DataFrame) -> pd.DataFrame:
    if len(body) < 2:
        return body
    last = body.iloc[-1].dropna().str.strip()
    words = last[(last != "") & ~last.str.fullmatch(NUMBER_LIKE)]
    if len(words) != 1 or fold(words.iloc[0]).rstrip(":") not in TOTAL_WORDS:
        return body
    if (body[words.index[0]] == words.iloc[0]).sum() > 1:
        return body
    grid.note(f'left out row {body.index[-1]}, which is a row of totals ("{words.iloc[0]}").')
    return body.iloc[:-1]


def _check_lengths(grid: Grid, width: int, body: pd.DataFrame, held: pd.DataFrame) -> None:
    long = body.index[held.loc[body.index].iloc[:, width:].any(axis=1)]
    if len(long):
        raise InputError(
            f"{grid.source}: row {long[0]} has more cells than the header, which has {width}. "
            f"Name every column, and put quotes around a value that holds {grid.separator!r}."
        )
    short = body.index[body.iloc[:, width - 1].isna()]
    if len(short):
        grid.note(
            f"{len(short)} row(s) have fewer cells than the header, the first being row {short[0]}. "
            "Their last columns were read as missing."
        )


def _names(grid: Grid, header: dict[int, str], expected: Collection[str]) -> dict[int, str]:
    """Unnamed and repeated columns are called what pandas calls them."""
    names: dict[int, str] = {}
    taken: set[str] = set()
    written = {cell.strip() for cell in header.values()}
    for place, cell in header.items():
        name = base = cell if cell in expected else cell.strip() or f"Unnamed: {place}"
        if name in taken and fold(name) in map(fold, expected):
            raise InputError(f'{grid.source} has two columns named "{name}". Remove or rename one.')
        repeat = 0
        while name in taken or (repeat and name in written):
            repeat += 1
            name = f"{base}.{repeat}"
        if repeat:
            grid.note(f'there is more than one column "{base}"; a later one is now "{name}".')
        names[place] = name
        taken.add(name)
    if not expected and (spaced := [cell for cell in header.values() if cell.strip() not in ("", cell)]):
        grid.note(f"removed the spaces around the column names {listed(spaced)}.")
    return names
