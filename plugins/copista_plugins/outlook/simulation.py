"""Estimate a copy's error on each of many populations that fit the space, without asking the original."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from copista.plugin import Array, Copy, Evaluation, Feedback, Points, Scored
from copista_plugins.references.plausible import Populations

_POPULATIONS, _EACH = 24, 100
_MOST_COLUMNS, _LEAST_POPULATIONS = 4_800, 3  # in all populations together. Those of a wide space differ little.
_MOST_JUDGED = 2_000  # judging points whose margins are taken
_MOST_WEIGHT = 10.0


def simulated_errors(evaluation: Evaluation, feedback: Feedback) -> Array:
    """One error for each population.

    The judging points show how a mistake becomes less likely as the copy's margin grows. A population's error is then
    the higher, the more of its rows lie near the copy's boundary.
    """
    judged, copy, rng = evaluation.synthetic, evaluation.copy, feedback.rng
    # Half a mistake is added, since none among a few hundred points does not mean that there is none.
    error = (np.sum(judged.original != judged.copy) + 0.5) / (len(judged.points) + 1)
    margins = _margins(copy, judged.points[:_MOST_JUDGED])
    populations = Populations.of(evaluation.space, rng).revised(feedback)
    count = int(np.clip(_MOST_COLUMNS // len(evaluation.space.columns), _LEAST_POPULATIONS, _POPULATIONS))
    points = np.concatenate([populations.one(rng).draw(_EACH, rng) for _ in range(count)])
    chances = _chances_of_a_mistake(_margins(copy, points), margins, error).reshape(count, _EACH)
    weights = evaluation.space.allows(points).reshape(chances.shape) + 1e-9
    if feedback.real_shares:
        weights *= _weights_for_shares(copy.predict(points).reshape(chances.shape), feedback)
    return np.asarray(np.average(chances, axis=1, weights=weights))


def _margins(copy: Copy, points: Points) -> Array:
    return np.asarray(copy.margins(points), dtype=float) if isinstance(copy, Scored) else np.ones(len(points))


def _chances_of_a_mistake(margins: Array, judged: Array, error: float) -> Array:
    """Even on the boundary, and falling logistically at the pace that gives the judging points their error."""

    def excess(log_pace: float) -> float:
        return float(expit(-np.exp(log_pace) * judged).mean() - error)

    if not np.isfinite(judged).all() or excess(-60) * excess(60) >= 0:  # the margins cannot account for the error
        return np.full(len(margins), error)
    return np.asarray(expit(-np.exp(brentq(excess, -60, 60, xtol=0.01)) * margins))


def _weights_for_shares(classes: Array, feedback: Feedback) -> Array:
    """For each population's points, the weights that give its labels their real shares."""
    assert feedback.real_shares
    weights = np.empty(classes.shape)
    for own, labels in zip(weights, classes, strict=True):
        found = np.bincount(labels, minlength=feedback.classes) / len(labels)
        own[:] = np.minimum(feedback.real_shares(found)[labels] / found[labels], _MOST_WEIGHT)
    return weights
