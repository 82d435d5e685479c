"""What differs between the databases, and how names and values are written for each."""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import attrs

from copista import InputError
from copista_plugins.exporters.sql import zones
from copista_plugins.exporters.values import Input

ROW = "copista_row"
"""What a query calls the row of the user's table."""

_GROUP = 40  # operands at one level: SQLite allows a depth of 1,000, and 127 arguments


@attrs.frozen(kw_only=True)
class Dialect:
    """One database's way of writing what the query needs."""

    title: str
    greatest: str
    least: str
    finite: str
    """Makes NULL of an infinite value. PostgreSQL has no need of it: there an overflow stops the query."""
    readers: Mapping[str, str]
    """For each kind of column, the expression that reads it."""
    escapes_backslash: bool = False
    double_suffix: str = ""
    """Without it, the database would take a literal for a decimal, and round it twice."""

    def read(self, source: Input) -> str:
        """The expression for a column's value: a double, a text, or NULL."""
        cell = f"{ROW}.{identifier(source.name)}"
        if source.column.type == "constant":  # only whether it has a value matters
            return cell
        if source.zone:
            reader = self.readers["zoned date"]
            offset = zones.offset(source) if "{offset}" in reader else None
            return reader.format(cell=cell, zone=self.literal(source.zone), offset=offset)
        return self.readers[source.kind].format(cell=cell)

    def literal(self, value: Any) -> str:
        """A level or a label."""
        if isinstance(value, bool):
            return str(value).upper()
        if isinstance(value, int):
            return str(value)
        if not isinstance(value, str):
            return self.number(value)
        text = _quoted(value, "'")
        if self.escapes_backslash and "\\" in text:
            # Whether a plain backslash escapes depends on a setting of the server's. After E, it always does.
            return "E" + text.replace("\\", "\\\\")
        return text

    def number(self, value: float) -> str:
        """A literal that reads back as this very double. SQLite can misread the shortest spelling by one bit."""
        if math.isnan(value):
            return "NULL"
        text = repr(float(value))
        return self._double(text if Decimal(text) == value else f"{value:.19g}")

    def threshold(self, value: float) -> str:
        """A literal to compare a double with: 580 or 0.8, wherever every database reads that as this very double."""
        if value.is_integer() and abs(value) < 1e15:
            return str(int(value))
        text = repr(value)
        # A reader that rounds twice goes wrong only for a decimal that is almost halfway between two doubles.
        is_safe = abs(Decimal(text) - Decimal(value)) < 0.49 * math.ulp(value) and len(text) <= 16 and "e" not in text
        return text if is_safe else self.number(value)

    def score(self, value: float) -> str:
        """A literal for a term of a sum, whose last bit does not matter."""
        return self._double(repr(float(value)))

    def _double(self, text: str) -> str:
        return text if "e" in text else text + self.double_suffix


def grouped(operands: Sequence[str], separator: str, function: str = "") -> str:
    """The operands in parentheses, nested so that none holds many. `function` is applied to each group."""
    groups = [operands[at : at + _GROUP] for at in range(0, len(operands), _GROUP)]
    joined = [f"{function if len(group) > 1 else ''}({separator.join(group)})" for group in groups]
    return joined[0] if len(joined) == 1 else grouped(joined, separator, function)


def identifier(name: str) -> str:
    """The name of a table or a column, quoted."""
    return _quoted(name, '"')


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the text {text!r:.80}, which has a NUL in it. Export to .py or .onnx.")
    return mark + text.replace(mark, mark * 2) + mark


def _text_readers(bytewise: str) -> dict[str, str]:
    """A column's own collation may ignore case, accents or trailing spaces, and `predict` ignores none of them."""
    text = "CAST({cell} AS TEXT) COLLATE " + bytewise
    boolean = (
        f"CASE WHEN lower({text}) IN ('true', '1', '1.0') THEN 1 WHEN lower({text}) IN ('false', '0', '0.0') THEN 0 END"
    )
    return {"text": text, "boolean": boolean}


