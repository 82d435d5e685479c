"""Proposals that split a box by one more condition, as a tree grows. They are found from histograms."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from copista import Space
from copista.plugin import Array, Ordered
from copista_plugins.boxes.conditions import EVERYWHERE, Box, Condition, Term
from copista_plugins.boxes.least_squares import Fit
from copista_plugins.boxes.masks import sizes
from copista_plugins.boxes.selection import Costs

_QUANTILES = 24
_MOST_LEVELS = 100  # of one column, tried at once
_NEW_SETS = 30  # of levels, for each column
_WORST_ROWS = 6
_MOST_SPLITS, _MOST_OF_A_CONDITION, _MOST_OF_A_PARENT = 1_500, 10, 3
_MOST_WORK = 1e8  # cells added into histograms, in one pass


class _Bins(NamedTuple):
    """One column's rows in groups that no condition to be tried can tell apart."""

    conditions: list[Condition]
    of_rows: Array
    examples: Array
    """A value from each bin."""


def splits(fit: Fit, space: Space, costs: Costs, rng: np.random.Generator) -> Iterator[Term]:
    """The splits that explain most of the residuals, each as a parent box and its two halves."""
    parents = _Parents(fit, costs.variance, rng)
    worst = np.argsort(-np.abs(fit.residuals).max(axis=1), kind="stable")[:_WORST_ROWS]
    offered, best = [], []
    for position, column in enumerate(space.columns):
        values = fit.data.points[:, position]
        used = [split for split in costs.uses if split.column == position]
        if isinstance(column, Ordered):
            known = {split.threshold for split in used if split.has_threshold}.union(costs.found.get(position, ()))
            bins = _number_bins(position, values, known, values[worst], rng)
        else:
            bins = _level_bins(position, values, used)
        if not (conditions := bins.conditions):
            continue
        histograms = parents.histograms(bins.of_rows, len(bins.examples))
        if not isinstance(column, Ordered):
            conditions += _sets_of_levels(position, bins.examples, histograms, costs)
        table = np.array([one.holds(bins.examples) for one in conditions], dtype=np.float32).T
        prices = np.array([costs.of_condition(one) for one in conditions], dtype=np.float32)
        offered.append(conditions)
        best.append(_best_splits(histograms @ table, parents.totals, prices))
    if best:
        yield from _varied(parents.boxes, offered, best, costs)


