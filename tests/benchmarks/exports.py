"""Time the export and the check of a large boosted copy and of a wide network.

python tests/benchmarks/exports.py --trees 3000 --depth 8 --connection "host=/tmp dbname=postgres"
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import copista

COLUMNS = {f"x{at}": {"type": "real", "min": 0, "max": 1, "missing": 0.05} for at in range(20)}
COLUMNS |= {f"c{at}": {"type": "categorical", "levels": [f"level {code}" for code in range(8)]} for at in range(5)}


def rough_original(rows):
    """Rough enough that every tree grows to its full depth."""
    return np.where(np.sin(300 * rows.filter(like="x").sum(axis=1)) > 0.5 - (rows.c0 == "level 0"), "yes", "no")


def copied(hypothesis):
    settings = {"budget": 10_000, "seed": 0, "loop": "single-pass", "capacity": "none", "threads": 1}
    return copista.copy(rough_original, copista.Space.from_dict(COLUMNS), hypothesis=hypothesis, **settings).model


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trees", type=int, default=3000)
    parser.add_argument("--depth", type=int, default=8)
    parser.add_argument("--connection", help="a PostgreSQL server; without one, that dialect is left out")
    given = parser.parse_args()
    programs = [("copy.onnx", {}), ("copy.py", {}), ("copy.c", {})]
    queries = [("copy.sql", {"dialect": dialect}) for dialect in ("sqlite", "duckdb")]
    if given.connection:
        queries.append(("copy.sql", {"dialect": "postgresql", "connection": given.connection}))
    boosted = {"name": "boosted", "rounds": given.trees, "depth": given.depth, "learning_rate": 0.02}
    network = {"name": "mlp", "layers": [384, 384], "epochs": 2}
    for hypothesis, targets in ((boosted, programs + queries), (network, programs)):
        model = copied(hypothesis)
        print(f"{hypothesis['name']}, size {model.size:,}")
        for name, settings in targets:
            with tempfile.TemporaryDirectory() as folder:
                start = time.perf_counter()
                exported = model.export(Path(folder, name), **settings)
                figures = f"{time.perf_counter() - start:6.1f} s {exported.path.stat().st_size / 1e6:6.1f} MB"
                print(
                    f"  {exported.runtime:24.24} {figures}  {exported.ties} ties in {exported.rows:,} rows", flush=True
                )


if __name__ == "__main__":
    main()
