"""The Excel and DMN exports, beyond the random programs that every format gets."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import copista

openpyxl = pytest.importorskip("openpyxl")

COLUMNS = {
    "=income": {"type": "real", "min": 0, "max": 1, "missing": 0.1, "special": [-1]},
    "if": {"type": "integer", "min": 0, "max": 5},
    "job": {"type": "categorical", "levels": ["?", "Cook", "cook", "01", '=1+1 <&> "x"'], "missing": 0.1},
    "home": {"type": "categorical", "levels": ["own", "rent", "@other"]},
    "grade": {"type": "categorical", "levels": [1, 2, 0.1]},
    "owner": {"type": "boolean", "missing": 0.2},
    "opened": {"type": "date", "min": "1960-01-01", "max": "2030-01-01", "format": "%d/%m/%Y"},
}
LABELS = ("=approve()", "decline", "refer")
FORMS = {"rules": (5,), "tree": (range(15),), "card": (), "linear": ()}
BOTH = pytest.mark.parametrize("target", ["xlsx", "dmn"], indirect=True)


@pytest.fixture(params=FORMS)
def model(request, maker):
    return getattr(maker(columns=COLUMNS, labels=LABELS), request.param)(*FORMS[request.param])


def recalculated(path):
    """By LibreOffice, from a file that has lost its stored values."""
    if not shutil.which("soffice"):
        pytest.skip("no LibreOffice: source .ci/spreadsheet")
    profile = f"-env:UserInstallation={path.parent.parent.as_uri()}/libreoffice"
    subprocess.run(["soffice", profile, "--convert-to", "xlsx", "--outdir", path.parent / "out", path], check=True)
    return pd.read_excel(path.parent / "out" / path.name, sheet_name=None, engine="openpyxl", keep_default_na=False)


@BOTH
def test_each_readable_form_agrees(export, model):
    assert export(model).agreement > 0.99


def test_every_test_case_passes_in_libreoffice_and_text_stays_text(tmp_path, model):
    model.export(tmp_path / "copy.xlsx", check=False)
    book = openpyxl.load_workbook(tmp_path / "copy.xlsx")
    assert [cell.data_type for cell in book["Rows"][1]] == ["s"] * book["Rows"].max_column
    book["Tests"].cell(2, book["Tests"].max_column - 2, "not this")
    book.save(tmp_path / "copy.xlsx")
    tests = recalculated(tmp_path / "copy.xlsx")["Tests"]
    assert tests["passes"].tolist() == [False] + [True] * (len(tests) - 1)
    assert set(tests["prediction"]) <= set(LABELS)


def test_a_change_to_a_table_changes_the_answers(tmp_path):
    space = {name: COLUMNS[name] for name in ("if", "home")}
    rate = {"own": 100, "rent": 250, "@other": 400}
    model = copista.copy(
        lambda rows: rows.home.map(rate).astype(float) + 7 * rows["if"], space, budget=500, learn_from="scores", seed=0
    ).model
    model.export(tmp_path / "copy.xlsx")
    book = openpyxl.load_workbook(tmp_path / "copy.xlsx")
    (line,) = [row for row in book["Tables"].iter_rows() if row[1].value == "rent"]
    line[2].value += 5
    book.save(tmp_path / "copy.xlsx")
    tests = recalculated(tmp_path / "copy.xlsx")["Tests"]
    assert np.allclose(tests["prediction"], model.predict(tests[list(space)]) + 5 * (tests.home == "rent"))


def test_the_document_fits_the_schema_and_has_a_place_for_each_element(tmp_path, model, dmn_engine):
    etree = pytest.importorskip("lxml.etree")
    model.export(tmp_path / "copy.dmn", check=False)
    document = etree.parse(tmp_path / "copy.dmn")
    etree.XMLSchema(file=dmn_engine / "node_modules/dmn-moddle/resources/dmn/xsd/DMN13.xsd").assertValid(document)
    drawn = {one.get("dmnElementRef") for one in document.iter("{*}DMNShape", "{*}DMNEdge")}
    assert drawn == {one.get("id") for one in document.iter("{*}decision", "{*}inputData", "{*}informationRequirement")}


@BOTH
def test_what_nobody_could_read_is_refused(export, maker):
    with pytest.raises(copista.InputError, match="holds up to 1,000 splits"):
        export(maker(columns=COLUMNS).boosted(80))
    with pytest.raises(copista.InputError, match="cannot hold a network"):
        export(maker(columns=COLUMNS).network())
