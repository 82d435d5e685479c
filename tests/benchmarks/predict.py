"""The speed and memory of `predict`, beside a scikit-learn pipeline with an xgboost model of as many leaves.

python tests/benchmarks/predict.py
"""

import os
import time
import tracemalloc
import warnings

import numpy as np
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier

import copista

ROWS, BUDGET = 200_000, 20_000
NUMBERS = {f"x{at}": {"type": "real", "min": -1, "max": 1, "missing": 0.05 * (at % 2)} for at in range(12)}
LEVELS = {f"c{at}": {"type": "categorical", "levels": list("abcdef"), "dtype": "plain"} for at in range(3)}
SPACE = copista.Space.from_dict(NUMBERS | LEVELS)
ONCE = {"loop": "single-pass", "seed": 0}


def original(rows):
    numbers = rows[list(NUMBERS)].fillna(0).to_numpy()
    return (np.sin(3 * numbers[:, :6] * numbers[:, 6:]).sum(axis=1) + (rows.c0 < "c") > 0.3).astype(int).to_numpy()


def draws(size, seed):
    return SPACE.decode(SPACE.draw(size, np.random.default_rng(seed)))


def peer(leaves):
    """Grown until it has as many leaves as the copy."""
    columns = make_column_transformer(
        (SimpleImputer(), make_column_selector(dtype_include="number")),
        (OneHotEncoder(sparse_output=False), make_column_selector(dtype_exclude="number")),
    )
    rows = draws(BUDGET, 1)
    trees = XGBClassifier(n_estimators=1_000, max_depth=6, learning_rate=0.1, min_child_weight=0.01)
    pipeline = make_pipeline(columns, trees).fit(rows, original(rows))
    counts = np.cumsum([tree.count("leaf=") for tree in trees.get_booster().get_dump()])
    rounds = int(np.searchsorted(counts, leaves)) + 1
    return (lambda rows: pipeline.predict(rows, iteration_range=(0, rounds))), counts[rounds - 1]


def seconds(functions, rows, repeats):
    """The least time of each, taken in turns."""
    times = np.empty((repeats, len(functions)))
    for repeat, at in np.ndindex(times.shape):
        start = time.perf_counter()
        functions[at](rows)
        times[repeat, at] = time.perf_counter() - start
    return times.min(axis=0)


def speed():
    model = copista.copy(original, SPACE, budget=BUDGET, hypothesis="boosted", **ONCE).model
    (theirs, leaves), rows = peer(model.size), draws(ROWS, 2)
    print(f"The copy has {model.size:,} leaves, and the peer {leaves:,}.")
    for what, some, threads, repeats in (
        ("One core", rows, 1, 5),
        (f"{os.cpu_count()} cores", rows, os.cpu_count(), 5),
        ("One row", rows[:1], 1, 200),
    ):
        with threadpool_limits(threads):
            ours, peers = seconds([model.predict, theirs], some, repeats)
        print(f"{what}: {1000 * ours:,.2f} ms against {1000 * peers:,.2f} ms, which is {ours / peers:.2f} times")


def memory():
    space = copista.Space.from_dict({name: {"type": "real", "min": 0, "max": 1} for name in "xy"})
    hypothesis = {"name": "boosted", "rounds": 5}
    model = copista.copy(
        lambda rows: (rows.x * 99.9).astype(int), space, budget=3_000, hypothesis=hypothesis, **ONCE
    ).model
    for size in (100_000, 500_000):
        rows = space.decode(space.draw(size, np.random.default_rng(0)))
        tracemalloc.start()
        model.predict(rows)
        print(
            f"{len(model.labels)} classes, {size:,} rows: a peak of {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB"
        )
        tracemalloc.stop()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    speed()
    memory()
