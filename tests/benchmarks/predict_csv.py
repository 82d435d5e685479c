"""Time `copista predict` on a large CSV, beside pandas reading and writing the same file.

    python tests/benchmarks/predict_csv.py [ROWS]

Times are processor seconds in this one process, so starting Python is in none of them.
"""

import contextlib
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import copista
from copista_plugins.cli.shell import main as command_line


def make_table(rows, rng):
    """An identifier, four amounts, two counts, two columns of levels, a flag and a date; some with missing values."""
    return pd.DataFrame(
        {
            "id": [f"L{number:08}" for number in range(rows)],
            "income": np.where(rng.random(rows) < 0.05, np.nan, rng.lognormal(10.5, 0.5, rows).round(2)),
            "loan": rng.lognormal(9, 1, rows).round(2),
            "rate": rng.uniform(0.01, 0.2, rows).round(4),
            "usage": rng.random(rows),
            "age": rng.integers(18, 90, rows),
            "arrears": pd.array(np.where(rng.random(rows) < 0.1, None, rng.poisson(1, rows)), "Int64"),
            "job": rng.choice(["clerk", "cook", "driver", "nurse", None], rows),
            "region": rng.choice([f"region {number}" for number in range(40)], rows),
            "owner": rng.random(rows) < 0.4,
            "opened": pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(0, 3650, rows), "D"),
        }
    )


def original(rows):
    affordable = rows.loan < 0.3 * rows.income.fillna(2e4) + 5e3 * rows.owner
    return np.where(affordable & (rows.usage < 0.9), "approve", "decline")


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def run_command(folder):
    arguments = ["predict", str(folder / "model.copista"), str(folder / "table.csv")]
    with (folder / "labelled.csv").open("w") as output, contextlib.redirect_stdout(output):
        command_line(arguments, standalone_mode=False)


def prepare(folder, rows):
    table = make_table(rows, np.random.default_rng(0))
    table.to_csv(folder / "table.csv", index=False)
    space = copista.Space.from_table(table.drop(columns="id"))
    result = copista.copy(original, space, budget=2_000, seed=0, threads=1, hypothesis="boosted", loop="single-pass")
    result.model.save(folder / "model.copista")
    return table, result.model


def main(rows):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table, model = prepare(folder, rows)
        by_pandas = seconds(lambda: pd.read_csv(folder / "table.csv").to_csv(folder / "again.csv", index=False))
        by_model = seconds(lambda: model.predict(table))
        by_command = seconds(lambda: run_command(folder))
        assert pd.read_csv(folder / "labelled.csv").prediction.tolist() == model.predict(table).tolist()
    print(f"{rows:,} rows: pandas {by_pandas:.2f} s, the model {by_model:.2f} s, copista predict {by_command:.2f} s")
    print(f"without the model, {(by_command - by_model) / by_pandas:.2f} times what pandas takes")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
