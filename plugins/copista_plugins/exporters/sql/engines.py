"""Run a query in each database, on tables that last only as long as the connection."""

import math
import sqlite3
from collections.abc import Callable
from contextlib import closing
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from copista import CopistaError
from copista.plugin import NoRuntimeError, Trial
from copista_plugins.exporters.runtimes import library, reported
from copista_plugins.exporters.sql.dialects import identifier
from copista_plugins.exporters.sql.layouts import DOUBLE, Layout, layouts

Output: TypeAlias = tuple[str, list[tuple[Any, ...]]]
"""The database with its version, and the columns that the query added to each row."""

_SESSION_ZONE = "SET TimeZone = 'Etc/GMT-5'"  # not UTC, in which a query that confuses the zones could pass
_CASELESS = "CREATE COLLATION pg_temp.caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"


def run_sqlite(trial: Trial, table: str) -> Output:
    """Run the query in Python's own SQLite."""

    def fill(layout: Layout) -> None:
        # SQLite's own reading of a double's text can be one bit off.
        columns = [
            [cell and float(cell) for cell in cells] if kind is DOUBLE else cells
            for kind, cells in zip(layout.types.values(), layout.cells, strict=True)
        ]
        marks = ", ".join("?" * len(columns))
        database.executemany(f"INSERT INTO {table} VALUES ({marks})", zip(*columns, strict=True))

    with reported(sqlite3.Error, "SQLite"), closing(sqlite3.connect(":memory:")) as database:
        return f"SQLite {sqlite3.sqlite_version}", _on_each_layout(database, trial, table, "NOCASE", fill)


def run_duckdb(trial: Trial, table: str) -> Output:
    """Run the query in a DuckDB that lives in memory."""
    duckdb = library("duckdb", "sql")

    def fill(layout: Layout) -> None:
        database.register("copista_cells", pd.DataFrame(np.array(layout.cells, dtype=object).T, dtype=object))
        database.execute(f"INSERT INTO {table} SELECT * FROM copista_cells")

    with reported(duckdb.Error, "DuckDB"), duckdb.connect(config={"threads": 1}) as database:
        database.execute(_SESSION_ZONE)
        return f"DuckDB {duckdb.__version__}", _on_each_layout(database, trial, table, "NOCASE", fill)


def run_postgresql(trial: Trial, table: str, connection: str | None) -> Output:
    """Run the query on the user's server, in a transaction that is never committed."""
    if connection is None:
        raise NoRuntimeError('no PostgreSQL server was named. Set "connection" to run it on one, in a temporary table.')
    psycopg = library("psycopg", "sql")

    def fill(layout: Layout) -> None:
        with database.cursor().copy(f"COPY {table} FROM STDIN") as stream:
            for row in zip(*layout.cells, strict=True):
                stream.write_row(row)

    with reported(psycopg.Error, "PostgreSQL"), closing(psycopg.connect(connection)) as database:
        database.execute(f"SET jit = off; SET search_path = pg_temp; {_SESSION_ZONE}")
        try:
            with database.transaction():
                database.execute(_CASELESS)
            caseless = "pg_temp.caseless"
        except psycopg.errors.FeatureNotSupported:  # a server without ICU has no collation that ignores case
            caseless = '"default"'
        version = database.info.parameter_status("server_version")
        return f"PostgreSQL {version}", _on_each_layout(database, trial, table, caseless, fill)


def _on_each_layout(
    database: Any, trial: Trial, table: str, caseless: str, fill: Callable[[Layout], None]
) -> list[tuple[Any, ...]]:
    """The query's output on the first table. On the other tables, it must give the same predictions."""
    query = trial.path.read_bytes().decode()
    first: list[tuple[Any, ...]] = []
    for layout in layouts(trial, caseless):
        columns = ", ".join(f"{identifier(name)} {kind.sql}" for name, kind in layout.types.items())
        database.execute(f"CREATE TEMPORARY TABLE {table} ({columns})")
        fill(layout)
        added = _added_columns(database, query, len(layout.types))
        database.execute(f"DROP TABLE {table}")

        first = first or added
        if len(added) != len(layout.rows) or not all(map(_is_same, added, (first[row] for row in layout.rows))):
            raise CopistaError(
                "the export was not written, because the query's predictions depend on the types of the table's "
                f'columns. They changed with: {columns:.600}. That is a fault in the exporter "sql".'
            )
    return first


def _added_columns(database: Any, query: str, own_columns: int) -> list[tuple[Any, ...]]:
    result = database.execute(query)
    if hasattr(result, "df"):  # DuckDB needs pytz to give a TIMESTAMPTZ in a tuple, and not to give it in a frame
        return list(result.df().iloc[:, own_columns:].astype(object).itertuples(index=False, name=None))
    return [row[own_columns:] for row in result.fetchall()]


def _is_same(row: tuple[Any, ...], other: tuple[Any, ...]) -> bool:
    """Whether the predictions are. A database may add up a number in another order for another table."""
    if pd.isna(row[-1]) or pd.isna(other[-1]):
        return bool(pd.isna(row[-1]) and pd.isna(other[-1]))
    if isinstance(row[-1], float) and isinstance(other[-1], float):
        return math.isclose(row[-1], other[-1], rel_tol=1e-9, abs_tol=1e-12)
    return bool(row[-1] == other[-1])
