"""The thresholds of splits, in the units of their columns."""

import numpy as np

from copista._base.arrays import Array
from copista._base.errors import InputError
from copista._forms.encoder import Encoder, Scaled
from copista._forms.form import Form
from copista._forms.rules import Rules
from copista._forms.trees import Trees

_LARGEST_BITS = np.float64(np.finfo(np.float64).max).view(np.int64)
_LARGEST_FEATURE = float(np.finfo(np.float32).max)


def raw_thresholds(encoder: Encoder, form: Form) -> Array:
    """For each node of trees or condition of rules, the greatest float64 whose feature is at most the threshold.

    A leaf has NaN, as has a test of any block but `Scaled`.
    """
    assert isinstance(form, Trees | Rules)
    tests = form.left >= 0 if isinstance(form, Trees) else np.ones(len(form.feature), dtype=bool)
    raw = np.full(len(tests), np.nan)
    raw[tests] = _in_own_units(encoder, form.feature[tests], form.threshold[tests])
    return raw


def _in_own_units(encoder: Encoder, features: Array, thresholds: Array) -> Array:
    """For each feature, the greatest value of its column at which it is at most its threshold."""
    shifts, scales = np.full((2, encoder.width), np.nan)
    start = 0
    for block in encoder.blocks:
        if isinstance(block, Scaled):
            if block.scale <= 0:
                raise InputError(f"thresholds cannot be exported on a feature whose scale is {block.scale:g}")
            shifts[start], scales[start] = block.shift, block.scale
        start += block.width

    # Many splits share a feature and a threshold. As one complex number, each such pair is worked out once.
    pairs = np.empty(len(features), dtype=complex)
    pairs.real, pairs.imag = features, thresholds
    distinct, positions = np.unique(pairs, return_inverse=True)
    own = distinct.real.astype(np.intp)
    greatest = _greatest_within(shifts[own], scales[own], distinct.imag)
    return np.where(np.isnan(scales[own]), np.nan, greatest)[positions]


def _greatest_within(shifts: Array, scales: Array, thresholds: Array) -> Array:
    """A feature never falls as the value rises, so bisect over the float64s, numbered in their order."""
    within = np.full(len(thresholds), -_LARGEST_BITS - 1)
    beyond = np.full(len(thresholds), _LARGEST_BITS + 1)
    for _ in range(64):
        middle = (within >> 1) + (beyond >> 1) + (within & beyond & 1)  # their sum would overflow
        with np.errstate(over="ignore"):
            scaled = (_numbered(middle) - shifts) / scales
        goes_left = np.clip(scaled, -_LARGEST_FEATURE, _LARGEST_FEATURE).astype(np.float32) <= thresholds
        within = np.where(goes_left, middle, within)
        beyond = np.where(goes_left, beyond, middle)
    return _numbered(within)


def _numbered(ranks: Array) -> Array:
    return np.asarray(np.copysign(np.abs(ranks).view(np.float64), ranks))
