"""Answers that are not what the settings take them for, and originals that do not repeat themselves."""

import json
import warnings

import numpy as np
import pytest

import copista


def said(caught):
    return " ".join(str(one.message) for one in caught)


@pytest.mark.parametrize(
    ("answer", "settings"),
    [
        (lambda rows: (rows.x > 0).astype(int), {"threshold": 0.2}),
        (lambda rows: np.where(rows.x > 0, 7, 3), {"threshold": 5}),
        (lambda rows: np.digitize(rows.x, [-0.5, 0.5]), {"threshold": 0.2}),
        (lambda rows: np.eye(2)[(rows.x > 0).astype(int)], {"threshold": 0.2}),
    ],
)
@pytest.mark.parametrize("budget", [60, 500])
def test_a_threshold_on_hard_labels_is_warned_of_once_and_for_good(quick, square, answer, settings, budget):
    with pytest.warns(copista.CopistaWarning, match="the threshold has no effect") as caught:
        result = quick({"name": "python", "model": answer, **settings}, square, budget=budget)
    assert said(caught).count("no effect") == 1
    assert "look like hard labels" in " ".join(result.summary().split())


@pytest.mark.parametrize("answer", [lambda rows: 5 * rows.x, lambda rows: np.round(5 * rows.x)])
def test_a_threshold_on_scores_is_not_warned_of(quick, square, answer):
    assert not quick({"name": "python", "model": answer, "threshold": 2}, square, budget=300).warnings


@pytest.mark.parametrize("spell", [int, float, str])
def test_whole_scores_taken_for_classes_are_warned_of_within_500_queries(quick, recorded, square, spell):
    original = recorded(lambda rows: [spell(int(600 + 200 * x)) for x in rows.x])
    with warnings.catch_warnings(action="error"), pytest.raises(copista.CopistaWarning, match='learn_from="scores"'):
        quick(original, square, budget=100_000)
    assert original.queries <= 500


def test_many_classes_stay_allowed(quick, square):
    result = quick(lambda rows: [f"class {int(20 * x + 20)}" for x in rows.x], square, budget=1_500)
    assert len(result.model.labels) == 40
    assert not result.warnings


@pytest.mark.parametrize(
    ("absent", "oracle"),
    [
        (lambda rows: np.where(rows.y > 0.6, np.nan, rows.x), {"threshold": 0}),
        (lambda rows: [[None] * 2 if y > 0.6 else [-x, x] for x, y in rows.to_numpy()], {"argmax": True}),
        (lambda rows: [None if y > 0.6 else int(x >= 0) for x, y in rows.to_numpy()], {}),
    ],
)
def test_a_row_with_no_answer_is_named_or_skipped_and_no_other_is_lost(
    quick, recorded, square, tmp_path, absent, oracle
):
    original = recorded(absent)
    settings = {"budget": 400, "folder": tmp_path}
    with pytest.raises(copista.OracleError, match=r"NaN or None.*such as \{'x': .*'y': 0\.[6-9].*skip_rejected"):
        quick({"name": "python", "model": original, **oracle}, square, **settings)
    assert len(copista.read_answers(tmp_path)) == np.sum(original.rows.drop_duplicates().y <= 0.6)

    result = quick({"name": "python", "model": absent, **oracle}, square, skip_rejected=True, **settings)
    table = copista.read_answers(tmp_path)
    assert table.label.isna().equals(table.y > 0.6)
    assert result.rejected == table.label.isna().sum() > 40
    assert result.fidelity.error < 0.05


def noisy(share, seed, cut=0.0):
    rng = np.random.default_rng(seed)
    return lambda rows: (rows.x > cut) != (rng.random(len(rows)) < share)


@pytest.mark.filterwarnings("ignore:the original changed its mind")
@pytest.mark.parametrize("seed", range(12))
def test_slight_noise_is_accepted_at_the_start_and_on_resuming(quick, square, tmp_path, seed):
    settings = {"budget": 400, "seed": seed, "folder": tmp_path, "hypothesis": "logistic"}
    with pytest.raises(copista.OracleError, match="max_calls"):
        quick(noisy(0.05, seed), square, max_calls=4, batch_size=50, **settings)
    assert quick(noisy(0.05, seed + 100), square, **settings).queries == 400


@pytest.mark.parametrize("seed", range(4))
def test_answers_that_are_mostly_chance_are_refused_early(quick, recorded, square, seed):
    original = recorded(noisy(0.4, seed))
    with pytest.raises(copista.OracleError, match="changed its mind"):
        quick(original, square, budget=5_000, seed=seed)
    assert original.queries < 250


def test_the_measured_noise_is_reported_and_outlasts_a_refit(quick, square, tmp_path):
    with pytest.warns(copista.CopistaWarning, match="no copy can have a lower error"):
        result = quick(noisy(0.08, 1), square, folder=tmp_path)
    assert result.rechecks.asked > 100
    assert 0.03 < result.rechecks.noise < 0.13
    with pytest.warns(copista.CopistaWarning, match="changed its mind"):
        assert quick(None, square, folder=tmp_path, hypothesis="logistic").rechecks == result.rechecks


@pytest.mark.filterwarnings("ignore:the original changed its mind")
@pytest.mark.parametrize(("first", "second"), [(0, 0), (0, 0.05), (0.05, 0), (0.05, 0.05)])
def test_noise_does_not_hide_another_original(quick, square, tmp_path, first, second):
    quick(noisy(first, 0, cut=-0.5), square, budget=500, folder=tmp_path)
    with pytest.raises(copista.InputError, match="a different original"):
        quick(noisy(second, 1, cut=0.5), square, budget=1_000, folder=tmp_path)


def test_a_steady_original_is_told_from_one_that_differs_on_a_single_row(quick, square, tmp_path):
    quick(noisy(0, 0), square, budget=500, folder=tmp_path)
    first = copista.read_answers(tmp_path).x[0]
    with pytest.raises(copista.InputError, match="a different original"):
        quick(lambda rows: (rows.x > 0) != (rows.x == first), square, budget=500, folder=tmp_path)


def test_an_original_that_changed_is_in_the_summary_and_in_the_stored_result(quick, recorded, square, tmp_path):
    original = recorded(lambda rows: (rows.x > 0) == (original.queries < 300))
    with pytest.warns(copista.CopistaWarning, match="replaced during the run"):
        result = quick(original, square, budget=600, batch_size=100, folder=tmp_path)
    assert "two different models" in " ".join(result.summary().split())
    stored = json.loads((tmp_path / "result.json").read_text())
    assert (stored["rechecks"]["asked"], stored["rechecks"]["differing"]) == (12, 6)
    assert stored["warnings"] == list(result.warnings)


@pytest.mark.parametrize("budget", [10**12, 10**30])
def test_a_budget_that_cannot_be_held_is_refused(quick, recorded, square, disc, budget):
    with pytest.raises(copista.InputError, match="budget: a run keeps its answers in memory"):
        quick(original := recorded(disc), square, budget=budget)
    assert not original.batches
    assert quick(lambda rows: rows.x, {"x": {"type": "boolean"}}, budget=budget).queries == 2
