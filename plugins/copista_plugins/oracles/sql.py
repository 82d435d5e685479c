"""An original that is a SQL expression, which may call the database's own functions and read its tables."""

import importlib
import re
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal

import attrs
import pandas as pd

from copista import InputError, OracleError
from copista.plugin import RejectedError, mark_secret, setting
from copista_plugins.oracles.base import Connected, Predict
from copista_plugins.oracles.cells import plain_cells, plain_rows, text_names

_PASSWORD = re.compile(r"password\s*=\s*'?([^\s'&]+)|://[^:/@]*:([^@]+)@")
_ORDER = "copista_row"


@attrs.frozen
class Sql(Connected):
    """Evaluates an expression for a batch of rows at once. The rows are bound values, and nothing is committed."""

    expression: str | dict[str, str] = setting(
        help='over the columns\' names, such as "premium(age, region)"; or one for each of several outputs'
    )
    dialect: Literal["sqlite", "duckdb", "postgresql"] = setting("sqlite", help="the kind of database")
    path: Path | None = setting(None, help="the file of a SQLite or DuckDB database, which is opened read-only")
    connection: str | None = setting(None, help="the connection string of a PostgreSQL server")

    def _faults(self) -> Iterator[str]:
        yield from super()._faults()
        if (self.dialect == "postgresql") != (self.connection is not None):
            yield 'connection: is needed with dialect = "postgresql", and goes with no other'
        if self.path is not None and not self.path.is_file():
            yield f"path: there is no file {self.path}"

    @contextmanager
    def _connection(self) -> Iterator[Predict]:
        named = self.expression if isinstance(self.expression, Mapping) else {"answer": self.expression}
        # Each on lines of its own, since it may end with a comment.
        selected = ", ".join(f"(\n{expression.strip().rstrip(';')}\n)" for expression in named.values())
        library = _library(self.dialect)
        try:
            database, fill = _OPENERS[self.dialect](library, self)
        except library.Error as error:
            raise OracleError(f"cannot open the database: {error}") from error

        def predict(frame: pd.DataFrame) -> Any:
            try:
                source, values = fill(frame)
                rows = database.execute(f"SELECT {selected} FROM {source} ORDER BY {_ORDER}", values).fetchall()
            except library.Error as error:
                is_of_a_row = isinstance(error, library.DataError) or type(error).__name__ in _ROW_ERRORS
                raise (RejectedError if is_of_a_row else OracleError)(f"{self.dialect} said: {error}") from error
            finally:
                if self.dialect != "duckdb":  # which is read-only, and has no transaction open
                    database.rollback()
            names = self._use.outputs if len(named) == len(self._use.outputs) == 1 else list(named)
            table = pd.DataFrame(rows, columns=list(names), dtype=object)
            return table if self._use.outputs or len(named) > 1 else plain_cells(table.iloc[:, 0])

        with closing(database):
            yield predict


_ROW_ERRORS = ("RaiseException", "InvalidInputException")  # of PL/pgSQL's RAISE, and of DuckDB's error()
_Fill = Callable[[pd.DataFrame], tuple[str, list[Any]]]
"""Gives what stands after FROM for a batch, and the values to bind."""


def _library(dialect: str) -> Any:
    try:
        return importlib.import_module({"sqlite": "sqlite3", "postgresql": "psycopg"}.get(dialect, dialect))
    except ImportError as error:
        raise InputError(f'{dialect} needs a library. Get it with: pip install "copista[sql]"') from error


def _names(frame: pd.DataFrame) -> str:
    return ", ".join([*('"' + name.replace('"', '""') + '"' for name in text_names(frame)), _ORDER])


def _sqlite(library: Any, oracle: Sql) -> tuple[Any, _Fill]:
    address = f"{oracle.path.absolute().as_uri()}?mode=ro" if oracle.path else ":memory:"
    database = sqlite3.connect(address, uri=True, check_same_thread=False)
    if hasattr(database, "setconfig"):  # from Python 3.12. Otherwise a mistyped "name" is read as text.
        database.setconfig(library.SQLITE_DBCONFIG_DQS_DML, False)

    def fill(frame: pd.DataFrame) -> tuple[str, list[Any]]:
        database.execute("BEGIN")
        database.execute(f"CREATE TEMPORARY TABLE copista_rows ({_names(frame)})")
        rows = [[*row, at] for at, row in enumerate(plain_rows(frame))]
        database.executemany(f"INSERT INTO copista_rows VALUES ({', '.join('?' * len(rows[0]))})", rows)
        return "copista_rows", []

    return database, fill


def _duckdb(library: Any, oracle: Sql) -> tuple[Any, _Fill]:
    database = library.connect(str(oracle.path), read_only=True) if oracle.path else library.connect()

    def fill(frame: pd.DataFrame) -> tuple[str, list[Any]]:
        table = frame.set_axis(text_names(frame), axis=1).reset_index(drop=True)
        levels = [name for name, cells in table.items() if isinstance(cells.dtype, pd.CategoricalDtype)]
        table = table.astype(dict.fromkeys(levels, object)).infer_objects()
        database.register("copista_rows", table.assign(**{_ORDER: range(len(table))}))
        return "copista_rows", []

    return database, fill


def _postgresql(library: Any, oracle: Sql) -> tuple[Any, _Fill]:
    for found in _PASSWORD.finditer(oracle.connection or ""):
        mark_secret(found.group(1) or found.group(2))
    database = library.connect(oracle.connection, cursor_factory=library.RawCursor)
    declared = {column.name: column.type for column in oracle._use.space.columns} if oracle._use.space else {}

    def fill(frame: pd.DataFrame) -> tuple[str, list[Any]]:
        columns = [plain_cells(cells) for _, cells in frame.items()]
        types = [
            _postgresql_type(cells, declared.get(name)) for name, cells in zip(text_names(frame), columns, strict=True)
        ]
        arrays = ", ".join(f"CAST(CAST(${at} AS text[]) AS {type}[])" for at, type in enumerate(types, 1))
        texts = [
            [None if cell is None else _as_text(cell, type) for cell in cells]
            for cells, type in zip(columns, types, strict=True)
        ]
        return f"unnest({arrays}) WITH ORDINALITY AS copista_rows ({_names(frame)})", texts

    return database, fill


def _postgresql_type(cells: list[Any], declared: str | None) -> str:
    """The type that PostgreSQL widens by itself to most of those that a function may take."""
    present = [cell for cell in cells if cell is not None]
    if declared == "date":
        is_day = all(str(cell).removesuffix("T00:00:00")[10:] == "" for cell in present)
        return "date" if is_day else "timestamptz" if re.search(r"[+-]\d\d:\d\d$", str(present[0])) else "timestamp"
    if declared == "boolean" or (present and all(isinstance(cell, bool) for cell in present)):
        return "boolean"
    if any(isinstance(cell, str) for cell in present) or not (present or declared in ("real", "integer")):
        return "text"
    return (
        "integer" if declared != "real" and all(cell % 1 == 0 and abs(cell) < 2**31 for cell in present) else "numeric"
    )


def _as_text(cell: Any, type: str) -> str:
    return str(int(cell) if type == "integer" else cell)


_OPENERS = {"sqlite": _sqlite, "duckdb": _duckdb, "postgresql": _postgresql}
