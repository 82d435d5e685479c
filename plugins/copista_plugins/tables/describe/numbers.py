"""Summarise a column of numbers."""

import math
import warnings
from typing import Any

import numpy as np
import pandas as pd

from copista import CopistaWarning, InputError
from copista.plugin import Array

MOST_QUANTILES = 101
ROWS_PER_QUANTILE = 5
# The codes that surveys and credit bureaus use for "never", "refused" and "unknown".
HIGH_CODES = [10**digits - back for digits in range(2, 13) for back in (1, 2, 3, 4)]
LOW_CODES = [-1, -2, -7, -8, -9, *(-code for code in HIGH_CODES)]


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
    special, counts = _special(numbers)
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


def _special(numbers: Array) -> tuple[Array, Array]:
    """Repeated values at an end of the range that are codes, not amounts. In doubt, a value is an amount."""
    values, counts = np.unique(numbers, return_counts=True)
    low = _outlying(-values[::-1], counts[::-1], [-code for code in LOW_CODES]) or _negative_codes(values, counts)
    high = _outlying(values[low:], counts[low:], HIGH_CODES)
    chosen = np.r_[0:low, len(values) - high : len(values)]
    return values[chosen], counts[chosen]


def _outlying(values: Array, counts: Array, codes: list[int]) -> int:
    """How many of the greatest values lie beyond a gap that is wider than the range of all the others."""
    for size in (1, 2, 3, 4):
        rest, apart, held = values[:-size], values[-size:], counts[-size:].sum()
        if len(rest) < 3 or held < 3:
            continue
        gap, width = apart[0] - rest[-1], rest[-1] - rest[0]
        if np.isin(apart, codes).all() and gap > width:
            return size
        if size == 1 and gap > 10 * width and len(rest) >= 10 and held >= 0.01 * counts.sum():
            return size
    return 0


def _negative_codes(values: Array, counts: Array) -> int:
    """How many values are negative codes in a column that otherwise has no sign, such as -99 among heights."""
    size = int((values < 0).sum())
    if not size or len(values) - size < 10 or counts[:size].sum() < 3 or not np.isin(values[:size], LOW_CODES).all():
        return 0
    # A scale that merely starts at -1 or -2 runs on into its other values, and they are about as frequent.
    set_apart = values[size] - values[size - 1] > 1 or counts[size - 1] > 3 * counts[size]
    return size if set_apart else 0
