"""Find the row of a grid that names the columns, and make the names unique."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from copista import InputError
from copista.plugin import Array
from copista_plugins.tables.grid import MISSING_WORDS, Grid, fold, listed

HEAD_ROWS = 60
MOST_ROWS_OF_DETAILS = 10
NUMBER_LIKE = r"[-+]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?"
# A number, an amount such as $5 or 12%, or a date or a time in digits.
FIGURE = rf"{NUMBER_LIKE}|\W*\d[\W\dTZ]*"


def names_found(grid: Grid, expected: Collection[str]) -> "pd.Series[int]":
    """How many of the expected column names each row near the top holds."""
    wanted = {fold(name) for name in expected} - {""}
    head = grid.cells.head(HEAD_ROWS)
    counts = [len(wanted.intersection(map(fold, row))) if wanted else 0 for row in head.to_numpy(object, na_value="")]
    return pd.Series(counts, head.index, dtype=int)


def find_header(grid: Grid, rows: "pd.Index[int]", expected: Collection[str]) -> int:
    """The number of the header's row, among the `rows` that are not empty."""
    found = names_found(grid, expected)
    if found.max() > 1 or (found.max() == 1 and len(expected) == 1):
        return int(found.index[int(found.argmax())])
    return _guess_header(grid, rows[:HEAD_ROWS].tolist())


def _guess_header(grid: Grid, rows: list[int]) -> int:
    text = np.vectorize(str.strip, otypes=[object])(grid.cells.loc[rows].to_numpy(object, na_value=""))
    written = text != ""
    has_value = ~np.vectorize(MISSING_WORDS.__contains__)(text)
    is_number = np.vectorize(_is_number)(text)
    used_columns = written[1:].any(axis=0)

    def is_full_enough(at: int) -> bool:
        names = written[at, used_columns]
        # pandas writes its index under an empty name.
        return bool(names.sum() * 2 > len(names) or (len(names) == 2 and names[1]))

    def is_words_above_numbers(at: int) -> bool:
        number_columns = has_value[at + 1 :].any(axis=0) & (is_number == has_value)[at + 1 :].all(axis=0)
        return bool((has_value[at] & number_columns).any() and not is_number[at].any())

    header = next(filter(is_full_enough, range(len(rows))), 0)
    # One name straight above a row of numbers is no title: the numbers have been split at their decimal commas.
    if rows[header] == rows[0] + 1 and is_number[header].all():
        return rows[0]
    # Export details, or group names, can be as wide as a header. The real one follows a gap, or is fuller.
    for at in range(header + 1, min(header + 1 + MOST_ROWS_OF_DETAILS, len(rows))):
        follows_gap = rows[at] > rows[at - 1] + 1
        is_fuller = at == header + 1 and written[at].sum() > written[header].sum() + 1
        if (follows_gap or is_fuller) and is_full_enough(at) and is_words_above_numbers(at):
            header = at
            break

    row, names = rows[header], listed(text[header, written[header]].tolist(), 3)
    if header:
        grid.note(f"took row {row} for the header ({names}) and left out the rows above.")
    if _looks_like_data(text[header:, written[header]]):
        grid.note(
            f"row {row} ({names}) was taken for the header, but it looks like data. "
            "If the file has no header, add a row of column names."
        )
    return row


def _looks_like_data(rows: Array) -> bool:
    """Whether the first of these rows resembles the rows below it."""
    width = rows.shape[1]
    numbers = list(filter(_is_number, rows[0]))
    # A frame made from an array has its columns counted, not named.
    counters = [[str(first + place) for place in range(len(numbers))] for first in (0, 1)]
    is_counted = numbers in counters and len(numbers) >= min(2, width)
    if len(numbers) * 2 > width and not is_counted:
        return True

    # Files that were joined end to end repeat their header.
    is_repeat = (rows[1:, 1:] == rows[0, 1:]).all(axis=1) & (width > 1)
    resembles = False
    for top, below in zip(rows[0], rows[1:][~is_repeat].T, strict=True):
        values = [cell for cell in below if cell not in MISSING_WORDS]
        if not values or (is_counted and top in numbers):
            continue
        if not all(map(_is_figure, values)):
            resembles |= top in values
        elif _is_figure(top):
            resembles = True
        elif top not in MISSING_WORDS and any(map(str.isalpha, top)):
            return False  # a word above numbers or dates is their name
    return resembles


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(NUMBER_LIKE, cell))


def _is_figure(cell: str) -> bool:
    return len(cell) < 40 and bool(re.fullmatch(FIGURE, cell))


def column_names(grid: Grid, header: dict[int, str], expected: Collection[str]) -> dict[int, str]:
    """A name for each cell of the header, by position. Unnamed and repeated columns are named as pandas names them."""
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
    spaced = [cell for cell in header.values() if cell.strip() not in ("", cell)]
    if spaced and not expected:
        grid.note(f"removed the spaces around the column names {listed(spaced)}.")
    return names
