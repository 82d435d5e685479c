import html
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import copista
from copista._folder.journal import FolderJournal
from copista_plugins.cli.config import read_config
from copista_plugins.cli.shell import main


@pytest.fixture(scope="module")
def figures(folder, tmp_path_factory):
    return copista.report(folder, tmp_path_factory.mktemp("out") / "report.html")


def columns_of(figures):
    return {column["name"]: column for column in figures["influence"]["columns"]}


def directions(column):
    return {direction.get("level", direction["when"]): direction["towards"] for direction in column["directions"]}


def text_of(folder):
    return " ".join(re.sub(r"<[^>]*>", "", (folder / "report.html").read_text("utf-8")).split())


def test_the_figures_are_those_of_the_judging_points(figures, folder):
    fidelity = copista.load(folder / "model.copista").fidelity
    assert figures["regions"][0]["disagreements"] == round(fidelity.error * fidelity.size)
    shares = copista.read_answers(folder).query("purpose == 'judging'").label.value_counts(normalize=True)
    assert {one["label"]: one["original"] for one in figures["volumes"]} == pytest.approx(dict(shares))
    assert figures["queries"] == 0
    assert json.loads(json.dumps(figures, allow_nan=False)) == figures


def keys_of(value, path=""):
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item, path)} | {path}
    if isinstance(value, dict) and not path.endswith(("result", "held", "conditions")):
        return {key for name, item in value.items() for key in keys_of(item, f"{path}.{name}")} | {path}
    return {path}


def test_the_json_keeps_its_keys(make, lender):
    figures = copista.report(
        make(hypothesis="logistic", exclude=["debt"], budget=20_000), original=lender(), budget=2000
    )
    assert keys_of(figures) >= set(Path(__file__).with_name("figures-1.txt").read_text().split())


def test_influence_and_direction_are_the_originals(figures):
    columns = columns_of(figures)
    assert list(columns)[:3] == ["income", "debt", "job"]
    assert directions(columns["income"]) == {"higher": "approve", "missing": "decline"}
    assert directions(columns["debt"]) == {"higher": "decline"}
    assert directions(columns["job"])["cook"] == "decline"
    assert columns["idle"]["copy"]["value"] < 0.02


def test_the_slice_is_what_each_side_says_there(folder, lender, tmp_path):
    plane = copista.report(folder, tmp_path / "r.html", columns=["debt", "job"], original=lender(), budget=600)["slice"]
    cells = [{**plane["held"], "debt": x, "job": y} for y in plane["y"]["values"] for x in plane["x"]["values"]]
    rows = pd.DataFrame(cells).astype({"income": float})
    for side, model in (("original", lender()), ("copy", copista.load(folder / "model.copista"))):
        assert np.array(plane["labels"])[np.ravel(plane[side])].tolist() == model.predict(rows).tolist()
    assert len(np.unique(plane["original"])) == 2


def test_asking_keeps_to_its_budget_and_confirms(folder, lender, tmp_path):
    original = lender()
    figures = copista.report(folder, tmp_path / "r.html", original=original, budget=3000)
    assert 0 < original.rows == figures["queries"] <= 3000
    assert figures["original_changed"] is False
    columns = columns_of(figures)
    assert columns["idle"]["original"]["value"] == 0
    assert [columns[name]["directions"][0]["original"]["verdict"] for name in ("income", "debt")] == ["confirmed"] * 2


def test_a_direction_that_the_original_lacks_is_reversed(folder, lender, tmp_path):
    with pytest.warns(copista.CopistaWarning, match="no longer gives"):
        figures = copista.report(folder, tmp_path / "report.html", original=lender(sign=-1), budget=3000)
    assert columns_of(figures)["debt"]["directions"][0]["original"]["verdict"] == "reversed"
    assert "no longer gives the answers" in text_of(tmp_path)


def test_an_excluded_column_is_measured_on_the_original_and_named_as_a_region(make, lender):
    figures = copista.report(
        make(exclude=["job"], budget=40_000, hypothesis="logistic"), original=lender(), budget=3000
    )
    job = columns_of(figures)["job"]
    assert (job["excluded"], job["copy"]["value"]) == (True, 0)
    assert job["original"]["value"] > 0.05
    assert any("job" in region["conditions"] for region in figures["regions"][0]["regions"])


