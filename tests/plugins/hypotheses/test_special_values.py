"""Trees compare in float32, which must not merge the special values of a column."""

import numpy as np
import pandas as pd
import pytest

CODES = [999_999_997, 999_999_998, 999_999_999]
TREES = ["tree", {"name": "boosted", "rounds": 40}]


def with_codes(top):
    return {
        "limit": {"type": "integer", "min": 500, "max": top, "special": CODES, "special_shares": [0.05] * 3},
        "age": {"type": "integer", "min": 18, "max": 80},
    }


@pytest.mark.parametrize("family", [*TREES, {"name": "gp-trees", "points": 2}], ids=str)
@pytest.mark.parametrize("top", [50_000, 999_999_996])
def test_neighbouring_large_codes_keep_their_own_scores(quick, family, top):
    space = with_codes(top)

    def card(rows):
        return np.select([rows.limit == code for code in CODES], [460.0, 530.0, 500.0], 515.0)

    model = quick(card, space, budget=300, hypothesis=family, learn_from="scores").model
    rows = pd.DataFrame({"limit": [*CODES, top // 2], "age": 30})
    assert model.predict(rows) == pytest.approx([460, 530, 500, 515], abs=5)


@pytest.mark.parametrize("family", TREES, ids=str)
def test_neighbouring_large_codes_keep_their_own_labels(quick, family):
    space = with_codes(50_000)
    model = quick(lambda rows: rows.limit == CODES[1], space, hypothesis=family, objective="balanced").model
    assert model.predict(pd.DataFrame({"limit": CODES, "age": 30})).tolist() == [False, True, False]


def test_a_code_is_outside_the_order_of_a_monotone_column(quick):
    space = {
        "debts": {"type": "integer", "min": 2, "max": 20, "special": [0, 1], "special_shares": [0.1, 0.1]},
        "age": {"type": "integer", "min": 18, "max": 80},
    }
    family = {"name": "boosted", "rounds": 40, "monotone": {"debts": "increasing"}}
    model = quick(lambda rows: (rows.debts == 0) | (rows.debts > 10), space, budget=600, hypothesis=family).model
    assert model.predict(pd.DataFrame({"debts": [0, 1, 5, 15], "age": 30})).tolist() == [True, False, False, True]
