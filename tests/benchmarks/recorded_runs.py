"""Show that a change leaves seeded runs as they were: the same rows sent, the same copy and the same figures.

    python tests/benchmarks/recorded_runs.py record runs.json    before the change
    python tests/benchmarks/recorded_runs.py check runs.json     after it; further arguments choose runs by name

Rounding differs between processors, so record and check on one machine.
"""

import hashlib
import json
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

import copista

MIXED = copista.Space.from_dict(
    {
        "income": {"type": "real", "min": 0, "max": 5e5, "mean": 5.2e4, "std": 3e4, "missing": 0.05},
        "age": {"type": "integer", "min": 18, "max": 90, "mean": 41, "std": 12},
        "arrears": {"type": "integer", "min": 0, "max": 12, "special": [999]},
        "job": {"type": "categorical", "levels": ["clerk", "cook", "NA"], "weights": [3, 1, 1], "missing": 0.1},
        "owner": {"type": "boolean", "mean": 0.3},
        "since": {"type": "date", "min": "2020-01-01", "max": "2024-12-31"},
    }
)
SMALL = copista.Space.from_dict({name: {"type": "integer", "min": 0, "max": 9} for name in ("age", "income")})


def draws(space, size, seed):
    return space.decode(space.draw(size, np.random.default_rng(seed)))


def score(rows):
    points = np.sqrt(rows.income.fillna(2e4) / 3e4) * rows.age / 30 + (rows.job == "cook") + (rows.arrears == 999)
    return points + 0.5 * rows.owner - 0.5 * (rows.since > "2023-01-01")


def lender(rows):
    return np.where(score(rows) > 2.2, "approve", "decline")


def banded(rows):
    return np.digitize(score(rows), [1.5, 2.5])


def choosy(rows):
    if (rows.age == 40).any():
        raise ValueError("no one of 40")
    return lender(rows)


ROWS = draws(MIXED, 600, 1)
PASS = {"loop": "single-pass", "hypothesis": "tree"}
ROUNDS = {"loop": {"name": "alternating", "rounds": 4}}
LINEAR = {**ROUNDS, "hypothesis": "logistic"}
# Each run is a list of calls on one folder.
RUNS = {
    "auto": [ROUNDS],
    "three classes": [{**ROUNDS, "original": banded, "objective": "balanced", "budget": 600}],
    "network": [{**ROUNDS, "hypothesis": "relu-net"}],
    "single pass": [{**PASS, "sampler": "uniform", "capacity": "tolerance"}],
    "samplers": [{**LINEAR, "sampler": {"name": "mixture", "parts": ["uncertainty", "balanced", "jacobian"]}}],
    "rows": [{**ROUNDS, "hypothesis": "boosted", "rows": ROWS}],
    "log": [{**LINEAR, "rows": ROWS, "answers": lender(ROWS)}],
    "log alone": [{**PASS, "original": None, "budget": 0, "rows": ROWS, "answers": lender(ROWS)}],
    "test rows": [{**PASS, "test_rows": ROWS[:200], "test_labels": lender(ROWS[:200]), "metrics": ["accuracy"]}],
    "constraints": [{**LINEAR, "space": MIXED.constrained(["income < age * 2000"])}],
    "rejected": [{**PASS, "original": choosy, "skip_rejected": True, "budget": 400}],
    "every row": [{**PASS, "original": lambda rows: rows.age > rows.income, "space": SMALL}],
    "exclude": [{**LINEAR, "exclude": ["job"], "budget": 500}],
    "parity": [{**PASS, "exclude": ["owner"], "parity": "owner", "rows": ROWS, "budget": 500}],
    "small tree": [{**ROUNDS, "hypothesis": {"name": "small-tree", "max_leaves": 6, "points": 3000}, "budget": 500}],
    "folder": [
        {**LINEAR, "original": {"name": "python", "model": score, "threshold": 2.2}, "budget": 500},
        {**LINEAR, "original": {"name": "python", "model": score, "threshold": 2.2}, "budget": 500},
        {**LINEAR, "original": {"name": "python", "model": score, "threshold": 2.2}},
        {**PASS, "original": {"name": "python", "model": score, "threshold": 1.8}},
        {**PASS, "original": None, "hypothesis": "forest"},
    ],
}


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def outcomes(calls):
    with tempfile.TemporaryDirectory() as folder:
        for call in calls:
            settings = {"original": lender, "space": MIXED, "budget": 1_000, "seed": 0, "threads": 1, **call}
            result = copista.copy(**settings, folder=folder)
            figures = result.to_dict()
            yield {
                "answers": result.queries and digest(copista.read_answers(folder).to_csv()),
                "probabilities": digest(str(result.model.predict_proba(draws(settings["space"], 500, 2)).tolist())),
                "history": [[step.queries, step.points] for step in result.history],
                **{name: figures[name] for name in ("queries", "calls", "stopped", "size", "floor", "parity")},
                **{name: figures[name] for name in ("fidelity", "real_fidelity", "scores", "ladder")},
            }


def main(action, path, *names):
    warnings.simplefilter("ignore")
    found = json.loads(json.dumps({name: list(outcomes(RUNS[name])) for name in names or RUNS}))
    if action == "record":
        Path(path).write_text(json.dumps(found, indent=1))
        return 0
    recorded = json.loads(Path(path).read_text())
    differences = [
        f"{name}, call {number}: {key} was {old[key]}, and is {new[key]}"
        for name, calls in found.items()
        for number, (old, new) in enumerate(zip(recorded[name], calls, strict=True))
        for key in old
        if old[key] != new[key]
    ]
    print("\n".join(differences) or f"All {len(found)} runs are reproduced.")
    return bool(differences)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
