import numpy as np
import pandas as pd
import pytest

import copista

APPLICATIONS = {
    "age": {"type": "integer", "min": 16, "max": 90, "mean": 42, "std": 13},
    "score": {"type": "integer", "min": 300, "max": 850, "mean": 690, "std": 80},
    "income": {"type": "real", "min": 0, "max": 300_000, "mean": 55_000, "std": 30_000, "missing": 0.06},
    "loan": {"type": "real", "min": 5_000, "max": 600_000, "mean": 150_000, "std": 80_000},
    "value": {"type": "real", "min": 40_000, "max": 1_200_000, "mean": 320_000, "std": 140_000},
    "defaults": {"type": "integer", "min": 0, "max": 6, "mean": 0.4, "std": 0.9},
    "purpose": {"type": "categorical", "levels": ["home", "car", "study", "holiday", "business", "debts"]},
}


def lending_policy(rows):
    rules = [
        (rows.age < 18, "decline"),
        (rows.defaults >= 3, "decline"),
        (rows.score < 580, "decline"),
        (rows.loan / rows.value > 0.95, "decline"),
        (rows.income.isna(), "refer"),
        (rows.purpose.isin(["business", "debts"]) & (rows.loan > 200_000), "refer"),
        ((rows.loan / rows.value > 0.8) & (rows.score < 700), "refer"),
        ((rows.income < 24_500) & (rows.age >= 67), "refer"),
    ]
    return np.select(*zip(*rules, strict=True), "approve")


@pytest.fixture(scope="session")
def policy():
    return lending_policy


@pytest.fixture(scope="session")
def applications():
    return copista.Space.from_dict(APPLICATIONS)


@pytest.fixture(scope="session")
def recovered_policy(applications):
    return copista.copy(lending_policy, applications, budget=5_000, seed=0, threads=1)


@pytest.fixture
def recover():
    """A default run."""
    return lambda original, space, **settings: copista.copy(
        original, space, **{"budget": 3_000, "seed": 0, "threads": 1, **settings}
    )


@pytest.fixture
def disagreement():
    """The share of rows, drawn evenly over each column's range, on which a copy differs from its original."""

    def share(model, original, size=5_000):
        rows = model.space.decode(model.space.draw(size, np.random.default_rng(99), "uniform"))
        return np.mean(np.asarray(model.predict(rows)) != pd.Series(original(rows)).to_numpy())

    return share
