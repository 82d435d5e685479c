"""For each condition of a form, a pair of rows that differ in that one thing and get different labels."""

from collections.abc import Iterable

import numpy as np

from copista import Space
from copista.features import printable
from copista.plugin import Points
from copista_plugins.probing import keys, with_value
from copista_plugins.probing.tester import Predict
from copista_plugins.readable.text.words import cell, number
from copista_plugins.structure.conditions import MISSING, Condition, Quantity, Side
from copista_plugins.structure.draws import Draws
from copista_plugins.structure.learner import Claim

_FIRST_TRIED = 24  # candidates for a pair, among which there usually is one


def pairs_for(claims: Iterable[Claim], predict: Predict, draws: Draws, real_rows: Points) -> list[tuple[str, Points]]:
    """The words of each claim, and its pair if one is found. The first row of a pair meets the condition."""
    space, real = draws.vocabulary.space, set(keys(real_rows))
    return [(_words(claim.subject, space), _pair_for(claim, predict, draws, real)) for claim in claims]


def _pair_for(claim: Claim, predict: Predict, draws: Draws, real: set[bytes]) -> Points:
    """Two points to which the form gives different labels, or none."""
    space = draws.vocabulary.space
    for meeting, failing in _candidates(claim, draws):
        for some in (slice(_FIRST_TRIED), slice(_FIRST_TRIED, None)):
            first, second = meeting[some], failing[some]
            usable = (predict(first) != predict(second)) & space.allows(first) & space.allows(second)
            if claim.decides:
                usable &= claim.decides(first)
            for position in np.flatnonzero(usable):
                if real.isdisjoint(keys(pair := np.array([first[position], second[position]]))):
                    return pair
    return claim.starts[:0]


def _candidates(claim: Claim, draws: Draws) -> list[tuple[Points, Points]]:
    """Points that meet the condition beside points that do not. Those at its threshold come first."""
    subject, starts = claim.subject, claim.starts
    if isinstance(subject, Quantity):
        (column,) = subject.columns
        return [(starts, with_value(starts, column, draws.wide(len(starts))[:, column]))]
    candidates = []
    for column in subject.quantity.columns:
        if isinstance(subject, Side):
            below, above = draws.at_cut(subject.cut, starts, column)
            nearest = np.argsort(subject.quantity.values(above) - subject.quantity.values(below), kind="stable")
            candidates.append((below[nearest], above[nearest]) if subject.below else (above[nearest], below[nearest]))
    if not subject.quantity.is_derived:
        (column,) = subject.quantity.columns
        sides = [draws.inside((one,), len(starts))[:, column] for one in (subject, draws.vocabulary.opposite(subject))]
        if all(len(values) == len(starts) for values in sides):
            candidates.append((with_value(starts, column, sides[0]), with_value(starts, column, sides[1])))
    return candidates


def _words(subject: Condition | Quantity, space: Space) -> str:
    if isinstance(subject, Quantity):
        return f"the weight of {printable(subject.name)}"
    name, column = printable(subject.quantity.name), space.columns[subject.quantity.columns[0]]
    if isinstance(subject, Side):
        threshold = subject.cut.threshold
        shown = number(threshold) if subject.quantity.is_derived else cell(column, threshold)
        return f"{name} {subject.test} {shown}{' or missing' * subject.or_missing}"
    values = [cell(column, value) for value in sorted(subject.values - {MISSING})]
    if not values:
        return f"{name} is {'not ' * subject.negated}missing"
    test = f"in {{{', '.join(values)}}}" if len(values) > 1 else f"{'!=' if subject.negated else '='} {values[0]}"
    return f"{name} {test}{' or missing' * (MISSING in subject.values)}"
