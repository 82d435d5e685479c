"""The annex: a narrow network beside a copy's own, which gives the scores of the classes that were added.

The two share no weight, so learning a class cannot disturb the choice among the old ones. They are kept as one
network, in which the annex has the last units of each layer.
"""

import attrs
import numpy as np
from scipy.linalg import block_diag

from copista.forms import Linear, Network

WIDTH = 16  # saved copies count on it


def split(whole: Network, classes: int) -> tuple[Network, Network | None]:
    """The copy's own network, and the annex for its last `classes` classes."""
    if not classes:
        return whole, None
    own, annexed = [], []
    for at, layer in enumerate(whole.layers):
        units = classes if at == len(whole.layers) - 1 else WIDTH
        first, second = (layer.weights[:-WIDTH], layer.weights[-WIDTH:]) if at else (layer.weights, layer.weights)
        own.append(Linear(first[:, :-units], layer.bias[:-units]))
        annexed.append(Linear(second[:, -units:], layer.bias[-units:]))
    return attrs.evolve(whole, layers=tuple(own)), attrs.evolve(whole, layers=tuple(annexed))


def joined(own: Network, annex: Network) -> Network:
    layers = []
    for at, (first, second) in enumerate(zip(own.layers, annex.layers, strict=True)):
        weights = block_diag(first.weights, second.weights) if at else np.hstack([first.weights, second.weights])
        layers.append(Linear(weights.astype(np.float32), np.append(first.bias, second.bias).astype(np.float32)))
    return attrs.evolve(own, layers=tuple(layers))


def grown(annex: Network | None, own: Network, classes: int, rng: np.random.Generator) -> Network:
    """With a score for each of `classes`. A new one starts under the others, and takes no row until it has learned."""
    if annex is None:
        inputs = len(own.layers[0].weights)
        # The later layers start by passing their input on, so that it learns as a shallow network does.
        hidden = [rng.normal(0, 0.3 * inputs**-0.5, (inputs, WIDTH)), *[np.eye(WIDTH)] * len(own.layers)]
        layers = [Linear(weights, np.zeros(WIDTH)) for weights in hidden[: len(own.layers) - 1]]
        annex = attrs.evolve(own, layers=(*layers, Linear(np.zeros((WIDTH if layers else inputs, 0)), np.zeros(0))))
    output = annex.layers[-1]
    new = (0, classes - len(output.bias))
    output = Linear(np.pad(output.weights, ((0, 0), new)), np.pad(output.bias, new, constant_values=-2))
    return attrs.evolve(annex, layers=(*annex.layers[:-1], output))
