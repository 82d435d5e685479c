"""Numbers as people write them: decimal commas, thousands marks, accountants' minus signs."""

from functools import cached_property
from typing import Any

import pandas as pd

from copista import InputError
from copista_plugins.tables.grid import Grid, filled, first_of

PLAIN = r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|(?i:inf|infinity))"
# For each decimal mark: the other spellings that go with it, and the thousands marks in them.
SPELLINGS = {
    ".": (PLAIN + r"|[-+]?[1-9][0-9]{0,2}(([, '’][0-9]{3})+|(,[0-9]{2})+,[0-9]{3})(\.[0-9]*)?", r"[, '’]"),  # noqa: RUF001
    ",": (r"[-+]?([0-9]+(,[0-9]+)?([eE][-+]?[0-9]+)?|[1-9][0-9]{0,2}([. '’][0-9]{3})+(,[0-9]*)?)", r"[. '’]"),  # noqa: RUF001
}
CURRENCIES = "$€£¥₹"
BLANKS = ("?", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "unknown", "missing", "n.a.", "na", "n/a", "null", "none")
EITHER_WAY = r"[-+]?([0-9]{1,3}|[1-9][0-9]{0,2}[.,][0-9]{3})"
# Full-width forms, no-break spaces and the minus sign. Unicode normalisation would also turn 10² into 102.
TYPOGRAPHIC = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {0xA0: 0x20, 0x202F: 0x20, 0x2212: 0x2D}


class NumberReader:
    """Reads the numbers of one table. Where "1,234" could be read two ways, the table's other cells decide."""

    def __init__(self, grid: Grid, *, by_cell: bool = False) -> None:
        """`by_cell` is for a table whose columns mix numbers with other things."""
        self._grid = grid
        self._by_cell = by_cell

    def read(self, cells: "pd.Series[str]", *, whole: bool = False) -> "pd.Series[Any]":
        """The numbers in cells that all hold a value; NaN for a cell that is no number."""
        plain = cells.str.fullmatch(PLAIN).all()
        text = cells if plain else _respell(cells)
        if text.str.fullmatch(EITHER_WAY).all() and text.str.contains(r"[.,]").any():
            return _parse(text, self._choose_mark(text, whole=whole))
        if plain:
            return pd.to_numeric(text)
        readings = [_parse(text, mark) for mark in SPELLINGS]
        return max(readings, key=lambda reading: reading.count())

    def _choose_mark(self, text: "pd.Series[str]", *, whole: bool) -> str:
        """The decimal mark of a column in which every cell, like "1.234", could be read with either."""
        commas = text.str.contains(",").any()
        # A workbook's own numbers come with points, whatever its text cells have.
        if not commas and not self._grid.stored_fractions.isdisjoint(text):
            return "."
        if self._decimal_mark:
            return self._decimal_mark
        # Semicolons separate cells where the comma is the decimal mark, so only there is "1.234" in doubt.
        if self._grid.separator != ";" and not commas:
            return "."
        if whole and len(marks := [mark for mark in SPELLINGS if (_parse(text, mark) % 1 == 0).all()]) == 1:
            return marks[0]
        raise InputError(
            f"{first_of(text[text.str.contains('[.,]')])}, whose mark could set off decimals or thousands. "
            "Save the table as .xlsx, or as a comma-separated file with decimal points and no thousands marks."
        )

    @cached_property
    def _decimal_mark(self) -> str | None:
        """The mark that the table's unambiguous columns use, if they agree.

        In a workbook, numbers that were typed as text count first, since stored numbers always come with a point.
        """
        marks = self._marks_used(ignoring=self._grid.stored_fractions) or self._marks_used(ignoring=frozenset())
        return marks.pop() if len(marks) == 1 else None

    def _marks_used(self, ignoring: frozenset[str]) -> set[str]:
        marks = set()
        for _, cells in self._grid.cells.head(2_000).items():
            text = _respell(filled(cells[[cell not in ignoring for cell in cells.tolist()]]))
            point, comma = (text.str.fullmatch(pattern) for pattern, _ in SPELLINGS.values())
            if self._by_cell or (point | comma).all():
                marks |= {mark for mark, alone in ((".", point & ~comma), (",", comma & ~point)) if alone.any()}
        return marks


def without_blanks(cells: "pd.Series[str]") -> "pd.Series[str]":
    """The cells of a column of numbers, without the signs and words that people write where there is none."""
    return cells[~cells.str.lower().isin(BLANKS)]


def without_currency(cells: "pd.Series[str]") -> "pd.Series[str]":
    """The cells without the sign of their currency, if they all use the same one."""
    amounts = cells[cells.str.contains(f"[{CURRENCIES}]")]
    signs = [sign for sign in CURRENCIES if amounts.str.contains(sign, regex=False).any()]
    if len(signs) != 1:
        return cells
    return cells.str.replace(rf"^([-+(]?)[{signs[0]}][ \xa0]?|[ \xa0]?[{signs[0]}]$", r"\1", regex=True)


def _respell(cells: "pd.Series[str]") -> "pd.Series[str]":
    text = cells.str.translate(TYPOGRAPHIC)
    return text.str.replace(r"^\(([0-9][^()]*)\)$", r"-\1", regex=True).str.replace(r"^([0-9].*)-$", r"-\1", regex=True)


def _parse(text: "pd.Series[str]", mark: str) -> "pd.Series[Any]":
    pattern, thousands = SPELLINGS[mark]
    numbers = text[text.str.fullmatch(pattern)].str.replace(thousands, "", regex=True).str.replace(mark, ".")
    return pd.to_numeric(numbers).reindex(text.index)