def _typed_readers(has_zone: str) -> dict[str, str]:
    """For PostgreSQL and DuckDB. `has_zone` is the condition that a cell is a TIMESTAMP WITH TIME ZONE."""
    # Adding an interval makes the database refuse a column of text, which the cast alone would guess at.
    wall_clock = "EXTRACT(EPOCH FROM CAST({cell} + INTERVAL '0 seconds' AS TIMESTAMP))"
    in_zone = "EXTRACT(EPOCH FROM {cell} AT TIME ZONE {zone})"
    return {
        **_text_readers('"C"'),
        "number": "NULLIF(CAST({cell} AS DOUBLE PRECISION), 'NaN')",
        "numbered": "CAST({cell} AS DOUBLE PRECISION)",
        "date": f"CAST({wall_clock} AS DOUBLE PRECISION)",
        "zoned date": f"CAST(CASE WHEN {has_zone} THEN {in_zone} ELSE {wall_clock} END AS DOUBLE PRECISION)",
    }


def _sqlite_readers() -> dict[str, str]:
    """Any SQLite column may hold text, and a cast makes 0 of what is no number. So each cell is tested first."""
    if_number = "WHEN {cell} = CAST({cell} AS REAL) THEN CAST({cell} AS REAL)"

    clock = "substr({cell}, 1, 19)"
    fraction = "CAST('0' || substr({cell}, 20) AS REAL)"
    is_date = f"{{cell}} LIKE '____-__-__%' AND date({clock}) NOT NULL"
    if_date = f"WHEN {is_date} THEN CAST(strftime('%s', {clock}) AS REAL) + {fraction}"

    # SQLite knows no time zones, and reads an offset only as Z or +01:00. The other two forms are +01 and +0100.
    suffix = "trim(ltrim(substr({cell}, 20), '.0123456789'))"
    forms = [suffix, f"{suffix} || ':00'", f"substr({suffix}, 1, 3) || ':' || substr({suffix}, 4)"]
    attempts = ", ".join(f"strftime('%s', {clock} || {form})" for form in forms)
    utc = f"CAST(coalesce({attempts}, {_stop('an ISO date')}) AS REAL) + {fraction}"
    if_offset = f"WHEN {is_date} AND {suffix} <> '' THEN (SELECT utc + {{offset}} FROM (SELECT {utc} AS utc))"

    or_stop = "WHEN {cell} <> '' THEN "
    return {
        **_text_readers("BINARY"),
        "number": f"CASE {if_number} {or_stop}{_stop('a number')} END",
        "numbered": f"CASE {if_number} END",
        "date": f"CASE {if_date} {or_stop}{_stop('an ISO date')} END",
        "zoned date": f"CASE {if_offset} {if_date} {or_stop}{_stop('an ISO date')} END",
    }


def _stop(expected: str) -> str:
    """A bad JSON path is the one way in which a SELECT can stop SQLite with a message of its own."""
    return f"json_extract('0', 'not {expected}: ' || {{cell}})"


SQLITE = Dialect(
    title="SQLite",
    greatest="max",
    least="min",
    finite="CASE WHEN abs({0}) < 9e999 THEN {0} END",
    readers=_sqlite_readers(),
)
POSTGRESQL = Dialect(
    title="PostgreSQL",
    greatest="greatest",
    least="least",
    finite="{0}",
    # The interval turns a domain into the type that it is built on.
    readers=_typed_readers("pg_typeof({cell} + INTERVAL '0 seconds') = CAST('timestamptz' AS regtype)"),
    escapes_backslash=True,
)
DUCKDB = Dialect(
    title="DuckDB",
    greatest="greatest",
    least="least",
    finite="CASE WHEN isfinite({0}) THEN {0} END",
    readers=_typed_readers("typeof({cell}) = 'TIMESTAMP WITH TIME ZONE'") | {"numbered": "TRY_CAST({cell} AS DOUBLE)"},
    double_suffix="e0",
)
DIALECTS = {"sqlite": SQLITE, "postgresql": POSTGRESQL, "duckdb": DUCKDB}
