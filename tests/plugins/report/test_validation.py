"""The report of a copy that was made from scores, and the tables that a validator asks for."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score

import copista


def risk(rows):
    """A line in log-odds, but for a step that a linear copy cannot follow."""
    return expit(4 * rows.debt - 2 - 1.5 * ((rows.job == "cook") & (rows.idle > 3))).to_numpy()


def three(rows):
    return pd.DataFrame(
        softmax(np.column_stack([3 * rows.debt, rows.idle / 2, 1 + 0 * rows.debt]), 1), columns=[*"zxy"]
    )


CUT = {"name": "python", "model": risk, "threshold": 0.5, "labels": ["accept", "decline"]}
KINDS = {
    "argmax": three,
    "bands": {"name": "python", "model": risk, "threshold": [0.2, 0.6], "labels": ["A", "B", "C"]},
    "number": lambda rows: np.round(900 - 600 * risk(rows)),
}
FROM_SCORES = {"learn_from": "scores", "hypothesis": "logistic", "budget": 1500}


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup.partition("<script")[0])).split())


@pytest.fixture(scope="module")
def draw(space):
    return lambda size, seed: space.decode(space.draw(size, np.random.default_rng(seed)))


@pytest.fixture(scope="module")
def scored(make, draw):
    return make(CUT, rows=draw(600, 0), **FROM_SCORES)


@pytest.fixture(scope="module")
def log(draw):
    rows = draw(3000, 1)
    bad = np.random.default_rng(0).random(len(rows)) < risk(rows)
    return rows.assign(score=risk(rows), bad=np.where(rows.index % 10, bad, np.nan))


@pytest.fixture(scope="module")
def figures(scored, log):
    log.to_csv(scored / "log.csv", index=False)
    return copista.report(scored, rows=scored / "log.csv", answers="score", outcomes="bad")


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_copy_of_scores_has_a_report_and_a_notebook_view(recorded, space, draw, tmp_path, kind):
    quick = {"seed": 0, "loop": "single-pass", "threads": 1, "folder": tmp_path}
    result = copista.copy(KINDS[kind], space, rows=draw(400, 0), **quick, **FROM_SCORES)
    figures = copista.report(tmp_path, original=KINDS[kind], budget=600)
    assert json.loads(json.dumps(figures, allow_nan=False)) == figures
    assert (figures["original_changed"], figures["influence"]["columns"][0]["name"]) in [
        (False, "debt"),
        (False, "idle"),
    ]
    page = text_of((tmp_path / "report.html").read_text("utf-8"))
    for entry, fidelity in zip(figures["scores"], [result.real_score_fidelity, result.score_fidelity], strict=True):
        assert entry["fidelity"]["moves"] == [list(row) for row in fidelity.moves]
        assert len(entry["pairs"]) == fidelity.size
        assert f"On {fidelity.size} {fidelity.measured_on} Mean error{fidelity.error:.3g}" in page
    for text in (page, text_of(result._repr_html_())):
        assert f"by {result.real_score_fidelity.error:.3g} on average" in text
        assert "not been judged" not in text
        assert "learned from labels" not in text


def test_swap_sets_count_the_rows_and_their_known_outcomes(figures, scored, log):
    said = log.assign(
        original=np.where(log.score >= 0.5, "decline", "accept"), copied=copista.load(scored).predict(log)
    )
    expected = said.groupby(["original", "copied"]).bad.agg(["size", "count", "mean"])
    found = {(one["original"], one["copy"]): one for one in figures["validation"]["swap_sets"]}
    assert list(found)[:2] == [("accept", "decline"), ("decline", "accept")]
    for pair, (size, known, rate) in expected.iterrows():
        one = found[pair]
        assert (one["size"], one["bad_rate"]["size"], one["bad_rate"]["value"]) == (size, known, pytest.approx(rate))


def test_gini_and_ks_are_those_of_other_libraries(figures, scored, log):
    known, found = log.dropna(subset="bad"), figures["validation"]["discrimination"]
    for side, scores in (("original", known.score), ("copy", copista.load(scored).predict_scores(known))):
        assert found[side]["gini"] == pytest.approx(2 * roc_auc_score(known.bad, scores) - 1)
        assert found[side]["ks"] == pytest.approx(ks_2samp(scores[known.bad == 1], scores[known.bad == 0]).statistic)
    assert found["higher_is_worse"]


def test_each_columns_segments_hold_every_row_and_the_worst_is_named(figures, scored):
    validation = figures["validation"]
    for name in ("income", "job", "opened"):
        segments = [one["error"] for one in validation["segments"] if one["column"] == name]
        assert sum(one["size"] for one in segments) == 3000
        assert sum(one["size"] * one["value"] for one in segments) == pytest.approx(
            3000 * validation["fidelity"]["error"]
        )
    assert validation["worst_segment"]["stands_out"]
    assert validation["worst_segment"]["column"] in ("debt", "job", "idle")
    page = text_of((scored / "report.html").read_text("utf-8"))
    assert f"The error is highest where {validation['worst_segment']['segment']}" in page.partition("What was not")[0]


def test_stability_names_the_column_that_moved(figures, scored, log, tmp_path):
    assert {one["verdict"] for one in figures["stability"]["columns"]} == {"stable"}
    found = copista.report(scored, tmp_path / "r.html", rows=log[log.debt > 0.4])["stability"]
    moved = [one["name"] for one in [*found["columns"], found["output"]] if one["verdict"].startswith("moved")]
    assert moved == ["debt", "score"]
    assert "The traffic has moved far, in “debt”" in text_of((tmp_path / "r.html").read_text("utf-8"))


def test_a_log_leads_the_verdict_of_a_run_that_had_no_real_rows(folder, lender, log, tmp_path):
    error = np.mean(copista.load(folder).predict(log) != (said := lender().predict(log)))
    copista.report(folder, tmp_path / "r.html", rows=log, answers=said)
    assert f"disagree on {error:.2%} of 3,000 rows of the table" in text_of((tmp_path / "r.html").read_text("utf-8"))


def test_the_log_that_the_run_learned_from_does_not_judge_it(make, draw):
    given = (rows := draw(400, 3)).assign(score=risk(rows))
    folder = make(CUT, rows=given, answers="score", **FROM_SCORES)
    assert copista.report(folder, rows=given, answers="score")["validation"]["left_out"] == 300


def test_rows_that_the_copy_learned_from_do_not_judge_it(scored, draw, tmp_path):
    rows, learned = draw(600, 0), copista.read_answers(scored).query("real and purpose == 'training'")
    validation = copista.report(scored, tmp_path / "r.html", rows=rows, answers=risk(rows))["validation"]
    assert (validation["left_out"], validation["size"]) == (len(learned), 600 - len(learned))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"answers": "scor"}, 'answers: the rows have no column "scor". Did you mean "score"'),
        ({"outcomes": "bad"}, "outcomes: needs rows and answers"),
        ({"answers": "score", "outcomes": "job"}, "outcomes: must be 1 or True for a bad outcome"),
        ({"answers": "score", "rows": None}, "answers: needs rows"),
    ],
)
def test_a_wrong_log_is_refused(scored, log, arguments, cause):
    with pytest.raises(copista.InputError, match=cause):
        copista.report(scored, **{"rows": log, **arguments})
