"""The population stability index (PSI): how far the values of a column have moved from a baseline."""

from typing import Literal, Self

import attrs
import numpy as np
from scipy.special import chdtri

from copista import Model, Space
from copista.forms import FittedRegressor
from copista.plugin import Array, Column, Points
from copista_plugins.compare.segments import segments_of

MOVED, MOVED_FAR = 0.10, 0.25
"""The customary marks."""
_BINS = 10
_SIGNIFICANCE = 0.01  # over all columns together
_DRAWS = 20_000


@attrs.frozen(kw_only=True)
class Stability:
    """The index of one column, or of the copy's answers."""

    name: str
    psi: float
    chance: float
    """The most that two samples of these sizes from one population would give, at a significance of 1%."""
    verdict: Literal["stable", "within chance", "moved", "moved far"]

    @classmethod
    def of_counts(cls, name: str, baseline: Array, counts: Array, tests: int) -> Self:
        """From the rows in each bin. `tests` is the number of indices that are read together."""
        used = (baseline + counts) > 0
        # Half a row is added to each bin, or an empty one would make the index infinite.
        expected, actual = ((part[used] + 0.5) / np.sum(part[used] + 0.5) for part in (baseline, counts))
        psi = float(np.sum((actual - expected) * np.log(actual / expected)))
        # With no shift, the index is a scaled chi-squared variable.
        scale = 1 / baseline.sum() + 1 / counts.sum()
        chance = float(scale * chdtri(max(used.sum() - 1, 1), _SIGNIFICANCE / tests))
        if psi < MOVED:
            return cls(name=name, psi=psi, chance=chance, verdict="stable")
        if psi <= chance:
            return cls(name=name, psi=psi, chance=chance, verdict="within chance")
        return cls(name=name, psi=psi, chance=chance, verdict="moved far" if psi >= MOVED_FAR else "moved")


@attrs.frozen(eq=False)
class Baseline:
    """The traffic that later rows are compared with."""

    points: Points
    description: str
    is_real: bool = True

    @classmethod
    def of_space(cls, space: Space, rng: np.random.Generator) -> Self:
        """For want of real rows. It shows how each column is spread, and not how columns go together."""
        return cls(space.draw(_DRAWS, rng), "the space's description of each column", is_real=False)


@attrs.frozen(kw_only=True)
class Shift:
    """How far some rows have moved from a baseline."""

    baseline: str
    measured_on: str
    size: int
    columns: tuple[Stability, ...]
    """The highest index first."""
    output: Stability | None
    """That of the copy's score, or else of its label. It needs a baseline of real rows."""

    @classmethod
    def between(cls, baseline: Baseline, points: Points, measured_on: str, space: Space, model: Model) -> Self:
        """Bins are the baseline's deciles, or its commonest levels."""
        tests = len(space.columns) + 1
        columns = [
            _of_column(column, baseline.points[:, at], points[:, at], tests) for at, column in enumerate(space.columns)
        ]
        return cls(
            baseline=baseline.description,
            measured_on=measured_on,
            size=len(points),
            columns=tuple(sorted(columns, key=lambda column: -column.psi)),
            output=_of_output(model, space, baseline.points, points, tests) if baseline.is_real else None,
        )


def _of_column(column: Column, baseline: Array, values: Array, tests: int) -> Stability:
    bins = segments_of(column, baseline, _BINS)
    expected, actual = (np.array([one.holds(part).sum() for one in bins]) for part in (baseline, values))
    return Stability.of_counts(column.name, expected, actual, tests)


def _of_output(model: Model, space: Space, baseline: Points, points: Points, tests: int) -> Stability:
    fitted = model.fitted
    both = np.concatenate([baseline, points])[:, [space.names.index(name) for name in model.space.names]]
    scores = fitted.original_scores(both) if isinstance(fitted, FittedRegressor) else None
    if scores is not None and scores.shape[1] <= 2:
        deciles = np.quantile(scores[: len(baseline), -1], np.arange(1, _BINS) / _BINS)
        name, codes = "score", np.searchsorted(deciles, scores[:, -1])
    else:
        name, codes = "label", fitted.predict(both)
    expected, actual = (np.bincount(part, minlength=codes.max() + 1) for part in np.split(codes, [len(baseline)]))
    return Stability.of_counts(name, expected, actual, tests)
