"""What a second Dask worker gains a bench. Run it on two idle cores: python tests/benchmarks/cells.py"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from distributed import LocalCluster

SPEC = """
problems = ["moons", "spirals", "sklearn-breast-cancer", "sklearn-wine"]
budgets = [20000]
seeds = 3
samplers = ["boundary", "uncertainty"]
threads = 1

[shared]
hypothesis = { name = "forest", trees = 20 }
"""


def timed(out: Path, *flags: str) -> tuple[float, pd.DataFrame]:
    """The whole command, from an empty cache."""
    (spec := out.with_suffix(".toml")).write_text(SPEC)
    command = [
        sys.executable,
        "-c",
        "from copista_plugins.cli.shell import main; main()",
        "bench",
        spec,
        "--out",
        out,
        *flags,
    ]
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started, pd.read_csv(out / "cells.csv").drop(columns=["seconds", "cpu_seconds"])


def main() -> None:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with tempfile.TemporaryDirectory() as folder:
        seconds, serial = timed(Path(folder, "serial"), "--workers", "1")
        print(f"serial: {len(serial)} cells in {seconds:.1f} s")
        times = []
        for count in (1, 2):
            settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 60}
            with LocalCluster(n_workers=count, threads_per_worker=1, **settings) as cluster:
                seconds, cells = timed(Path(folder, f"dask{count}"), "--executor", cluster.scheduler_address)
            print(f"Dask workers: {count}, {seconds:.1f} s, the serial table: {cells.equals(serial)}")
            times.append(seconds)
    print(f"two are {times[0] / times[1]:.2f} times as fast as one")


if __name__ == "__main__":
    main()
