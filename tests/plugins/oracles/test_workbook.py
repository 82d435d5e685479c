"""An Excel workbook as an original."""

import datetime
import shutil
import subprocess
import tomllib

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import copista
from copista.plugin import RejectedError, resolve
from copista_plugins.cli.shell import main

openpyxl = pytest.importorskip("openpyxl")
formualizer = pytest.importorskip("formualizer")

ROWS = pd.DataFrame(
    {
        "Age": [19, 25, 70],
        "region": ["north", "south", "north"],
        "Excess": [0.1, 0.05, 0.0],
        "Start": pd.to_datetime(["2024-03-01", "2025-01-01", "2024-12-31"]),
    }
)
PREMIUMS = [486.0, 266.0, 360.0]


def saved(path, stores=True, **changes):
    """A form as people make one: a merged title, labels, formats, and rates on a sheet with a space in its name."""
    from openpyxl.workbook.defined_name import DefinedName
    from openpyxl.worksheet.datavalidation import DataValidation

    book = openpyxl.Workbook()
    quote, rates = book.active, book.create_sheet("Rate tables")
    quote.title = "My quote"
    quote.append(["Motor quote"])
    for row in [("Age:", 40), ("Where", "north"), ("Excess", 0.05), ("Start", datetime.date(2024, 6, 1))]:
        quote.append(row)
    quote["B6"] = "=VLOOKUP(B2, 'Rate tables'!A1:B3, 2, TRUE) * VLOOKUP(region, 'Rate tables'!D1:E2, 2, FALSE)"
    quote["B7"] = "=ROUND(B6 * (1 - B4) + IF(B5 >= DATE(2025, 1, 1), 9.5, 0), 2)"
    quote["B8"], quote["D1"] = '=IF(B7 > 400, "refer", "accept")', "=NOW()"
    quote.merge_cells("A1:C1")
    quote.merge_cells("B3:C3")
    quote["B4"].number_format = "0%"
    for row in [(18, 540, None, "north", "1"), (25, 300, None, "south", "0.9"), (70, 360)]:
        rates.append(row)
    book.defined_names["region"] = DefinedName("region", attr_text="'My quote'!$B$3")
    book.defined_names["premium"] = DefinedName("premium", attr_text="'My quote'!$B$7")
    rules = [("B2", "whole", "18", "90"), ("B3:C3", "list", "'Rate tables'!$D$1:$D$2", None)]
    for cells, kind, first, second in [*rules, ("B4", "decimal", "0", "0.2"), ("B5", "date", "45292", "46022")]:
        quote.add_data_validation(DataValidation(kind, first, second, sqref=cells))
    for cell, value in changes.items():
        quote[cell] = value
    book.save(path)
    if stores:
        formualizer.recalculate_xlsx_file(str(path))
    return path


def oracle(path, **settings):
    return resolve("oracle", {"name": "excel", "path": path, "output": "premium"} | settings)


def test_it_gives_the_workbooks_answers_and_leaves_the_file_as_it_is(tmp_path):
    before = saved(tmp_path / "rater.xlsx").read_bytes()
    assert oracle(tmp_path / "rater.xlsx").predict(ROWS) == PREMIUMS
    assert (tmp_path / "rater.xlsx").read_bytes() == before


def test_a_cell_can_be_given_by_its_address_in_any_spelling(tmp_path):
    inputs = {"years": "my quote!b2", "region": "'My quote'!$C$3"}
    asked = oracle(saved(tmp_path / "rater.xlsx"), inputs=inputs, output="My quote!B8")
    assert asked.predict(ROWS.rename(columns={"Age": "years"})) == ["refer", "accept", "accept"]


def test_the_space_is_drafted_from_the_validation_rules(tmp_path):
    printed = CliRunner().invoke(main, ["space", str(saved(tmp_path / "rater.xlsx"))]).stdout
    columns = tomllib.loads(printed)["columns"]
    assert list(columns) == list(ROWS)
    assert (columns["Age"]["type"], columns["Age"]["min"], columns["Age"]["max"]) == ("integer", 18, 90)
    assert columns["region"]["levels"] == ["north", "south"]
    assert (columns["Excess"]["max"], str(columns["Start"]["max"])[:10]) == (0.2, "2025-12-31")


def test_an_input_without_a_rule_is_left_to_be_filled_in(tmp_path):
    path = saved(tmp_path / "rater.xlsx", C6=5)
    done = CliRunner().invoke(main, ["space", str(path), "--input", "region", "--input", "load=My quote!C6"])
    assert "for: load" in done.stderr
    (tmp_path / "space.toml").write_text(done.stdout.replace("# min = ", "min = 0").replace("# max = ", "max = 9"))
    assert copista.Space.read(tmp_path / "space.toml").names == ["region", "load"]