def test_the_original_is_sent_no_row_that_breaks_a_constraint(make, lender, space):
    def strict(rows):
        assert (rows.debt * 5 <= rows.idle + 1).all()
        return lender().predict(rows)

    folder = make(strict, space.constrained(["debt * 5 <= idle + 1"]))
    plane = copista.report(folder, columns=["debt", "idle"], original=strict, budget=1000)["slice"]
    assert plane["original"][0][-1] is None
    assert plane["original"][-1][-1] is not None


def test_the_config_in_the_report_repeats_the_run(figures, lender, tmp_path):
    (tmp_path / "run.toml").write_text(figures["repeat"]["config"], "utf-8")
    (tmp_path / "space.toml").write_text(figures["repeat"]["space"], "utf-8")
    arguments, faults = read_config(tmp_path / "run.toml")
    assert not faults
    assert copista.copy(lender(), **arguments, threads=1).to_dict()["fidelity"] == figures["result"]["fidelity"]


def test_the_report_says_how_scores_became_labels(make):
    scores = {"name": "python", "model": lambda rows: rows.debt, "threshold": 0.35, "labels": ["low", "high"]}
    copista.report(folder := make(scores, budget=500))
    assert "<code>threshold = 0.35</code>, with the labels" in (folder / "report.html").read_text("utf-8")


def test_no_real_row_reaches_the_report(make, space):
    rows = space.decode(space.draw(400, np.random.default_rng(5)))
    folder = make(rows=rows)
    assert len(copista.report(folder)["regions"]) == 2
    page = (folder / "report.html").read_text("utf-8")
    assert not any(repr(debt)[:12] in page for debt in rows.debt)


def test_a_distilled_copy_does_not_pass_its_teachers_curve_for_its_own(make):
    small = {"name": "small-tree", "max_leaves": 3, "teacher": "tree", "points": 500}
    for hypothesis in (small, "tree"):
        folder = make(budget=1000, loop={"name": "alternating", "rounds": 2}, hypothesis=hypothesis)
        copista.report(folder)
        assert ("was distilled" in (folder / "report.html").read_text("utf-8")) == (hypothesis is small)


def test_the_curve_marks_the_sizes_to_choose_from(make):
    small = {"name": "small-tree", "max_leaves": 6, "teacher": "tree", "points": 2_000}
    ladder = copista.report(folder := make(budget=1000, hypothesis=small, capacity="curve"))["result"]["ladder"]
    plot = (folder / "report.html").read_text("utf-8").partition("Error against size")[2].partition("</svg>")[0]
    assert {str(rung["size"]) for rung in ladder} == set(re.findall(r">(\d+)</text>", plot))


def test_a_copy_of_a_log_alone(make, lender, space):
    rows = space.decode(space.draw(400, np.random.default_rng(0)))
    folder = make(None, rows=rows, answers=lender().predict(rows), budget=0)
    assert copista.report(folder)["regions"] == []
    assert "of 100 held-out rows of the log" in text_of(folder)
    assert "Error on synthetic points not measured" in text_of(folder)


@pytest.mark.parametrize("records_held_out_rows", [True, False])
def test_a_folder_that_went_on_with_a_log_does_not_show_the_earlier_runs_rows(
    make, lender, space, monkeypatch, records_held_out_rows
):
    earlier, log = (space.decode(space.draw(size, np.random.default_rng(size))) for size in (500, 1500))
    if not records_held_out_rows:  # as in a folder of the first release
        write = FolderJournal._write
        monkeypatch.setattr(
            FolderJournal, "_write", lambda self, kind, record: kind == "held out" or write(self, kind, record)
        )
    folder = make(rows=earlier, budget=2000)
    assert copista.report(folder)["regions"][0]["size"] == 125
    figures = copista.report(make(None, folder=folder, rows=log, answers=lender().predict(log), budget=2000))
    assert figures["result"]["real_fidelity"]["size"] == 375
    assert [found["measured_on"] for found in figures["regions"]] == [figures["result"]["fidelity"]["measured_on"]]
    assert figures["validation"] is None


def test_the_first_screen_shows_an_original_that_changed_its_mind(make, lender):
    rng = np.random.default_rng(0)

    def noisy(rows):
        return np.where(rng.random(len(rows)) < 0.08, "decline", lender().predict(rows))

    with pytest.warns(copista.CopistaWarning, match="changed its mind"):
        folder = make(noisy, budget=2000)
    rechecks = copista.report(folder)["result"]["rechecks"]
    first_screen = text_of(folder).partition("What was not")[0]
    assert "During the run: the original changed its mind" in first_screen
    assert f"no copy can have an error below about {rechecks['noise']:.2%}" in first_screen


