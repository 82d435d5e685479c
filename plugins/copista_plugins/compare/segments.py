"""Divide rows into a few segments by the values of one column."""

import itertools
import math

import numpy as np

from copista.plugin import Array, Column, Leveled, Ordered
from copista_plugins.compare.conditions import Among, Condition, Interval, roundest

_LEEWAY = 0.01  # the share of the rows by which an edge may move, to land on a round number


def segments_of(column: Column, values: Array, count: int) -> list[Condition]:
    """Conditions of which any value meets exactly one. A missing value has one to itself.

    Numbers fall into up to `count` bands of about equal size. Of levels, the `count` commonest stand alone.
    """
    if isinstance(column, Ordered):
        edges = [-math.inf, *_edges(column, values[~np.isnan(values)], count), math.inf]
        bands = [Interval(column, low, high, missing=False) for low, high in itertools.pairwise(edges)]
        return [*bands, Interval(column, 0.0, 0.0, missing=True)]
    assert isinstance(column, Leveled)
    levels = len(column.values)
    sizes = np.bincount(values[~np.isnan(values)].astype(np.intp), minlength=levels)
    order = np.argsort(-sizes, kind="stable").tolist()
    groups = [*((code,) for code in sorted(order[:count])), tuple(sorted(order[count:])), (levels,)]
    may_be_missing = bool(np.isnan(values).any())
    return [Among(column.name, column.values, may_be_missing, codes) for codes in groups if codes]


def _edges(column: Ordered, present: Array, count: int) -> list[float]:
    distinct, edges = np.unique(present), set()
    for share in np.arange(1, count) / count if len(distinct) > 1 else ():
        low, high = np.quantile(present, [share - _LEEWAY, share + _LEEWAY], method="lower")
        if low == distinct[-1]:
            low = distinct[-2]
        if high <= low:
            high = distinct[np.searchsorted(distinct, low) + 1]
        edges.add(roundest(column, low, high))
    return sorted(edges)
