"""A query as a series of small SELECTs, each of which reads the one before, and each database's way to join them."""

from collections.abc import Mapping, Sequence

import attrs

from copista_plugins.exporters.sql.dialects import DUCKDB, ROW, SQLITE, Dialect, grouped

# json_quote would round a number to 15 digits.
_AS_JSON = "(SELECT CASE typeof(item) WHEN 'real' THEN quote(item) ELSE json_quote(item) END FROM (SELECT {} AS item))"


@attrs.frozen
class Stage:
    """One SELECT. None of its columns reaches the query's result."""

    name: str
    columns: Mapping[str, str]
    """The expression for each name."""
    keeps_earlier: bool = False
    """Whether it also has the columns of the stage before it."""

    def written(self, source: str | None, carried: Sequence[str] = (), ending: str = "") -> str:
        """As a table of a WITH clause. The columns `carried` pass through it in any case."""
        kept = ["*"] if self.keeps_earlier else carried
        listed = ",\n    ".join([*kept, *(f"{expression} AS {name}" for name, expression in self.columns.items())])
        tail = " ".join(filter(None, [source and f"FROM {source}", ending]))
        return f"{self.name} AS (SELECT\n    {listed}\n  {tail})"


def select(dialect: Dialect, stages: Sequence[Stage], results: Mapping[str, str], table: str) -> str:
    """The query for the table's own columns and then `results`, which maps headings to expressions."""
    stages = [stage for stage in stages if stage.columns]
    if dialect is DUCKDB:
        # It would turn a subquery for each row into a join, and lose the order. So the row rides along as a struct.
        return in_turn(table, stages, results) + ";\n"

    # The offset keeps the planner from copying a stage's expressions to each place where they are used.
    ending = "LIMIT -1 OFFSET 0" if dialect is SQLITE else "OFFSET 0"
    sources = [None, *(stage.name for stage in stages)]
    tables = [stage.written(source, ending=ending) for stage, source in zip(stages, sources, strict=False)]

    def subquery(selected: str) -> str:
        if not stages:
            return f"(SELECT {selected})"
        return "(\n  WITH " + ",\n  ".join(tables) + f"\n  SELECT {selected}\n  FROM {stages[-1].name}\n)"

    if len(results) == 1:
        ((heading, expression),) = results.items()
        return f"SELECT {ROW}.*, {subquery(expression)} AS {heading}\nFROM {table};\n"
    if dialect is not SQLITE:
        lateral = subquery(_listed(results))
        return f"SELECT {ROW}.*, copista_result.*\nFROM {table} CROSS JOIN LATERAL {lateral} AS copista_result;\n"

    # SQLite has no LATERAL, and a subquery gives one value. So the results come back as a JSON array.
    items = [_AS_JSON.format(expression) for expression in results.values()]
    array = subquery("'[[' || " + grouped(items, " || ',' || ") + " || ']]'")
    unpacked = {heading: f"json_extract(copista_result.value, '$[{at}]')" for at, heading in enumerate(results)}
    return f"SELECT {ROW}.*, {_listed(unpacked)}\nFROM {table} CROSS JOIN json_each({array}) AS copista_result;\n"


def in_turn(source: str, stages: Sequence[Stage], results: Mapping[str, str], start: str = f"{ROW}.*") -> str:
    """For DuckDB: the stages as the tables of one WITH clause, of which the first reads `source`."""
    tables = []
    for stage in (stage for stage in stages if stage.columns):
        tables.append(stage.written(source, [ROW]))
        source = stage.name
    clause = "WITH " + ",\n".join(tables) + "\n" if tables else ""
    return f"{clause}SELECT {', '.join(filter(None, [start, _listed(results)]))}\nFROM {source}"


def _listed(results: Mapping[str, str]) -> str:
    return ",\n  ".join(f"{expression} AS {heading}" for heading, expression in results.items())
