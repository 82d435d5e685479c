import datetime
import gzip
import io

import pandas as pd
import pytest

from copista import CopistaWarning, InputError, Space
from copista_plugins.tables.reading import read_table

CLEAN = "job,age,income\nclerk,31,1200.5\ncook,,-45.25\ndriver,58,900\n"
EXPECTED = pd.read_csv(io.StringIO(CLEAN))
ROWS = [["job", "age", "income"], ["clerk", 31, 1200.5], ["cook", None, -45.25], ["driver", 58, 900]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN + ",,\n,,\n",
        "sep=;\n" + CLEAN.replace(",", ";"),
        *(CLEAN.replace(",", separator) for separator in ";\t|"),
    ],
)
def test_plain_differences_change_nothing(saved, text):
    pd.testing.assert_frame_equal(read_table(saved(text)), EXPECTED)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Loans of 2024\n\n" + CLEAN, "took row 3 for the header"),
        ("Loans of 2024,,\n" + CLEAN, "took row 2 for the header"),
        ("Exported by,Ana\nRows,3\n\n" + CLEAN, "took row 4 for the header"),
        (CLEAN + "Total,,2055.25\n", "row 5, which is a row of totals"),
        (CLEAN + "(3 rows)\n", "below the table, from row 5"),
        (CLEAN + ",,\nSource: the branch,,\nMade in May,,\n", "2 line.s. of text below the table, from row 6"),
        (CLEAN.replace("cook", "\ufeffjob,age,income\ncook"), "1 repeat.s. of the header, the first being row 3"),
        (CLEAN.replace("cook", ",,\ncook"), "the first being row 3"),
        (CLEAN.replace(",", ", "), "space after each separator"),
        (CLEAN.replace("age", "age "), "spaces around the column names"),
        (CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"), "decimal commas"),
    ],
)
def test_what_is_left_out_or_changed_is_said(saved, text, note):
    with pytest.warns(CopistaWarning, match=note):
        pd.testing.assert_frame_equal(read_table(saved(text)), EXPECTED)


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "t.csv", "is empty"),
        (CLEAN + "cook, head,3,4\n", "t.csv", "row 5 has more cells"),
        ("rate\n1,5\n2,5\n3,25\n", "t.csv", "row 2 has more cells"),
        (CLEAN.replace("cook", '"cook'), "t.csv", "quotation mark"),
        (b"a\n\x81\x8d\n", "t.csv", "not text in UTF-8, UTF-16 or Windows-1252"),
        (CLEAN.encode("utf-16-le"), "t.csv", "NUL characters"),
        (gzip.compress(CLEAN.encode())[:-12], "t.csv.gz", "not a whole gzip file"),
        (CLEAN, "t.xlsx", "cannot be read as a workbook"),
        (CLEAN, "t.parquet", "cannot be read as Parquet"),
        (",".join(f"c{at}" for at in range(5001)), "t.csv", "limit is 5,000"),
    ],
    ids=range(10),
)
def test_a_broken_file_gets_its_cause(saved, content, name, cause):
    with pytest.raises(InputError, match=cause):
        read_table(saved(content, name))


def test_a_file_that_is_not_there(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "absent.csv")


def test_short_rows_are_named(saved):
    with pytest.warns(CopistaWarning, match=r"fewer cells .* row 5"):
        assert read_table(saved(CLEAN + "cook,4\n")).income.isna().tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    "text",
    [
        "5.1,3.5,setosa\n4.9,3.0,setosa\n",
        "20,cook,Paris\n31,clerk,Lyon\n",
        "1,cook,Paris\n2,clerk,Lyon\n",
        "cook,Paris\nclerk,Lyon\ncook,Nice\n",
        "2024-01-31,cook,Paris\n2024-02-01,clerk,Lyon\n",
        "NA,12%,cook\n20,5%,clerk\n",
        "0,1,0,1\n1,1,0,0\n",
    ],
)
def test_a_file_with_no_header_is_pointed_out(saved, text):
    with pytest.warns(CopistaWarning) as notes:
        read_table(saved(text))
    assert "taken for the header, but it looks like data" in str(notes[0].message)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", ["0,1,2,kind\n5,6,7,x\n", "town,people,2023\nLyon,5,6\n", "job,town\ncook,Lyon\n"])
def test_a_true_header_is_not_doubted(saved, text):
    assert list(read_table(saved(text))) == text.split()[0].split(",")


