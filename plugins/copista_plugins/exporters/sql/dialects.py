"""What differs between the databases, and how values are written for all of them."""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import attrs

from copista import InputError
from copista_plugins.exporters.values import Input

ROW = "copista_row"
"""What a query calls the row of the user's table."""


@attrs.frozen
class Dialect:
    title: str
    greatest: str
    readers: Mapping[str, str]
    """For each kind of column, the expression that reads it."""
    escapes_backslash: bool = False
    double_suffix: str = ""
    """Without it, the database would take a literal for a decimal, and round it twice."""

    def read(self, source: Input) -> str:
        cell = f"{ROW}.{identifier(source.name)}"
        if source.column.type == "constant":  # only whether it has a value matters
            return cell
        if source.zone:
            return self.readers["zoned date"].format(cell=cell, zone=self.literal(source.zone))
        return self.readers[source.kind].format(cell=cell)

    def literal(self, value: Any) -> str:
        if isinstance(value, bool):
            return str(value).upper()
        if isinstance(value, int):
            return str(value)
        if not isinstance(value, str):
            return self.number(value)
        text = _quoted(value, "'")
        # Whether a plain backslash escapes depends on a setting of the server's.
        return "E" + text.replace("\\", "\\\\") if self.escapes_backslash and "\\" in text else text

    def number(self, value: float) -> str:
        """A literal that reads back as this very double. SQLite can misread the shortest spelling by one bit."""
        if math.isnan(value):
            return "NULL"
        text = repr(float(value))
        return self._double(text if Decimal(text) == value else f"{value:.19g}")

    def score(self, value: float) -> str:
        """A literal for a term of a sum, whose last bit does not matter."""
        return self._double(repr(float(value)))

    def _double(self, text: str) -> str:
        return text if "e" in text else text + self.double_suffix


def identifier(name: str) -> str:
    return _quoted(name, '"')


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the text {text!r:.80}, which has a NUL in it. Export to .py or .onnx.")
    return mark + text.replace(mark, mark * 2) + mark


_SHARED = {
    "text": "CAST({cell} AS TEXT)",
    "boolean": "CASE WHEN lower(CAST({cell} AS TEXT)) IN ('true', '1', '1.0') THEN 1 "
    "WHEN lower(CAST({cell} AS TEXT)) IN ('false', '0', '0.0') THEN 0 END",
}
_TYPED = {
    **_SHARED,
    "number": "NULLIF(CAST({cell} AS DOUBLE PRECISION), 'NaN')",
    "numbered": "CAST({cell} AS DOUBLE PRECISION)",
    "date": "CAST(EXTRACT(EPOCH FROM {cell}) AS DOUBLE PRECISION)",
    "zoned date": "CAST(EXTRACT(EPOCH FROM {cell} AT TIME ZONE {zone}) AS DOUBLE PRECISION)",
}
# Any SQLite column may hold text, and a cast makes 0 of what is no number. A bad JSON path is the one way in which a
# SELECT can stop with a message of its own.
_IF_NUMBER = "CASE WHEN {cell} = CAST({cell} AS REAL) THEN CAST({cell} AS REAL)"
_IF_DATE = (
    "CASE WHEN {cell} LIKE '____-__-__%' AND date(substr({cell}, 1, 19)) NOT NULL "
    "THEN CAST(strftime('%s', substr({cell}, 1, 19)) AS REAL)"
)
_OR_STOP = " WHEN {cell} <> '' THEN json_extract('0', 'not %s: ' || {cell}) END"
_UNTYPED = {
    **_SHARED,
    "number": _IF_NUMBER + _OR_STOP % "a number",
    "numbered": _IF_NUMBER + " END",
    "date": _IF_DATE + _OR_STOP % "an ISO date",
    "zoned date": _IF_DATE + _OR_STOP % "an ISO date",
}

DIALECTS = {
    "sqlite": Dialect("SQLite", "max", _UNTYPED),
    "postgresql": Dialect("PostgreSQL", "greatest", _TYPED, escapes_backslash=True),
    "duckdb": Dialect("DuckDB", "greatest", {**_TYPED, "numbered": "TRY_CAST({cell} AS DOUBLE)"}, double_suffix="e0"),
}
