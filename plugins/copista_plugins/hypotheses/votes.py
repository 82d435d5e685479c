"""Scores that are votes, as a support vector machine gives for three classes or more.

Such an original has a margin for each pair of classes. A class's score is the number of pairs that it wins, plus a
tie-break of s / (3 (|s| + 1)), where s is the sum of its margins. The votes jump, but s is smooth and can be read off
exactly. So a copy fits s, learns the rest of each margin from who won, and then counts the votes itself.
"""

import itertools

import numpy as np
from scipy import linalg, optimize
from scipy.special import expit

from copista.forms import Linear, Network
from copista.plugin import Array

_MOST_CLASSES = 16
_MOST_POINTS = 8_000
_STEEPNESS = 60.0  # of a vote, which rises from 0 to 1 as its margin passes zero
_TIE_BREAK_KNOTS = np.array([-60, -15, -6, -3, -1.7, -1, -0.5, -0.2, 0.2, 0.5, 1, 1.7, 3, 6, 15, 60])
_SHARPNESS, _PENALTY = 60.0, 0.05  # of the logistic regression: log-odds for a typical margin, and its prior


def are_votes(scores: Array) -> bool:
    """Whether every row is whole votes, one for each pair of classes, plus tie-breaks of margins that sum to zero."""
    classes, won = scores.shape[1], np.round(scores)
    if not 3 <= classes <= _MOST_CLASSES or np.any(won.sum(axis=1) != classes * (classes - 1) / 2):
        return False
    if not 0 < np.abs(scores - won).max() < 1 / 3:
        return False
    sums = summed_margins(scores)
    return bool(np.median(np.abs(sums.sum(axis=1))) < 0.05 * np.median(np.abs(sums)))


def summed_margins(scores: Array) -> Array:
    """For each class, the sum of its margins against the others."""
    tie_breaks = 3 * (scores - np.round(scores))
    return np.asarray(tie_breaks / (1 - np.abs(tie_breaks)))


def voting_network(hidden: Array, sums: Linear, scores: Array, steps: int) -> Network:
    """From a hidden layer to the scores, given the linear layer that estimates the summed margins."""
    classes = scores.shape[1]
    pairs = np.array(list(itertools.combinations(range(classes), 2)))
    # A row for each pair: 1 at the class that a positive margin votes for, and -1 at the other.
    incidence = np.eye(classes)[pairs[:, 0]] - np.eye(classes)[pairs[:, 1]]
    winners = _winners(scores[:_MOST_POINTS], pairs)
    margins = _pair_margins(hidden[:_MOST_POINTS], sums, incidence, winners, steps)

    # A vote is the difference between two rectified units, and a tie-break is a sum of them, one for each knot.
    knots, steep = _TIE_BREAK_KNOTS, _STEEPNESS * margins.weights
    heights = knots / (3 * (np.abs(knots) + 1))
    bends = np.diff(np.diff(heights) / np.diff(knots), prepend=0, append=0)
    units = Linear(
        np.hstack([steep, steep, np.repeat(sums.weights, len(knots), axis=1)]),
        np.r_[_STEEPNESS * margins.bias + 0.5, _STEEPNESS * margins.bias - 0.5, (sums.bias[:, None] - knots).ravel()],
    )
    count = Linear(
        np.vstack([incidence, -incidence, np.kron(np.eye(classes), bends[:, None])]),
        (incidence < 0).sum(axis=0) + heights[0],
    )
    return Network((units, count))


def _winners(scores: Array, pairs: Array) -> Array:
    """For each pair, 1 if the first class won, -1 if the second did, and 0 if the counts of votes do not tell.

    The m classes with the fewest votes lost to all others exactly when they have only the m (m - 1) / 2 among them.
    """
    order, sizes = np.argsort(scores, axis=1), np.arange(1, scores.shape[1] + 1)
    closes_a_tier = np.cumsum(np.take_along_axis(np.round(scores), order, 1), axis=1) == sizes * (sizes - 1) / 2
    tiers = np.empty(scores.shape)
    np.put_along_axis(tiers, order, np.cumsum(closes_a_tier, axis=1) - closes_a_tier, 1)
    return np.asarray(np.sign(tiers[:, pairs[:, 0]] - tiers[:, pairs[:, 1]]))


def _pair_margins(hidden: Array, sums: Linear, incidence: Array, winners: Array, steps: int) -> Linear:
    """The margins that have these sums, and that best agree with the winners, by logistic regression.

    The sums fix the margins but for what goes round in cycles of classes. That part is fitted, on the principal
    components of the hidden layer, with a penalty that is the same for every unit.
    """
    known = Linear(sums.weights @ incidence.T / incidence.shape[1], sums.bias @ incidence.T / incidence.shape[1])
    cycles, middle = linalg.null_space(incidence.T).T, hidden.mean(axis=0, dtype=float)
    variances, directions = linalg.eigh((hidden - middle).T @ (hidden - middle) / len(hidden))
    deviations = np.sqrt(np.maximum(variances, 0))
    # The cycles are expected to be about as rich in each component as the sums are.
    expected = np.sqrt(np.mean((directions.T @ known.weights * deviations[:, None]) ** 2, axis=1))
    expected = np.sqrt(np.convolve(expected**2, np.ones(9) / 9)[4:-4])
    to_components = directions * expected / (deviations + 1e-9)
    offsets = known.scores(hidden)
    unit = float(offsets.std()) or 1.0
    design = np.column_stack([(hidden - middle) @ to_components, np.full(len(hidden), unit)])
    sharpness = _SHARPNESS / unit

    def loss(flat: Array) -> tuple[float, Array]:
        leads = sharpness * winners * (offsets + design @ flat.reshape(-1, len(cycles)) @ cycles)
        gradient = design.T @ ((-sharpness * winners * expit(-leads)) @ cycles.T)
        return np.logaddexp(0, -leads).sum() + _PENALTY * flat @ flat, gradient.ravel() + 2 * _PENALTY * flat

    start = np.zeros(design.shape[1] * len(cycles))
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": steps})
    matrix = found.x.reshape(-1, len(cycles)) @ cycles
    weights = to_components @ matrix[:-1]
    return Linear(known.weights + weights, known.bias + unit * matrix[-1] - middle @ weights)
