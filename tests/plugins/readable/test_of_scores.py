"""Cards and small trees that are fitted to the original's scores."""

import numpy as np
import pytest
from scipy.special import expit, softmax

import copista

SPACE = copista.Space.from_dict(
    {
        "age": {"type": "integer", "min": 18, "max": 80},
        "income": {"type": "real", "min": 0, "max": 1e5, "missing": 0.1},
        "job": {"type": "categorical", "levels": ["clerk", "cook", "nurse", "pilot"]},
        "noise": {"type": "real", "min": 0, "max": 1},
    }
)
ROWS = SPACE.decode(SPACE.draw(1_000, np.random.default_rng(1)))


def points(rows):
    income = 33 * (rows.income >= 25_000) + 18 * (rows.income >= 62_500) + 9 * rows.income.isna()
    return 500 + 12 * (rows.age >= 30) + 25 * (rows.age > 45) + income + 41 * rows.job.isin(["nurse", "pilot"])


def copied(original, name, rule=(), **settings):
    oracle = {"name": "python", "model": original, **dict(rule)}
    hypothesis = {"name": name, "teacher": {"name": "boosted", "rounds": 60}, "points": 4_000, **settings}
    usual = {"budget": 1_500, "seed": 0, "loop": "single-pass", "reference": "independent", "threads": 1}
    return copista.copy(oracle, SPACE, hypothesis=hypothesis, learn_from="scores", **usual).model


def test_a_cards_points_are_the_originals_own(tmp_path):
    copied(points, "scorecard", {"threshold": 560, "labels": ["decline", "approve"]}).save(tmp_path / "card.copista")
    model = copista.load(tmp_path / "card.copista")
    lines = {" ".join(line.split()) for line in model.describe().splitlines()}
    assert np.array_equal(model.predict_scores(ROWS), points(ROWS))
    assert lines >= {
        'A score of 560 or more gives "approve", and any other gives "decline".',
        "every row +500",
        "age < 30 0",
        "30 <= age <= 45 +12",
        "age > 45 +37",
        "25,000 <= income < 62,500 +33",
        "income >= 62,500 +51",
        "income is missing +9",
        'job in {"nurse", "pilot"} +41',
    }
    assert model.size == 9
    explanation = model.explain({"age": 50, "income": 1e4, "job": "cook", "noise": 0})
    assert [(reason.column, reason.contribution) for reason in explanation.reasons] == [
        ("income", 51),
        ("job", 41),
        ("age", 0),
    ]


def test_the_log_odds_of_a_card_are_recovered():
    def chances(rows):
        return expit((560 - points(rows)) / 20)

    model = copied(chances, "scorecard")
    assert model.predict_scores(ROWS) == pytest.approx(chances(ROWS), abs=1e-5)
    assert "The total is the log-odds" in model.describe()


def smooth(rows):
    return 3 * np.sqrt(rows.age) + 10 * rows.noise


def test_a_card_approximates_a_smooth_score_within_its_limits():
    model = copied(smooth, "scorecard", max_lines=12, monotone={"age": "increasing"})
    ages = ROWS.assign(noise=0.5).sort_values("age")
    assert model.size <= 12
    assert np.abs(model.predict(ROWS) - smooth(ROWS)).mean() < 0.25 * smooth(ROWS).std()
    assert np.all(np.diff(model.predict(ages)) >= 0)


def test_a_tree_finds_the_steps_of_a_score():
    def limit(rows):
        return np.where(rows.age > 40, np.where(rows.job == "pilot", 9_000, 4_000), 500 + 1_000 * (rows.noise > 0.5))

    model = copied(limit, "small-tree", max_leaves=4)
    assert np.abs(model.predict(ROWS) - limit(ROWS)).mean() < 30
    assert {line.lstrip("| ").split("  ->")[0] for line in model.describe().splitlines()[2:]} >= {"age > 40"}
    assert "The leaf gives" in str(model.explain(ROWS.iloc[0]))


@pytest.mark.parametrize("name", ["small-tree", "scorecard"])
def test_the_probabilities_of_three_classes(name):
    def chances(rows):
        return softmax(np.column_stack([2.0 * (rows.age > 40), 3.0 * (rows.job == "cook"), 0 * rows.age + 1]), axis=1)

    model = copied(chances, name, {"argmax": True})
    assert np.abs(model.predict_scores(ROWS) - chances(ROWS)).mean() < 0.01
    assert model.explain({"age": 20, "income": 1.0, "job": "cook", "noise": 0}).label == 1
    assert "age > 40" in model.describe()
