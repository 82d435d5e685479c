import os

import numpy as np
import pandas as pd
import pytest

import copista


def pytest_configure():
    """Idle OpenMP threads spin by default, and would take the cores from tests that run side by side."""
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every program that the tests use, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("COPISTA_NO_SKIPS"):
        report.outcome = "failed"
    return report


class Recorder:
    """An original that keeps every batch that it was sent."""

    def __init__(self, function):
        self.function, self.batches = function, []

    def __call__(self, rows):
        self.batches.append(rows.copy())
        return self.function(rows)

    @property
    def rows(self):
        return pd.concat(self.batches, ignore_index=True)

    @property
    def queries(self):
        return sum(map(len, self.batches))


@pytest.fixture
def recorded():
    return Recorder


@pytest.fixture
def square():
    return copista.Space.from_dict({name: {"type": "real", "min": -1, "max": 1} for name in "xy"})


@pytest.fixture
def disc():
    return lambda rows: np.where(rows.x**2 + rows.y**2 < 0.5, "in", "out")


@pytest.fixture
def loans():
    """A column of every type."""
    return copista.Space.from_dict(
        {
            "income": {"type": "real", "min": 0, "max": 5e5, "mean": 5.2e4, "std": 3e4, "missing": 0.05},
            "age": {"type": "integer", "min": 18, "max": 90},
            "arrears": {"type": "integer", "min": 0, "max": 12, "special": [999]},
            "job": {"type": "categorical", "levels": ["clerk", "cook", "NA"], "weights": [3, 1, 1], "missing": 0.1},
            "owner": {"type": "boolean", "mean": 0.3},
            "since": {"type": "date", "min": "2020-01-01", "max": "2024-12-31"},
            "country": {"type": "constant", "value": "ES"},
        }
    )


@pytest.fixture
def lender():
    def decide(rows):
        points = rows.income.fillna(2e4) / 3e4 + rows.age / 40 + (rows.job == "cook") + (rows.arrears == 999)
        points += 0.5 * rows.owner - 0.5 * (rows.since > "2023-01-01")
        return np.where(points > 3.2, "approve", "decline")

    return decide


@pytest.fixture
def quick():
    """`copista.copy` with the paper's single pass and a tree, unless told otherwise."""

    def copy(original, space, **settings):
        defaults = {"budget": 2_000, "seed": 0, "threads": 1, "loop": "single-pass", "hypothesis": "tree"}
        return copista.copy(original, space, **{**defaults, **settings})

    return copy


@pytest.fixture
def fresh():
    """Rows of a space that no run has met."""
    return lambda space, size=4_000: space.decode(space.draw(size, np.random.default_rng(12345)))
