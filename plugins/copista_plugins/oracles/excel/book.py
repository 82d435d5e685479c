"""A workbook as its file has it: the formulas, the values that were stored for them, and the names."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import openpyxl
from openpyxl.utils import get_column_letter, range_boundaries

from copista import InputError
from copista.features import suggestion


class Place(NamedTuple):
    sheet: str
    row: int
    column: int

    def __str__(self) -> str:
        return f"{self.sheet}!{get_column_letter(self.column)}{self.row}"


class Book:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with warnings.catch_warnings(action="ignore"):  # of the parts that openpyxl would drop in saving
                self.formulas, self.stored = (openpyxl.load_workbook(path, data_only=one) for one in (False, True))
        except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
            raise InputError(
                f"{path} cannot be read as a workbook ({error}). Save it again, with no password."
            ) from None
        self._sheets = {sheet.title.casefold(): sheet for sheet in self.formulas.worksheets}

    def cell(self, place: Place) -> Any:
        return self.formulas[place.sheet].cell(place.row, place.column)

    def value(self, place: Place) -> Any:
        """What the program that saved the file had in the cell."""
        return self.stored[place.sheet].cell(place.row, place.column).value

    def formula(self, place: Place) -> str | None:
        cell = self.cell(place)
        return str(getattr(cell.value, "text", cell.value)) if cell.data_type == "f" else None

    @property
    def every_formula(self) -> Iterator[Place]:
        for sheet in self.formulas.worksheets:
            yield from (Place(sheet.title, *at) for at, cell in list(sheet._cells.items()) if cell.data_type == "f")

    def definition(self, name: str, sheet: str | None = None) -> str | None:
        """What a defined name stands for. A sheet's own name comes before the workbook's."""
        sheets = self.formulas.worksheets if sheet is None else [self._sheets[sheet.casefold()]]
        scopes = [self.formulas, *sheets] if sheet is None else [*sheets, self.formulas]
        found = (
            one for scope in scopes for key, one in scope.defined_names.items() if key.casefold() == name.casefold()
        )
        return next((str(one.attr_text) for one in found), None)

    def area(self, reference: str, sheet: str | None = None) -> list[Place] | None:
        """The cells of a range, as far as the sheet is in use. None if the text is not a range."""
        named, _, cells = reference.strip().removeprefix("=").rpartition("!")
        title = named[1:-1].replace("''", "'") if named.startswith("'") else named
        own = self._sheets.get((title or sheet or "").casefold())
        is_range = re.fullmatch(
            r"[A-Z]{1,3}\d+(:[A-Z]{1,3}\d+)?|[A-Z]{1,3}:[A-Z]{1,3}|\d+:\d+", cells := cells.replace("$", "").upper()
        )
        if own is None or not is_range:
            return None
        left, top, right, bottom = (bound or 0 for bound in range_boundaries(cells))
        rows = range(top or 1, max(min(bottom or own.max_row, own.max_row), top) + 1)
        columns = range(left or 1, max(min(right or own.max_column, own.max_column), left) + 1)
        return [Place(own.title, row, column) for row in rows for column in columns]

    def place(self, reference: str, setting: str) -> Place:
        """The one cell that a user means by an address or a defined name. Merged cells count as their first."""
        only = self.formulas.sheetnames[0] if len(self._sheets) == 1 else None
        definition = self.definition(reference.strip()) or self.definition(re.sub(r"\W", "_", reference.strip()))
        places = {self.first_of_merged(one) for one in self.area(definition or reference, only) or []}
        if len(places) != 1:
            names = [name for scope in (self.formulas, *self.formulas.worksheets) for name in scope.defined_names]
            near = suggestion(reference.rpartition("!")[0] or reference, [*names, *self.formulas.sheetnames])
            raise InputError(
                f'{setting}: "{reference}" is not one cell of {self.path.name}.{near} Give a defined name, or an '
                f'address such as "{self.formulas.sheetnames[0]}!B2".'
            )
        return places.pop()

    def first_of_merged(self, place: Place) -> Place:
        for merged in self.formulas[place.sheet].merged_cells.ranges:
            if merged.min_row <= place.row <= merged.max_row and merged.min_col <= place.column <= merged.max_col:
                return Place(place.sheet, merged.min_row, merged.min_col)
        return place
