import numpy as np
import pytest

from copista import ScoreFidelity


@pytest.mark.parametrize("original", [np.linspace(100, 300, 200), np.full(200, 7.0), np.zeros(200)])
def test_a_sample_with_no_miss_still_has_a_bound_above_zero(original):
    found = ScoreFidelity.between(original, original, "rows")
    assert found.lower == found.error == found.worst == 0 < found.upper
    assert (found.matching.value, found.matching.lower) == (1, pytest.approx(1 - 3 / 200, abs=1e-3))


def test_a_listed_space_has_no_margin():
    found = ScoreFidelity.between(np.arange(4.0), np.array([0, 1, 2, 5.0]), "all rows", exact=True)
    assert (found.lower, found.upper, found.worst, found.matching.lower) == (0.5, 0.5, 2, 0.75)


@pytest.mark.parametrize("share", [0.002, 0.01, 0.03, 0.2])
@pytest.mark.parametrize("slope", [0, 300])
def test_the_bounds_hold_where_a_few_rows_miss_by_a_whole_jump(share, slope):
    rng, truth, outside = np.random.default_rng(0), 200 * share + 0.05, np.zeros(2)
    for _ in range(150):
        original = rng.choice([500.0, 700.0], 100) + slope * rng.random(100)
        errors = np.where(rng.random(100) < share, 200, 0) + rng.uniform(0, 0.1, 100)
        found = ScoreFidelity.between(original, original + errors, "rows")
        outside += found.lower > truth, found.upper < truth
    assert outside.max() <= 0.05 * 150 + 4


def test_a_cent_is_a_miss_and_the_order_of_the_arithmetic_is_not():
    original = np.array([0.1 + 0.2, 123_456.78, 0.0])
    assert ScoreFidelity.between(original, np.array([0.3, 123_456.79, 1e-17]), "rows").matches == 2
