"""The `boxes` loop, as `copista.copy` runs it by default on scores."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier, XGBRegressor

import copista
from copista.plugin import Loop, RejectedError
from copista_plugins.boxes import rounds
from copista_plugins.boxes.flatness import has_few_steps


def from_scores(original, space, budget=1_500, **settings):
    return copista.copy(original, space, budget=budget, learn_from="scores", **{"seed": 0, "threads": 1, **settings})


def by_boxes(original, space, budget=1_000, **settings):
    """As `from_scores`, with an ordinary copy that is quick to fit."""
    return from_scores(original, space, budget, loop="boxes", hypothesis="logistic", **settings)


def error(result, original, rows):
    """The mean distance between the scores, as a share of a constant's."""
    theirs = np.asarray(original(rows), dtype=float)
    return np.abs(result.model.predict_scores(rows) - theirs).mean() / np.abs(theirs - theirs.mean(axis=0)).mean()


def points(rows):
    """Boxes on a column of every type, with missing values on either side of a threshold."""
    return np.asarray(
        0.9 * (rows.income > 60_000)
        - 0.7 * (~(rows.income >= 31_250.5) & (rows.age < 40))
        + 0.5 * (rows.job.isin(["cook", "NA"]) & rows.owner)
        - 1.1 * (rows.arrears == 999)
        + 0.4 * (rows.job.isna() & (rows.arrears <= 3))
        + 0.3 * ((rows.since > "2023-01-01") & (rows.age >= 65))
    )


def steps(rows):
    return np.asarray(1.3 * (rows.x > 0.2) - 0.8 * ((rows.x <= -0.4) & (rows.y > 0.1)) + 0.45 * (rows.y > -0.6))


@pytest.fixture
def cube():
    return copista.Space.from_dict({name: {"type": "real", "min": -1, "max": 1} for name in "xyz"})


@pytest.fixture
def training(cube):
    rng = np.random.default_rng(0)
    rows = cube.decode(cube.draw(600, rng)).round(2)
    return rows, (rows.x + rows.y * rows.z + 0.3 * rng.standard_normal(600) > 0).astype(int)


def test_boxes_on_every_type_of_column_are_recovered_and_saved(loans, fresh, tmp_path):
    def original(rows):
        return expit(points(rows))

    result = from_scores(original, loans, budget=20_000, loop={"name": "recovering", "recoverers": ["boxes"]})
    assert result.stopped == "the copy predicted the latest answers"
    assert result.queries < 12_000
    assert result.details["boxes"] <= 8
    rows = fresh(loans)
    # Rows that lie exactly on the thresholds, and a cent or a day away.
    rows.loc[:1999, "income"] = np.tile([60_000, 60_000.01, 31_250.5, 31_250.49], 500)
    rows.loc[2000:, "since"] = np.tile(pd.to_datetime(["2023-01-01", "2023-01-02"]), 1000)
    result.model.save(tmp_path / "copy.copista")
    np.testing.assert_allclose(copista.load(tmp_path / "copy.copista").predict_scores(rows), original(rows), atol=1e-6)


@pytest.mark.parametrize(
    "model",
    [
        XGBClassifier(n_estimators=6, max_depth=2, n_jobs=1),
        HistGradientBoostingClassifier(max_iter=6, max_depth=2),
        DecisionTreeClassifier(max_depth=4, random_state=0),
    ],
    ids=["float32", "histograms", "pure leaves"],
)
def test_real_trees_are_recovered_on_the_rows_that_trained_them(model, cube, training):
    rows, labels = training
    model.fit(rows, labels)
    result = by_boxes({"name": "python", "model": model.predict_proba, "argmax": True}, cube, budget=2_500)
    np.testing.assert_allclose(result.model.predict_scores(rows), model.predict_proba(rows), atol=1e-5)
    np.testing.assert_array_equal(result.model.predict(rows), model.predict(rows))


@pytest.mark.parametrize(
    "original",
    [
        lambda rows: softmax(np.column_stack([steps(rows), 0.6 * (rows.y > 0.5), -0.9 * (rows.x > -0.1)]), axis=1),
        lambda rows: np.column_stack([-steps(rows), steps(rows)]),
        lambda rows: np.column_stack([steps(rows), 1.7 * (rows.y > 0.5), 0.3 * (rows.x > -0.1)]),
        lambda rows: 0.35 + 0.3 * steps(rows),
        lambda rows: np.round(12_345 * steps(rows) + 20_000, -2),
        lambda rows: np.clip(steps(rows) + 0.21 * (rows.y > 0.7), 0.1, 1.5),
        lambda rows: expit(3 * steps(rows)).round(2),
    ],
    ids=["softmax", "two margins", "three margins", "added probabilities", "credit limit", "clipped", "two decimals"],
)
def test_each_kind_of_score_is_copied_on_its_own_scale(original, square, fresh):
    rows = fresh(square)
    oracle = {"name": "python", "model": original, "argmax": np.ndim(original(rows)) == 2}
    result = by_boxes(oracle, square)
    assert result.details["family"] == "boxes"
    assert error(result, original, rows) < 0.002


def test_constraints_and_rejected_rows_do_not_stop_the_search(square, fresh, recorded):
    def picky(rows):
        if (rows.x > 0.97).any():
            raise RejectedError("too large")
        return steps(rows)

    original, space = recorded(picky), square.constrained(["y <= x + 1"])
    result = by_boxes(original, space, skip_rejected=True)
    assert result.rejected
    assert (original.rows.y <= original.rows.x + 1).all()
    assert error(result, steps, fresh(square).query("y <= x + 1 and x <= 0.97")) < 0.002


