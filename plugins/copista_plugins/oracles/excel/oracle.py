"""The oracle that types each row into a workbook, and reads the answer. Its engine is formualizer."""

import datetime
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import attrs
import formualizer
import pandas as pd
from openpyxl.utils.datetime import to_excel

from copista import InputError, OracleError
from copista.plugin import RejectedError, setting
from copista_plugins.oracles.base import InFile, Predict
from copista_plugins.oracles.cells import plain_value
from copista_plugins.oracles.excel.book import Book, Place
from copista_plugins.oracles.excel.checks import cells_behind, check_stored_values
from copista_plugins.oracles.excel.inputs import draft_column, validated_cells
from copista_plugins.oracles.records import answers_by_row

_ERRORS = {"Na": "#N/A", "Div": "#DIV/0!", "Name": "#NAME?"}


@attrs.frozen
class Excel(InFile):
    """Calculates a workbook in memory. The file is never changed, and no macro runs."""

    inputs: dict[str, str] | None = setting(
        None, help='the cell or defined name of each column, as in {age = "Quote!B1"}; by default it has that name'
    )
    output: str | dict[str, str] | None = setting(
        None, help="the cell or defined name of the answer, or of each of several outputs"
    )

    def draft_columns(self) -> dict[str, dict[str, Any]] | None:
        """From the validation rules of the input cells. None for a workbook that is a table of rows."""
        book = Book(self.path)
        given = {name: book.place(cell, "inputs") for name, cell in (self.inputs or {}).items()}
        cells = given or (validated_cells(book) if any(book.every_formula) else {})
        return {name: draft_column(book, place) for name, place in cells.items()} or None

    @contextmanager
    def _connection(self) -> Iterator[Predict]:
        book = Book(self.path)
        outputs, found = self._outputs(book), dict[str, Place]()
        try:
            engine = formualizer.Workbook.from_bytes(self.path.read_bytes())
        except Exception as error:  # its errors have no class in common
            cells_behind(book, outputs.values(), ())  # which names a link or a macro, if that is the cause
            raise OracleError(f"formualizer cannot open {self.path}: {error}") from error

        def prepare(names: list[str]) -> None:
            places = self._inputs(book, names)
            behind = cells_behind(book, outputs.values(), places.values())
            if not set(places.values()) & set(behind):
                listed = ", ".join(map(str, outputs.values()))
                raise InputError(f"output: {listed} depends on none of the input cells of {self.path.name}")
            check_stored_values(book, engine, [place for place in behind if place not in places.values()])
            found.update(places)

        def answer(record: dict[str, Any]) -> Any:
            for name, value in record.items():
                engine.set_value(*found[name], _as_entered(value, book, found[name]))
            values = {name: _read(engine, place) for name, place in outputs.items()}
            return values if self._use.outputs or len(values) > 1 else next(iter(values.values()))

        def predict(frame: pd.DataFrame) -> Any:
            frame = frame.rename(columns=str)
            if not found:
                prepare(list(frame.columns))
            return answers_by_row(answer, self._takes_scores, self._with_dates(frame)[list(found)])

        if self._use.space:
            prepare(list(self._use.space.names))
        yield predict

    def _outputs(self, book: Book) -> dict[str, Place]:
        given = self.output or {name: name for name in self._use.outputs}
        if not given:
            raise InputError(
                f'output: say which cell holds the answer: {{name = "excel", path = "{self.path.name}", '
                f'output = "{book.formulas.sheetnames[0]}!B9"}}'
            )
        named = given if isinstance(given, Mapping) else {next(iter(self._use.outputs), "output"): given}
        return {name: book.place(cell, "output") for name, cell in named.items()}

    def _inputs(self, book: Book, names: list[str]) -> dict[str, Place]:
        given, labelled = self.inputs or {}, validated_cells(book)
        if unknown := [name for name in given if name not in names]:
            raise InputError(f'inputs: the space has no column "{unknown[0]}"')
        find = partial(book.place, setting="inputs")
        return {
            name: labelled[name] if name in labelled and name not in given else find(given.get(name, name))
            for name in names
        }

    def _with_dates(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A date reaches the workbook as a date, however the space writes it."""
        if not (space := self._use.space) or not any(column.type == "date" for column in space.columns):
            return frame
        points = space.encode(frame)
        dates = {
            one.name: pd.to_datetime(points[:, at], unit="s")
            for at, one in enumerate(space.columns)
            if one.type == "date"
        }
        return frame.assign(**dates)


def _as_entered(value: Any, book: Book, place: Place) -> Any:
    """Excel keeps what is typed into a cell with the format "Text" as text."""
    if isinstance(value, datetime.date):
        return to_excel(value, book.formulas.epoch)
    value = plain_value(value)
    if isinstance(value, int | float) and book.cell(place).number_format == "@":
        return str(value).removesuffix(".0")
    return float(value) if type(value) is int else value


def _read(engine: Any, place: Place) -> Any:
    value = engine.evaluate_cell(*place)
    if isinstance(value, dict):
        raise RejectedError(f"{place} is " + _ERRORS.get(value["kind"], f"#{value['kind'].upper()}!"))
    return int(value) if isinstance(value, float) and value.is_integer() else plain_value(value)
