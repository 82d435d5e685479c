"""Lay out a workbook's sheets: the rows to fill in, the tables and the test cases."""

import datetime
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import openpyxl
import pandas as pd
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

from copista import InputError, Model
from copista.plugin import Points
from copista_plugins.exporters.checking.rows import cells
from copista_plugins.exporters.excel import tables
from copista_plugins.exporters.excel.columns import Columns
from copista_plugins.exporters.excel.formulas import ROW
from copista_plugins.exporters.results import SEPARATOR
from copista_plugins.exporters.values import Input, spelled, typed_labels

ROWS_SHEET = "Rows"

_TRUE_OR_FALSE = '"TRUE";"TRUE";"FALSE"'  # LibreOffice would show 1 and 0
_EXAMPLE_ROWS, _DRAWN_CASES, _MOST_CASES = 10, 20, 500
_INPUT, _STEP, _RESULT = "FFF2CC", "EDEDED", "DDEBF7"  # the colours of the headings


def laid_out(columns: Columns) -> Any:
    """The workbook, which has no values for its formulas yet."""
    book, model = openpyxl.Workbook(), columns.model
    book.remove(book.active)
    _add_rows(book.create_sheet(ROWS_SHEET), columns, model.space.draw(_EXAMPLE_ROWS, np.random.default_rng(0)))
    if columns.tables.tables:
        _add_tables(book.create_sheet(tables.SHEET), columns.tables.tables)
    _add_tests(book.create_sheet("Tests"), columns)
    return book


def cell_values(source: Input, given: Sequence[Any]) -> list[Any]:
    """A column's values as a sheet holds them. A date is the time on its own zone's clock."""
    if source.kind == "text":
        return source.texts(given)
    return [one.replace(tzinfo=None) if isinstance(one, datetime.datetime) else one for one in given]


def _add_rows(sheet: Any, columns: Columns, points: Points) -> None:
    for at, source in enumerate(columns.inputs, 1):
        _put_heading(sheet, 1, at, source.name, _INPUT)
        given = [
            None if np.isnan(code) else one
            for code, one in zip(points[:, at - 1], cells(source.column, points[:, at - 1]), strict=True)
        ]
        for row, value in enumerate(cell_values(source, given), 2):
            _put(sheet, row, at, value)
    steps = len(columns.formulas) - len(columns.results)
    for place, (name, formula) in enumerate(columns.formulas.items()):
        at = len(columns.inputs) + place + 1
        _put_heading(sheet, 1, at, name, _STEP if place < steps else _RESULT)
        _check_text(formula.replace(ROW, ""))
        for row in range(2, len(points) + 2):
            sheet.cell(row, at, "=" + formula.replace(ROW, str(row)))
    for cell in (cell for line in sheet.iter_rows(min_row=2) for cell in line):
        cell.alignment = Alignment(horizontal="right")
    sheet.freeze_panes = "A2"
    _fit_to_page(sheet)


def _add_tables(sheet: Any, listed: Sequence[tables.Table]) -> None:
    for table in listed:
        for at, heading in enumerate(["", table.key_name, table.title], 1):
            _put_heading(sheet, table.first_row - 1, at, heading, _INPUT if at == 3 else _STEP)
        for place, (key, value) in enumerate(table.lines):
            row = table.first_row + place
            _put(sheet, row, 1, table.words[place] if place < len(table.words) else None)
            _put(sheet, row, 2, key).alignment = Alignment(horizontal="right")
            if value is None:
                sheet.cell(row, 3, "=NA()")
            else:
                _put(sheet, row, 3, value)
    for letter, width in {"A": 8, "B": 26, "C": 26}.items():
        sheet.column_dimensions[letter].width = width


