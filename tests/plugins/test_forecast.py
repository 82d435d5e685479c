import attrs
import numpy as np
import pytest

import copista
from copista_plugins.summary.forecast import SHARES

SPACE = {f"x{at}": {"type": "real", "min": -1, "max": 1} for at in range(10)}
WEIGHTS = np.random.default_rng(0).normal(size=(10, 60))


def wavy(rows):
    return np.sin(0.8 * rows.to_numpy() @ WEIGHTS).sum(axis=1) > 0


def mostly_unlearnable(rows):
    return rows.x0 + 0.5 * np.sin(1e4 * rows.sum(axis=1)) > 0


def copied(original, budget=3_000, **settings):
    return copista.copy(original, SPACE, budget=budget, seed=0, threads=1, **settings)


def words(result):
    return " ".join(result.summary().split())


@pytest.fixture(scope="module")
def falling():
    return copied(wavy)


def test_twice_the_budget_gives_what_a_falling_curve_foretold(falling):
    assert "the error was still falling" in words(falling)
    before, after = (
        copista.compare(wavy, result.model, budget=20_000, seed=0).fidelity.error
        for result in (falling, copied(wavy, 6_000))
    )
    assert SHARES["falling"][0] <= after / before <= SHARES["falling"][1]


def test_a_flat_curve_names_what_would_help():
    summary = words(copied(mostly_unlearnable))
    assert "the error was falling only slowly" in summary
    assert "Real rows" in summary


@pytest.mark.parametrize("change", [{"stopped": "time"}, {"history": ()}, {"from_loop": True}])
def test_there_is_no_forecast_without_a_whole_curve(falling, change):
    assert "More queries" not in words(attrs.evolve(falling, **change))


@pytest.mark.parametrize(
    ("original", "settings"),
    [(wavy, {"hypothesis": "logistic"}), (lambda rows: rows.x0**2 + rows.x1 > 0, {})],
    ids=["a chosen family", "few mistakes"],
)
def test_there_is_no_forecast_where_it_was_not_checked(original, settings):
    assert "More queries" not in words(copied(original, **settings))
