"""A SQL expression as an original. These tests stand here to share the exporter's PostgreSQL server."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import copista
from copista.plugin import resolve

JOBS = ["cook", "'); DROP TABLE rates; --"]
SPACE = {
    "age": {"type": "integer", "min": 18, "max": 90, "missing": 0.1},
    'the "job"': {"type": "categorical", "levels": JOBS},
    "share": {"type": "real", "min": 0, "max": 1},
}
ROWS = pd.DataFrame({"age": [24, 25, np.nan], 'the "job"': [*JOBS, "cook"], "share": [0.5, 0.25, 0.125]})
RATE = '(SELECT rate FROM rates WHERE job = "the ""job""")'


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def settings(request, tmp_path):
    if request.param == "postgresql":
        where = {"connection": request.getfixturevalue("postgresql")}
        database = pytest.importorskip("psycopg").connect(where["connection"])
    else:
        where = {"path": tmp_path / "rates.db"}
        database = (sqlite3 if request.param == "sqlite" else pytest.importorskip("duckdb")).connect(where["path"])
    with closing(database):
        database.execute("DROP TABLE IF EXISTS rates")
        database.execute("CREATE TABLE rates (job text, rate integer)")
        database.execute("INSERT INTO rates VALUES ('cook', 100), ('''); DROP TABLE rates; --', 300)")
        database.commit()
    return {"name": "sql", "dialect": request.param, **where}


def test_an_expression_reads_the_columns_and_the_databases_tables(settings):
    oracle = resolve("oracle", settings | {"expression": f"{RATE} * share + coalesce(age, 7) % 5 -- a comment"})
    assert oracle.for_space(copista.Space.from_dict(SPACE)).predict(ROWS) == [54, 75, 14.5]


def test_several_outputs_are_copied(settings):
    expression = {"decision": "CASE WHEN age >= 25 THEN 'accept' ELSE 'refer' END", "price": RATE}
    outputs = {"decision": "label", "price": "number"}
    model = copista.copy(settings | {"expression": expression}, SPACE, budget=1_500, outputs=outputs, seed=0).model
    assert model.predict(ROWS).to_dict("list") == {"decision": ["refer", "accept", "refer"], "price": [100, 300, 100]}


def test_a_wrong_name_stops_the_run_with_the_databases_message(settings):
    with pytest.raises(copista.OracleError, match=r"said:.*agee"):
        copista.copy(settings | {"expression": "agee > 3"}, SPACE, budget=100, skip_rejected=True)


def test_what_a_function_writes_is_not_committed(postgresql):
    with pytest.importorskip("psycopg").connect(postgresql, autocommit=True) as database:
        database.execute("CREATE TABLE calls (age integer)")
        body = "INSERT INTO calls VALUES (age); SELECT age > 24"
        database.execute(f"CREATE FUNCTION logged(age integer) RETURNS boolean LANGUAGE sql AS '{body}'")
        oracle = {"name": "sql", "dialect": "postgresql", "connection": postgresql, "expression": "logged(age)"}
        assert resolve("oracle", oracle).predict(ROWS[:2]) == [False, True]
        assert database.execute("SELECT count(*) FROM calls").fetchone() == (0,)
