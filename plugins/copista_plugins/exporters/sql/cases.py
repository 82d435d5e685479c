"""Trees as CASE expressions, shallow whatever the depth of the trees."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from copista.forms import Trees
from copista.plugin import Array
from copista_plugins.exporters.features import Number
from copista_plugins.exporters.sql.reading import Reading

_MOST_NESTED = 6  # SQLite's parser has a stack of 100, of which each CASE takes 6


class Cases:
    """A CASE runs down the larger child of each split, and only the smaller child nests.

    So a tree of n leaves nests at most log2(n) deep. Beyond `_MOST_NESTED`, the conditions are joined by AND instead.
    """

    def __init__(self, trees: Trees, raw_thresholds: Array, reading: Reading) -> None:
        self._reading, self._condition = reading, cache(self._written_condition)
        self._left, self._right = trees.left.tolist(), trees.right.tolist()
        thresholds = np.where(np.isnan(raw_thresholds), trees.threshold, raw_thresholds)
        self._tests = list(zip(trees.feature.tolist(), thresholds.tolist(), trees.missing_left.tolist(), strict=True))
        self._splits = np.flatnonzero(trees.left >= 0)[::-1].tolist()
        self._sizes = [1] * len(self._left)
        for node in self._splits:
            self._sizes[node] = self._sizes[self._left[node]] + self._sizes[self._right[node]]

    def expressions(self, roots: Sequence[int], results: Array, written: Callable[[float], str]) -> list[str]:
        """For each root, an expression for the one of `results` at the leaf that a row reaches."""
        settled: list[float | None] = results.tolist()  # a subtree with one result throughout needs no CASE
        for node in self._splits:
            settled[node] = (
                settled[self._left[node]] if settled[self._left[node]] == settled[self._right[node]] else None
            )

        def expression(node: int, depth: int) -> str:
            if (result := settled[node]) is not None:
                return written(result)
            *whens, (_, otherwise) = branches(node, depth, ())
            indent = "\n" + "  " * (depth + 3)
            body = "".join(f"{indent}WHEN {' AND '.join(conditions)} THEN {then}" for conditions, then in whens)
            return f"CASE{body}{indent}ELSE {otherwise} END"

        def branches(node: int, depth: int, given: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
            while (result := settled[node]) is None:
                left, right = self._left[node], self._right[node]
                is_left = settled[left] is not None or (
                    settled[right] is None and self._sizes[left] <= self._sizes[right]
                )
                conditions = (*given, self._condition(*self._tests[node], is_left))
                smaller, node = (left, right) if is_left else (right, left)
                if depth < _MOST_NESTED:
                    yield conditions, expression(smaller, depth + 1)
                else:
                    yield from branches(smaller, depth, conditions)
            yield given, written(result)

        return [expression(root, 1) for root in roots]

    def _written_condition(self, feature: int, threshold: float, missing_left: bool, is_left: bool) -> str:
        """True for a row that takes this side. It is false or NULL for any other, and a CASE treats those alike."""
        reading = self._reading
        step, at = reading.features[feature]
        if isinstance(step, Number):
            value = reading.column(step.source)
            if step.block.blank or not step.block.keep_missing:
                value = reading.named(reading.in_own_units(step, reading.dialect.read(step.source)))
        elif len(np.unique(results := step.rows[:, at])) > 2:
            value = reading.named(reading.looked_up(step, reading.dialect.read(step.source), results))
        else:
            return reading.among(
                step, np.where(np.isnan(results), missing_left, results <= np.float64(threshold)) == is_left
            )
        if math.isinf(threshold):
            present = f"{value} IS NOT NULL" if (threshold > 0) == is_left else "FALSE"
        else:
            present = f"{value} {'<=' if is_left else '>'} {reading.dialect.number(threshold)}"
        return f"({present} OR {value} IS NULL)" if missing_left == is_left else present
