"""The population stability index (PSI): how far the values of a column have moved from a baseline."""

from collections.abc import Sequence
from typing import Literal, Self

import attrs
import numpy as np
from scipy.special import chdtri

from copista import Model, Space
from copista.plugin import Array, Column, Ordered, Points, Regressor
from copista_plugins.compare.segments import segments_of

MOVED, MOVED_FAR = 0.10, 0.25
"""The customary marks."""
_BINS = 10
_COMMON = 0.05  # a value that this share of the baseline has gets a bin of its own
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
        """Bins are the baseline's commonest levels, or its special and common values and the deciles of the rest."""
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
    if isinstance(column, Ordered):
        return _of_codes(column.name, _bins(baseline, values, column.line.special), len(baseline), tests)
    bins = segments_of(column, baseline, _BINS)
    expected, actual = (np.array([one.holds(part).sum() for one in bins]) for part in (baseline, values))
    return Stability.of_counts(column.name, expected, actual, tests)


def _of_output(model: Model, space: Space, baseline: Points, points: Points, tests: int) -> Stability:
    both = np.concatenate([baseline, points])[:, [space.names.index(name) for name in model.space.names]]
    if model.outputs:
        return _of_outputs(model, both, len(baseline), tests)
    scores = model.copy.original_scores(both) if isinstance(model.copy, Regressor) else None
    if scores is not None and scores.shape[1] <= 2:
        return _of_codes("score", _bins(scores[: len(baseline), -1], scores[len(baseline) :, -1]), len(baseline), tests)
    return _of_codes("label", model.copy.predict(both), len(baseline), tests)


def _of_outputs(model: Model, points: Points, in_baseline: int, tests: int) -> Stability:
    """By the first label among several outputs, or else by the first output."""
    output = min(model.program.outputs, key=lambda one: one.type != "label")
    values = model.program.evaluate(points)[output.name][:, 0]
    return _of_codes(output.name, _bins(values[:in_baseline], values[in_baseline:]), in_baseline, tests)


def _bins(baseline: Array, later: Array, special: Sequence[float] = ()) -> Array:
    """The bin of each value of both. A value with a bin of its own also parts those below it from those above."""
    present = baseline[~np.isnan(baseline)]
    distinct, counts = np.unique(present, return_counts=True)
    singles = np.union1d(distinct[counts >= _COMMON * len(baseline)], special)
    rest = present[~np.isin(present, singles)]
    parts = max(round(_BINS * len(rest) / max(len(present), 1)), 1)
    cuts = np.quantile(rest, np.arange(1, parts) / parts, method="higher") if len(rest) else rest
    starts = np.unique(np.concatenate([cuts, singles, np.nextafter(singles, np.inf)]))
    both = np.concatenate([baseline, later])
    return np.where(np.isnan(both), len(starts) + 1, np.searchsorted(starts, both, side="right"))


def _of_codes(name: str, codes: Array, in_baseline: int, tests: int) -> Stability:
    codes = np.unique(codes, return_inverse=True)[1]
    expected, actual = (np.bincount(part, minlength=codes.max() + 1) for part in np.split(codes, [in_baseline]))
    return Stability.of_counts(name, expected, actual, tests)
