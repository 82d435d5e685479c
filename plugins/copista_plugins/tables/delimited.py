"""CSV and its relatives, as a grid of text."""

import csv
import gzip
import io
import math
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd

from copista import InputError
from copista_plugins.tables.grid import Grid, as_text, check_width

# Ties go to the first: decimal commas often make a semicolon file look regular under commas too, seldom the reverse.
SEPARATORS = ("\t", ";", ",", "|")
# What spreadsheets save, in order of preference.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
HEAD_LINES = 200
ROWS_AT_ONCE = 20_000


def read_delimited(path: Path) -> Grid:
    """The cells of a text file, which may be gzipped."""
    content = _unzipped(path) if path.suffix.lower() == ".gz" else path.read_bytes()
    # The library ranks readings by how much they look like prose, which a table does not. So none is ruled out for
    # its looks, and our order decides.
    readings = charset_normalizer.from_bytes(
        content, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    text = min(readings, key=lambda reading: ENCODINGS.index(reading.encoding), default=None)
    if text is None:
        raise InputError(
            f'{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as "CSV UTF-8", as .xlsx or as .parquet.'
        )
    grid = _read(str(path), io.TextIOWrapper(io.BytesIO(text.output()), "utf-8-sig", newline=""))
    if text.encoding == "cp1252":
        grid.note('was read as Windows-1252. If its accented letters come out wrong, save it as "CSV UTF-8".')
    return grid


def _unzipped(path: Path) -> bytes:
    try:
        return gzip.decompress(path.read_bytes())
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is not a whole gzip file: {error}") from None


def _read(source: str, lines: Iterable[str]) -> Grid:
    head = list(islice(lines, HEAD_LINES))
    if head and "\0" in head[0]:
        raise InputError(
            f'{source} has NUL characters in its first line, so it is not plain text. Save it as "CSV UTF-8".'
        )
    if declared := re.fullmatch(r'"?sep=(.)"?\s*', head[0] if head else ""):
        separator, head = declared[1], ["\n", *head[1:]]
    else:
        separator = _separator(head)
    padded = _is_padded(head, separator)
    # Strict, because a quote that is never closed would otherwise swallow the rest of the file.
    reader = csv.reader(chain(head, lines), delimiter=separator, skipinitialspace=padded, strict=True)
    try:
        parts = list(_blocks(source, reader))
    except csv.Error as error:
        raise InputError(
            f"{source}, line {reader.line_num}: {error}. A quotation mark on or above that line is probably unpaired."
        ) from None
    cells = as_text(pd.concat(parts, ignore_index=True)) if parts else pd.DataFrame()
    grid = Grid(source, cells.set_axis(pd.RangeIndex(1, len(cells) + 1)), separator)
    if padded:
        grid.note("the space after each separator was left out of names and values.")
    return grid


def _blocks(source: str, rows: Iterator[list[str]]) -> Iterator[pd.DataFrame]:
    """The rows as frames of text, some thousands at a time. A short row is filled up with NaN."""
    while True:
        # One flat list: keeping a list for each row would make the garbage collector the main cost of reading.
        texts, lengths = [], []
        for row in islice(rows, ROWS_AT_ONCE):
            texts += row
            lengths.append(len(row))
        if not lengths:
            return
        width = max(lengths)
        check_width(source, width)
        cells = pd.Series(texts, dtype="str").array
        ends = np.cumsum(lengths)
        starts = ends - lengths
        columns = {}
        for place in range(width):
            positions = np.where(starts + place < ends, starts + place, -1)
            columns[place] = cells.take(positions, allow_fill=True)
        yield pd.DataFrame(columns, pd.RangeIndex(len(lengths)))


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
