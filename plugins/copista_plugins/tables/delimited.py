"""CSV and its relatives, as a grid of text."""

import csv
import gzip
import re
import zlib
from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from copista import InputError
from copista_plugins.tables.grid import Grid, check_width

# Ties go to the first: decimal commas often make a semicolon file look regular under commas too, seldom the reverse.
SEPARATORS = ("\t", ";", ",", "|")
HEAD_LINES = 200
ROWS_AT_ONCE = 20_000


def read_delimited(path: Path) -> Grid:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as lines:
            return _read(str(path), lines)
    except UnicodeDecodeError:
        raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8", as .xlsx or as .parquet.') from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is not a whole gzip file: {error}") from None


def _read(source: str, lines: Iterable[str]) -> Grid:
    head = list(islice(lines, HEAD_LINES))
    if declared := re.fullmatch(r'"?sep=(.)"?\s*', head[0] if head else ""):
        separator, head = declared[1], ["\n", *head[1:]]
    else:
        separator = _separator(head)
    padded = _is_padded(head, separator)
    # Strict, because a quote that is never closed would otherwise swallow the rest of the file.
    reader = csv.reader(chain(head, lines), delimiter=separator, skipinitialspace=padded, strict=True)
    parts = []
    try:
        while rows := list(islice(reader, ROWS_AT_ONCE)):
            width = max(map(len, rows))
            check_width(source, width)
            parts.append(pd.DataFrame([row + [None] * (width - len(row)) for row in rows], dtype="str"))
    except csv.Error as error:
        raise InputError(
            f"{source}, line {reader.line_num}: {error}. A quotation mark on or above that line is probably unpaired."
        ) from None
    cells = pd.concat(parts, ignore_index=True).astype("str") if parts else pd.DataFrame()
    grid = Grid(source, cells.set_axis(pd.RangeIndex(1, len(cells) + 1)), separator)
    if padded:
        grid.note("the space after each separator was left out of names and values.")
    return grid


def _records(head: list[str], separator: str, *, padded: bool) -> list[list[str]]:
    try:
        return [row for row in csv.reader(head, delimiter=separator, skipinitialspace=padded) if row]
    except csv.Error:
        return []


def _separator(head: list[str]) -> str:
    """The separator under which the most lines have one same number of cells."""

    def regular_lines(separator: str) -> int:
        widths = [len(row) for row in _records(head, separator, padded=True)]
        counts = Counter(width for width in widths if width > 1)
        # A mark that turns up in a few lines only is part of the text of a one-column table.
        in_use = counts.total() * 2 > len(widths) or (bool(widths) and widths[-1] > 1 and counts.total() > 1)
        return max(counts.values()) if in_use else 0

    best = max(SEPARATORS, key=regular_lines)
    return best if regular_lines(best) else ","


def _is_padded(head: list[str], separator: str) -> bool:
    rows = [row for row in _records(head, separator, padded=False) if len(row) > 1]
    return bool(rows) and all(row[1].startswith(" ") and row[-1][:1] in ("", " ") for row in rows)