def test_a_space_that_runs_out_of_rows_ends_the_search(fresh):
    narrow = {"type": "integer", "min": -50, "max": 50, "mean": 0, "std": 1.5}
    space = copista.Space.from_dict({"x": narrow, "y": narrow})
    result = from_scores(steps, space, budget=9_000)
    assert result.queries < 9_000
    assert error(result, steps, fresh(space)) < 1e-5


def test_a_score_that_never_changes_gives_a_constant(square, fresh):
    with pytest.warns(copista.CopistaWarning):
        result = from_scores(lambda rows: np.full(len(rows), 0.37), square, budget=400)
    np.testing.assert_allclose(result.model.predict_scores(fresh(square, 10)), 0.37)


def test_a_seed_repeats_the_queries(square, recorded):
    first, second = recorded(steps), recorded(steps)
    by_boxes(first, square, budget=300)
    by_boxes(second, square, budget=300)
    pd.testing.assert_frame_equal(first.rows, second.rows)


def test_a_folder_is_refitted_without_the_original(square, fresh, tmp_path):
    by_boxes(steps, square, folder=tmp_path)
    result = from_scores(None, square, budget=1_000, folder=tmp_path, seed=1)
    assert result.details["family"] == "boxes"
    assert error(result, steps, fresh(square)) < 0.002


def test_a_folder_of_smooth_scores_is_left_to_the_ordinary_copy_after_one_check(square, tmp_path):
    from_scores(lambda rows: expit(2 * rows.x - rows.y), square, folder=tmp_path, hypothesis="logistic")
    stages = []
    result = from_scores(None, square, folder=tmp_path, progress=lambda progress: stages.append(progress.stage))
    assert result.details["family"] == "logistic"
    assert len(result.history) == 1
    assert stages.count("fitting") == 2


def test_a_calibration_curve_is_found_with_the_boxes(cube, fresh):
    def original(rows):
        total = steps(rows) + sum((rows.z > at / 5) * (0.2 + at**2 / 97) for at in range(-4, 5)).to_numpy()
        return expit(6 * expit(total - 1.5) - 3)

    result = by_boxes(original, cube, budget=1_500)
    assert result.details["boxes"] < 60
    assert error(result, original, fresh(cube)) < 0.005


def test_a_smooth_score_costs_a_few_queries_and_gets_the_ordinary_copy(square, fresh, recorded):
    original = recorded(lambda rows: expit(2 * rows.x - rows.y).to_numpy())
    result = from_scores(original, square, budget=400)
    assert result.details.get("family") != "boxes"
    assert error(result, original.function, fresh(square)) < 1e-3
    first = original.rows.head(60).drop_duplicates()
    assert np.count_nonzero(np.diff(np.sort(first.x)) < 1e-4) <= 8


def test_a_rounded_smooth_score_looks_flat_but_gets_the_ordinary_copy(cube, fresh):
    def original(rows):
        return np.round(600 + 80 * rows.x - 50 * rows.y + 30 * rows.z).to_numpy()

    result = from_scores(original, cube, budget=600)
    assert result.details.get("family") != "boxes"
    assert error(result, original, fresh(cube)) < 0.01


def test_an_early_gap_does_not_end_the_search_on_a_rounded_boosted_regressor(cube, fresh, monkeypatch):
    monkeypatch.setattr(rounds, "_CATCHING_UP", -9)  # every comparison finds the search too far behind
    rng = np.random.default_rng(0)
    rows = cube.decode(cube.draw(500, rng))
    model = XGBRegressor(n_estimators=4, max_depth=3, n_jobs=1).fit(rows, rng.lognormal(10, 0.6, 500))

    def limit(rows):
        return model.predict(rows).astype(float).round(-2)

    result = by_boxes(limit, cube, budget=1_000)
    assert result.details["family"] == "boxes"
    assert error(result, limit, fresh(cube)) < 0.05


@pytest.mark.parametrize(
    ("original", "rounding", "expected"),
    [
        (lambda rows: np.round(9_000 * steps(rows), -2), 100, True),
        (lambda rows: np.round(500 * rows.x.to_numpy(), -2), 100, False),
        (lambda rows: np.floor(200 * rows.x.to_numpy()) ** 2, 1, False),
    ],
    ids=["few steps", "a rounded slope", "many steps"],
)
def test_few_steps_are_told_from_many_and_from_rounding(square, original, rounding, expected):
    class Asking(Loop):
        def step(self, run):
            assert has_few_steps(run, rounding) == expected
            run.stop("budget")
            return run.fit()

    from_scores(original, square, budget=900, loop=Asking(), hypothesis="logistic")


def test_a_hypothesis_that_the_user_chose_is_kept(square):
    result = from_scores(steps, square, budget=300, hypothesis="tree")
    assert result.model.provenance["settings"]["loop"]["name"] == "alternating"


def test_a_tight_limit_on_calls_is_not_spent_on_bisection(square):
    result = from_scores(lambda rows: rows.x + 5, square, budget=300, max_calls=50)
    assert result.model.provenance["settings"]["loop"]["name"] == "alternating"


def test_an_excluded_column_is_not_read(square):
    result = from_scores(
        lambda rows: 2.0 + (rows.x > 0.2), square, budget=200, exclude=["y"], loop="boxes", hypothesis="tree"
    )
    assert result.model.space.names == ["x"]
    assert "boxes" not in result.details
