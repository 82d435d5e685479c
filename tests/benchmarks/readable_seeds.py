"""How much the decisions of small trees vary between seeds, on real rows that no copy has met.

python tests/benchmarks/readable_seeds.py YARDSTICK [PROBLEM ...] --seeds 3

YARDSTICK is the folder whose problems.py loads the frozen originals. For each problem it prints:
  error, lowest, highest   the trees' disagreement with the original: the mean over the seeds, and its range
  between                  the share of the rows on which the trees of two seeds differ, as the mean over all pairs
  unanimous                the share of the rows to which every seed's tree gives the same label
  same root                the share of the pairs of trees whose first question is about the same column
"""

import argparse
import importlib
import itertools
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import copista


def variation(problem, seeds, leaves, **settings):
    space, hypothesis = copista.Space.from_dict(problem.ranges), {"name": "small-tree", "max_leaves": leaves}
    trees = [
        copista.copy(problem.oracle, space, rows=problem.few_rows, hypothesis=hypothesis, seed=seed, **settings).model
        for seed in range(seeds)
    ]
    errors = [problem.fidelity_error(tree) for tree in trees]
    decisions = np.array([tree.predict(problem.test_rows) for tree in trees])
    roots = [[reason.column for reason in tree.explain(problem.test_rows.head(1)).reasons[:1]] for tree in trees]
    pairs = list(itertools.combinations(range(seeds), 2))
    return {
        "error": np.mean(errors),
        "lowest": min(errors),
        "highest": max(errors),
        "between": np.mean([decisions[one] != decisions[other] for one, other in pairs]),
        "unanimous": np.mean((decisions == decisions[0]).all(axis=0)),
        "same root": np.mean([roots[one] == roots[other] for one, other in pairs]),
    }


def show(name, figures):
    print(f"{name:32}", *(f"{key} {value:.3f} " for key, value in figures.items()), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("names", nargs="*", metavar="problem", help="by default, the panel of twelve")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--leaves", type=int, default=32)
    parser.add_argument("--budget", type=int, default=100_000)
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()
    if given.seeds < 2:
        parser.error("--seeds must be at least 2")
    if not (given.yardstick / "problems.py").is_file():
        parser.error(f"{given.yardstick} has no problems.py")
    sys.path.insert(0, str(given.yardstick))
    problems = importlib.import_module("problems")

    figures = []
    for name in given.names or problems.PANEL:
        problem = problems.load(name)
        figures.append(variation(problem, given.seeds, given.leaves, budget=given.budget, threads=given.threads))
        show(name, figures[-1])
    show("mean", pd.DataFrame(figures).mean())


if __name__ == "__main__":
    main()
