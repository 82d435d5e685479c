"""A function of one record as an original."""

import numpy as np
import pandas as pd
import pytest

import copista
from copista.plugin import resolve

SPACE = {
    "age": {"type": "integer", "min": 18, "max": 90, "missing": 0.1},
    "job": {"type": "categorical", "levels": ["a", "b"]},
}
ROWS = pd.DataFrame({"age": [20, 30, np.nan], "job": ["a", "a", "b"]})


def decide(record):
    return "refer" if record["age"] is None or record["age"] < 25 else "accept"


def by_row(function, **settings):
    return {"name": "python", "model": function, "per_row": True, **settings}


def test_a_missing_value_is_none():
    model = copista.copy(by_row(decide), SPACE, budget=600, seed=0).model
    assert model.predict(ROWS).tolist() == ["refer", "accept", "refer"]


def test_scores_may_be_a_mapping_for_each_record():
    oracle = resolve("oracle", by_row(lambda row: {"yes": 0.25, "no": 0.75}, argmax=True))
    assert oracle.predict(ROWS).iloc[0].to_dict() == {"no": 0.75, "yes": 0.25}


def test_an_exception_is_a_rejected_row_and_is_named():
    original = by_row(lambda row: row["age"] + 1 > 30)
    with pytest.raises(copista.OracleError, match=r"TypeError.*for the record \{'age': None.*skip_rejected"):
        copista.copy(original, SPACE, budget=300, seed=0)
    model = copista.copy(original, SPACE, budget=600, seed=0, skip_rejected=True).model
    assert model.predict(ROWS[:2]).tolist() == [False, True]


@pytest.mark.parametrize("function", [decide, lambda row: {"a": 1, "b": 2}[row["job"]], lambda row: str(row["job"])])
def test_without_the_setting_the_message_names_it(function):
    with pytest.raises(copista.OracleError, match="per_row"):
        copista.copy(function, SPACE, budget=300, seed=0)
