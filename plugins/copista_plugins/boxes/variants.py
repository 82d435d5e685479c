"""Proposals that differ from one of a fit's boxes in a single condition."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from copista import Space
from copista.plugin import Array, Leveled
from copista_plugins.boxes.conditions import Box, Condition, Term
from copista_plugins.boxes.least_squares import Fit

_MOST_PARTNERS = 4  # for each condition, among those that it could be united with
_LEAST_GAIN = 4.0  # from moving one level to the other side of a split, in units of the fit's variance


def variants(fit: Fit, space: Space, rng: np.random.Generator) -> Iterator[Term]:
    """Each box with one condition dropped, reversed, turned round for missing values, or given other levels."""
    for box, output in fit.terms:
        for one in box:
            rest = box - {one}
            yield Term(rest, output)
            yield Term(rest | {one.opposite}, output)
            if space.columns[one.column].missing and (one.has_threshold or one.levels):
                yield Term(rest | {one._replace(missing=not one.missing)}, output)
    yield from _unions(fit.terms)
    yield from _neighbours(fit.terms, rng)
    yield from _regrouped(fit, space)


def _neighbours(terms: Sequence[Term], rng: np.random.Generator) -> Iterator[Term]:
    """Each box with one condition swapped for a like one that other boxes use, such as the next threshold.

    The residuals do not point to these where small boxes have patched the difference already.
    """
    splits = sorted({one.split for term in terms for one in term.box})
    positions = {split: position for position, split in enumerate(splits)}
    for box, output in terms:
        for one in box:
            for step in (-rng.geometric(0.6), rng.geometric(0.6)):
                other = splits[(positions[one.split] + step) % len(splits)]
                if other.column == one.column and (one.has_threshold or len(one.levels + other.levels) > 2):
                    yield Term(box - {one} | {other.opposite if one.negated else other}, output)


def _unions(terms: Sequence[Term]) -> Iterator[Term]:
    """One set of levels in place of two: those of two boxes that are otherwise alike, or two that one box excludes."""
    alike: defaultdict[tuple[Box, int, int], list[Condition]] = defaultdict(list)
    for box, output in terms:
        for one in (one for one in box if one.levels):
            rest = box - {one}
            partners = alike[rest, output, one.column]
            yield from (Term(rest | {_united(one, other)}, output) for other in partners[-_MOST_PARTNERS:])
            partners.append(one)
            for other in rest:
                if other.column == one.column and other.negated and one.negated and other < one:
                    yield Term(rest - {other} | {_united(one, other)}, output)


def _united(one: Condition, other: Condition) -> Condition:
    levels = tuple(sorted({*one.levels, *other.levels}))
    return Condition(one.column, levels=levels, missing=one.missing or other.missing, negated=one.negated)


def _regrouped(fit: Fit, space: Space) -> Iterator[Term]:
    """Each set of levels as its box's residuals would have it, and as those of all the boxes that share it would."""
    users: defaultdict[Condition, list[tuple[int, Condition]]] = defaultdict(list)
    for position, term in enumerate(fit.terms):
        for one in term.box:
            if one.levels:
                users[one.split].append((position, one))
    for split, uses in users.items():
        column = space.columns[split.column]
        assert isinstance(column, Leveled)
        if len(column.values) < 4:  # one level against the others is the only split
            continue
        gains = _gains(fit, uses, len(column.values))
        for (position, one), own in zip(uses, gains, strict=True):
            box, output = fit.terms[position]
            for basis in (own, gains.sum(axis=0)):
                levels = set(one.levels).symmetric_difference(np.flatnonzero(basis > _LEAST_GAIN).tolist())
                if levels and levels != set(one.levels):
                    yield Term(box - {one} | {one._replace(levels=tuple(sorted(levels)))}, output)


def _gains(fit: Fit, uses: Sequence[tuple[int, Condition]], levels: int) -> Array:
    """For each use of one split and each level: how far the squared error falls if that level changes sides."""
    data, gains = fit.data, []
    codes = np.nan_to_num(data.points[:, uses[0][1].column], nan=levels).astype(np.intp)
    masks = data.masks.of([fit.terms[position].box - {one} for position, one in uses])
    for (position, one), mask in zip(uses, masks, strict=True):
        rows = np.flatnonzero(data.masks.unpacked(mask))
        counts = np.bincount(codes[rows], minlength=levels)[:levels]
        sums = np.bincount(codes[rows], fit.residuals[rows, fit.terms[position].output], levels)[:levels]
        change = np.where(one.holds(np.arange(levels)), -1, 1) * fit.weights[position]
        gains.append(2 * change * sums - change**2 * counts * data.mixing[0, 0])
    return np.asarray(np.array(gains) / fit.variance)
