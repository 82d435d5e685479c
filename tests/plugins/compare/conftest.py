import numpy as np
import pytest

import copista


@pytest.fixture(scope="session")
def space():
    return copista.Space.from_dict(
        {
            "income": {"type": "real", "min": 0, "max": 2e5, "mean": 5e4, "std": 3e4, "missing": 0.05},
            "age": {"type": "integer", "min": 18, "max": 90},
            "job": {"type": "categorical", "levels": ["clerk", "cook", "nurse", "pilot"]},
            "owner": {"type": "boolean"},
            "opened": {"type": "date", "min": "2020-01-01", "max": "2024-12-31"},
            "debt": {"type": "real", "min": 0, "max": 1},
        }
    )


@pytest.fixture(scope="session")
def original():
    return lambda rows: np.where(rows.income.fillna(0) / 1e5 + rows.age / 100 - rows.debt > 0.3, "approve", "decline")


@pytest.fixture(scope="session")
def flipped(original):
    """Makes the original, with its label turned over on the rows that a function picks."""

    def make(picks):
        return lambda rows: np.where((original(rows) == "approve") != picks(rows), "approve", "decline")

    return make


@pytest.fixture(scope="session")
def made(original, space):
    return copista.copy(original, space, budget=6000, seed=0, loop="single-pass", hypothesis="tree", threads=1)
