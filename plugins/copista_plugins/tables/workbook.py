"""The sheets of a workbook, as grids of text."""

import datetime
from pathlib import Path

import pandas as pd

from copista import InputError
from copista_plugins.tables.grid import Grid, check_width


def read_sheets(path: Path) -> list[Grid]:
    """Every visible worksheet that is not empty."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = {
                sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(skip_empty_area=False)
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
            }
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook ({error}). Save it again, with no password.") from None
    grids = []
    for name, rows in sheets.items():
        if not rows:
            continue
        source = f'{path}, sheet "{name}"' if len(sheets) > 1 else str(path)
        check_width(source, len(rows[0]))
        cells = pd.DataFrame([[_text(cell) for cell in row] for row in rows], range(1, len(rows) + 1), dtype="str")
        dates = frozenset(place for row in rows for place, cell in enumerate(row) if isinstance(cell, datetime.date))
        fractions = frozenset(str(cell) for row in rows for cell in row if isinstance(cell, float) and cell % 1)
        grids.append(Grid(source, cells, date_columns=dates, stored_fractions=fractions))
    return grids


def _text(cell: object) -> str:
    # A workbook stores every number as a float.
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    return str(cell)
