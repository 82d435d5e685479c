import numpy as np
import pytest
from scipy import stats

import copista
from copista.plugin import Evidence, resolve


def draws(name, space, rows=None, size=20_000):
    rng = np.random.default_rng(0)
    rows = space.draw(0, rng) if rows is None else rows
    return resolve("reference", name).build(Evidence(space, rows, rng)).draw(size, rng)


@pytest.mark.parametrize("name", ["independent", "correlated", "near-rows"])
def test_draws_are_valid_and_owe_nothing_to_each_other(loans, name):
    points = draws(name, loans, loans.draw(100, np.random.default_rng(1)))
    assert np.array_equal(loans.snap(points), points, equal_nan=True)
    # Draws that came in groups would spread the groups' means more widely than chance does.
    assert points[:, 1].reshape(-1, 50).mean(axis=1).std() == pytest.approx(points[:, 1].std() / 50**0.5, rel=0.15)


def test_columns_of_one_shape_rise_together_and_keep_their_moments():
    space = copista.Space.from_dict({name: {"type": "real", "min": 0, "max": 99, "mean": 9, "std": 7} for name in "xy"})
    points = draws("correlated", space)
    assert stats.spearmanr(points).statistic > 0.2
    assert [*points.mean(axis=0), *points.std(axis=0)] == pytest.approx([9, 9, 7, 7], rel=0.06)


def test_points_near_rows_follow_them_and_repeat_none(square):
    x = np.random.default_rng(1).uniform(-1, 1, 200)
    points = draws("near-rows", square, np.column_stack([x, 2 * x**2 - 1]))
    assert np.median(np.abs(points[:, 1] - (2 * points[:, 0] ** 2 - 1))) < 0.15
    assert not np.isin(points[:, 0], x).any()
