"""Type the columns of a table that has no space yet.

An original was most likely trained on what pandas.read_csv made of the same file, so that reading is the rule. Where
it loses something, or where ours departs from it, a note says so.
"""

from collections import defaultdict
from typing import Any

import pandas as pd

from copista import InputError
from copista_plugins.tables.amounts import find_format
from copista_plugins.tables.grid import ERROR_CELL, MISSING_WORDS, Grid, filled, first_of, listed
from copista_plugins.tables.identifiers import MANY
from copista_plugins.tables.numbers import PLAIN, NumberReader, without_blanks

TRUTH = {"true": True, "false": False}
# The missing-value words that are also plausible levels: Namibia, North America, "no garage".
LEVEL_LIKE = ("NA", "None", "N/A", "n/a")
AMOUNT = r"[-+]?[$€£¥] ?[-+]?[0-9][0-9.,]*|[-+]?[0-9][0-9.,]* ?[%$€£¥]|[-+]?[0-9]+[.,][0-9]+ ?[A-Za-z]{1,3}"

AS_LEVELS = "If the original takes them as text, list them as levels in the space."
NOTES = {
    "zeros": 'in {}, codes such as "01" were read as numbers, as pandas.read_csv reads them. ' + AS_LEVELS,
    "words": 'in {}, "NA", "N/A" or "None" was read as missing, as pandas.read_csv reads it. ' + AS_LEVELS,
    "spelled": "in {}, numbers with decimal commas, thousands marks or other signs were read as numbers.",
    "errors": "in {}, spreadsheet errors such as #DIV/0! were read as missing.",
    "blanks": 'in {}, cells such as "?" or "-" among numbers were read as missing.',
    "amounts": "in {}, numbers with a unit were kept as text. If the original takes numbers, remove the unit.",
    "escaped": "in {}, an apostrophe before =, +, - or @ was kept. If it only guards against formulas, remove it.",
    "twins": "in {}, some values differ only in letter case, spaces or Unicode form. They were kept apart.",
}


def infer_columns(grid: Grid) -> pd.DataFrame:
    """The cells as numbers, booleans, dates or text, whichever each column holds."""
    numbers = NumberReader(grid)
    columns, faults = {}, []
    noted: dict[str, list[object]] = defaultdict(list)
    for name, cells in grid.cells.items():
        try:
            columns[name], notes = _infer(cells, grid, numbers)
        except InputError as error:
            faults.append(f'{grid.source}, column "{name}": {error}')
            continue
        if (columns[name].isna() & cells.str.strip().str.fullmatch(ERROR_CELL) & (cells != "#N/A")).any():
            notes.append("errors")
        for note in notes:
            noted[note].append(name)
    if faults:
        raise InputError.of(faults)
    for note, names in noted.items():
        grid.note(NOTES[note].format(listed(names)))
    return pd.DataFrame(columns, grid.cells.index)


def _infer(cells: "pd.Series[str]", grid: Grid, numbers: NumberReader) -> tuple["pd.Series[Any]", list[str]]:
    values = filled(cells)
    if values.empty:
        return pd.Series(float("nan"), cells.index), []
    if values.iloc[0].lower() in TRUTH and (truth := values.str.lower().map(TRUTH)).notna().all():
        return truth.reindex(cells.index), []
    if cells.name in grid.date_columns:
        times = pd.to_datetime(values, format="ISO8601", errors="coerce")
        if times.notna().all():
            return times.reindex(cells.index), []

    numeric = values.str.contains(r"[0-9]|(?i:inf)").mean() > 0.5
    read = numbers.read(values) if numeric else pd.Series(float("nan"), values.index)
    if read.notna().all():
        regrouped = read.dtype.kind == "i" and values.str.contains(".", regex=False).any()
        notes = {
            "zeros": values.str.fullmatch(r"0[0-9]+").any(),
            "spelled": regrouped or not values.str.fullmatch(PLAIN).all(),
        }
        return read.reindex(cells.index), [note for note, applies in notes.items() if applies]

    written = without_blanks(values)
    blanks = ["blanks"] if len(written) < len(values) else []
    if numeric and find_format(written):  # they stay text, which a space describes as numbers with a format
        return written.reindex(cells.index), blanks
    # So many different numbers are no levels. As text they would be lost as identifiers.
    if read.nunique() >= MANY:
        wrong = written[read[written.index].isna()]
        if wrong.empty:
            return read.reindex(cells.index), blanks
        if len(wrong) < 0.1 * len(written) and (read % 1 > 0).any():
            raise InputError(f"{first_of(wrong)}, which is not a number like the others. Correct or empty such cells.")

    if read.notna().mean() >= 0.7:
        grid.note(
            f'column "{cells.name}" is mostly numbers, but was read as text because {first_of(values[read.isna()])}. '
            "If the original takes numbers, correct or empty such cells."
        )
    text = cells.mask(cells.isin(MISSING_WORDS))
    levels = text.dropna().drop_duplicates()
    notes = {
        "words": cells.isin(LEVEL_LIKE).any(),
        "amounts": levels.str.fullmatch(AMOUNT).mean() > 0.5,
        "escaped": levels.str.fullmatch(r"'[-=+@].*[^']").any(),
        "twins": levels.str.normalize("NFKC").str.strip().str.lower().duplicated().any(),
    }
    return text, [note for note, applies in notes.items() if applies]
