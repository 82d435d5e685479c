"""Judge the guesses at the columns' shapes by the shares that they give to the labels."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.special import softmax

from copista.plugin import Array, Feedback
from copista_plugins.references.correlated import Copula
from copista_plugins.references.guesses import Guesses

_STEPS, _FOR_SHARES, _FOR_EFFECTS = 4, 1_000, 2_500  # the last two are numbers of points
_DOUBT = 0.04  # the standard deviation of a given share
_LONGEST_STEP = 2.0  # the most that a step may add to the logarithm of a weight

Weights = Mapping[int, Array]


def by_shares(
    guesses: Mapping[int, Guesses], weights: Weights, mixture: Callable[[Weights], Copula], feedback: Feedback
) -> Weights:
    """New weights, under which the copy's labels have about the real shares. `mixture` is the reference for any.

    The logarithm of each weight moves in proportion to its guess's effect on the shares. That is the smallest change
    that fits them, and it leaves alone the columns that do not matter. The amount is found by Newton's method.
    """
    assert feedback.real_shares
    indicators, pulled = np.eye(feedback.classes), np.zeros(feedback.classes)
    for _ in range(_STEPS):
        reference = mixture(weights)
        found = indicators[feedback.copy.predict(reference.draw(_FOR_SHARES, feedback.rng))].mean(axis=0)
        lacking = feedback.real_shares(found) - found - _DOUBT**2 * pulled
        if np.abs(lacking).max() < _DOUBT:
            break
        # With independent columns, so that none is credited with the effect of another.
        points = reference.space.draw(_FOR_EFFECTS, feedback.rng)
        classes = indicators[feedback.copy.predict(points)]
        effects = {at: _effects(one, weights[at], points[:, at], classes) for at, one in guesses.items()}
        spread = sum(effect.T @ (effect * weights[at][:, None]) for at, effect in effects.items())
        pull = np.linalg.solve(spread + _DOUBT**2 * indicators, lacking)
        pull /= max(max((effect @ pull).max() for effect in effects.values()) / _LONGEST_STEP, 1)
        weights = {at: softmax(np.log(weights[at] + 1e-12) + effect @ pull) for at, effect in effects.items()}
        pulled += pull
    return weights


def _effects(guesses: Guesses, weights: Array, values: Array, classes: Array) -> Array:
    """For each guess, how much it would add to each class's share. What chance could explain is taken off."""
    is_present, size = ~np.isnan(values), guesses.masses.shape[1]
    if not is_present.any():
        return np.zeros((len(weights), classes.shape[1]))
    bins, excess = guesses.bins(values[is_present]), classes[is_present] - classes[is_present].mean(axis=0)
    counts = np.bincount(bins, minlength=size)[:, None]
    means = np.column_stack([np.bincount(bins, column, size) for column in excess.T]) / np.maximum(counts, 1)
    by_chance = (np.count_nonzero(counts) - 1) * excess.var(axis=0).sum()
    effects = guesses.masses @ means * max(1 - by_chance / (np.sum(counts * means**2) + 1e-12), 0)
    return np.asarray(effects - weights @ effects)
