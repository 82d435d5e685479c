"""Take the fidelity figures of docs/benchmarks.md: python tests/benchmarks/trials.py YARDSTICK OUT [PART ...]

Each part leaves a text file in OUT. One that is there already is not taken again. A part is one of the judge's trials
with a seed, such as rare-1, or log, gather or samplers.
"""

import argparse
import importlib
import itertools
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np

import copista

KINDS = (
    "fidelity",
    "scarce",
    "speed",
    "rows",
    "mixed",
    "rare",
    "exact",
    "scores",
    "ensembles",
    "dictionary",
    "outlook",
    *("fresh", "fresh-scores", "gated", "cards", "outputs", "calculators", "published", "forests", "networks"),
)
TRIALS = [f"{trial}-{seed}" for seed in (0, 1) for trial in KINDS]
# Of the panel, those whose originals are made of trees, so that one learner suits them all.
OF_TREES = ["bank", "ilpd-indian-liver", "magic", "waveform"]
SAMPLERS = {
    **{name: name for name in ("uniform", "normal", "reference", "balanced", "boundary", "bayesian", "jacobian")},
    **{name: name for name in ("uncertainty", "disagreement", "adaptive")},
    "mixture": {"name": "mixture", "parts": ["uncertainty", "boundary"]},
}


def log():
    """Each mixed case, with its training rows and their decisions as a log."""
    cases, errors = importlib.import_module("cases"), []
    for name in cases.MIXED:
        case = cases.load(name)
        given = {"rows": case.rows, "answers": case.original.predict(case.rows)}
        result = copista.copy(
            case.original.predict, copista.Space.from_table(case.rows), budget=10_000, seed=0, **given
        )
        errors.append(case.error(result.model.predict(case.test_rows)))
        yield f"{name:32} error={errors[-1]:.4f}"
    yield f"log: mean error {np.mean(errors):.4f}"


def what_to_give(case):
    """A data dictionary alone, and with each further thing that a user could gather."""
    traffic = importlib.import_module("traffic")
    bare, full = traffic.dictionary(case), copista.Space.from_table(case.rows).to_dict()
    numbers = case.rows.select_dtypes("number")
    moments = {name: {**bare[name], "mean": column.mean(), "std": column.std()} for name, column in numbers.items()}
    return {
        "nothing": {"space": bare},
        "shares": {"space": bare, "shares": traffic.shares(case.original.predict(case.rows))},
        "level frequencies": {"space": bare | {name: full[name] for name in bare if name not in numbers}},
        "means and deviations": {"space": bare | moments},
        "full summaries": {"space": full},
        "200 rows": {"space": bare, "rows": case.rows.head(200)},
    }


def gather():
    """Each mixed case at 2,000 queries, as a mean over two seeds."""
    cases, errors = importlib.import_module("cases"), {}
    for case in map(cases.load, cases.MIXED):
        for (given, settings), seed in itertools.product(what_to_give(case).items(), (0, 1)):
            result = copista.copy(case.original.predict, budget=2_000, seed=seed, threads=1, **settings)
            errors.setdefault(given, []).append(case.error(result.model.predict(case.test_rows)))
    for given, found in errors.items():
        yield f"{given:24} {' '.join(f'{error:.3f}' for error in found)}  mean={np.mean(found):.3f}"


def samplers():
    """The same learner, loop and first points for each. The last two are also given rows."""
    loaded = [importlib.import_module("problems").load(name) for name in OF_TREES]
    runs = [(name, sampler, False) for name, sampler in SAMPLERS.items()]
    runs += [(f"{name}, with rows", name, True) for name in ("adaptive", "autoencoder")]
    for name, sampler, has_rows in runs:
        errors, started = np.empty((len(loaded), 2)), time.process_time()
        for (at, seed), _ in np.ndenumerate(errors):
            problem = loaded[at]
            settings = {"sampler": sampler, "hypothesis": "boosted", "rows": problem.few_rows if has_rows else None}
            result = copista.copy(problem.oracle, problem.ranges, budget=5_000, seed=seed, threads=1, **settings)
            errors[at, seed] = problem.fidelity_error(result.model)
        each = " ".join(f"{error:.3f}" for error in errors.mean(axis=1))
        yield f"{name:24} {each}  mean={errors.mean():.3f} seconds={(time.process_time() - started) / errors.size:.1f}"


OWN_PARTS = {"log": log, "gather": gather, "samplers": samplers}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("parts", nargs="*", default=[*TRIALS, "readable-0", "paper-0", *OWN_PARTS])
    given = parser.parse_args()
    sys.path.insert(0, str(given.yardstick))
    warnings.simplefilter("ignore", copista.CopistaWarning)
    given.out.mkdir(parents=True, exist_ok=True)
    for part in given.parts:
        if not (path := given.out / f"{part}.txt").exists():
            if part in OWN_PARTS:
                text = "\n".join(OWN_PARTS[part]()) + "\n"
            else:
                trial, _, seed = part.rpartition("-")
                command = [sys.executable, given.yardstick / "judge.py", trial, "--seed", seed]
                text = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
                if "mean error" not in text:  # a missed target ends with status 1 too, and is kept
                    raise SystemExit(f"{part} did not finish")
            path.write_text(text)
        print(f"{part}\n{path.read_text()}", flush=True)


if __name__ == "__main__":
    main()
