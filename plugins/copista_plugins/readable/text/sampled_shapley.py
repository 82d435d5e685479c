"""Shapley values of any function, estimated from random orders of its columns (Štrumbelj and Kononenko, 2014)."""

from collections.abc import Callable
from functools import cached_property

import attrs
import numpy as np

from copista.plugin import Array

_CELLS = 2**19  # of features that the function is given at once


@attrs.frozen(eq=False)
class SampledShapley:
    """Each background row is turned into the row, one column at a time. A column's value is the mean change it makes.

    So a row's values add up to its output less the background's mean output. The orders are the same for every row.
    """

    function: Callable[[Array], Array]
    sources: Array
    """The column that each feature comes from."""
    background: Array

    @cached_property
    def columns(self) -> Array:
        """The column that each of the values belongs to."""
        return np.unique(self.sources)

    def values(self, features: Array, weights: Array) -> Array:
        """For the sum of the function's outputs under each row's `weights`, as (rows, columns)."""
        count, width = len(self.columns), features.shape[1]
        values, step = np.zeros((len(features), count)), max(_CELLS // ((count + 1) * width + 1), 1)
        for start, turns in zip(self.background, self._turns, strict=True):
            # At stage k, the features whose turn is below k have become the row's.
            changed = turns[np.searchsorted(self.columns, self.sources)] < np.arange(count + 1)[:, None]
            for first in range(0, len(features), step):
                rows = slice(first, first + step)
                stages = np.where(changed, features[rows, None], start)
                outputs = self.function(stages.reshape(len(stages) * (count + 1), width))
                heights = np.einsum("rso,ro->rs", outputs.reshape(len(stages), count + 1, -1), weights[rows])
                values[rows] += np.diff(heights, axis=1)[:, turns]
        return values / len(self.background)

    @cached_property
    def _turns(self) -> Array:
        """For each background row, when each column changes. Half of the orders are the others reversed."""
        rng, count = np.random.default_rng(0), len(self.columns)
        half = np.array([rng.permutation(count) for _ in range((len(self.background) + 1) // 2)])
        return np.concatenate([half, count - 1 - half])[: len(self.background)]
