"""Declared derived columns reach every hypothesis, and never the original."""

import numpy as np
import pytest

import copista

COLUMNS = {
    "loan": {"type": "real", "min": 0, "max": 100, "missing": 0.05},
    "value": {"type": "integer", "min": 0, "max": 100},
    "age": {"type": "integer", "min": 18, "max": 90},
}
SPACE = copista.Space.from_dict(COLUMNS, derived={"ltv": "loan / value", "left": "90 - age"})


def lender(rows):
    return np.where(rows.loan / rows.value < 0.8, "approve", "decline")


@pytest.mark.parametrize(("hypothesis", "leaves"), [("tree", 2), ({"name": "boosted", "rounds": 20}, None)])
def test_the_copy_computes_them_also_once_saved(quick, recorded, fresh, tmp_path, hypothesis, leaves):
    original, rows = recorded(lender), fresh(SPACE)
    model = quick(original, SPACE, hypothesis=hypothesis, loop={"name": "alternating", "rounds": 2}, budget=800).model
    assert list(original.rows) == list(COLUMNS)
    assert np.mean(model.predict(rows) != lender(rows)) < 0.01
    assert leaves is None or model.size == leaves
    model.save(tmp_path / "copy.copista")
    assert np.array_equal(copista.load(tmp_path / "copy.copista").predict(rows), model.predict(rows))


def test_one_that_needs_an_excluded_column_is_left_out_too(quick):
    model = quick(lender, SPACE, exclude=["age"], budget=300).model
    assert [derived.name for derived in model.fitted.encoder.derived] == list(model.space.derived) == ["ltv"]
