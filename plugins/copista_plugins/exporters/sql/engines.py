"""Run a query in each database, on a table that lasts only as long as the connection."""

import sqlite3
from contextlib import closing
from typing import Any

from copista.plugin import NoRuntimeError, Trial, TrialResult
from copista_plugins.exporters.runtimes import library, reported
from copista_plugins.exporters.sql.dialects import identifier
from copista_plugins.exporters.values import Input, inputs


def run_sqlite(trial: Trial, table: str) -> TrialResult:
    with reported(sqlite3.Error, "SQLite"), closing(sqlite3.connect(":memory:")) as database:
        rows = _created(database, trial, table)
        database.executemany(f"INSERT INTO {identifier(table)} VALUES ({', '.join('?' * len(rows[0]))})", rows)
        return TrialResult(f"SQLite {sqlite3.sqlite_version}", _labels(database, trial))


def run_duckdb(trial: Trial, table: str) -> TrialResult:
    duckdb = library("duckdb", "sql")
    with reported(duckdb.Error, "DuckDB"), duckdb.connect(config={"threads": 1}) as database:
        columns = [list(cells) for cells in zip(*_created(database, trial, table), strict=True)]
        database.execute(f"INSERT INTO {identifier(table)} SELECT {', '.join(['unnest(?)'] * len(columns))}", columns)
        return TrialResult(f"DuckDB {duckdb.__version__}", _labels(database, trial))


def run_postgresql(trial: Trial, table: str, connection: str | None) -> TrialResult:
    if connection is None:
        raise NoRuntimeError('no PostgreSQL server was named. Set "connection" to run it on one, in a temporary table.')
    psycopg = library("psycopg", "sql")
    with reported(psycopg.Error, "PostgreSQL"), closing(psycopg.connect(connection)) as database:  # never commits
        database.execute("SET LOCAL jit = off; SET LOCAL search_path = pg_temp")
        rows = _created(database, trial, table)
        with database.cursor().copy(f"COPY {identifier(table)} FROM STDIN") as stream:
            for row in rows:
                stream.write_row(row)
        return TrialResult(f"PostgreSQL {database.info.parameter_status('server_version')}", _labels(database, trial))


def _created(database: Any, trial: Trial, table: str) -> list[tuple[Any, ...]]:
    """Create the table, and give the rows for it."""
    sources = inputs(trial.model)
    columns = ", ".join(f"{identifier(source.name)} {_type(source)}" for source in sources)
    database.execute(f"CREATE TEMPORARY TABLE {identifier(table)} ({columns})")
    return list(zip(*(_cells(source, trial.columns[source.name]) for source in sources), strict=True))


def _type(source: Input) -> str:
    types = {"text": "TEXT", "boolean": "BOOLEAN", "date": "TIMESTAMPTZ" if source.zone else "TIMESTAMP"}
    return types.get(source.kind, "DOUBLE PRECISION")


def _cells(source: Input, cells: Any) -> list[Any]:
    if source.kind in ("text", "date"):
        return source.texts(cells)
    return [cell if cell is None or source.kind == "boolean" else float(cell) for cell in cells]


def _labels(database: Any, trial: Trial) -> list[Any]:
    query = trial.path.read_bytes().decode()
    return [row[-1] for row in database.execute(query).fetchall()]
