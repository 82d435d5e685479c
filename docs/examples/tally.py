"""The examples' command line, and their tables of figures over seeds."""

import argparse
import warnings

import pandas as pd

import copista


def arguments(summary, budget, cases=(), data=True):
    parser = argparse.ArgumentParser(description=summary)
    if data:
        parser.add_argument("data", help="the folder that holds the tables")
    if cases:
        parser.add_argument("--cases", nargs="+", choices=cases, default=cases)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--budget", type=int, default=budget, help="queries for each copy")
    parser.add_argument("--threads", type=int)
    # Some test rows lie outside the range of the training rows.
    warnings.filterwarnings("ignore", ".*outside the space's range", copista.CopistaWarning)
    return parser


def show(title, records, by):
    """The mean and the standard deviation over seeds of each figure in `records`, a list of dicts."""

    def summary(values):
        if values.isna().all():
            return ""
        digits = 0 if values.mean() > 2 else 4
        return f"{values.mean():,.{digits}f}" + (f" ± {values.std():,.{digits}f}" if values.nunique() > 1 else "")

    print(f"\n{title}\n{pd.DataFrame(records).groupby(by, sort=False).agg(summary).to_string()}", flush=True)
