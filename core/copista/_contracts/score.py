"""Figures, with their counts and bounds."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np
from scipy.special import betaincinv

from copista._base.arrays import Array, Labels


def upper_bound(hits: int, size: int, confidence: float = 0.95) -> float:
    """The exact (Clopper-Pearson) one-sided bound on a share, from `hits` in `size` independent draws."""
    return 1.0 if hits >= size else float(betaincinv(hits + 1, size - hits, confidence))


@attrs.frozen(kw_only=True)
class Score:
    """A figure, and what it was measured on. `lower` and `upper` are each a one-sided 95% bound."""

    value: float
    size: int
    """How many rows it was measured on."""
    measured_on: str
    lower: float | None = None
    upper: float | None = None

    @classmethod
    def share(cls, hits: int, size: int, measured_on: str, exact: bool = False) -> Self:
        """`hits` in `size` independent draws or, if `exact`, in a whole population. NaN when `size` is 0."""
        return cls(**_share(hits, size, exact), measured_on=measured_on)


def _share(hits: int, size: int, exact: bool) -> dict[str, Any]:
    value = hits / size if size else float("nan")
    bounds = (value, value) if exact and size else (1 - upper_bound(size - hits, size), upper_bound(hits, size))
    return {"value": value, "size": size, "lower": bounds[0], "upper": bounds[1]}


@attrs.frozen(kw_only=True)
class Fidelity(Score):
    """How often the copy and the original disagree."""

    lower: float
    upper: float
    exact: bool
    """Whether every possible row was compared."""
    classes: tuple[Any, ...]
    confusion: tuple[tuple[int, ...], ...] = attrs.field(repr=False)
    """Counts: a row for each of the original's classes, a column for each of the copy's."""

    @classmethod
    def between(
        cls, original: Labels, copy: Labels, classes: Sequence[Any], measured_on: str, exact: bool = False
    ) -> Self:
        """From the two's class codes, which are positions in `classes`."""
        count = len(classes)
        confusion = np.bincount(original * count + copy, minlength=count**2)[: count**2].reshape(count, count)
        return cls(
            **_share(int(np.sum(original != copy)), len(original), exact),
            measured_on=measured_on,
            exact=exact,
            classes=tuple(classes),
            confusion=tuple(map(tuple, confusion.tolist())),
        )

    @property
    def error(self) -> float:
        """The share of the rows on which the two give different labels."""
        return self.value

    @property
    def constant_error(self) -> float:
        """The error of a copy that always gives the commonest class."""
        return float(1 - self._counts.sum(axis=1).max() / self.size) if self.size and self.classes else float("nan")

    @property
    def balanced_error(self) -> float:
        """The mean of the errors on each class that the original gave."""
        errors = [1 - recall.value for recall in self.recall.values() if recall.size]
        return float(np.mean(errors)) if errors else float("nan")

    @property
    def recall(self) -> dict[Any, Score]:
        """For each class: of the rows to which the original gave it, the share on which the copy agrees."""
        return self._agreement(self._counts.sum(axis=1))

    @property
    def precision(self) -> dict[Any, Score]:
        """For each class: of the rows to which the copy gave it, the share on which the original agrees."""
        return self._agreement(self._counts.sum(axis=0))

    @property
    def _counts(self) -> Array:
        return np.array(self.confusion, dtype=int).reshape(len(self.classes), len(self.classes))

    def _agreement(self, totals: Array) -> dict[Any, Score]:
        return {
            label: Score.share(self.confusion[at][at], int(totals[at]), self.measured_on, self.exact)
            for at, label in enumerate(self.classes)
        }

    @classmethod
    def _from_stored(cls, stored: Mapping[str, Any]) -> Self:
        nested = {"classes": tuple(stored["classes"]), "confusion": tuple(map(tuple, stored["confusion"]))}
        return cls(**{**stored, **nested})
