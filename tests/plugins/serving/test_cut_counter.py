import numpy as np
import pytest

from copista_plugins.serving.cut_counter import CutCounter

LARGEST = np.finfo(np.float32).max
EXTREMES = np.array([0.0, -0.0, 1e-45, -1e-45, LARGEST, -LARGEST, np.inf, -np.inf], np.float32)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("size", [1, 3, 9, 400])
@pytest.mark.parametrize("seed", range(3))
def test_it_counts_as_a_binary_search_does(dtype, size, seed):
    rng = np.random.default_rng(seed)
    numbers = rng.normal(size=5_000) * 10.0 ** rng.integers(-3, 8, 5_000)
    cuts = np.unique(rng.permutation([*numbers[:size], *EXTREMES[: 4 * seed]])[:size].astype(dtype))
    values = np.concatenate([numbers, cuts, EXTREMES, [np.nan, -np.nan]]).astype(np.float32)
    with np.errstate(over="ignore"):
        values = np.concatenate([values, *(np.nextafter(values, np.float32(end)) for end in (-np.inf, np.inf))])
    assert np.array_equal(CutCounter(cuts).below(values), np.searchsorted(cuts, values))
