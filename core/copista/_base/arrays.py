"""Names for the arrays that pass between components."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Points: TypeAlias = NDArray[np.float64]
"""One row a point and one column for each of the space's: numbers, level codes, dates in seconds, NaN for missing."""

Labels: TypeAlias = NDArray[np.intp]
"""Class codes 0, 1, ... in the order in which the original first gave each class."""
