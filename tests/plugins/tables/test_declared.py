import pandas as pd
import pytest

from copista import InputError, Space
from copista_plugins.tables.reading import read_table

DATE = {"type": "date", "min": "2020-01-01", "max": "2030-01-01"}
REAL = {"type": "real", "min": 0, "max": 9}


@pytest.fixture
def read(saved):
    def column(spec, *cells):
        path = saved("id,a\n" + "".join(f'007,"{cell}"\n' for cell in cells))
        return [None if pd.isna(cell) else cell for cell in read_table(path, Space.from_dict({"a": spec})).a]

    return column


@pytest.mark.parametrize(
    ("levels", "cells", "expected"),
    [
        (["NA", "None", "EU"], ["NA", "None", "", "null"], ["NA", "None", None, None]),
        (["01", "1", "1.0"], ["01", "1", "1.0"], ["01", "1", "1.0"]),
        (["01", "02"], ["1", "02"], ["01", "02"]),
        ([1, 2, 10], ["1", "2.0", "", "10"], [1, 2, None, 10]),
        ([0.5, 1.5], ["0,5", "1.50"], [0.5, 1.5]),
        ([True, False], ["TRUE", "no"], [True, False]),
        (["cook", "=x"], [" COOK ", "'=x", "pilot"], ["cook", "=x", "pilot"]),
        (["-a", "-A"], ["'-A", "'-a", "#REF!"], ["-A", "-a", None]),
        (["2024-01-31 00:00:00", "x"], ["2024-01-31"], ["2024-01-31 00:00:00"]),
        (["a", "A"], ["A", "a", " a"], ["A", "a", " a"]),
    ],
)
def test_levels(read, levels, cells, expected):
    got = read({"type": "categorical", "levels": levels}, *cells)
    assert [(cell, type(cell)) for cell in got] == [(cell, type(cell)) for cell in expected]


def test_booleans(read):
    assert read({"type": "boolean"}, "Yes", "FALSE", "1", "") == [True, False, True, None]


def test_a_currency_sign_and_a_spreadsheets_error(read):
    assert read(REAL, "$1,200.50", "-$3.00", "($4.25)", "#DIV/0!") == [1200.5, -3, -4.25, None]
    assert read(REAL, "1.200,50 €", "3\u00a0€") == [1200.5, 3]
    assert read(DATE, "#VALUE!") == read({"type": "boolean"}, "#VALUE!") == [None]


def test_thousands_in_an_integer_column_are_not_in_doubt(read):
    assert read(REAL | {"type": "integer"}, "1,234", "5") == [1234, 5]


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-02-01", "2024-03-25"),
        ("01/02/2024", "25/03/2024"),
        ("2/1/2024", "3/25/2024"),
        ("01.02.2024", "25.03.2024"),
        ("1 Feb 2024", "March 25, 2024"),
        ("2024-02-01 00:00:00", "2024/03/25"),
    ],
)
def test_spellings_of_a_date(read, cells):
    assert read(DATE, *cells, "") == [pd.Timestamp("2024-02-01"), pd.Timestamp("2024-03-25"), None]


def test_the_declared_format_settles_day_and_month(read):
    assert read(DATE | {"format": "%m/%d/%Y"}, "01/02/2024") == [pd.Timestamp("2024-01-02")]
    assert read(DATE | {"format": "%d/%m/%Y"}, "01/02/2024") == [pd.Timestamp("2024-02-01")]
    assert read(DATE | {"format": "%Y%m%d"}, "20240201") == [pd.Timestamp("2024-02-01")]


def test_offsets_are_instants(read):
    got = read(DATE | {"timezone": "Europe/Madrid"}, "2024-01-01T12:00:00Z", "2024-01-01T17:30:00.000+05:30")
    assert got == [pd.Timestamp("2024-01-01 13:00", tz="Europe/Madrid")] * 2


@pytest.mark.parametrize(
    ("spec", "cells", "cause"),
    [
        (DATE, ["01/02/2024"], "row 2 .* day or the month first"),
        (DATE, ["25/03/2024", "26/03/2024", "03/25/2024"], "row 4 .* not a date"),
        (DATE, ["03/25/2024", "25/03/2024", "01/02/2024"], "row 3 .* not a date"),
        (DATE, ["45323"], "not a date but .* serial number"),
        (REAL, ["$1", "€2"], "row 2 .* not a number"),
        (REAL, ["12%"], "row 2 .* not a number"),
        (REAL, ["1", "inf"], "row 3 .* not a finite number"),
        (DATE, ["2024-01-01T12:00:00Z"], "no time zone"),
        (REAL, ["1", "about 2"], 'row 3 holds "about 2"'),
        (REAL, ["1.5", "2.5", "2,5"], 'row 4 holds "2,5"'),
        (REAL, ["1,234"], "decimals or thousands"),
        ({"type": "boolean"}, ["maybe"], "not true or false"),
    ],
)
def test_a_cell_that_cannot_be_read_is_named(read, spec, cells, cause):
    with pytest.raises(InputError, match=cause):
        read(spec, *cells)


def test_names_are_matched_loosely_and_other_columns_pass_through(saved):
    space = Space.from_dict({"loan_amount": REAL, "age": REAL})
    frame = read_table(saved("Report\n\nid,AGE ,Loan Amount\n007,3,4\nNA,5,6\n"), space)
    assert frame.to_dict("list") == {"id": ["007", "NA"], "age": [3, 5], "loan_amount": [4, 6]}


def test_two_columns_of_one_name_are_refused(saved):
    with pytest.raises(InputError, match='two columns named "a"'):
        read_table(saved("a,a\n1,2\n"), Space.from_dict({"a": REAL}))


def test_a_header_alone_is_a_table_of_no_rows(saved):
    specs = {"a": REAL, "b": DATE, "c": {"type": "boolean"}, "d": {"type": "categorical", "levels": ["x"]}}
    assert read_table(saved("a,b,c,d\n"), Space.from_dict(specs)).shape == (0, 4)


def test_parquet_text_is_read_by_type_and_a_named_index_is_kept(tmp_path):
    table = pd.DataFrame({"key": ["p", "q"], "on": ["25/03/2024", None], "x": [0.1, 2]}).set_index("key")
    table.to_parquet(tmp_path / "t.parquet")
    frame = read_table(tmp_path / "t.parquet", Space.from_dict({"on": DATE, "X": REAL}))
    assert frame.to_dict("list") == {"key": ["p", "q"], "on": [pd.Timestamp("2024-03-25"), pd.NaT], "X": [0.1, 2]}
