import datetime
import decimal
import sqlite3
import types

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from copista import InputError, Space

ROWS = pd.DataFrame({"debt": [1.5, 2.5, 9.0], "job": ["cook", "clerk", "cook"], "age": [20, 30, 45]})
POINTS = [[1.5, 1, 20], [2.5, 0, 30], [9.0, 1, 45]]


def database_rows(frame):
    connection = sqlite3.connect(":memory:")
    frame.to_sql("loans", connection, index=False)
    connection.row_factory = sqlite3.Row
    return connection.execute("SELECT * FROM loans").fetchall()


KINDS = {
    "polars": pl.from_pandas,
    "polars, lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "arrow table": pa.Table.from_pandas,
    "arrow batch": pa.RecordBatch.from_pandas,
    "arrow stream": lambda frame: pa.Table.from_pandas(frame).to_reader(),
    "duckdb": lambda frame: duckdb.from_df(frame),
    "structured array": lambda frame: frame.to_records(index=False),
    "list of records": lambda frame: list(frame.to_records(index=False)),
    "mapping of lists": lambda frame: frame.to_dict("list"),
    "mapping of polars columns": lambda frame: pl.from_pandas(frame).to_dict(),
    "list of mappings": lambda frame: frame.to_dict("records"),
    "named tuples": lambda frame: list(frame.itertuples(index=False)),
    "database rows": database_rows,
    "database cursor": lambda frame: iter(database_rows(frame)),
    "anything with to_pandas": lambda frame: types.SimpleNamespace(to_pandas=lambda: frame),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_table_is_read_by_its_column_names(kind):
    space = Space.from_table(KINDS[kind](ROWS))
    assert space.names == ["debt", "job", "age"]
    assert [column.type for column in space.columns] == ["real", "categorical", "integer"]
    assert space.encode(KINDS[kind](ROWS[["age", "job", "debt"]])).tolist() == POINTS
    with pytest.raises(InputError, match=r'no column "debt"\. Did you mean "Debt"'):
        space.encode(KINDS[kind](ROWS.rename(columns={"debt": "Debt"})))


def test_the_types_of_polars_keep_their_meaning():
    table = pl.DataFrame(
        {
            "grade": pl.Series(["high", None, "low"], dtype=pl.Enum(["low", "mid", "high"])),
            "job": pl.Series(["cook", "clerk", None], dtype=pl.Categorical),
            "kids": pl.Series([1, None, 3], dtype=pl.Int8),
            "owner": [True, None, False],
            "fee": [decimal.Decimal("1.5"), None, decimal.Decimal("2.5")],
            "opened": [datetime.date(1970, 1, 2), datetime.date(1970, 1, 3), None],
        }
    )
    space = Space.from_table(table)
    assert [column.type for column in space.columns][2:] == ["integer", "boolean", "real", "date"]
    rows = space.decode(space.encode(table))
    assert rows.dtypes.equals(table.to_pandas().dtypes)
    assert (rows.grade > "low").tolist() == [True, False, False]
    assert rows.iloc[0].tolist() == ["high", "cook", 1, True, 1.5, pd.Timestamp("1970-01-02")]


def test_one_row_is_read_by_its_names():
    space, swapped = Space.from_table(ROWS), ROWS[["age", "job", "debt"]]
    first = next(swapped.itertuples(index=False))
    for row in (swapped.iloc[0], dict(swapped.iloc[0]), first, swapped.to_records()[0], database_rows(swapped)[0]):
        assert space.encode(row).tolist() == POINTS[:1]


def test_only_a_bare_matrix_is_read_by_position(square):
    for matrix in ([[0.5, 0.0]], np.array([[0.5, 0.0]]), sparse.csr_array([[0.5, 0.0]])):
        assert square.encode(matrix).tolist() == [[0.5, 0.0]]
    with pytest.raises(InputError, match="must have 2 values; got 3"):
        square.encode(np.zeros((1, 3)))
    with pytest.raises(InputError, match='no column "x"'):
        square.encode(pd.DataFrame(np.zeros((1, 2))))


@pytest.mark.parametrize("wrong", ["rows.csv", 3, object(), np.zeros((2, 2, 2)), {"x": [1], "y": [1, 2]}])
def test_what_is_no_table_is_refused(square, wrong):
    with pytest.raises(InputError, match="rows must be a frame"):
        square.encode(wrong)


class SparkRow(tuple):
    """What pyspark's Row is to a reader: a tuple that lists its names in `__fields__`, and is no named tuple."""

    def __new__(cls, **fields):
        row = super().__new__(cls, fields.values())
        row.__fields__ = list(fields)
        return row


def test_sparks_rows_are_read_by_name():
    space = Space.from_table(ROWS)
    rows = [SparkRow(**row) for row in ROWS.iloc[:, ::-1].to_dict("records")]
    assert space.encode(rows).tolist() == POINTS
    assert space.encode(rows[0]).tolist() == POINTS[:1]


@pytest.mark.parametrize("as_cells", [pd.Series, lambda cells: pl.Series(cells, dtype=pl.Decimal(38, 10))])
@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ({"type": "boolean"}, ["0.00", "1.00"]),
        ({"type": "categorical", "levels": [0.1, 36]}, ["0.10", "36.00"]),
        ({"type": "categorical", "levels": ["1.50", "60"]}, ["1.5", "60.0"]),
    ],
)
def test_decimals_match_levels_by_their_value(column, cells, as_cells):
    table = {"a": as_cells([decimal.Decimal(cell) for cell in cells])}
    assert Space.from_dict({"a": column}).encode(table).tolist() == [[0], [1]]