def _add_tests(sheet: Any, columns: Columns) -> None:
    """The same formulas, beside what the copy gave for each row when it was exported."""
    model = columns.model
    points, purposes = _cases(model)
    _add_rows(sheet, columns, points)
    last, expected, tests = len(columns.inputs) + len(columns.formulas), _expected(model, points), []
    for place, (name, values) in enumerate(expected.items(), 1):
        _put_heading(sheet, 1, last + place, f"expected {name}", _INPUT)
        for row, value in enumerate(values, 2):
            _put(sheet, row, last + place, value)
        given, wanted = (get_column_letter(at) + ROW for at in (last - len(expected) + place, last + place))
        is_number = columns.results[place - 1 - len(expected)].type == "number"
        same = f"ABS({given} - {wanted}) <= 1E-6 * MAX(1, ABS({wanted}))" if is_number else f"EXACT({given}, {wanted})"
        tests.append(f'IFERROR({same}, {wanted} = "")')
    at = last + len(expected) + 1
    _put_heading(sheet, 1, at, "passes", _RESULT)
    _put_heading(sheet, 1, at + 1, "what the row tests", _STEP)
    sheet.column_dimensions[get_column_letter(at + 1)].width = 45
    for row, purpose in enumerate(purposes, 2):
        sheet.cell(row, at, f"=AND({', '.join(tests)})".replace(ROW, str(row))).number_format = _TRUE_OR_FALSE
        _put(sheet, row, at + 1, purpose).alignment = Alignment(horizontal="right")


def _cases(model: Model) -> tuple[Points, list[str]]:
    """The rows that the run kept as evidence, and some drawn ones."""
    pairs = getattr(model.copy, "details", {}).get("evidence", {}).get("pairs", [])
    kept = [(row, pair["condition"]) for pair in pairs for row in pair["rows"]][:_MOST_CASES]
    points = [model.space.encode(pd.DataFrame([row for row, _ in kept], dtype=object))] if kept else []
    drawn = model.space.draw(_DRAWN_CASES, np.random.default_rng(1))
    return np.concatenate([*points, drawn]), [words for _, words in kept] + ["a drawn row"] * len(drawn)


def _expected(model: Model, points: Points) -> Mapping[str, list[Any]]:
    outputs = model.program.outputs if model.outputs else model.program.outputs[-1:]
    computed, expected = model.program.evaluate(points), dict[str, list[Any]]()
    for output in outputs:
        labels, rows = typed_labels(output.labels), computed[output.name]
        if output.type == "set":
            values: list[Any] = [SEPARATOR.join(spelled(labels[at]) for at in np.flatnonzero(row)) for row in rows]
        else:
            values = [None if np.isnan(one) else labels[int(one)] if labels else one for one in rows[:, 0].tolist()]
        expected[output.name if model.outputs else "prediction"] = values
    return expected


def _put(sheet: Any, row: int, column: int, value: Any) -> Any:
    """Text stays text, even if it starts with "=", and a number keeps all of its digits."""
    if isinstance(value, str):
        _check_text(value)
    cell = sheet.cell(row, column, repr(value) if isinstance(value, float) else value)
    if isinstance(value, str | float):
        cell.data_type = "s" if isinstance(value, str) else "n"
    if isinstance(value, datetime.datetime):
        cell.number_format = "yyyy-mm-dd" if value.time() == datetime.time() else "yyyy-mm-dd hh:mm:ss"
    return cell


def _put_heading(sheet: Any, row: int, column: int, text: str, colour: str) -> None:
    cell = _put(sheet, row, column, text)
    cell.font, cell.fill = Font(bold=True), PatternFill("solid", fgColor=colour)
    cell.alignment = Alignment(horizontal="right", vertical="top", wrap_text=True)
    sheet.column_dimensions[get_column_letter(column)].width = min(max(len(text) + 3, 12), 22)


def _fit_to_page(sheet: Any) -> None:
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    sheet.sheet_properties.pageSetUpPr.fitToPage = True


def _check_text(text: str) -> None:
    if ILLEGAL_CHARACTERS_RE.search(text):
        raise InputError(f"a workbook cannot hold the control character in {text!r:.80}")
