import numpy as np
import pandas as pd
import pytest

import copista


@pytest.mark.parametrize(
    ("original", "cause"),
    [
        (lambda rows: rows["z"], "raised KeyError.*'z'"),
        (lambda rows: [1], "1 labels for 8 rows"),
        (lambda rows: None, "gave None for 8 rows"),
        (lambda rows: np.where(rows.x > 0, 1, np.nan), "NaN or None"),
        (lambda rows: [None] * len(rows), "NaN or None"),
        (lambda rows: rows.x, "looks like scores"),
        (lambda rows: np.ones((len(rows), 3)), r"shape \(8, 3\).*looks like scores"),
        (lambda rows: [{"label": 1}] * len(rows), "must be text, a whole number or a boolean"),
        (lambda rows: np.arange(len(rows)) % 2, "changed its mind"),
    ],
)
def test_the_cause_is_named_after_a_handful_of_queries(quick, recorded, square, original, cause):
    original = recorded(original)
    with pytest.raises(copista.OracleError, match=cause):
        quick(original, square)
    assert original.queries <= 16


def test_amounts_do_not_become_a_million_classes(quick, recorded, square):
    original = recorded(lambda rows: (rows.x * 1e9).astype(int))
    with pytest.raises(copista.OracleError, match="over 1,000"):
        quick(original, square, budget=1_000_000)
    assert original.queries < 11_000


def test_a_late_change_of_mind_keeps_the_copy_and_warns(quick, recorded, square):
    original = recorded(lambda rows: (rows.x > 0) == (original.queries < 1_000))
    with pytest.warns(copista.CopistaWarning, match="changed its mind"):
        assert quick(original, square).queries == 2_000


@pytest.mark.parametrize("wrap", [list, pd.Series, np.asarray, pd.Categorical, pd.DataFrame, lambda a: a[:, None]])
def test_any_column_of_labels_will_do(quick, disc, square, wrap):
    assert quick(lambda rows: wrap(disc(rows)), square).fidelity == quick(disc, square).fidelity


def test_an_original_may_change_its_batch(quick, disc, square):
    def rude(rows):
        labels = disc(rows)
        rows.iloc[:, :] = 0.0
        return labels

    assert quick(rude, square).fidelity == quick(disc, square).fidelity
