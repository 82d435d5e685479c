"""For each database and each kind of column, the expression that reads a cell as `predict` does.

The kinds are those of an `Input`, with "zoned date" for a date that has a time zone, and "digits" for text levels of
which some are written as numbers.
"""


def _text_readers(bytewise: str, has_places: str) -> dict[str, str]:
    """`has_places` is the condition that a cell's type is a decimal or a float.

    A column's own collation may ignore case, accents or trailing spaces, and `predict` ignores none of them. So text
    is read in the collation `bytewise`.
    """
    text = "CAST({cell} AS TEXT) COLLATE " + bytewise
    # A decimal is written with all its places, as in 1.00.
    is_padded = f"{text} LIKE '%.%' AND {text} NOT LIKE '%e%'"
    unpadded = f"rtrim(rtrim({text}, '0'), '.')"
    word = f"CASE WHEN {text} LIKE '_.%' THEN {unpadded} ELSE lower({text}) END"
    return {
        "text": text,
        "digits": f"(CASE WHEN {has_places} AND {is_padded} THEN {unpadded} ELSE {text} END) COLLATE {bytewise}",
        "boolean": f"CASE {word} WHEN 'true' THEN 1 WHEN '1' THEN 1 WHEN 'false' THEN 0 WHEN '0' THEN 0 "
        f"ELSE CASE WHEN {text} <> '' THEN -1 END END",
    }


def _date_readers(has_zone: str) -> dict[str, str]:
    """For PostgreSQL and DuckDB. `has_zone` is the condition that a cell is a TIMESTAMP WITH TIME ZONE."""
    # Adding an interval makes the database refuse a column of text, which the cast alone would guess at.
    wall_clock = "EXTRACT(EPOCH FROM CAST({cell} + INTERVAL '0 seconds' AS TIMESTAMP))"
    in_zone = "EXTRACT(EPOCH FROM {cell} AT TIME ZONE {zone})"
    return {
        "date": f"CAST({wall_clock} AS DOUBLE PRECISION)",
        "zoned date": f"CAST(CASE WHEN {has_zone} THEN {in_zone} ELSE {wall_clock} END AS DOUBLE PRECISION)",
    }


def _sqlite_date(if_offset: str) -> str:
    """ISO 8601 text, taken apart into its `clock`, the `fraction` of a second, and the `suffix` that gives an offset.

    `if_offset` is the value for text that has a suffix. It may use `wall_clock` and `utc`.
    """
    suffix = "ltrim(substr({cell}, 12), '0123456789:.')"
    clock = f"substr({{cell}}, 1, min(19, length({{cell}}) - length({suffix})))"
    fraction = "CASE substr({cell}, 20, 1) WHEN '.' THEN CAST(substr({cell}, 20) AS REAL) ELSE 0.0 END"
    parts = f"SELECT {clock} AS clock, {fraction} AS fraction, trim({suffix}) AS suffix"

    # SQLite reads an offset only as Z or +01:00. The other two forms are +01 and +0100.
    forms = ["suffix", "suffix || ':00'", "substr(suffix, 1, 3) || ':' || substr(suffix, 4)"]
    utc = "coalesce(" + ", ".join(f"strftime('%s', clock || {form})" for form in forms) + ")"
    moments = f"SELECT *, strftime('%s', clock) + fraction AS wall_clock, {utc} + fraction AS utc FROM ({parts})"

    is_date = "date(clock, '+0 days') = substr(clock, 1, 10)"  # SQLite would take 30 February for a day in March
    value = (
        f"CASE WHEN {is_date} AND suffix = '' THEN wall_clock"
        f" WHEN {is_date} AND suffix GLOB '[Z+-]*' AND utc NOT NULL THEN {if_offset} {_or_stop('an ISO date')} END"
    )
    return f"(SELECT {value} FROM ({moments}))"


def _or_stop(expected: str) -> str:
    """A bad JSON path is the one way in which a SELECT can stop SQLite with a message of its own."""
    return f"WHEN {{cell}} <> '' THEN json_extract('0', 'not {expected}: ' || {{cell}})"


# Any SQLite column may hold text, and a cast makes 0 of what is no number. So each cell is tested first.
_IF_NUMBER = "WHEN {cell} = CAST({cell} AS REAL) THEN CAST({cell} AS REAL)"
SQLITE = {
    **_text_readers("BINARY", "typeof({cell}) = 'real'"),
    "number": f"CASE {_IF_NUMBER} {_or_stop('a number')} END",
    "numbered": f"CASE {_IF_NUMBER} WHEN {{cell}} <> '' THEN 9e999 END",
    "or empty": "NULLIF({}, '') COLLATE BINARY",  # `.import` leaves empty text for a missing value
    "date": _sqlite_date("wall_clock"),
    "zoned date": _sqlite_date("utc + {offset}"),
}

POSTGRESQL = {
    **_text_readers('"C"', "pg_typeof({cell}) = CAST('numeric' AS regtype)"),
    # The interval turns a domain into the type that it is built on.
    **_date_readers("pg_typeof({cell} + INTERVAL '0 seconds') = CAST('timestamptz' AS regtype)"),
    "number": "NULLIF(CAST({cell} AS DOUBLE PRECISION), 'NaN')",
    "numbered": "CAST({cell} AS DOUBLE PRECISION)",
}

DUCKDB = {
    **_text_readers('"C"', "typeof({cell}) SIMILAR TO 'DECIMAL.*|DOUBLE|FLOAT'"),
    **_date_readers("typeof({cell}) = 'TIMESTAMP WITH TIME ZONE'"),
    "number": POSTGRESQL["number"],
    "numbered": "CASE WHEN {cell} IS NOT NULL THEN coalesce(TRY_CAST({cell} AS DOUBLE), CAST('inf' AS DOUBLE)) END",
}
