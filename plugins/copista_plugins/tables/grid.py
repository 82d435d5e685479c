"""The cells of a file as text, before anything is known about them."""

import re
import unicodedata
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from copista import CopistaWarning, InputError

_MOST_COLUMNS = 5_000  # as for a space, but found before the work of reading them

# What pandas.read_csv takes for a missing value. Originals are trained on its reading, so ours has the same list.
MISSING_WORDS = frozenset({
    "", "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN", "<NA>", "N/A", "NA",
    "NULL", "NaN", "None", "n/a", "nan", "null",
})  # fmt: skip
# What a spreadsheet saves for a formula that failed, such as #DIV/0!, #NAME? and, in other languages, #WERT! or #NV.
ERROR_CELL = r"(?:#[¡¿]?[A-ZÀ-Þ][A-ZÀ-Þ0/._]+[!?]|#N/?[ABDV]|Err:[0-9]{3})"


@dataclass(frozen=True)
class Grid:
    """Text cells, indexed by the row numbers that a spreadsheet shows. NaN marks a cell past the end of its line."""

    source: str
    cells: pd.DataFrame
    separator: str | None = None
    """None for a workbook."""
    date_columns: frozenset[object] = frozenset()
    """The labels of the columns in which a workbook stored dates as dates."""
    stored_fractions: frozenset[str] = frozenset()
    """The text of each fraction that a workbook stored as a number. Its point is a decimal point for certain."""

    def note(self, text: str) -> None:
        """Warn the user of something that was assumed, changed or left out."""
        warnings.warn(f"{self.source}: {text}", CopistaWarning, stacklevel=2)


def as_text(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells in pandas' dtype for text. Missing ones stay missing, which in pandas 2 they would not."""
    return cells.astype("str").where(cells.notna())


def filled(cells: "pd.Series[str]") -> "pd.Series[str]":
    """The cells that hold a value, without the spaces around it. A spreadsheet's error is no value."""
    stripped = cells.dropna().str.strip()
    return stripped[~(stripped.isin(MISSING_WORDS) | stripped.str.fullmatch(ERROR_CELL))]


def fold(name: str) -> str:
    """A name without the differences that retyping brings: letter case, and how its words are joined.

    A leading apostrophe goes too, since `write_csv` puts one before a name that looks like a formula.
    """
    return re.sub(r"^'|[\s_.\-]+", "", unicodedata.normalize("NFKC", name).casefold())


def words_of(name: str) -> list[str]:
    """The words of a column's name in lower case, however they are joined: customerID has "customer" and "id"."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def listed(names: Sequence[object], most: int = 6) -> str:
    """The first few names in quotes, for a message."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(f'"{name}"' for name in names[:most]) + more


def first_of(cells: "pd.Series[str]") -> str:
    """The row and the text of the first of these cells, for a message."""
    more = f" (and {len(cells) - 1} more)" if len(cells) > 1 else ""
    return f'row {cells.index[0]} holds "{cells.iloc[0][:60]}"{more}'


def check_width(source: str, width: int) -> None:
    """Raise `InputError` if a table has too many columns."""
    if width > _MOST_COLUMNS:
        raise InputError(f"{source} has {width:,} columns, and the limit is {_MOST_COLUMNS:,}.")
