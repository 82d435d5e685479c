"""What differs between the databases, and how names and values are written for each."""

import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import attrs

from copista import InputError
from copista_plugins.exporters.sql import readers, zones
from copista_plugins.exporters.values import Input

ROW = "copista_row"
"""What a query calls the row of the user's table."""

_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")
_MOST_SAFE = 16  # characters of a decimal
_GROUP = 40  # operands at one level: SQLite allows a depth of 1,000, and 127 arguments


@attrs.frozen(kw_only=True)
class Dialect:
    """One database's way of writing what the query needs."""

    title: str
    greatest: str
    least: str
    as_double: str = "{}"
    """Without it, the database would compute with the constants of a CASE as decimals."""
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
        if source.kind != "text":
            return self.readers[source.kind].format(cell=cell)
        text = self.readers["digits" if any(map(_NUMBER.fullmatch, source.levels)) else "text"].format(cell=cell)
        return self.readers["or empty"].format(text) if "" not in source.levels and "or empty" in self.readers else text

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
        """A literal that reads back as this very double."""
        return self._double(_spelled(float(value)))

    def threshold(self, value: float) -> str:
        """A literal to compare a double with: 580 or 0.8, wherever every database reads that as this very double."""
        if value.is_integer() and abs(value) < 1e15:
            return str(int(value))
        text = _spelled(value)
        return text if len(text) <= _MOST_SAFE else self._double(text)

    def _double(self, text: str) -> str:
        return text if "e" in text else text + self.double_suffix


def _spelled(value: float) -> str:
    """A reader that rounds twice, as SQLite's does, can misread a decimal almost halfway between two doubles."""
    text = repr(value)
    error = abs(Decimal(text) - Decimal(value))
    is_safe = error < 0.49 * math.ulp(value) and len(text) <= _MOST_SAFE and "e" not in text
    return text if is_safe or not error else f"{value:#.19g}"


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


SQLITE = Dialect(
    title="SQLite",
    greatest="max",
    least="min",
    readers=readers.SQLITE,
)
POSTGRESQL = Dialect(
    title="PostgreSQL",
    greatest="greatest",
    least="least",
    as_double="CAST({} AS DOUBLE PRECISION)",
    readers=readers.POSTGRESQL,
    escapes_backslash=True,
)
DUCKDB = Dialect(
    title="DuckDB",
    greatest="greatest",
    least="least",
    readers=readers.DUCKDB,
    double_suffix="e0",
)
DIALECTS = {"sqlite": SQLITE, "postgresql": POSTGRESQL, "duckdb": DUCKDB}
