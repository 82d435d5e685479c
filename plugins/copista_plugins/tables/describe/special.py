"""Find the values in a column of numbers that are codes and not amounts, such as 999 for "never"."""

import numpy as np

from copista.plugin import Array

# The codes that surveys and credit bureaus use for "never", "refused" and "unknown", with either sign.
_NINES = [10**digits - back for digits in range(2, 13) for back in (1, 2, 3, 4)]
_REPEATED_DIGITS = [int(digit * length) for digit in "78" for length in range(2, 10)]
_WITH_DECIMALS = [float(f"{'9' * length}.{fraction}") for length in range(2, 9) for fraction in ("9", "99")]
_LONG_CODES = [*_NINES, *_REPEATED_DIGITS, *_WITH_DECIMALS]
_SHORT_CODES = list(range(-9, 0))
_LEAST_ROWS = 3  # one or two rows may be a slip, or an extreme amount
_MANY_VALUES = 10


def special_values(numbers: Array) -> tuple[Array, Array]:
    """The codes among the numbers, and how often each occurs. In doubt, a value is an amount."""
    values, counts = np.unique(numbers, return_counts=True)
    is_special = np.zeros(len(values), dtype=bool)
    # Taking out some codes narrows the range, and may show that others lie far from it.
    while True:
        left = np.flatnonzero(~is_special)
        candidates = (left[find(values[left], counts[left])] for find in (_negative, _far, _frequent, _outlying))
        found = next((places for places in candidates if counts[places].sum() >= _LEAST_ROWS), None)
        if found is None or len(left) - len(found) < 2:
            return values[is_special], counts[is_special]
        is_special[found] = True


def _negative(values: Array, counts: Array) -> Array:
    """Negative codes in a column that otherwise has no sign, such as -99 among heights."""
    is_negative: Array = values < 0
    is_long: Array = np.isin(-values, _LONG_CODES)
    size, others = int(is_negative.sum()), int((~is_negative).sum())
    if not size or others < 2 or not (is_long | np.isin(values, _SHORT_CODES))[:size].all():
        return np.zeros(len(values), dtype=bool)

    # A scale that merely starts at -1 or -2 runs on into its other values, and they are about as frequent.
    gap = values[size] - values[size - 1]
    is_frequent = counts[size - 1] > 3 * min(counts[size], np.median(counts[size:]))
    if gap > 4 or (others >= _MANY_VALUES and (gap > 1 or is_frequent)):
        return is_negative
    # Some of them may still stand apart, as -9 does from a scale that starts at -1.
    steps = np.diff(values[: size + 1])
    return values < values[steps.argmax() + 1] if steps.max() > 4 else np.zeros(len(values), dtype=bool)


def _far(values: Array, _counts: Array) -> Array:
    """Codes that lie further from the other values than those lie from each other."""
    is_code: Array = np.isin(np.abs(values), _LONG_CODES)
    others = values[~is_code]
    if len(others) < 2:
        return np.zeros(len(values), dtype=bool)
    reach = others[-1] - others[0]
    if len(others) < _MANY_VALUES:  # so few values say little about the range
        reach = max(reach, np.abs(others).max())
    is_far: Array = (values < others[0] - reach) | (values > others[-1] + reach)
    return is_code & is_far


def _frequent(values: Array, counts: Array) -> Array:
    """Codes of three digits or more that are far more frequent than the values around them, even within the range."""
    is_code = np.isin(np.abs(values), _LONG_CODES) & (np.abs(values) > 100)
    found = np.zeros(len(values), dtype=bool)
    others = np.flatnonzero(~is_code)
    for place in np.flatnonzero(is_code) if len(others) >= _MANY_VALUES else []:
        after = int(np.searchsorted(others, place))
        around = counts[others[max(after - 5, 0) : after + 5]]
        found[place] = counts[place] > max(4 * around.max(), counts.sum() / 200)
    return found


def _outlying(values: Array, counts: Array) -> Array:
    """Any frequent value at an end, if it is ten times as far from the others as they are from each other."""
    found = np.zeros(len(values), dtype=bool)
    if len(values) > _MANY_VALUES:
        found[0] = values[1] - values[0] > 10 * (values[-1] - values[1])
        found[-1] = values[-1] - values[-2] > 10 * (values[-2] - values[0])
    return np.asarray(found & (counts >= counts.sum() / 100))
