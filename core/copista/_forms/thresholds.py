"""The thresholds of trees, in the units of their columns."""

import attrs
import numpy as np

from copista._base.arrays import Array
from copista._base.errors import InputError
from copista._forms.encoder import Encoder, Scaled
from copista._forms.fitted import Fitted
from copista._forms.trees import Trees

_LARGEST_BITS = np.float64(np.finfo(np.float64).max).view(np.int64)


def raw_thresholds(fitted: Fitted) -> Array:
    """For each node that splits on a `Scaled` feature, the greatest float64 that goes left. Others have NaN."""
    trees, feature = fitted.form, 0
    assert isinstance(trees, Trees)
    raw = np.full(len(trees.left), np.nan)
    for block in fitted.encoder.blocks:
        if isinstance(block, Scaled):
            if block.scale <= 0:
                raise InputError(f"trees cannot be exported over a feature whose scale is {block.scale:g}")
            nodes = np.flatnonzero((trees.left >= 0) & (trees.feature == feature))
            distinct, positions = np.unique(trees.threshold[nodes], return_inverse=True)
            raw[nodes] = _greatest_within(block, distinct)[positions]
        feature += block.width
    return raw


def _greatest_within(block: Scaled, thresholds: Array) -> Array:
    """The feature never falls as the value rises, so bisect over the float64s, numbered in their order."""
    encoder = Encoder((attrs.evolve(block, column=0, blank=()),))
    within, beyond = np.full(len(thresholds), -_LARGEST_BITS - 1), np.full(len(thresholds), _LARGEST_BITS + 1)
    for _ in range(64):
        middle = (within >> 1) + (beyond >> 1) + (within & beyond & 1)
        with np.errstate(over="ignore"):
            goes_left = encoder.encode(_numbered(middle)[:, None])[:, 0] <= thresholds
        within, beyond = np.where(goes_left, middle, within), np.where(goes_left, beyond, middle)
    return _numbered(within)


def _numbered(ranks: Array) -> Array:
    return np.asarray(np.copysign(np.abs(ranks).view(np.float64), ranks))