def test_several_outputs_are_copied_with_dates_as_text(tmp_path):
    space = {"Age": {"type": "integer", "min": 18, "max": 90}}
    space["Start"] = {"type": "date", "min": "2024-01-01", "max": "2025-12-31", "format": "%d/%m/%Y"}
    original = oracle(saved(tmp_path / "rater.xlsx"), output={"price": "premium", "decision": "My quote!B8"})
    outputs = {"decision": "label", "price": "number"}
    model = copista.copy(original, space, budget=2_000, outputs=outputs, seed=0).model
    given = model.predict(pd.DataFrame({"Age": [24, 25], "Start": ["02/03/2024", "01/01/2025"]}))
    assert given["decision"].tolist() == ["refer", "accept"]
    assert np.allclose(given["price"], [513, 294.5])


def test_a_range_that_a_formula_finds_is_followed_and_the_date_in_a_title_is_no_obstacle(tmp_path):
    formula = "=OFFSET('Rate tables'!B1, MATCH(B2, 'Rate tables'!A1:A3, 1) - 1, 0) * IF(B3 = \"north\", 1, 0.9)"
    assert oracle(saved(tmp_path / "rater.xlsx", B6=formula)).predict(ROWS) == PREMIUMS


def test_an_error_value_is_a_rejected_row(tmp_path):
    with pytest.raises(RejectedError, match=r"My quote!B7 is #N/A.*'Age': 17") as caught:
        oracle(saved(tmp_path / "rater.xlsx")).predict(ROWS.assign(Age=[19, 17, 70]))
    assert caught.value.answer == [486, None, 360]


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("=IFERROR(LoadingFor(B2), 1)", "B6 calls LOADINGFOR. That is a macro"),
        ("=B2 * [1]Rates!A1", "B6 has a link to another workbook"),
        ("=B2 + YEAR(TODAY())", "B6 calls TODAY, whose value changes"),
    ],
)
def test_what_cannot_be_calculated_is_refused_by_name(tmp_path, formula, cause):
    with pytest.raises(copista.OracleError, match=cause):
        oracle(saved(tmp_path / "rater.xlsx", stores=False, B6=formula)).predict(ROWS)


def test_a_stored_value_that_the_engine_does_not_reach_is_refused(tmp_path):
    shutil.unpack_archive(saved(tmp_path / "rater.xlsx"), tmp_path / "parts", "zip")
    sheet = tmp_path / "parts/xl/worksheets/sheet1.xml"
    sheet.write_text(sheet.read_text().replace("<v>285</v>", "<v>290</v>"))
    shutil.move(shutil.make_archive(tmp_path / "stale", "zip", tmp_path / "parts"), tmp_path / "stale.xlsx")
    with pytest.raises(copista.OracleError, match=r"has 290 stored in My quote!B7.*gives 285"):
        oracle(tmp_path / "stale.xlsx").predict(ROWS)


def test_a_workbook_without_stored_values_is_asked_with_a_warning(tmp_path):
    with pytest.warns(copista.CopistaWarning, match="no stored results"):
        assert oracle(saved(tmp_path / "rater.xlsx", stores=False)).predict(ROWS) == PREMIUMS


@pytest.mark.skipif(not shutil.which("soffice"), reason="no LibreOffice: source .ci/spreadsheet")
def test_a_workbook_that_libreoffice_saved_gives_the_same(tmp_path):
    command = ["soffice", f"-env:UserInstallation={tmp_path.as_uri()}/user", "--convert-to", "xlsx", "--outdir"]
    subprocess.run([*command, tmp_path / "out", saved(tmp_path / "rater.xlsx", stores=False)], check=True)
    assert oracle(tmp_path / "out/rater.xlsx").predict(ROWS) == PREMIUMS


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"output": "premum"}, 'Did you mean "premium"'),
        ({"output": "My quote!B2:B4"}, "is not one cell"),
        ({"output": "Rate tables!B1"}, "depends on none of the input cells"),
        ({"output": None}, "say which cell holds the answer"),
        ({"inputs": {"agee": "My quote!B2"}}, 'no column "agee"'),
    ],
)
def test_a_wrong_cell_is_named(tmp_path, settings, cause):
    with pytest.raises(copista.InputError, match=cause):
        oracle(saved(tmp_path / "rater.xlsx"), **settings).predict(ROWS)
