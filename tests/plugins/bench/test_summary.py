import numpy as np
import pandas as pd
import pytest

from copista_plugins.bench.summary import curves, ranks


def cells(**errors):
    fixed = {"problem": "p", "original": "o", "budget": 100, "queries": 100}
    return pd.DataFrame(
        {**fixed, "method": method, "seed": seed, "error": error}
        for method, listed in errors.items()
        for seed, error in enumerate(listed)
    )


def test_the_interval_is_students():
    table = curves(cells(a=[0.3, 0.4, 0.5], b=[0.2, np.nan, np.nan]))
    reach = 4.3027 * 0.1 / np.sqrt(3)
    assert table.loc[0, ["error", "lower", "upper"]].tolist() == pytest.approx([0.4, 0.4 - reach, 0.4 + reach], 1e-3)
    assert table.seeds.tolist() == [3, 1]
    assert np.isnan(table.upper[1])


def test_a_small_steady_gain_is_found_because_the_test_is_paired():
    base = np.linspace(0.1, 0.8, 8)
    table = ranks(cells(random=base, better=base - np.linspace(0.001, 0.008, 8), same=base)).set_index("method")
    assert table["rank"].to_dict() == {"better": 1, "random": 2.5, "same": 2.5}
    assert table.loc["better", ["wins", "losses"]].tolist() == [8, 0]
    assert table.p["better"] == pytest.approx(2 * 2 / 2**8)  # two sides, and two comparisons
    assert table.p["same"] == 1


def test_failing_on_the_hard_problem_does_not_pay():
    table = ranks(cells(random=[0.1, 0.5], shy=[0.1, np.nan])).set_index("method")
    assert table.error["shy"] > table.error["random"]
    assert table.failed.to_dict() == {"random": 0, "shy": 1}
