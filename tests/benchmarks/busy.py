"""How much a default run slows beside one busy process for each core, which leave it half of the machine.

python tests/benchmarks/busy.py
"""

import os
import subprocess
import sys
import time

import numpy as np

import copista

COLUMNS, BUDGET = 12, 20_000
SPACE = {f"x{at}": {"type": "real", "min": -1, "max": 1} for at in range(COLUMNS)}
WEIGHTS = np.random.default_rng(0).normal(size=(COLUMNS, 20))


def boxes(rows):
    """Boosted trees win the race."""
    steps = np.floor(3 * rows.to_numpy() + np.sqrt(np.arange(COLUMNS) + 2))
    return np.sin(steps[:, ::2] + 2 * steps[:, 1::2]).sum(axis=1) > 0


def network(rows):
    """A network wins it."""
    return np.abs(rows.to_numpy() @ WEIGHTS) @ np.resize([1, -1], 20) > 0


def linear(rows):
    """The search recovers it."""
    return rows.to_numpy() @ WEIGHTS[:, 0] > 0


def seconds(original, budget=BUDGET):
    start = time.perf_counter()
    copista.copy(original, SPACE, budget=budget, seed=0)
    return time.perf_counter() - start


def main():
    originals = boxes, network, linear
    seconds(boxes, 500)  # loads the libraries
    alone = [seconds(original) for original in originals]
    others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(os.cpu_count())]
    try:
        for original, quiet in zip(originals, alone, strict=True):
            busy = seconds(original)
            print(f"{original.__name__}: {quiet:.1f} s alone and {busy:.1f} s beside them, or {busy / quiet:.1f} times")
    finally:
        for process in others:
            process.kill()


if __name__ == "__main__":
    main()
