"""The SQL exporter and its settings."""

import re
from collections.abc import Sequence
from typing import Literal

import attrs

from copista import InputError
from copista.plugin import Export, Exporter, Trial, TrialResult, setting
from copista_plugins.exporters.results import trial_result
from copista_plugins.exporters.sql import engines
from copista_plugins.exporters.sql.dialects import DIALECTS, ROW, identifier
from copista_plugins.exporters.sql.query import query

_HEADER = "-- A copy of a model, written by copista for {}. A row that gets no decision gets NULL.\n"
_NO_JIT = "-- On a large table, first run: SET jit = off. Compiling this query takes longer than running it.\n"


@attrs.frozen
class Sql(Exporter):
    """Writes one SELECT, which gives each row of a table with the copy's scores, if it has any, and its prediction."""

    forms = ("linear", "trees", "rules")
    supports = ("programs",)
    dialect: Literal["sqlite", "postgresql", "duckdb"] = setting("sqlite", help="the database")
    table: str = setting("input", help="the table or view that holds the rows")
    connection: str | None = setting(None, help="a PostgreSQL server to check the query on, as a libpq string or URI")

    def __attrs_post_init__(self) -> None:
        if not self.table:
            raise InputError("table: must not be empty")
        if self.connection is not None and self.dialect != "postgresql":
            raise InputError('connection: is only for the dialect "postgresql"')
        # A run keeps its target's settings in the saved copy.
        if re.search(r"password\s*=|://[^/@]*:[^/@]*@", self.connection or ""):
            raise InputError("connection: must hold no password. Put it in PGPASSWORD or ~/.pgpass.")

    def write(self, export: Export) -> None:
        """Write the query."""
        self._refuse_twins(export.model.space.names)
        dialect = DIALECTS[self.dialect]
        header = _HEADER.format(dialect.title) + (_NO_JIT if self.dialect == "postgresql" else "")
        export.path.write_bytes((header + query(export, dialect, self.table)).encode())

    def run(self, trial: Trial) -> TrialResult:
        """Run the query in its database, on temporary tables with each of the column types that it accepts."""
        table = identifier(self.table)
        if self.dialect == "postgresql":
            runtime, rows = engines.run_postgresql(trial, table, self.connection)
        elif self.dialect == "duckdb":
            runtime, rows = engines.run_duckdb(trial, table)
        else:
            runtime, rows = engines.run_sqlite(trial, table)
        return trial_result(runtime, trial.model, rows)

    def _refuse_twins(self, names: Sequence[str]) -> None:
        """PostgreSQL reads 63 bytes of a name, and the others ignore the case of its ASCII letters."""
        seen: dict[bytes, str] = {}
        for name in (ROW, *names):
            key = name.encode()[:63] if self.dialect == "postgresql" else name.encode().lower()
            if key in seen:
                raise InputError(
                    f'{DIALECTS[self.dialect].title} cannot tell the names "{seen[key]}" and "{name}" apart. '
                    "Rename a column, or export to another format."
                )
            seen[key] = name