def _varied(
    parents: Sequence[Box], offered: Sequence[Sequence[Condition]], best: Sequence[tuple[Array, ...]], costs: Costs
) -> Iterator[Term]:
    """The best of each column's splits. One missing box shows in every parent that it overlaps, so there are quotas."""
    gains, choices, outputs = (np.array(part) for part in zip(*best, strict=True))
    losses = np.where(gains > 0, costs.of([Term(box, 0) for box in parents]) - gains, np.inf)
    most_of_a_parent = max(_MOST_OF_A_PARENT, _MOST_SPLITS // len(parents))
    counts: Counter[Box | Condition] = Counter()
    taken = 0
    for at in np.argsort(losses, axis=None, kind="stable")[: 20 * _MOST_SPLITS].tolist():
        column, parent = divmod(at, len(parents))
        if taken == _MOST_SPLITS or gains[column, parent] <= 0:
            return
        box, condition = parents[parent], offered[column][choices[column, parent]]
        if counts[condition] < _MOST_OF_A_CONDITION and counts[box] < most_of_a_parent:
            counts.update((box, condition))
            taken += 1
            for proposed in (box, box | {condition}, box | {condition.opposite}):
                yield Term(proposed, int(outputs[column, parent]))


class _Parents:
    """The boxes to split: the fit's own, and those with one condition dropped or reversed.

    Where the fit has more than the work allowed for, a random part of them is taken.
    """

    def __init__(self, fit: Fit, variance: float, rng: np.random.Generator) -> None:
        data = fit.data
        own = list(dict.fromkeys([EVERYWHERE, *(fit.terms[at].box for at in rng.permutation(len(fit.terms)))]))
        counted = list(dict.fromkeys(wider for box in own for wider in (box, *(box - {one} for one in box))))
        masks = data.masks.of(counted)
        work = np.cumsum(sizes(masks) + 10 * _QUANTILES) * data.points.shape[1] * (data.outputs + 1) / 2
        counted = counted[: max(int(np.searchsorted(work, _MOST_WORK)), 1)]
        positions = {box: position for position, box in enumerate(counted)}
        # The rows of a box with one condition reversed are those of the box without it, less the box's own.
        reversals = {
            rest | {one.opposite}: (positions[rest], positions[box])
            for box in own
            for one in box
            if box in positions and (rest := box - {one}) in positions and rest | {one.opposite} not in positions
        }
        self.boxes = [*counted, *reversals]
        self._wider, self._narrower = np.array(list(reversals.values()), dtype=np.intp).reshape(-1, 2).T
        rows = [np.flatnonzero(data.masks.unpacked(mask)) for mask in masks[: len(counted)]]
        self._starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        self._rows = np.concatenate(rows)
        summed = np.vstack([np.ones(len(data.points)), fit.residuals.T / np.sqrt(variance)])
        self._summed = summed.astype(np.float32).take(self._rows, axis=1)
        self.totals = self.histograms(np.zeros(len(data.points)), 1)

    def histograms(self, bins: Array, count: int) -> Array:
        """The number of rows, and then the sum of each output's residuals, by parent and bin."""
        where, shape = (
            (bins.astype(np.int32).take(self._rows, mode="clip"), self._starts),
            (len(self._starts) - 1, count),
        )
        sums = np.array([csr_array((values, *where), shape=shape).toarray() for values in self._summed])
        return np.concatenate([sums, sums[:, self._wider] - sums[:, self._narrower]], axis=1)


def _best_splits(inside: Array, totals: Array, prices: Array) -> tuple[Array, Array, Array]:
    """For each parent: the most that a split gains over its price, which split that is, and in which output."""
    shares = inside[0] / np.maximum(totals[0], 1)
    excess = np.abs(inside[1:] - shares * totals[1:])
    gains = excess.max(axis=0) ** 2 / np.maximum(inside[0] * (1 - shares), 0.5) - prices
    parents, choices = np.arange(len(gains)), gains.argmax(axis=1)
    return gains[parents, choices], choices, excess[:, parents, choices].argmax(axis=0)


def _number_bins(
    column: int, values: Array, known: Collection[float], suspects: Array, rng: np.random.Generator
) -> _Bins:
    """Beside the `known` thresholds there are some at random quantiles, and one on each side of every suspect value."""
    missing = np.isnan(values)
    ordered = np.sort(values[~missing])
    distinct = np.unique(ordered)
    gaps = np.arange(len(distinct) - 1)  # each is named by the position of the value below it
    if len(distinct) > _QUANTILES:
        even = (np.arange(_QUANTILES) + rng.random(_QUANTILES)) / _QUANTILES
        shares = (1 - np.cos(np.pi * even)) / 2  # closer together in the tails
        quantiles = ordered[(shares * (len(ordered) - 1)).astype(np.intp)]
        near = np.searchsorted(distinct, suspects)
        gaps = np.intersect1d(gaps, np.concatenate([np.searchsorted(distinct, quantiles), near, near - 1]))
    gaps = np.setdiff1d(gaps, np.searchsorted(distinct, list(known), "right") - 1)
    edges = np.union1d(list(known), (distinct[gaps] + distinct[gaps + 1]) / 2).tolist()
    conditions = [Condition(column, edge) for edge in edges]
    if missing.any():
        conditions += [Condition(column, edge, missing=True) for edge in (*edges, -np.inf)]
    examples = np.append(edges, [np.inf, np.nan])
    return _Bins(conditions, np.searchsorted(examples, values), examples)


def _level_bins(column: int, values: Array, used: Sequence[Condition]) -> _Bins:
    """Each common level by itself, and the splits that are in use."""
    levels, counts = np.unique(values, return_counts=True)
    common = levels[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]]
    if len(levels) <= 2:
        common = levels[:-1]  # of two levels, each is the other's opposite
    conditions = list(dict.fromkeys([*used, *(_among(column, common[at : at + 1]) for at in range(len(common)))]))
    named = [level for one in conditions for level in one.levels]
    examples = np.append(np.union1d(named, [-1]), np.nan)  # -1 stands for all the other levels
    has_own_bin = np.isin(values, named) | np.isnan(values)
    return _Bins(conditions, np.where(has_own_bin, np.searchsorted(examples, values), 0), examples)


def _sets_of_levels(column: int, levels: Array, histograms: Array, costs: Costs) -> list[Condition]:
    """For the parents that gain most by it: the best split of the levels, once they are sorted by their residuals."""
    levels, counts, sums = levels[1:], histograms[0, :, 1:], histograms[1:, :, 1:]
    if len(levels) < 5:
        return []
    totals = np.maximum(counts.sum(axis=1, keepdims=True), 1)
    excess = sums - counts * sums.sum(axis=2, keepdims=True) / totals
    excess = excess[np.sum(excess**2 / (counts + 1), axis=2).argmax(axis=0), np.arange(len(counts))]
    order = np.argsort(excess / (counts + 1), axis=1, kind="stable")
    inside, explained = (np.take_along_axis(part, order, axis=1).cumsum(axis=1)[:, :-1] for part in (counts, excess))
    prices = [costs.of_a_set(column, min(size, len(levels) - size)) for size in range(1, len(levels))]
    gains = explained**2 / np.maximum(inside * (1 - inside / totals), 0.5) - np.array(prices)
    conditions = []
    for parent in np.argsort(-gains.max(axis=1), kind="stable")[:_NEW_SETS]:
        sides = np.split(order[parent], [gains[parent].argmax() + 1])
        smaller = min((side[counts[parent, side] > 0] for side in sides), key=len)
        if len(smaller) > 1:
            conditions.append(_among(column, levels[smaller]))
    return conditions


def _among(column: int, levels: Array) -> Condition:
    missing = np.isnan(levels)
    return Condition(column, levels=tuple(sorted(map(int, levels[~missing]))), missing=bool(missing.any()))
