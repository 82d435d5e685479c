"""How much a default run slows while other processes keep every core busy. Half of each core is then its share.

python tests/benchmarks/busy.py
"""

import os
import subprocess
import sys
import time

import numpy as np

import copista

SPACE = {f"x{at}": {"type": "real", "min": -1, "max": 1} for at in range(8)}


def original(rows):
    """Many boxes, so that boosted trees win the race."""
    steps = np.floor(3 * rows.to_numpy() + np.arange(8) / 8)
    return (steps[:, :4] * steps[:, 4:]).sum(axis=1) > 0


def seconds():
    start = time.perf_counter()
    copista.copy(original, SPACE, budget=5_000, seed=0)
    return time.perf_counter() - start


if __name__ == "__main__":
    seconds()  # loads the libraries
    quiet = seconds()
    others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(os.cpu_count())]
    try:
        busy = seconds()
    finally:
        for process in others:
            process.kill()
    print(f"{quiet:.1f} s alone, and {busy:.1f} s beside {len(others)} busy processes: {busy / quiet:.1f} times")
