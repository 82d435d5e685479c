"""Queries on tables as people really declare them, and the text of a rule list."""

import sqlite3

import numpy as np
import pandas as pd
import pytest

from copista.forms import Derived, Encoder, Indicators, Lookup, Rules, Scaled

BELOW = -np.finfo(np.float32).tiny  # with the threshold as the shift, this makes "<"
AT_ZERO = 2.0**-948  # a scale under which no double becomes 0 in float32
NEW_YORK = {"type": "date", "min": "2024-01-01T00:00:00", "max": "2024-12-01T00:00:00", "timezone": "America/New_York"}
NOON = pd.Timestamp("2024-07-01 12:00").timestamp()


def rule_list(make, rules, otherwise, derived=()):
    """Each rule is a class and its conditions: a block, a threshold, whether above it, and whether missing meets it."""
    blocks, thresholds, above, missing = zip(*(test for _, *tests in rules for test in tests), strict=True)
    form = Rules(
        feature=np.arange(len(blocks)),
        threshold=np.array(thresholds, dtype=np.float32),
        above=np.array(above),
        missing=np.array(missing),
        starts=np.cumsum([0, *(len(rule) - 1 for rule in rules)]),
        outcomes=np.array([*(rule[0] for rule in rules), otherwise]),
        classes=len(make.labels),
    )
    return make.model(Encoder(blocks, derived), form)


@pytest.fixture
def predictions(database, tmp_path):
    """Runs a copy's query on a table with these columns, and these rows of SQL literals."""
    dialect, connection = database

    def run(model, columns, rows):
        connection.execute(f"CREATE TEMPORARY TABLE input ({columns})")
        connection.execute(f"INSERT INTO input VALUES {', '.join(f'({row})' for row in rows)}")
        query = model.export(tmp_path / "copy.sql", dialect=dialect, check=False).path.read_text().rstrip(";\n")
        labels = connection.execute(f"SELECT prediction FROM (\n{query}\n) AS result").fetchall()
        connection.execute("DROP TABLE input")
        return [label for (label,) in labels]

    return run


@pytest.fixture
def policy(maker):
    columns = {
        "score": {"type": "integer", "min": 300, "max": 850, "missing": 0.1},
        "loan": {"type": "real", "min": 0, "max": 1e5},
        "value": {"type": "real", "min": 0, "max": 2e5},
        "region": {"type": "categorical", "levels": ["north", "south", "west"]},
    }
    ratio = Derived("loan / value", ("/", ("column", 1), ("column", 2)), 0, 2)
    north_or_west = Lookup(3, np.array([[0], [1], [0], [1]], dtype=np.float32))
    rules = [
        (1, (Scaled(0, 580, keep_missing=True), BELOW, False, False)),
        (2, (Indicators(0, (None,)), 0.5, True, False)),
        (0, (Scaled(4, 0.8, keep_missing=True), BELOW, False, False), (north_or_west, 0.5, False, False)),
        (1, (Scaled(4, 0.95, keep_missing=True), 0, True, True)),
        (1, (Scaled(1, 0, AT_ZERO, keep_missing=True), BELOW, False, False)),
        (0, (Scaled(2, 0, AT_ZERO, keep_missing=True), 0, False, False)),
    ]
    return rule_list(maker(columns=columns), rules, 2, (ratio,))


def test_a_rule_list_reads_as_a_person_would_write_it(policy, database, tmp_path):
    query = policy.export(tmp_path / "policy.sql", dialect=database[0], check=False).path.read_text()
    assert '"loan" / NULLIF("value", 0) AS "loan / value"' in query
    assert query[query.rindex("CASE") :].splitlines()[1:8] == [
        """    WHEN "ruled out" THEN NULL""",
        """    WHEN "score" < 580 THEN 'decline'""",
        """    WHEN "score" IS NULL THEN 'refer'""",
        """    WHEN "loan / value" < 0.8 AND "region" IN ('north', 'west') THEN 'approve'""",
        """    WHEN "loan / value" > 0.95 OR "loan / value" IS NULL THEN 'decline'""",
        """    WHEN "loan" < 0 THEN 'decline'""",
        """    WHEN "value" <= 0 THEN 'approve'""",
    ]


def test_whole_numbers_divide_as_doubles_and_a_threshold_holds_at_its_value(policy, predictions):
    rows = {
        "579, 1, 10, 'north'": "decline",
        "580, 79999, 100000, 'north'": "approve",
        "580, 80000, 100000, 'north'": "refer",
        "580, 95000, 100000, 'north'": "refer",
        "580, 95001, 100000, 'north'": "decline",
        "580, 0, 0, 'north'": "decline",
        "580, -1, 0, 'north'": "decline",
        "NULL, 1, 10, 'north'": "refer",
    }
    assert predictions(policy, "score INT, loan INT, value DECIMAL(12, 2), region TEXT", rows) == list(rows.values())


def test_a_policy_is_exact_in_every_format(export, policy):
    assert export(policy).agreement == 1


