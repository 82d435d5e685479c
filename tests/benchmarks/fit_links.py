"""Fit again the weights by which the `correlated` reference guesses at correlations, and print them beside its own.

    python tests/benchmarks/fit_links.py FOLDER [NAME ...]

FOLDER holds tables as NAME.csv.gz, each with numeric columns and a column "class". The named tables are left out.
A pair of columns counts as linked when its rank correlation is past --strong, one way or the other.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import copista
from copista_plugins.references.links import NEGATIVE, POSITIVE, ColumnShapes, LogOdds


def pairs_of(path):
    """The features and the rank correlation of every pair of the table's columns."""
    table = pd.read_csv(path).drop(columns="class").astype(float)
    table = table.loc[:, table.nunique() > 1]
    described = {
        name: {
            "type": "real",
            "min": column.min(),
            "max": column.max(),
            "mean": column.mean(),
            "std": column.std(ddof=0),
        }
        for name, column in table.items()
    }
    shapes = ColumnShapes(copista.Space.from_dict(described))
    features = [np.column_stack(shapes.pairs(at, np.arange(at))) for at in range(1, table.shape[1])]
    correlations = np.corrcoef(table.rank().T)
    return np.concatenate(features), correlations[np.tril_indices(table.shape[1], -1)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("left_out", nargs="*")
    parser.add_argument("--strong", type=float, default=0.5)
    arguments = parser.parse_args()

    paths = sorted(arguments.folder.glob("*.csv.gz"))
    tables = [pairs_of(path) for path in paths if path.name.removesuffix(".csv.gz") not in arguments.left_out]
    features, correlations = map(np.concatenate, zip(*tables, strict=True))
    # Every table counts alike, however many pairs it has.
    weights = np.concatenate([np.full(len(pairs), 1 / len(pairs)) for pairs, _ in tables])

    columns = {}
    for name, sign, present in (("positive", 1, POSITIVE), ("negative", -1, NEGATIVE)):
        is_linked = sign * correlations > arguments.strong
        fit = LogisticRegression(max_iter=1000).fit(features, is_linked, sample_weight=weights / weights.mean())
        columns[name, "present"] = present
        columns[name, "refitted"] = LogOdds(fit.intercept_[0], *fit.coef_[0])
    print(f"{len(tables)} tables, {len(features):,} pairs of columns")
    print(pd.DataFrame(columns, index=LogOdds._fields).round(1))


if __name__ == "__main__":
    main()
