import numpy as np
import pytest

import copista
from copista_plugins.samplers.chains import chain_columns

NUMBER = {"type": "real", "min": -5, "max": 5, "mean": 0, "std": 1}


def test_neighbours_move_together_or_against_each_other_and_stay_normal():
    space = copista.Space.from_dict({"a": NUMBER, "flag": {"type": "boolean"}, "b": NUMBER})
    rng = np.random.default_rng(0)
    before = rng.standard_normal((40_000, 3), np.float32)
    chain_columns(after := before.copy(), space, rng)

    assert np.array_equal(after[:, 1], before[:, 1])
    assert after.std(axis=0) == pytest.approx(1, abs=0.02)
    assert np.corrcoef(after.T)[0, 2] > 0.15
    far = after[np.abs(after[:, 0]) > 1.5]
    assert np.mean(np.abs(far[:, 0] + far[:, 2]) < 0.2) > np.mean(np.abs(far[:, 0] + before[: len(far), 2]) < 0.2)


def test_the_default_sampler_asks_about_tied_columns_for_boosted_trees(recorded):
    def correlation(sampler):
        original = recorded(lambda rows: rows.c.abs() > 0.7)
        space = dict.fromkeys("abc", NUMBER | {"min": -1.8, "max": 1.8})
        copista.copy(original, space, budget=2_000, seed=0, threads=1, hypothesis="boosted", sampler=sampler)
        return original.rows.a.abs().corr(original.rows.b.abs())

    assert correlation("adaptive") > correlation("uncertainty") + 0.05