def test_a_row_of_units_is_left_out_and_a_row_of_unknowns_is_not(saved):
    rows = "cook,30,1.5\n" * 6
    with pytest.warns(CopistaWarning, match='left out row 2, which has units or descriptions ."years", "€"'):
        assert read_table(saved("job,age,pay\n,years,€\n" + rows)).age.tolist() == [30] * 6
    with pytest.warns(CopistaWarning, match="mostly numbers"):
        assert len(read_table(saved("job,age,pay\nclerk,?,?\n" + rows))) == 7


@pytest.mark.parametrize("units", [",$,", "-,years,", ",EUR,EUR", "text,[years],", "text,$,$"])
def test_a_row_with_a_single_unit_is_left_out(saved, units):
    with pytest.warns(CopistaWarning, match="left out row 2, which has units"):
        table = read_table(saved(f"job,age,pay\n{units}\n" + "cook,30,1.5\n" * 6))
    assert table.to_dict("records") == [{"job": "cook", "age": 30, "pay": 1.5}] * 6


@pytest.mark.filterwarnings("error")
def test_a_last_row_with_one_value_is_data(saved):
    assert len(read_table(saved(CLEAN + "cook,,\n"))) == 4
    assert len(read_table(saved((CLEAN + "cook,,\n").replace("\n", "\n\n")))) == 4


@pytest.mark.filterwarnings("ignore:.*read as Windows-1252")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("cell", ["Genève", "A Coruña", "±", "«É» ½ €", "ÀÉÈ"])
def test_what_excel_saves_on_windows_reads_alike(saved, encoding, cell):
    content = f"prix £\tville\r\n1\t{cell}\r\n".encode(encoding)
    for path in (saved(content), saved(gzip.compress(content), "t.csv.gz")):
        assert read_table(path).to_dict("list") == {"prix £": [1], "ville": [cell]}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("cell", ["≥5", "\N{ZERO WIDTH SPACE}x", "★★★", "東京"])
def test_utf_8_is_never_taken_for_windows_text(saved, cell):
    assert read_table(saved(f"a\n{cell}\na@b.c\n{cell}\n")).a.tolist() == [cell, "a@b.c", cell]


def test_windows_text_is_noted_since_other_code_pages_look_the_same(saved):
    with pytest.warns(CopistaWarning, match="read as Windows-1252"):
        read_table(saved("town\nŁódź\n".encode("cp1250")))


def test_one_column_of_text_is_not_split(saved):
    assert read_table(saved("job\nclerk\na;b\ncook\ndriver\n")).job.tolist() == ["clerk", "a;b", "cook", "driver"]


def test_gzip_parquet_and_xlsx_agree_with_csv(saved, workbook, tmp_path):
    EXPECTED.to_parquet(tmp_path / "t.parquet")
    for path in saved(gzip.compress(CLEAN.encode()), "T.CSV.GZ"), tmp_path / "t.parquet", workbook(data=ROWS):
        pd.testing.assert_frame_equal(read_table(path), EXPECTED)


def test_a_table_off_the_corner_of_a_later_sheet(workbook):
    path = workbook(notes=[["About"], ["Made in May"]], data=[[], *([None, *row] for row in ROWS)])
    pd.testing.assert_frame_equal(read_table(path), EXPECTED)


def test_of_two_tables_the_space_chooses_or_else_the_size(workbook):
    path = workbook(small=[["x", "y"], [1, 2]], large=ROWS)
    with pytest.warns(CopistaWarning, match='sheet "large"'):
        assert list(read_table(path)) == ROWS[0]
    assert list(read_table(path, Space.from_dict({"x": {"type": "real", "min": 0, "max": 1}}))) == ["x", "y"]


def test_workbook_dates_and_booleans_keep_their_types(workbook):
    frame = read_table(workbook(data=[["on", "ok"], [datetime.date(2024, 2, 1), True], [None, False]]))
    assert frame.on.tolist() == [pd.Timestamp("2024-02-01"), pd.NaT]
    assert frame.ok.dtype == bool


def test_a_dropped_column_is_not_read_and_a_wrong_name_is_refused(saved):
    path = saved('a,cost\n1,"1,234"\n')
    assert list(read_table(path, drop=["cost"])) == ["a"]
    with pytest.raises(InputError, match='Did you mean "cost"'):
        read_table(path, drop=["Cost"])
