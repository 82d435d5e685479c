"""Time and memory as runs grow. Run it on a quiet machine: python tests/benchmarks/scale.py [PART ...]

Each run has a process of its own, so that its peak is its own. Ends with status 1 if a target is missed.
"""

import resource
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import attrs
import numpy as np

import copista
from copista.plugin import CopyHypothesis, resolve

COLUMNS = {f"x{at}": {"type": "real", "min": -4, "max": 4, "mean": 0, "std": 1} for at in range(20)}
SHOPS = {"shop": {"type": "categorical", "levels": [f"shop {at}" for at in range(3000)]}}
PAPER = {"loop": "single-pass", "sampler": {"name": "balanced", "base": "uniform"}}
SPENT = Counter()


def original(rows):
    started, numbers = time.perf_counter(), rows.filter(like="x").to_numpy()
    score = np.tanh(numbers @ np.random.default_rng(0).normal(0, 0.3, (numbers.shape[1], 8))).sum(axis=1)
    labels = score + (rows.shop.str.endswith("7") if "shop" in rows else 0) > 0
    SPENT["original"] += time.perf_counter() - started
    return labels


@attrs.frozen
class TimedTree(CopyHypothesis):
    def fit(self, task):
        started = time.perf_counter()
        copy = resolve("hypothesis", "tree").fit(task)
        SPENT["fit"] += time.perf_counter() - started
        return copy


def _run(columns, settings):
    started = time.perf_counter()
    copista.copy(original, columns, seed=0, **settings)
    return time.perf_counter() - started, SPENT.total(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def measured(title, columns, **settings):
    """Seconds in all, seconds in the original and a timed fit, and the peak in GiB."""
    with ProcessPoolExecutor(1) as process:
        seconds, inside, peak = process.submit(_run, columns, settings).result()
    print(f"{title}, {settings['budget']:,} queries: {seconds:.1f} s, {peak:.2f} GiB", flush=True)
    return seconds, inside, peak


def paper():
    overheads = []
    for budget in (100_000, 1_000_000):
        seconds, inside, peak = measured("single pass", COLUMNS, budget=budget, hypothesis=TimedTree(), **PAPER)
        overheads.append(seconds - inside)
        print(f"  outside the original and the fit: {overheads[-1]:.2f} s, or {overheads[-1] / seconds:.1%}")
    return overheads[1] < 0.15 * seconds and peak < 1.5 and overheads[1] < 13 * overheads[0]


def levels():
    columns = SHOPS | dict(list(COLUMNS.items())[:5])
    runs = [
        measured(f"3,000 levels, {name}", columns, budget=100_000, hypothesis=name, loop="single-pass")
        for name in ("tree", "logistic", "boosted")
    ]
    return all(peak < 1 for _, _, peak in runs)


def default():
    (short, _, _), (long, _, peak) = (measured("default", COLUMNS, budget=budget) for budget in (100_000, 1_000_000))
    print(f"  {long / short:.1f} times as long")
    return long <= 12 * short and peak < 3


if __name__ == "__main__":
    parts = {part.__name__: part for part in (paper, levels, default)}
    met = [parts[name]() for name in sys.argv[1:] or parts]
    raise SystemExit(not all(met))
