"""The arrays that pass between components."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]

Points: TypeAlias = NDArray[np.float64]
"""One row a point and one column for each of the space's: numbers, level codes, dates in seconds, NaN for missing."""

Labels: TypeAlias = NDArray[np.intp]
"""Class codes 0, 1, ... in the order in which the original first gave each class."""


def same_numbers(first: ArrayLike, second: ArrayLike) -> Array:
    """Where two answers are equal to nine digits, so that only the order of the arithmetic differs. NaN equals NaN."""
    first, second = np.asarray(first, float), np.asarray(second, float)
    return np.asarray(np.isclose(first, second, rtol=1e-9, atol=1e-12, equal_nan=True))
