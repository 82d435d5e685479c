"""What "passed its tests" stands for."""

import numpy as np
import pandas as pd
import pytest

import copista

SPACE = {
    "score": {"type": "integer", "min": 300, "max": 850},
    "balance": {"type": "real", "min": -5_000, "max": 50_000},
    "days": {"type": "integer", "min": 0, "max": 3_000},
}


def copied(original, space=SPACE, budget=8_000, **settings):
    return copista.copy(original, space, budget=budget, seed=0, threads=1, **settings)


@pytest.mark.parametrize(("column", "code"), [("balance", 0), ("balance", -1), ("days", 99), ("days", 999)])
def test_a_plain_code_inside_a_range_is_found(column, code):
    result = copied(lambda rows: np.where((rows.score < 600) | (rows[column] == code), "no", "yes"))
    rows = pd.DataFrame({"score": 700, "balance": 500.0, "days": 10}, range(3))
    assert result.model.predict(rows.assign(**{column: [code - 1, code, code + 1]})).tolist() == ["yes", "no", "yes"]


@pytest.mark.parametrize(
    ("highest", "threshold"), [(999_999_999, 2_750), (999_999_999, 123_456_789.55), (1e-299, 3e-300)]
)
def test_a_threshold_is_the_originals_own_on_any_range(highest, threshold):
    space = {"amount": {"type": "real", "min": 0, "max": highest}, "y": {"type": "real", "min": 0, "max": 1}}
    result = copied(lambda rows: (rows.amount >= threshold) | (rows.y > 0.5), space, 5_000)
    rows = pd.DataFrame({"amount": [threshold * (1 - 1e-10), threshold], "y": 0.1})
    assert result.model.predict(rows).tolist() == [False, True]


def test_a_rule_for_each_of_three_labels_is_not_taken_for_a_linear_model():
    def original(rows):
        return np.select([rows.score < 580, rows.days > 2_000, rows.balance > 30_000], ["a", "b", "c"], "d")

    assert copied(original, budget=3_000).details["family"] in ("rule list", "tree")


def test_knock_outs_are_preferred_to_the_one_rule_that_approves():
    text = copied(lambda rows: np.where((rows.score < 700) | (rows.days > 900), "decline", "approve")).model.describe()
    assert 'if score < 700 then "decline"' in text
    assert 'otherwise "approve"' in text


def test_a_form_that_fails_on_real_rows_has_not_passed(tmp_path):
    def original(rows):
        return np.where((rows.score < 600) | (rows.balance == 4_321), "no", "yes")

    space = copista.Space.from_dict(SPACE)
    rows = space.decode(space.draw(800, np.random.default_rng(1)))
    rows.loc[::10, "balance"] = 4_321
    result = copied(original, test_rows=rows[:400], folder=tmp_path)
    assert "passed" not in result.stopped
    assert not copista.load(tmp_path).copy.details["evidence"]["confirmed"]
    followed_up = copied(original, rows=rows[400:], test_rows=rows[:400])
    assert (followed_up.stopped, followed_up.real_fidelity.error) == ("a rule list passed its tests", 0)