def test_levels_are_compared_byte_by_byte_under_any_collation(maker, database, predictions):
    dialect, connection = database
    make = maker(columns={"job": {"type": "categorical", "levels": ["cook", "Cook", "vet"]}}, labels=("no", "yes"))
    model = rule_list(make, [(1, (Indicators(0, (0.0,)), 0.5, True, False))], 0)
    if dialect == "postgresql":
        connection.execute(
            "CREATE COLLATION pg_temp.loose (provider=icu, locale='@colStrength=primary', deterministic=false)"
        )
    if dialect == "duckdb":
        connection.execute("SET default_collation = 'nocase'")
    collations = {"sqlite": ["NOCASE", "RTRIM"], "duckdb": ["NOCASE", "NOACCENT"], "postgresql": ["pg_temp.loose"]}
    for column in ["job TEXT", *(f"job TEXT COLLATE {collation}" for collation in collations[dialect])]:
        assert predictions(model, column, ["'cook'", "'Cook'", "'cook '", "'cóok'"]) == ["yes", "no", None, None]


@pytest.fixture
def afternoon(maker):
    """Whether it is past noon on 1 July 2024, on the column's wall clock."""

    def model(column):
        make = maker(columns={"seen": column}, labels=("before", "after"))
        return rule_list(make, [(1, (Scaled(0, NOON, keep_missing=True), 0, True, False))], 0)

    return model


@pytest.mark.parametrize(
    ("kind", "before", "after"),
    [
        ("TIMESTAMP", "2024-07-01 12:00:00", "2024-07-01 12:00:00.5"),
        ("DATE", "2024-07-01", "2024-07-02"),
        ("TIMESTAMPTZ", "2024-07-01 16:00:00Z", "2024-07-01T16:00:00.25+00:00"),
        ("TIMESTAMPTZ", "2024-07-01 18:00:00+02", "2024-07-01 11:00:01-0500"),
        ("TIMESTAMPTZ", "2024-07-01 11:59:59.5-04", "2024-07-01 21:30:01+0530"),
    ],
)
def test_a_zoned_date_on_plain_and_zoned_columns(afternoon, database, predictions, kind, before, after):
    dialect, connection = database
    if dialect != "sqlite":
        connection.execute("SET TimeZone = 'Asia/Tokyo'")
    model = afternoon(NEW_YORK)
    assert predictions(model, f"seen {kind}", [f"'{before}'", f"'{after}'", "NULL"]) == ["before", "after", None]
    assert [model.predict({"seen": moment})[0] for moment in (before, after)] == ["before", "after"]


@pytest.mark.parametrize("database", ["duckdb", "postgresql"], indirect=True)
def test_a_date_with_no_zone_is_read_as_the_session_shows_it(afternoon, database, predictions):
    database[1].execute("SET TimeZone = 'Asia/Tokyo'")
    rows = ["'2024-07-01 12:00:00'", "'2024-07-01 12:00:01'"]
    assert predictions(afternoon({**NEW_YORK, "timezone": None}), "seen TIMESTAMPTZ", rows) == ["before", "after"]


def test_a_date_in_a_rule_is_spelled_out(afternoon, tmp_path):
    assert "/* 2024-07-01T12:00 */" in afternoon(NEW_YORK).export(tmp_path / "copy.sql").path.read_text()


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_sqlite_reads_the_offset_of_a_time_without_seconds(afternoon, predictions):
    moments = ["2024-07-01T16:00Z", "2024-07-01T16:01Z", "2024-07-01 21:30+0530", "2024-07-01T12:01 -04:00"]
    model = afternoon(NEW_YORK)
    assert predictions(model, "seen", map(repr, moments)) == ["before", "after"] * 2
    assert [model.predict({"seen": moment})[0] for moment in moments] == ["before", "after"] * 2


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
@pytest.mark.parametrize("zone", [None, "America/New_York"])
@pytest.mark.parametrize("moment", ["2024-07-01 04:00 PM", "2024-07-01 16:00:00 EST", "2024-02-30", "2024-07-01T16Z"])
def test_sqlite_stops_at_a_time_that_it_would_misread(afternoon, predictions, zone, moment):
    with pytest.raises(sqlite3.OperationalError, match="not an ISO date"):
        predictions(afternoon({**NEW_YORK, "timezone": zone}), "seen", [repr(moment)])


@pytest.mark.parametrize("kind", ["DECIMAL(5, 2)", "DECIMAL(38, 20)", "DOUBLE PRECISION"])
@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ({"type": "boolean"}, ["0", "1"]),
        ({"type": "categorical", "levels": [10, 1.14]}, ["10", "1.14"]),
        ({"type": "categorical", "levels": ["0.5", "10", "none"]}, ["0.5", "10"]),
    ],
)
def test_decimal_cells_match_levels_and_booleans(maker, predictions, kind, column, cells):
    make = maker(columns={"x": column}, labels=("first", "second", "neither"))
    model = rule_list(make, [(code, (Indicators(0, (code,)), 0.5, True, False)) for code in (0, 1)], 2)
    assert predictions(model, f"x {kind}", cells) == ["first", "second"]
