"""Summarise a column of numbers."""

import math
import warnings
from typing import Any

import numpy as np
import pandas as pd

from copista import CopistaWarning, InputError
from copista.plugin import Array
from copista_plugins.tables.describe.special import special_values

MOST_QUANTILES = 101
ROWS_PER_QUANTILE = 5


def share(count: int, total: int) -> float:
    """A share, rounded to six digits so that a space file stays readable."""
    return float(f"{count / total:.6g}")


def quantiles(ordered: Array) -> Array | None:
    """Evenly spaced values of a sorted column, or None if it is too short.

    They are not interpolated, so a frequent value stays frequent. They are few, so a small table is not given away.
    """
    steps = min(MOST_QUANTILES - 1, len(ordered) // ROWS_PER_QUANTILE)
    if steps < 2:
        return None
    return ordered[np.rint(np.linspace(0, len(ordered) - 1, steps + 1)).astype(np.intp)]


def describe_numbers(values: "pd.Series[Any]", rows: int) -> dict[str, Any]:
    """The description of a column of `rows` cells, of which `values` are those that are not missing."""
    numbers = np.sort(values.to_numpy(dtype=float))
    if not (finite := np.isfinite(numbers)).all():
        if not finite.any():
            raise InputError("holds only infinite values. Replace them, or leave the column out.")
        text = f'column "{values.name}" has {(~finite).sum()} infinite value(s). The space covers the finite ones only.'
        warnings.warn(text, CopistaWarning, stacklevel=2)
        numbers = numbers[finite]

    whole = bool((numbers % 1 == 0).all() and np.abs(numbers).max() <= 2**53)
    plain = int if whole else float
    special, counts = special_values(numbers)
    numbers = numbers[~np.isin(numbers, special)]
    low, high = numbers[0], numbers[-1]
    digits = 5 - math.floor(math.log10(high - low)) if 0 < high - low < math.inf else 0
    spec: dict[str, Any] = {
        "type": "integer" if whole else "real",
        "min": plain(low),
        "max": plain(high),
        "mean": float(np.clip(round(float(numbers.mean()), digits), low, high)),
        "std": round(float(numbers.std()), digits),
    }
    if (marks := quantiles(numbers)) is not None:
        spec["quantiles"] = [plain(mark) for mark in marks]
    if len(special):
        spec["special"] = [plain(value) for value in special]
        spec["special_shares"] = [share(count, rows) for count in counts]
    if whole and pd.api.types.infer_dtype(values) != "integer":
        spec["dtype"] = "float"
    return spec
