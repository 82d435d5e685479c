"""Make a sum short: drop the weights that may be zero, merge levels that may be alike, and find whole points."""

from collections.abc import Iterator
from itertools import pairwise

import attrs
import numpy as np
from scipy.linalg import block_diag

from copista.plugin import Array, Labels
from copista_plugins.probing import simplest
from copista_plugins.structure.conditions import Vocabulary
from copista_plugins.structure.sums import Ramp, Sums
from copista_plugins.structure.version_space import Centre, centre

_PLAUSIBLE = 3.5  # standard deviations between two weights that may yet be equal
_MOST_SOLVES = 14
_MOST_POINTS = 2_000  # for one line of a card
_TIE = 1e-9  # a total that is this near to a cut-off reaches it
_ZERO = -1  # the group of the weights that are zero


def merged(form: Sums, estimate: Centre, rows: Array, vocabulary: Vocabulary) -> Sums:
    """The sum with as many weights made equal, or zero, as the answers' `rows` allow."""
    groups, basis = np.arange(len(form.features)), np.eye(len(form.parameters))
    refused: set[tuple[int, int]] = set()
    most = len(groups)
    for _ in range(_MOST_SOLVES):
        current = Centre(basis @ estimate.weights, basis @ estimate.spread, True)
        form = attrs.evolve(form, parameters=current.weights)
        ties = [tie for tie in _plausible_ties(form, current, groups, vocabulary) if tie not in refused][:most]
        if not ties:
            break
        trial_groups = _joined(groups, ties)
        trial_basis = _basis(form, trial_groups)
        trial = centre(rows @ trial_basis, form.parameters @ trial_basis / trial_basis.sum(axis=0))
        if trial.is_feasible:
            groups, basis, estimate = trial_groups, trial_basis, trial
        elif len(ties) == 1:
            refused.add(ties[0])
        most = 2 * most if trial.is_feasible else max(len(ties) // 2, 1)
    return rebased(attrs.evolve(form, parameters=basis @ estimate.weights), vocabulary)


def rebased(form: Sums, vocabulary: Vocabulary) -> Sums:
    """The same sum, in which the largest group of each column's levels has a weight of zero."""
    weights, constants = form.weights.copy(), form.constants.copy()
    for levels in _level_features(form, vocabulary):
        values, counts = np.unique(weights[levels], axis=0, return_counts=True)
        weights[levels] -= values[counts.argmax()]
        constants += form.loadings @ values[counts.argmax()]
    return form.with_parameters(weights, constants)


def with_whole_points(card: Sums, table: Array, labels: Labels) -> Sums | None:
    """The card with the smallest whole points that give every answer its label, if there is one."""
    weights, ranks = card.weights[:, 0], card.loadings[:, 0].astype(np.intp)
    if not weights.any():
        return None
    sizes = np.geomspace(1, _MOST_POINTS, 2_500)
    is_ramp = np.array([isinstance(feature, Ramp) for feature in card.features])
    widths = np.array([getattr(feature, "scale", 1.0) for feature in card.features])
    scaled = np.outer(sizes, weights / np.abs(weights).max())
    # A ramp's points for each unit of its column get two digits.
    units = np.where(is_ramp, widths * 10.0 ** (np.floor(np.log10(np.abs(scaled) / widths + 1e-300)) - 1), 1)
    options = np.unique(np.rint(scaled / units) * units, axis=0)
    options = options[np.argsort(np.abs(options).sum(axis=1), kind="stable")]
    bands = [np.unique(table[ranks[labels] == rank][:, weights != 0], axis=0) for rank in range(len(ranks))]
    for chunk in np.array_split(options, len(options) // 200 + 1):
        totals = [band @ chunk[:, weights != 0].T for band in bands]
        tops = np.array([total.max(axis=0, initial=-np.inf) for total in totals[:-1]])
        bottoms = np.array([total.min(axis=0, initial=np.inf) for total in totals[1:]])
        if len(fitting := np.flatnonzero(np.all((tops < bottoms) & np.isfinite(tops - bottoms), axis=0))):
            cut_offs = np.floor((tops + bottoms)[:, fitting[0]] / 2 - 0.25) + 0.5
            if is_ramp.any():
                ends = zip(tops[:, fitting[0]], bottoms[:, fitting[0]], strict=True)
                cut_offs = np.array([simplest(top + 2 * _TIE, bottom + _TIE) - _TIE for top, bottom in ends])
            constants = -np.concatenate([[0], np.cumsum(cut_offs)])[ranks]
            return card.with_parameters(chunk[fitting[0]] + 0.0, constants)
    return None


def _level_features(form: Sums, vocabulary: Vocabulary) -> list[Array]:
    """For each column of levels, the positions of its features."""
    plain = np.array([not feature.quantity.is_derived for feature in form.features])
    return [(positions := form.by_column[column])[plain[positions]] for column in vocabulary.leveled]


def _plausible_ties(form: Sums, estimate: Centre, groups: Array, vocabulary: Vocabulary) -> list[tuple[int, int]]:
    """Pairs of groups whose weights may be equal, the likeliest first."""
    count, totals = form.weights.shape
    # The last row stands for the zero group.
    weights = np.vstack([form.weights, np.zeros(totals)])
    spread = np.pad(estimate.spread[: count * totals].reshape(totals, count, -1), ((0, 0), (0, 1), (0, 0)))

    def distance(tie: tuple[int, int]) -> float:
        deviation = np.linalg.norm(spread[:, tie[0]] - spread[:, tie[1]], axis=1)
        return float(np.max(np.abs(weights[tie[0]] - weights[tie[1]]) / deviation))

    distances = {tie: distance(tie) for tie in _neighbours(form, groups, vocabulary)}
    return sorted((tie for tie, apart in distances.items() if apart < _PLAUSIBLE), key=distances.__getitem__)


def _neighbours(form: Sums, groups: Array, vocabulary: Vocabulary) -> Iterator[tuple[int, int]]:
    """Each group of levels with the next in order of weight, and each other feature with zero."""
    others = np.flatnonzero(groups != _ZERO)
    for levels in _level_features(form, vocabulary):
        others = np.setdiff1d(others, levels)
        yield from pairwise(sorted(set(groups[levels].tolist()), key=lambda group: form.weights[group, 0]))
    yield from ((int(feature), _ZERO) for feature in others)


def _joined(groups: Array, ties: list[tuple[int, int]]) -> Array:
    """A group is named after one of its features."""
    groups = np.append(groups, _ZERO)
    for first, second in ties:
        groups[groups == groups[first]] = groups[second]
    return groups[:-1]


def _basis(form: Sums, groups: Array) -> Array:
    """The matrix that turns one parameter for each group into one for each feature."""
    members = (groups[:, None] == np.unique(groups[groups != _ZERO])).astype(float)
    return np.asarray(block_diag(*[members] * form.loadings.shape[1], np.eye(len(form.loadings))))
