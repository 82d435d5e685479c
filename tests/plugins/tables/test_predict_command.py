import io
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import copista
from copista_plugins.cli.shell import main

SPACE = {
    "region": {"type": "categorical", "levels": ["NA", "01", "EU"]},
    "kids": {"type": "integer", "min": 0, "max": 3, "missing": 0.1},
}


@pytest.fixture
def run(tmp_path):
    def predict(table, *options, labels=("yes", "no"), scorer=None):
        def original(rows):
            return np.where((rows.region == "NA") | (rows.kids > 1), *labels)

        space = copista.Space.from_dict(SPACE)
        settings = {"learn_from": "scores"} if scorer else {"hypothesis": "tree"}
        result = copista.copy(scorer or original, space, budget=200, seed=0, **settings)
        result.model.save(tmp_path / "model.copista")
        (tmp_path / "table.csv").write_text(table, encoding="utf-8")
        arguments = ["predict", str(tmp_path / "model.copista"), str(tmp_path / "table.csv"), *options]
        return CliRunner().invoke(main, arguments)

    return predict


def test_the_table_comes_back_with_the_label_last(run):
    result = run("id;Kids;region\n007;0;NA\n=A1;;01\ngröße;3;EU\n")
    assert result.stdout == "id,kids,region,prediction\n007,0,NA,yes\n'=A1,,01,no\ngröße,3,EU,yes\n"


@pytest.mark.parametrize("labels", [(-1, 40), (True, False), ("01", "=x")])
def test_json_has_the_originals_own_labels(run, labels):
    result = run("region,kids\nNA,0\nEU,0\n", "--json", labels=labels)
    assert result.stdout.strip() == json.dumps({"predictions": labels})


def test_an_earlier_prediction_is_not_overwritten(run):
    assert run("region,kids,prediction\nEU,0,old\n").stdout == "region,kids,prediction,prediction_2\nEU,0,old,no\n"


def risk(rows):
    return np.where(rows.region == "NA", 0.75, 0.25)


def both(rows):
    return np.column_stack([1 - risk(rows), risk(rows)])


@pytest.mark.parametrize(
    ("scorer", "added"),
    [
        (
            {"model": risk, "threshold": 0.5, "labels": ["ok", "bad"]},
            {"score": [0.75, 0.25], "prediction": ["bad", "ok"]},
        ),
        (
            {"model": both, "argmax": True, "labels": ["ok", "bad"]},
            {"score_ok": [0.25, 0.75], "score_bad": [0.75, 0.25], "prediction": ["bad", "ok"]},
        ),
        ({"model": risk}, {"prediction": [0.75, 0.25]}),
    ],
)
def test_a_copy_made_from_scores_prints_them_before_the_last_column(run, scorer, added):
    result = run("region,kids\nNA,0\nEU,0\n", scorer={"name": "python", **scorer})
    printed = pd.read_csv(io.StringIO(result.stdout))
    pd.testing.assert_frame_equal(printed.iloc[:, 2:], pd.DataFrame(added), atol=0.02)


@pytest.mark.filterwarnings("always")
def test_json_has_the_scores_and_a_stray_value_is_said_once(run):
    result = run("region,kids\nNA,9\n", "--json", scorer={"name": "python", "model": risk, "threshold": 0.5})
    assert json.loads(result.stdout)["scores"] == pytest.approx([0.75], abs=0.02)
    assert result.stderr.count("outside the space's range") == 1


def test_reasons_come_before_the_label(run):
    table = "region,kids\nNA,0\nEU,3\n"
    lines = run(table, "--reasons", "2").stdout.splitlines()
    assert lines[0] == "region,kids,reason_1,reason_2,prediction"
    assert [line.split(",")[2] for line in lines[1:]] == ["region", "kids"]
    reasons = json.loads(run(table, "--reasons", "1", "--json").stdout)["reasons"]
    assert reasons == [["region"], ["kids"]]


def test_no_rows_give_a_header(run):
    assert run("region,kids\n").stdout == "region,kids,prediction\n"


@pytest.mark.filterwarnings("always")
def test_an_unseen_level_is_said_beside_the_output(run):
    result = run("region,kids\nMars,3\n")
    assert result.stdout.splitlines()[1].startswith("Mars,3,")
    assert "region" in result.stderr


@pytest.mark.parametrize(
    ("table", "cause"), [("region\nEU\n", 'no column "kids"'), ("region,kids\nEU,two\n", 'row 2 holds "two"')]
)
def test_a_wrong_table_gets_its_cause_and_no_output(run, table, cause):
    result = run(table)
    assert result.exit_code != 0
    assert cause in result.stderr
    assert not result.stdout
