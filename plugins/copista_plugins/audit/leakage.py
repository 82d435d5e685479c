"""How much the columns that a copy reads tell of a protected one."""

from collections.abc import Iterator, Mapping

import attrs
import numpy as np
from scipy.special import chdtrc, ndtri

from copista import Space
from copista.plugin import Array, Labels, Points, Score

LEAST_IN_GROUP = 10
_MOST_ROWS = 20_000
_PROXY = 0.2  # Cramér's V
_LEAK = 0.05  # balanced accuracy above chance
_SIGNIFICANCE = 0.01  # over all columns together


@attrs.frozen(kw_only=True)
class Association:
    """How strongly one of the copy's columns goes with the protected one."""

    column: str
    strength: float
    """Cramér's V with Bergsma's correction for bias, from 0 to 1."""
    proxy: bool


@attrs.frozen(kw_only=True)
class Leakage:
    """How well the columns that the copy reads give away a protected one."""

    balanced_accuracy: Score
    """Of a model that predicts the group from the copy's other columns, cross-validated."""
    chance: float
    associations: tuple[Association, ...]
    """One for each of those columns, the strongest first."""

    @property
    def proxies(self) -> list[str]:
        """The columns whose association is both strong and significant."""
        return [one.column for one in self.associations if one.proxy]

    @property
    def remains(self) -> bool:
        """Whether a column is a proxy, or the columns together clearly beat chance."""
        return bool(self.proxies) or (self.balanced_accuracy.lower or 0) > self.chance + _LEAK


def leakage(
    space: Space, points: Points, groups: Labels, others: Mapping[str, Labels], rng: np.random.Generator
) -> Leakage | None:
    """`others` has the groups of each column that may leak. None unless two groups are large enough to learn."""
    rows = rng.permutation(len(groups))[:_MOST_ROWS]
    rows = rows[np.bincount(groups[rows])[groups[rows]] >= LEAST_IN_GROUP]
    _, groups, sizes = np.unique(groups[rows], return_inverse=True, return_counts=True)
    if len(sizes) < 2 or not others:
        return None
    from copista_plugins.audit.guessing import guess_groups  # xgboost and scikit-learn are slow to load

    guessed = guess_groups(space, points[rows], list(others), groups, int(rng.integers(2**31)))
    hits = np.bincount(groups, guessed == groups)
    value, shrunk = float(np.mean(hits / sizes)), (hits + 1) / (sizes + 2)
    margin = float(ndtri(0.95) * np.sqrt(np.sum(shrunk * (1 - shrunk) / sizes)) / len(sizes))
    bounds = {"lower": max(value - margin, 0), "upper": min(value + margin, 1)}
    found = _associations(groups, {name: codes[rows] for name, codes in others.items()})
    return Leakage(
        balanced_accuracy=Score(value=value, size=len(rows), measured_on="real rows, cross-validated", **bounds),
        chance=1 / len(sizes),
        associations=tuple(sorted(found, key=lambda one: -one.strength)),
    )


def _associations(groups: Labels, others: Mapping[str, Labels]) -> Iterator[Association]:
    for name, codes in others.items():
        # A level with a handful of rows would seem to tell their group by chance alone.
        codes = np.unique(np.where(np.bincount(codes)[codes] < LEAST_IN_GROUP, -1, codes), return_inverse=True)[1]
        counts = np.zeros((groups.max() + 1, codes.max() + 1))
        np.add.at(counts, (groups, codes), 1)
        strength, p = _cramer(counts)
        yield Association(column=name, strength=strength, proxy=strength >= _PROXY and p < _SIGNIFICANCE / len(others))


def _cramer(counts: Array) -> tuple[float, float]:
    """The corrected V, and the p-value of independence."""
    size, degrees = counts.sum(), np.array(counts.shape) - 1
    if not degrees.all():
        return 0.0, 1.0
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / size
    statistic = np.sum((counts - expected) ** 2 / expected)
    excess = max(statistic / size - degrees.prod() / (size - 1), 0)
    strength = np.sqrt(excess / np.min(degrees - degrees**2 / (size - 1)))
    return float(min(strength, 1)), float(chdtrc(degrees.prod(), statistic))
