"""The files used as docs/exports.md tells people to use them, with no help from the exporters' own checks."""

import datetime
import runpy
import shutil
import sqlite3
import subprocess
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from copista.forms import Encoder, Indicators, Linear, Link, Scaled, Trees
from copista_plugins.exporters.sql import joins

COLUMNS = {
    "net income": {"type": "integer", "min": 0, "max": 100, "missing": 0.1},
    "job": {"type": "categorical", "levels": ["cook", "01"], "missing": 0.1},
    "owner": {"type": "boolean", "missing": 0.1},
    "opened": {"type": "date", "min": "2020-01-01", "max": "2025-01-01", "format": "%d/%m/%Y"},
}
NEW_YEAR = 1_704_067_200  # 2024, in seconds since 1970
ROWS = [
    (51, "cook", False, "2023-12-31", "rich"),
    (50, "cook", False, "2023-12-31", "cook"),
    (None, "01", True, "2023-12-31", "owner"),
    (7, "01", False, "2024-01-02", "new"),
    (7, "pilot", False, "2024-01-02", None),
    (7, None, None, "2024-01-01", "none"),
    (7, "01", False, None, None),
]
LABELS = [row[-1] for row in ROWS]


@pytest.fixture
def model(maker):
    """The first of: an income above 50, a cook, an owner, opened after New Year, none of these."""
    blocks = (Scaled(0, keep_missing=True), Indicators(1, (0.0,)), Indicators(2, (1.0,)), Scaled(3, NEW_YEAR))
    tree = Trees(
        feature=np.array([0, 0, 1, 0, 2, 0, 3, 0, 0]),
        threshold=np.array([50, 0, 0.5, 0, 0.5, 0, 0, 0, 0], dtype=np.float32),
        left=np.array([2, -1, 4, -1, 6, -1, 8, -1, -1]),
        right=np.array([1, -1, 3, -1, 5, -1, 7, -1, -1]),
        missing_left=np.ones(9, dtype=bool),
        values=np.eye(5)[[0, 0, 0, 1, 0, 2, 0, 3, 4]],
        roots=np.array([0]),
        outputs=np.array([0]),
        bias=np.zeros(5),
        link="share",
    )
    return maker(columns=COLUMNS, labels=("rich", "cook", "owner", "new", "none")).model(Encoder(blocks), tree)


def seconds(day):
    return np.nan if day is None else float(np.datetime64(day, "s").astype(int))


@pytest.mark.filterwarnings("ignore::copista.CopistaWarning")
def test_python_takes_a_dict(model, tmp_path):
    predict = runpy.run_path(model.export(tmp_path / "loan.py").path)["predict"]
    assert [predict(dict(zip(COLUMNS, row, strict=False))) for row in ROWS] == LABELS
    row = {"opened": None, "owner": "FALSE", "job": float("nan"), "net income": "7", "other": 1}
    for opened in ("02/01/2024", datetime.date(2024, 1, 2), datetime.datetime(2024, 1, 1, 0, 0, 1)):
        assert predict(row | {"opened": opened}) == model.predict(row | {"opened": opened, "job": None})[0] == "new"
    with pytest.raises(ValueError, match="'net income' takes finite numbers; got 'many'"):
        predict(row | {"net income": "many"})
    with pytest.raises(KeyError, match="net income"):
        predict({})


def test_onnx_takes_one_input_for_each_column(model, tmp_path):
    onnx, onnxruntime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    path = model.export(tmp_path / "loan.onnx").path
    onnx.checker.check_model(path, full_check=True)
    income, job, owner, opened, _ = zip(*ROWS, strict=True)
    cells = [np.array(income, float), np.array([text or "" for text in job]), np.array(owner, float)]
    feed = {
        name: own[:, None] for name, own in zip(COLUMNS, [*cells, np.array(list(map(seconds, opened)))], strict=True)
    }
    session = onnxruntime.InferenceSession(path)
    assert session.run(["prediction"], feed)[0].tolist() == [label or "" for label in LABELS]
    alone = [{name: feed[name][[at]] for name in reversed(feed)} for at in range(len(ROWS))]
    assert [session.run(None, row)[0][0] for row in alone] == [label or "" for label in LABELS]


@pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler")
def test_c_links_several_copies_and_allocates_nothing(model, maker, tmp_path):
    model.export(tmp_path / "loan.c", prefix="loan")
    maker().network().export(tmp_path / "other.c", check=False)
    (tmp_path / "main.c").write_text("""
        #include <math.h>
        #include <stdio.h>
        #define COPISTA_DECLARATIONS_ONLY
        #include "loan.c"
        #include "other.c"
        int main(void) {
            struct loan_row row = {.in_net_income = NAN, .in_job = "01", .in_owner = 0, .in_opened = 1704067201};
            return puts(loan_predict(&row)) < 0;
        }
    """)

    def run(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    run("cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O2", "-c", "loan.c", "other.c", "main.c")
    run("cc", "loan.o", "other.o", "main.o", "-lm", "-o", "main")
    assert run("./main") == "new\n"
    assert "alloc" not in run("nm", "loan.o", "other.o")


@pytest.mark.filterwarnings("ignore:.*is unchecked")
@pytest.mark.parametrize("trees", [1, 2, 500])
def test_sql_keeps_the_tables_columns_and_order(model, maker, database, tmp_path, trees):
    (dialect, connection), table = database, '"the ""loans""; --"'
    form = Trees.joined([model.fitted.form] * trees)
    model = maker(columns=COLUMNS, labels=model.labels).model(model.fitted.encoder, form)
    path = model.export(tmp_path / "loan.sql", dialect=dialect, table='the "loans"; --', check=False).path
    order = np.random.default_rng(0).permutation(300).tolist()
    rows = [(at, *ROWS[at % len(ROWS)][:-1]) for at in order]
    connection.execute(
        f'CREATE TEMPORARY TABLE {table} (id INT, "net income" BIGINT, job TEXT, owner BOOL, opened DATE)'
    )
    connection.execute(f"INSERT INTO {table} VALUES {', '.join(map(str, rows)).replace('None', 'NULL')}")
    if dialect == "postgresql":
        connection.execute("SET jit = off")
    result = connection.execute(path.read_text())
    assert [column[0] for column in result.description] == ["id", *COLUMNS, "prediction"]
    assert [(row[0], row[-1]) for row in result.fetchall()] == [(at, LABELS[at % len(ROWS)]) for at in order]


@pytest.mark.parametrize("joined", [False, True])
@pytest.mark.parametrize("rows", [0, 1, 250_000])
def test_duckdb_keeps_the_order_across_its_threads(model, maker, tmp_path, monkeypatch, joined, rows):
    """A table is scanned in groups of 122,880 rows. Its columns are in another order, and named as the query's are."""
    duckdb = pytest.importorskip("duckdb")
    monkeypatch.setattr(joins, "_FEWEST_LEAVES", 0 if joined else 2_000)
    form = Trees.joined([model.fitted.form] * 2)
    model = maker(columns=COLUMNS, labels=model.labels).model(model.fitted.encoder, form)
    query = model.export(tmp_path / "loan.sql", dialect="duckdb", check=False).path.read_text()
    assert ("JOIN" in query) == joined
    table = pd.DataFrame(ROWS, columns=[*COLUMNS, "output"]).iloc[np.arange(rows) % len(ROWS), ::-1]
    table = table.assign(id=np.arange(rows)[::-1], features=0, node=0, score_0=0)
    with duckdb.connect(config={"threads": 3}) as connection:
        connection.register("given", table)
        connection.execute(
            "CREATE TABLE input AS SELECT * REPLACE (CAST(CAST(opened AS TEXT) AS DATE) AS opened) FROM given"
        )
        result = connection.execute(query).df()
    assert list(result) == [*table, "prediction"]
    assert np.array_equal(result["id"], table["id"])
    assert result["prediction"].fillna("").tolist() == table["output"].fillna("").tolist()


@pytest.fixture
def imported_csv():
    """A table as SQLite's `.import` leaves it: all text, and empty where a value is missing."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute('CREATE TABLE input ("net income" TEXT, job TEXT, owner TEXT, opened TEXT)')
        cells = [["" if cell is None else str(cell) for cell in row[:-1]] for row in ROWS]
        connection.executemany("INSERT INTO input VALUES (?, ?, ?, ?)", cells)
        yield connection


def test_sqlite_reads_an_imported_csv(model, imported_csv, tmp_path):
    assert [row[-1] for row in imported_csv.execute(model.export(tmp_path / "loan.sql").path.read_text())] == LABELS


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("UPDATE input SET \"net income\" = 'many'", "not a number: many"),
        ("UPDATE input SET opened = '02/01/2024'", "not an ISO date: 02/01/2024"),
        ("ALTER TABLE input DROP job", "no such column: copista_row.job"),
    ],
)
def test_sqlite_stops_at_what_it_cannot_read(model, imported_csv, tmp_path, change, said):
    imported_csv.execute(change)
    with pytest.raises(sqlite3.OperationalError, match=said):
        imported_csv.execute(model.export(tmp_path / "loan.sql").path.read_text()).fetchall()


def test_an_exact_tie_goes_to_the_first_class(export, maker):
    make = maker(columns=COLUMNS)
    assert export(make.model(Encoder((Scaled(0),)), Linear(np.array([[0.0, 1, 1]]), np.zeros(3)))).agreement == 1


@pytest.fixture
def banded(maker):
    """The probability is 0.35 at an income of 35, which is where the second band starts."""
    make = maker(columns={"income": COLUMNS["net income"]}, labels=("A", "B"), scores=(1, Link(step=0.01), (0.35,)))
    return make.model(Encoder((Scaled(0),)), Linear(np.array([[0.01]]), np.zeros(1)))


def test_python_gives_scores(banded, tmp_path):
    module = runpy.run_path(banded.export(tmp_path / "pd.py").path)
    assert [module["predict_scores"]({"income": income}) for income in (34, 35)] == [0.34, 0.35]
    assert [module["predict"]({"income": income}) for income in (34, 35)] == ["A", "B"]


def test_onnx_gives_scores_after_the_label(banded, model, tmp_path):
    onnx, onnxruntime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    onnx.checker.check_model(path := banded.export(tmp_path / "pd.onnx").path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    assert [output.name for output in session.get_outputs()] == ["prediction", "scores"]
    labels, scores = session.run(None, {"income": np.array([[34.0], [35.0]])})
    assert (labels.tolist(), scores.tolist()) == (["A", "B"], [0.34, 0.35])
    from_labels = onnxruntime.InferenceSession(model.export(tmp_path / "loan.onnx", check=False).path)
    assert [output.name for output in from_labels.get_outputs()] == ["prediction"]


def test_sql_gives_scores_before_the_label(banded, database, tmp_path):
    dialect, connection = database
    connection.execute("CREATE TEMPORARY TABLE input (value TEXT, income INT)")
    connection.execute("INSERT INTO input VALUES ('z', 35), ('a', 34), ('z', 35)")
    result = connection.execute(banded.export(tmp_path / "pd.sql", dialect=dialect, check=False).path.read_text())
    assert [column[0] for column in result.description] == ["value", "income", "predicted_score", "prediction"]
    assert result.fetchall() == [("z", 35, 0.35, "B"), ("a", 34, 0.34, "A"), ("z", 35, 0.35, "B")]


def test_with_guess_a_row_that_is_ruled_out_gets_an_answer(export, model):
    assert export(model, guess=True).agreement == 1


def test_only_the_levels_of_columns_that_are_read_are_listed(export, maker):
    make = maker(columns=COLUMNS | {"mail": {"type": "categorical", "levels": ["ann@example.org", "bo@example.org"]}})
    blocks = (Scaled(0), Indicators(4, (0.0, 1.0)))
    exported = export(make.model(Encoder(blocks), Linear(np.array([[0.0, 1, -1], [0, 0, 0], [0, 0, 0]]), np.zeros(3))))
    assert b"example.org" not in exported.path.read_bytes()
