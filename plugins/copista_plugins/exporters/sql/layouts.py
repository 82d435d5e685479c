"""The tables on which a query is checked. Between them, they hold each column in each type that it may have."""

import datetime
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import attrs

from copista.plugin import Ordered, Trial
from copista_plugins.exporters.values import Input, inputs, spelled


@attrs.frozen
class ColumnType:
    """One way for a table to hold a column."""

    sql: str
    text: Callable[[Any], str]
    """A cell as text that the database casts to this type."""
    holds: Callable[[Any], bool] = lambda cell: True
    """Whether the type holds a cell without changing it."""


@attrs.frozen
class Layout:
    """A table: its columns' types, and the rows of the trial that those types can hold."""

    types: dict[str, ColumnType]
    rows: list[int]
    cells: list[list[str | None]]
    """One list for each column."""


def _is_small_and_whole(cell: float) -> bool:
    return cell == int(cell) and abs(cell) < 1e13


def _whole(cell: float) -> str:
    return str(int(cell))


def _wall_clock(cell: datetime.datetime) -> str:
    return str(cell.replace(tzinfo=None))


def _instant(cell: datetime.datetime) -> str:
    return str(cell.astimezone(datetime.UTC) if cell.tzinfo else cell)


def _is_midnight(cell: datetime.datetime) -> bool:
    return cell.time() == datetime.time()


DOUBLE = ColumnType("DOUBLE PRECISION", lambda cell: repr(float(cell)))
_BIGINT = ColumnType("BIGINT", _whole, _is_small_and_whole)
_DECIMAL = ColumnType("DECIMAL(18, 2)", _whole, _is_small_and_whole)
_TEXT = ColumnType("TEXT", spelled)
_BOOLEAN = ColumnType("BOOLEAN", _whole)
_TIMESTAMP = ColumnType("TIMESTAMP", _wall_clock)
_TIMESTAMPTZ = ColumnType("TIMESTAMPTZ", _instant)
_DATE = ColumnType("DATE", lambda cell: str(cell.date()), _is_midnight)


def layouts(trial: Trial, caseless: str) -> Iterator[Layout]:
    """Up to three tables, of which the first holds every row. `caseless` names a collation that ignores case."""
    choices = {source.name: _types(source, caseless) for source in inputs(trial.model)}

    @cache
    def texts(name: str, kind: ColumnType) -> dict[int, str | None]:
        """The cells that the type holds, by row."""
        cells = enumerate(trial.columns[name])
        return {
            row: None if cell is None else kind.text(cell) for row, cell in cells if cell is None or kind.holds(cell)
        }

    for turn in range(max(map(len, choices.values()))):
        types = {name: own[turn % len(own)] for name, own in choices.items()}
        columns = [texts(name, kind) for name, kind in types.items()]
        rows = sorted(set(columns[0]).intersection(*columns[1:]))
        yield Layout(types, rows, [[cells[row] for row in rows] for cells in columns])


def _types(source: Input, caseless: str) -> list[ColumnType]:
    column = source.column
    if source.kind == "text":
        return [_TEXT, ColumnType(f"TEXT COLLATE {caseless}", spelled)]
    if source.kind == "boolean":
        return [_BOOLEAN, _DECIMAL, _TEXT]
    if source.kind == "date":
        assert isinstance(column, Ordered)
        has_whole_days = column.line.step > 1
        return [_TIMESTAMP, _TIMESTAMPTZ, *[_DATE] * has_whole_days]
    if isinstance(column, Ordered):
        is_whole = column.line.step > 0 and all(map(_is_small_and_whole, (column.line.low, column.line.high)))
    else:
        is_whole = column.type != "constant" and all(map(_is_small_and_whole, getattr(column, "values", ())))
    return [DOUBLE, _BIGINT, _DECIMAL] if is_whole else [DOUBLE]
