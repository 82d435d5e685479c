import numpy as np
import pytest

import copista

SPACE = {
    "income": {"type": "real", "min": 0, "max": 1e5, "missing": 0.1},
    "debt": {"type": "real", "min": 0, "max": 1},
    "job": {"type": "categorical", "levels": ["clerk", "cook", "nurse"]},
    "opened": {"type": "date", "min": "2020-01-01", "max": "2024-12-31"},
    "idle": {"type": "integer", "min": 0, "max": 5},
}


class Lender:
    """Approves a high income and a low debt, and is hard on cooks and on an income that is missing."""

    def __init__(self, sign=1):
        self.sign, self.rows = sign, 0

    def predict(self, rows):
        self.rows += len(rows)
        score = rows.income.fillna(-5e4) / 1e5 - self.sign * (rows.debt - 0.5) - 0.3 * (rows.job == "cook")
        return np.where(score > 0.3, "approve", "decline")


@pytest.fixture(scope="session")
def lender():
    return Lender


@pytest.fixture(scope="session")
def space():
    return copista.Space.from_dict(SPACE)


@pytest.fixture(scope="session")
def make(tmp_path_factory, space):
    """Runs a copy, and gives its folder."""

    def run(original=..., space=space, **settings):
        quick = {"budget": 6000, "seed": 0, "loop": "single-pass", "hypothesis": "tree", "threads": 1}
        settings = {"folder": tmp_path_factory.mktemp("run"), "reference": "independent", **quick, **settings}
        copista.copy(Lender() if original is ... else original, space, **settings)
        return settings["folder"]

    return run


@pytest.fixture(scope="session")
def folder(make):
    return make()
