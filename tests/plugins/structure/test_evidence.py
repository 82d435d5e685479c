"""What a recovered form says for itself is true."""

import io
import json

import numpy as np
import pandas as pd
from click.testing import CliRunner

import copista
from copista_plugins.cli.shell import main


def test_each_condition_has_two_rows_that_differ_in_one_column_and_in_label(recovered_policy, policy):
    evidence = json.loads(json.dumps(recovered_policy.details["evidence"], allow_nan=False))
    assert (len(evidence["pairs"]), evidence["unpaired"]) == (11, [])
    for pair in evidence["pairs"]:
        first, second = pair["rows"]
        assert [name for name in first if first[name] != second[name]] == [pair["column"]]
        assert list(policy(pd.DataFrame(pair["rows"]).astype({"income": float}))) == pair["labels"]
        assert pair["labels"][0] != pair["labels"][1]
        assert pair["condition"] in recovered_policy.model.describe()
    (at_580,) = (pair for pair in evidence["pairs"] if pair["condition"] == "score < 580")
    assert [row["score"] for row in at_580["rows"]] == [579, 580]


def test_the_summary_gives_the_tests_and_the_budget_left_and_claims_no_proof(recovered_policy):
    evidence, summary = recovered_policy.details["evidence"], " ".join(str(recovered_policy).split())
    assert 0.05 / 100 < (1 - evidence["hidden_share"]) ** evidence["fresh_tests"] < 0.05 / 1.99
    assert f"{evidence['fresh_tests']:,} fresh draws and on {evidence['targeted_tests']:,} rows" in summary
    assert f"{5_000 - recovered_policy.queries:,} queries of the budget are left" in summary
    assert "could still be hidden" in summary
    assert "exact" not in summary


def test_the_cases_of_a_saved_copy_run_against_the_original_and_the_copy(recovered_policy, policy, tmp_path):
    recovered_policy.model.save(tmp_path / "policy.copista")
    done = CliRunner().invoke(main, ["cases", str(tmp_path / "policy.copista")])
    table = pd.read_csv(io.StringIO(done.output))
    assert list(table.columns[-3:]) == ["label", "pair", "condition"]
    assert len(table) == 22
    assert list(policy(table)) == list(table.label) == list(copista.load(tmp_path / "policy.copista").predict(table))


def test_cases_keep_a_column_called_label_and_disarm_formulas(recover, tmp_path):
    space = {"label": {"type": "categorical", "levels": ["=1+1", "b"]}, "x": {"type": "real", "min": 0, "max": 9}}
    recover(lambda rows: (rows.label == "b") & (rows.x > 4), space, folder=tmp_path)
    header, *rows = CliRunner().invoke(main, ["cases", str(tmp_path)]).output.splitlines()
    assert header == "label,x,label_,pair,condition"
    assert {row.split(",")[0] for row in rows} == {"b", "'=1+1"}


def test_an_ordinary_copy_has_no_cases(quick, disc, square, tmp_path):
    quick(disc, square, budget=200).model.save(tmp_path / "disc.copista")
    done = CliRunner().invoke(main, ["cases", str(tmp_path / "disc.copista")])
    assert done.exit_code
    assert "has no test cases" in done.output


def test_no_real_row_is_shown_even_where_draws_often_hit_one(recover):
    space = copista.Space.from_dict({name: {"type": "integer", "min": 0, "max": 14} for name in "xyz"})
    rows = space.decode(space.draw(2_000, np.random.default_rng(0))).drop_duplicates()

    def original(rows):
        return (rows.x > 6) & (rows.y < 9) | (rows.z > 12)

    result = recover(original, space, budget=3_000, rows=rows[50:], answers=original(rows[50:]), test_rows=rows[:50])
    shown = [tuple(row.values()) for pair in result.details["evidence"]["pairs"] for row in pair["rows"]]
    assert len(shown) == 6
    assert not set(shown) & set(rows[50:].itertuples(index=False, name=None))
