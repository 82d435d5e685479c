"""Count again how often each kind of shape goes with each kind of range, and print that beside the present figures.

    python tests/benchmarks/fit_shapes.py FOLDER [NAME ...]

FOLDER holds standardised tables as NAME.csv.gz, each with a column "class". The named tables are left out. Such a
table no longer shows where its zero was, so its columns count for every kind of range that they might have had.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import populations

import copista
from copista_plugins.references import shapes

GENERATED = 200
PUBLIC_WEIGHT = 0.25


def counted(table):
    """For each numeric column, its kind of range and the kind of the closest shape. Every table weighs the same."""
    numbers = table.select_dtypes("number")
    for column in copista.Space.from_dict(populations.Case(None, numbers, None).described("ranges")).columns:
        line, values = column.line, np.sort(numbers[column.name].dropna())
        places = np.unique(np.quantile(values, np.linspace(0.02, 0.98, 25), method="lower"))
        units = (places - line.low + line.step) / (line.high - line.low + line.step)
        expected = np.array([np.interp(units, shapes.GRID[1:], shape[1:]) for shape in shapes.shapes()])
        misfit = np.abs(expected - np.searchsorted(values, places, side="right") / len(values)).mean(axis=1)
        yield shapes.kind_of_range(column), shapes.KINDS[misfit.argmin() // shapes.EACH], 1 / numbers.shape[1]


def shares(tables):
    found = pd.DataFrame([row for table in tables for row in counted(table)], columns=["range", "shape", "weight"])
    totals = found.pivot_table("weight", "range", "shape", "sum", fill_value=0)[list(shapes.KINDS)]
    return totals.div(totals.sum(axis=1), axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("left_out", nargs="*")
    arguments = parser.parse_args()

    paths = sorted(arguments.folder.glob("*.csv.gz"))
    public = shares(populations.read(path)[0] for path in paths if path.name.split(".")[0] not in arguments.left_out)
    generated = shares(populations.generated(number)[0] for number in range(1_000, 1_000 + GENERATED))
    unplaced = public.loc["from zero"]
    public = public.reindex(sorted(shapes.PERCENTAGES)).fillna(unplaced)
    generated = generated.reindex(public.index)
    generated.loc["rescaled"] = public.loc["rescaled"] = unplaced  # the generated tables are not rescaled
    print(
        "Counted:",
        (100 * ((1 - PUBLIC_WEIGHT) * generated + PUBLIC_WEIGHT * public)).round().astype(int).to_string(),
        sep="\n",
    )
    print("Present:", pd.DataFrame(shapes.PERCENTAGES, shapes.KINDS).T.sort_index().to_string(), sep="\n")


if __name__ == "__main__":
    main()
