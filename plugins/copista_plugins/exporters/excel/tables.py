"""The sheet on which a workbook's lookup tables stand, one below the other."""

from collections.abc import Sequence
from typing import Any

import attrs

from copista.programs import Expression, Number

SHEET = "Tables"


@attrs.frozen
class Table:
    """A table's lines, each with its key and its value, and the references to them."""

    title: str
    key_name: str
    lines: tuple[tuple[Any, float | None], ...]
    words: tuple[str, ...]
    """For each band, "from" or "above"."""
    first_row: int = attrs.field(eq=False)
    """Of the lines. The headings stand in the row above."""

    def sides(self, start: int, stop: int) -> str:
        return self._range("A", start, stop)

    def keys(self, start: int, stop: int) -> str:
        return self._range("B", start, stop)

    def values(self, stop: int) -> str:
        return self._range("C", 0, stop)

    @property
    def last(self) -> str:
        """The last line's value."""
        return f"{SHEET}!$C${self.first_row + len(self.lines) - 1}"

    def _range(self, letter: str, start: int, stop: int) -> str:
        return f"{SHEET}!${letter}${self.first_row + start}:${letter}${self.first_row + stop - 1}"


@attrs.define
class Tables:
    tables: list[Table] = attrs.field(factory=list)

    def add(self, title: str, key: str, lines: Sequence[tuple[Any, Expression]], words: Sequence[str] = ()) -> Table:
        """The place of a table of constants. A step that looks in one table twice gets the same place."""
        row = self.tables[-1].first_row + len(self.tables[-1].lines) + 2 if self.tables else 2
        constants = tuple((key, value.value) for key, value in lines if isinstance(value, Number))
        if (table := Table(title, key, constants, tuple(words), row)) not in self.tables:
            self.tables.append(table)
        return self.tables[self.tables.index(table)]
