import numpy as np
import pandas as pd
import pytest

import copista

COLUMNS = {
    "debt": {"type": "real", "min": 0, "max": 100, "missing": 0.1},
    "value": {"type": "real", "min": 0, "max": 100},
    "job": {"type": "categorical", "levels": ["clerk", "cook", "=pilot"]},
}


class Original:
    """Keeps every row that it is asked, and can be cut short."""

    def __init__(self, cut=0.0, calls=None, scores=False):
        self.cut, self.calls, self.scores, self.batches = cut, calls, scores, []

    def predict(self, frame):
        if len(self.batches) == self.calls:
            raise KeyboardInterrupt
        self.batches.append(frame)
        score = (frame["debt"].fillna(30) - frame["value"]) / 100 + 0.2 * (frame["job"] == "cook")
        return score if self.scores else np.where(score > self.cut, "decline", "approve")

    @property
    def asked(self):
        return pd.concat(self.batches)

    @property
    def count(self):
        return sum(map(len, self.batches))


@pytest.fixture
def make():
    return Original


@pytest.fixture
def space():
    return copista.Space.from_dict(COLUMNS)


@pytest.fixture
def grid(space):
    return space.decode(space.draw(2_000, np.random.default_rng(9)))


@pytest.fixture
def run(space, tmp_path):
    """`copista.copy` with an adaptive loop, in one folder."""

    def run(original, **changes):
        settings = {
            "space": space,
            "budget": 1_000,
            "seed": 0,
            "loop": {"name": "alternating", "rounds": 2},
            "sampler": "boundary",
            "hypothesis": "logistic",
            "reference": "independent",
            "batch_size": 100,
            "threads": 1,
            "folder": tmp_path / "run",
        }
        return copista.copy(original, **settings | changes)

    return run
