"""Remove the units of a network that the others can stand in for: dead ones, duplicates, and pairs that cancel."""

from collections.abc import Callable, Iterator

import numpy as np

from copista.forms import Linear, Network
from copista.plugin import Array

_RIDGE = 1e-9  # of the units' mean variance


def pruned(network: Network, features: Array, is_close_enough: Callable[[Network], bool]) -> Network:
    """The network with as few units as `is_close_enough` accepts. Their outputs are compared at these features."""
    for at in reversed(range(len(network.layers) - 1)):
        narrower = [network, *_without_units(network, at, features)]
        accepted, refused = 0, len(narrower)
        while refused - accepted > 1:
            middle = (accepted + refused) // 2
            accepted, refused = (middle, refused) if is_close_enough(narrower[middle]) else (accepted, middle)
        network = narrower[accepted]
    return network


def _without_units(network: Network, at: int, features: Array) -> Iterator[Network]:
    """The network with one unit fewer in a hidden layer each time, down to one.

    The next layer is refitted by least squares, and the unit that goes is the one whose loss then changes it least.
    This is the optimal brain surgeon (Hassibi and Stork, 1993), applied to whole units.
    """
    before, (own, following), after = network.layers[:at], network.layers[at : at + 2], network.layers[at + 2 :]
    width = len(own.bias)
    identity = Linear(np.eye(width, dtype=np.float32), np.zeros(width, np.float32))
    outputs = Network((*before, own, identity), network.activation).scores(features).astype(float)
    means, covariance = outputs.mean(axis=0), np.atleast_2d(np.cov(outputs.T))
    inverse = np.linalg.inv(covariance + (_RIDGE * covariance.diagonal().mean() + 1e-30) * np.eye(width))
    kept, weights = np.arange(width), following.weights.astype(float)
    mean_sums = following.scores(means)
    while len(kept) > 1:
        unit = int(np.argmin((weights**2).sum(axis=1) / inverse.diagonal()))
        shares, others = inverse[:, unit] / inverse[unit, unit], np.arange(len(kept)) != unit
        weights = (weights - np.outer(shares, weights[unit]))[others]
        inverse = (inverse - np.outer(shares, inverse[unit]))[np.ix_(others, others)]
        kept = kept[others]
        refitted = Linear(weights.astype(np.float32), (mean_sums - means[kept] @ weights).astype(np.float32))
        yield Network((*before, Linear(own.weights[:, kept], own.bias[kept]), refitted, *after), network.activation)
