import datetime

import openpyxl
import pytest

from copista import CopistaWarning, InputError
from copista_plugins.tables.describe.dictionary import read_dictionary, template

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def read(tmp_path):
    def from_text(text):
        (tmp_path / "dictionary.csv").write_text(text, encoding="utf-8")
        return read_dictionary(tmp_path / "dictionary.csv")

    return from_text


def test_the_template_is_a_dictionary(read):
    assert read(template()) == {
        "income": {"type": "real", "min": 0, "max": 500000, "mean": 52000, "std": 30000, "missing": 0.05},
        "age": {"type": "integer", "min": 18, "max": 90},
        "months_since_default": {"type": "integer", "min": 0, "max": 120, "special": [999]},
        "job": {"type": "categorical", "levels": ["clerk", "cook", "driver"], "weights": [3, 1, 1], "missing": 0.02},
        "homeowner": {"type": "boolean", "mean": 0.6},
        "opened": {
            "type": "date",
            "min": datetime.date(2015, 1, 1),
            "max": datetime.date(2024, 12, 31),
            "format": "%d/%m/%Y",
        },
        "country": {"type": "constant", "value": "ES"},
    }


def test_a_dictionary_in_its_owners_words(read):
    text = "Model inputs\n\nVariable;Data Type;Minimum;MAXIMUM;Nullable;Special values\n"
    text += "rate;DECIMAL(8,2);0,5;1.500;Yes;-99 = unknown\n"
    assert read(text) == {"rate": {"type": "real", "min": 0.5, "max": 1500, "missing": 0.05, "special": [-99]}}


@pytest.mark.parametrize(
    ("cell", "levels"),
    [
        ("a, b", ["a", "b"]),
        ("a, b | c", ["a, b", "c"]),
        ("NA; None", ["NA", "None"]),
        ("1|2|10", [1, 2, 10]),
        ("01|02", ["01", "02"]),
        ('"1"|"a|b"', ["1", "a|b"]),
        ("TRUE|FALSE", [True, False]),
        ("1 = male\n2 = female", [1, 2]),
        ("<=50K|>50K", ["<=50K", ">50K"]),
        ("[a, b]", ["a", "b"]),
        ("['a', 'b']", ["a", "b"]),
    ],
)
def test_levels(read, cell, levels):
    quoted = cell.replace('"', '""')
    assert repr(read(f'name,type,levels\na,category,"{quoted}"\n')["a"]["levels"]) == repr(levels)


def test_a_cell_that_a_program_left_empty_says_nothing(read):
    text = "name,type,min,max,mean,std,missing\nNA,real,$0,$9,#DIV/0!,NaN,NA\n"
    assert read(text) == {"NA": {"type": "real", "min": 0, "max": 9}}


def test_listed_values_are_what_the_original_gets(read):
    specs = read("name,type,values\na,flag,Y|N\nb,int,36|60\n")
    assert [(spec["levels"], spec["dtype"]) for spec in specs.values()] == [(["Y", "N"], "plain"), ([36, 60], "plain")]


def test_a_workbook_with_real_dates_and_percentages(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("inputs")
    sheet.append(["Name", "Type", "Min", "Max", "Missing"])
    sheet.append(["on", "Date", datetime.date(2020, 1, 2), datetime.date(2021, 3, 4), 0.1])
    sheet.append(["x", "Number", 1.234, 5, None])
    book.save(tmp_path / "d.xlsx")
    assert read_dictionary(tmp_path / "d.xlsx") == {
        "on": {"type": "date", "min": datetime.date(2020, 1, 2), "max": datetime.date(2021, 3, 4), "missing": 0.1},
        "x": {"type": "real", "min": 1.234, "max": 5},
    }


def test_all_faults_come_at_once_with_their_rows(read):
    rows = {
        "a,reel,0,1,,": 'Did you mean "real"',
        "b,real,5,1,,": "min: is above max",
        "c,integer,0,,,": "max: is required",
        "c,boolean,,,,": "is on row 4 too",
        ",boolean,,,,": "name: is empty",
        "d,text,,,,": "levels: list them",
        "e,real,0,lots,,": '"lots" is not a number',
        "f,real,0,1,,5": "missing: must be a share",
        "g,date,01/02/2020,03/04/2021,,": "day or the month first",
        "h,integer,0,2.5,,": "whole number",
        "i,categorical,,,x|x,": "listed twice",
    }
    with pytest.raises(InputError) as raised:
        read("name,type,min,max,levels,missing\n" + "\n".join(rows))
    for row, (fault, cause) in enumerate(zip(raised.value.faults, rows.values(), strict=True), start=2):
        assert f"row {row} " in fault
        assert cause in fault


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("age,job\n3,cook\n", 'no "name" heading'),
        ("name,type\n", "describes no column"),
        ("name,type,min,minimum\na,real,0,0\n", 'all mean "min"'),
    ],
)
def test_a_file_that_is_no_dictionary(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("name,type,mising\na,boolean,5%\n", 'Did you mean "missing"'),
        ("name,type,max\na,boolean,1\n", '"max" went unused'),
        ("name,type\na,ID\n", "is an identifier"),
    ],
)
def test_what_is_not_used_is_said(read, text, note):
    with pytest.warns(CopistaWarning, match=note):
        assert list(read(text)) == ["a"]
