"""Find the table in a grid: the rows that are data, under their column names."""

import re
from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from copista import InputError
from copista_plugins.tables.grid import MISSING_WORDS, Grid, filled, fold, listed
from copista_plugins.tables.header import FIGURE, HEAD_ROWS, NUMBER_LIKE, column_names, find_header

TOTAL_WORDS = frozenset({"total", "totals", "grandtotal", "sum"})
MOST_FOOTNOTES = 10
LEAST_ROWS_UNDER_UNITS = 5
UNIT_SIGN = r"[$€£¥%°]|^\[.+\]$"


def find_table(grid: Grid, expected: Collection[str] = ()) -> Grid:
    """The data rows under their column names. A note names each row that is left out, unless it is a blank line."""
    cells = grid.cells
    written = pd.DataFrame({place: cells[place].str.strip().str.len() > 0 for place in cells}, cells.index)
    occupied = written.any(axis=1)
    if not occupied.any():
        raise InputError(f"{grid.source} is empty.")

    header_row = find_header(grid, cells.index[occupied], expected)
    header = cells.loc[[header_row]].iloc[0]
    below = cells.index > header_row
    body = cells[occupied & below]
    if written.loc[[header_row]].to_numpy().sum() > 1:
        body = _without_footnotes(grid, body, written)
        body = _without_repeated_headers(grid, body, header)
    body = _without_total(grid, body)
    body = _without_units(grid, body)
    _check_lengths(grid, int(header.notna().sum()), body, written)

    if len(body):
        gaps = cells.index[~occupied & below & (cells.index < body.index[-1]) & cells.notna().any(axis=1)]
        if len(gaps):
            grid.note(f"left out {len(gaps)} empty row(s) between the data, the first being row {gaps[0]}.")
    places = cells.columns[written.loc[header_row:].any()]
    headings = header.fillna("").tolist()
    names = column_names(grid, {int(place): headings[int(place)] for place in places}, expected)
    date_columns = frozenset(name for place, name in names.items() if place in grid.date_columns)
    return replace(grid, cells=body[places].fillna("").rename(columns=names), date_columns=date_columns)


def _without_footnotes(grid: Grid, body: pd.DataFrame, written: pd.DataFrame) -> pd.DataFrame:
    """A footnote is a last row with one cell of words. It has no separator, or an empty row sets it off."""
    tail = body.tail(MOST_FOOTNOTES + 1)
    is_lone = (written.loc[tail.index].sum(axis=1) == 1).tolist()
    if all(is_lone):
        return body
    notes = tail.iloc[len(tail) - is_lone[::-1].index(False) :]
    if notes.empty:
        return body

    texts = notes.fillna("").agg("".join, axis=1).str.strip()
    follows_gap = notes.index[0] > body.index[-len(notes) - 1] + 1
    # In a file with a blank line after every row, a gap sets nothing off.
    is_set_off = follows_gap and (len(body) - len(notes) < 2 or body.index[1] == body.index[0] + 1)
    has_no_separator = (notes.notna().sum(axis=1) == 1).all()
    if texts.str.fullmatch(FIGURE).any() or not (is_set_off or has_no_separator):
        return body
    grid.note(
        f'left out {len(notes)} line(s) of text below the table, from row {notes.index[0]} ("{texts.iloc[0]:.60}").'
    )
    return body.iloc[: -len(notes)]


def _without_repeated_headers(grid: Grid, body: pd.DataFrame, header: "pd.Series[str]") -> pd.DataFrame:
    """Files that were joined end to end have a header for each. One of numbers could be data, and so it stays."""
    names = header.dropna()
    if names.str.fullmatch(NUMBER_LIKE).any():
        return body
    repeats = body
    for place, name in names.items():
        repeats = repeats[repeats[place].str.removeprefix("\N{BYTE ORDER MARK}") == name]
    # Among text alone, the repeated row may be data in a file that has no header.
    if repeats.empty or not body.head(HEAD_ROWS).stack().astype("str").str.fullmatch(FIGURE).any():
        return body
    grid.note(f"left out {len(repeats)} repeat(s) of the header, the first being row {repeats.index[0]}.")
    return body.drop(repeats.index)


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


def _without_units(grid: Grid, body: pd.DataFrame) -> pd.DataFrame:
    """A row of units comes first. It has no number, and has words above the columns of numbers.

    A single word may instead stand for unknown numbers in a row of data, so it needs more to count as a unit.
    """
    if len(body) <= LEAST_ROWS_UNDER_UNITS:
        return body
    first = body.iloc[0].dropna().str.strip()
    if first.str.fullmatch(FIGURE).any():
        return body
    units, written = [], first[~first.isin(MISSING_WORDS)]
    for place, cell in written.items():
        values = filled(body[place].iloc[1:HEAD_ROWS])
        if len(values) and values.str.fullmatch(NUMBER_LIKE).all():
            units.append(cell)
    has_nothing_else = written.isin([*units, "-"]).all()
    if not (len(set(units)) > 1 or (units and (has_nothing_else or re.search(UNIT_SIGN, units[0])))):
        return body
    grid.note(f"left out row {body.index[0]}, which has units or descriptions ({listed(units, 3)}) and no numbers.")
    return body.iloc[1:]


def _check_lengths(grid: Grid, width: int, body: pd.DataFrame, written: pd.DataFrame) -> None:
    long = body.index[written.loc[body.index].iloc[:, width:].any(axis=1)]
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