def test_a_result_of_the_first_release_lacks_later_keys(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "run")
    result = json.loads((folder / "result.json").read_text())
    for key in ("rechecks", "warnings", "score_fidelity", "real_score_fidelity"):
        del result[key]
    (tmp_path / "run" / "result.json").write_text(json.dumps(result))
    assert copista.report(tmp_path / "run")["scores"] == []
    assert f"disagree on {result['fidelity']['error']:.2%}" in text_of(tmp_path / "run")


def test_a_copy_made_from_a_run_that_was_cut_short(make, lender, tmp_path):
    with pytest.raises(copista.OracleError, match="max_calls"):
        make(folder=tmp_path, loop="alternating", max_calls=6)
    figures = copista.report(make(None, folder=tmp_path), original=lender(), budget=500)
    assert figures["regions"][0]["size"] == figures["result"]["fidelity"]["size"] > 0


def test_a_listed_space_with_the_names_of_the_answers_table(make):
    columns = {"label": {"type": "integer", "min": 0, "max": 9}, "real": {"type": "boolean"}}
    folder = make(lambda rows: rows.real & (rows.label > 3), columns, hypothesis={"name": "tree", "max_leaves": 2})
    (found,) = copista.report(folder)["regions"]
    assert (found["exact"], found["size"], found["disagreements"]) == (True, 20, 4)
    assert "95% confidence" not in text_of(folder)


def test_one_column_and_one_class(make):
    with pytest.warns(copista.CopistaWarning, match="ONE CLASS"):
        folder = make(lambda rows: [7] * len(rows), {"x": {"type": "real", "min": 0, "max": 1}}, budget=100)
    assert copista.report(folder)["slice"] is None
    assert "gave one class only" in text_of(folder)


def test_the_command_prints_the_same_figures(figures, folder, tmp_path):
    result = CliRunner().invoke(main, ["report", str(folder), "--out", str(tmp_path / "r.html"), "--json"])
    assert json.loads(result.stdout) == figures


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"out": "model.copista"}, "must be the name of an .html file"),
        ({"out": "gone/r.html"}, "there is no folder"),
        ({"columns": ["debt", "dept"]}, "two different names"),
        ({"columns": ["debt", "debt"]}, "two different names"),
        ({"budget": None}, "budget: must be"),
        ({"original": None}, "original: is required"),
        ({"batch_size": 0}, "batch_size: must be"),
        ({"folder": "gone"}, "the folder of a finished run"),
    ],
)
def test_bad_input_costs_no_query(folder, lender, arguments, cause):
    original = lender()
    with pytest.raises(copista.InputError, match=cause):
        copista.report(**{"folder": folder, "original": original, "budget": 1000, **arguments})
    assert not original.rows


@pytest.mark.parametrize(("text", "cause"), [("{", "damaged"), ('{"version": 2, "queries": 1}', "a later copista")])
def test_a_result_that_cannot_be_read(folder, tmp_path, text, cause):
    shutil.copytree(folder, tmp_path / "run")
    (tmp_path / "run" / "result.json").write_text(text)
    with pytest.raises(copista.InputError, match=cause):
        copista.report(tmp_path / "run")


@pytest.mark.parametrize("confirmed", [True, False])
def test_the_evidence_for_a_recovered_form_is_shown_with_every_digit(folder, tmp_path, confirmed):
    rows = [{"debt": debt, "job": "<b>cook</b>", "income": None} for debt in (0.7999999999, 0.8)]
    pair = {"condition": "debt < 0.8", "column": "debt", "rows": rows, "labels": ["approve", "decline"]}
    tests = {"confirmed": confirmed, "fresh_tests": 1500, "targeted_tests": 900, "hidden_share": 0.002}
    result = json.loads((shutil.copytree(folder, tmp_path / "run") / "result.json").read_text())
    result["details"]["evidence"] = {"form": "rule list", **tests, "pairs": [pair], "unpaired": ["idle > 4"]}
    (tmp_path / "run" / "result.json").write_text(json.dumps(result))
    copista.report(tmp_path / "run")
    text = html.unescape(text_of(tmp_path / "run")).partition("Evidence for the rule list")[2].partition("To repeat")[0]
    assert "debt < 0.8 debt = 0.7999999999, job = “<b>cook</b>”, income = missing → “approve”" in text
    assert "less support: idle > 4" in text
    assert ("on 1,500 fresh draws and on 900 rows" in text, "at most 0.20%" in text) == (True, confirmed)
    assert ("has not passed its tests" in text) != confirmed
