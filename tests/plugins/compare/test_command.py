import csv
import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import copista
from copista_plugins.cli.shell import main


@pytest.fixture
def run(tmp_path, monkeypatch, made, space):
    """A copy, and a log of it in which every pilot is declined."""
    monkeypatch.chdir(tmp_path)
    made.model.save("model.copista")
    rows = space.decode(space.draw(2000, np.random.default_rng(0)))
    rows.assign(said=np.where(rows.job == "pilot", "decline", made.model.predict(rows))).to_csv("log.csv", index=False)
    return lambda *arguments: CliRunner().invoke(main, ["compare", "--seed", "0", *arguments])


def test_the_summary_names_the_region(run):
    result = run("model.copista", "said", "--rows", "log.csv")
    assert result.exit_code == 0
    assert 'job = "pilot" and model.copista says "approve"' in result.stdout


@pytest.mark.parametrize(
    ("limits", "status", "message"),
    [
        (["0.5"], 0, ""),
        (["0.01"], 3, "the limit is 1%"),
        (["decline=0.02"], 0, ""),
        (["decline=0"], 0, ""),
        (["decline=0.0001"], 3, "more rows could settle it"),
        (["0.5", "approve=0.05"], 3, 'where model.copista says "approve"'),
        (["aprove=0.9"], 3, 'gave "aprove" to no row'),
        (["2"], 2, "share from 0 to 1"),
        (["nan"], 2, "share from 0 to 1"),
    ],
)
def test_a_limit_sets_the_exit_status(run, limits, status, message):
    result = run("model.copista", "said", "--rows", "log.csv", *(f"--max-error={limit}" for limit in limits))
    assert result.exit_code == status
    assert message in result.stderr


def test_json_is_printed_when_the_gate_fails(run):
    figures = json.loads(run("said", "model.copista", "--rows", "log.csv", "--json", "--max-error", "0").stdout)
    assert set(figures) == {"version", "names", "fidelity", "regions", "changed", "seed", "failures"}
    assert figures["regions"][0]["conditions"] == {"job": {"levels": ["pilot"], "missing": False}}
    assert len(figures["failures"]) == 1


def test_the_json_keeps_its_format():
    space = {"a": {"type": "integer", "min": 0, "max": 19}, "b": {"type": "categorical", "levels": ["x", "y"]}}
    comparison = copista.compare(lambda r: r.a < 5, lambda r: (r.a < 5) ^ (r.b == "y"), space, budget=40, seed=0)
    assert comparison.to_dict() == json.loads(Path(__file__).with_name("comparison-1.json").read_text())


def test_the_table_is_not_overwritten(run):
    assert "would overwrite" in run("said", "model.copista", "--rows", "log.csv", "--out", "log.csv").stderr


def test_differences_stay_text_in_a_spreadsheet(run, tmp_path):
    rows = [["=A1", "größe'); --", "old", "new"], ["=1+1", "<b>", "=yes", "@no"], ["x", "y", "=yes", "=yes"]]
    with (tmp_path / "odd.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows(rows)
    assert run("old", "new", "--rows", "odd.csv", "--out", "out.csv", "--max-error", "=yes=0").exit_code == 3
    assert list(csv.reader((tmp_path / "out.csv").read_text(encoding="utf-8").splitlines())) == [
        ["'=A1", "größe'); --", "old", "new", "first", "second"],
        ["'=1+1", "<b>", "'=yes", "'@no", "'=yes", "'@no"],
    ]
