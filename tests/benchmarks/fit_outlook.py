"""Calibrate the outlook again, and print its allowances beside the present ones.

    python tests/benchmarks/fit_outlook.py FOLDER OUT.csv [NAME ...]

Each table of FOLDER (NAME.csv.gz, with numeric columns and a column "class") is copied twice, and so are as many
generated tables. The named tables are left out. Runs that OUT.csv holds already are not made again.
"""

import argparse
import itertools
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import populations

import copista
from copista.plugin import Feedback, Metric
from copista_plugins.outlook.estimate import ALLOWANCES, first_ends
from copista_plugins.outlook.simulation import simulated_errors
from copista_plugins.shares.given import Shares

MISSED = 0.05
# The lengths of these have no common factor, so that their values meet in many combinations.
FAMILIES = ("boosted", "network", "forest", "kernel", "network", "forest", "boosted", "logistic", "network")
DETAILS = ("moments", "ranges", "summaries", "moments", "shares")
BUDGETS = (3_000, 1_000, 3_000, 2_000, 3_000, 12_000, 2_000)


class Ends(Metric):
    """Keeps the ends of the range, as they are before the allowances."""

    def __init__(self, shares):
        self.shares = shares

    def score(self, evaluation):
        judged = evaluation.synthetic
        real_shares = self.shares and partial(Shares.checked(self.shares).of_classes, judged.classes)
        rng = np.random.default_rng(0)
        feedback = Feedback(copy=evaluation.copy, classes=len(judged.classes), real_shares=real_shares, rng=rng)
        self.low, self.high = first_ends(simulated_errors(evaluation, feedback), len(judged.points))
        return judged.fidelity()


def run(table, family, detail, budget, seed):
    case = populations.Case.trained(*table, family)
    space = copista.Space.from_table(case.rows) if detail == "summaries" else case.described(detail)
    ends = Ends(case.shares if detail == "shares" else None)
    settings = {"budget": budget, "seed": seed, "threads": 1, "shares": ends.shares, "metrics": [ends]}
    result = copista.copy(case.original.predict, space, **settings)
    figures = {"synthetic": result.fidelity.error, "bound": result.fidelity.upper, "error": case.error(result.model)}
    figures |= {"low": ends.low, "high": ends.high, "has_range": result.outlook.upper < 1}
    return {"family": family, "detail": detail, "budget": budget, **figures}


def allowances(runs):
    """Most copies of simple originals make no mistake. They are left out, or they would flatter the range."""
    runs = runs[(runs.error > 0) | (runs.synthetic > 0)]
    roots = np.sqrt(runs.error)
    gaps = [runs.low - roots, roots - runs.high]
    return np.ceil(1000 * np.quantile(gaps, 1 - MISSED, axis=1, method="higher")) / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("left_out", nargs="*")
    given = parser.parse_args()
    warnings.simplefilter("ignore")

    tables = {}
    paths = [path for path in sorted(given.folder.glob("*.csv.gz")) if path.name.split(".")[0] not in given.left_out]
    for number, path in enumerate(paths, 100):
        tables[path.name.split(".")[0]] = partial(populations.read, path)
        tables[f"generated-{number}"] = partial(populations.generated, number)
    runs = pd.read_csv(given.out, index_col=0).to_dict("index") if given.out.exists() else {}
    choices = zip(*map(itertools.cycle, (FAMILIES, DETAILS, BUDGETS)), itertools.count())
    jobs = [(name + again, table) for again in ("", " again") for name, table in tables.items()]
    for (name, table), choice in zip(jobs, choices, strict=False):
        if name not in runs:
            runs[name] = run(table(), *choice)
            pd.DataFrame(runs).T.to_csv(given.out)

    runs = pd.read_csv(given.out, index_col=0)
    print(f"In {np.sum(~runs.has_range)} runs the outlook said that nothing can be said. They are left out.")
    runs = runs[runs.has_range]
    kinds = runs.detail.isin(["ranges", "shares"]).map({True: "bare", False: "described"})
    for kind, some in runs.groupby(kinds):
        print(f"{len(some)} {kind} runs. The allowances are {ALLOWANCES[kind]}, and would be {allowances(some)}.")
    below, above = np.transpose(kinds.map(ALLOWANCES).tolist())
    upper, lower = (runs.high + above) ** 2, (runs.low - below).clip(lower=0) ** 2
    runs = runs.assign(
        upper=upper, above=runs.error > upper, below=runs.error < lower, over_bound=runs.error > runs.bound
    )
    figures = ["synthetic", "error", "upper", "above", "below", "over_bound"]
    for key in ("detail", "budget"):
        print(runs.groupby(key)[figures].mean().round(3))
    print(runs[figures].mean().round(3))


if __name__ == "__main__":
    main()
