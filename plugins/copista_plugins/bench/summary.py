"""From cells to curves and ranks."""

import numpy as np
import pandas as pd
from scipy import stats

from copista.plugin import Array

_CURVE = ["problem", "original", "method", "budget"]


def curves(cells: pd.DataFrame) -> pd.DataFrame:
    """The mean error over the seeds that ended well, with Student's 95% interval for that mean."""
    groups = cells.astype({"queries": float, "error": float}).groupby(_CURVE, sort=False)
    table = groups.agg(seeds=("error", "count"), queries=("queries", "mean"), error=("error", "mean"))
    reach = stats.t.ppf(0.975, table["seeds"] - 1) * groups["error"].sem()
    table["lower"], table["upper"] = (table["error"] - reach).clip(lower=0), (table["error"] + reach).clip(upper=1)
    return table.reset_index()


def ranks(cells: pd.DataFrame) -> pd.DataFrame:
    """For each budget, the methods ranked within each problem, original and seed, and tested against the first.

    A failed cell counts as an error of 1: to leave it out would reward a method for failing on hard problems.
    """
    methods, tables = list(cells["method"].unique()), []
    for budget, part in cells.groupby("budget"):
        given = part.pivot(index=["problem", "original", "seed"], columns="method", values="error")[methods]
        errors = given.astype(float).fillna(1.0)
        # Rounded, so that equal counts of mistakes tie.
        excess = errors.sub(errors[methods[0]], axis=0).round(12)
        table = {
            "budget": budget,
            "method": methods,
            "rank": errors.rank(axis=1).mean(),
            "error": errors.mean(),
            "wins": (excess < 0).sum(),
            "losses": (excess > 0).sum(),
            "p": [np.nan, *_holm(np.array([_paired(excess[method].to_numpy()) for method in methods[1:]]))],
            "failed": given.isna().sum(),
        }
        tables.append(pd.DataFrame(table).sort_values("rank", kind="stable"))
    return pd.concat(tables, ignore_index=True)


def _paired(differences: Array) -> float:
    return float(stats.wilcoxon(differences[differences != 0]).pvalue) if differences.any() else 1.0


def _holm(values: Array) -> Array:
    order, adjusted = np.argsort(values), np.empty(len(values))
    adjusted[order] = np.minimum(np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1)), 1)
    return adjusted
