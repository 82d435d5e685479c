"""The side network: a narrow network beside a copy's own, which gives the scores of the classes that were added.

The two share no weight, so learning a class cannot disturb the choice among the old ones. They are stored as one
network, in which the side network has the last units of each layer.
"""

import attrs
import numpy as np
from scipy.linalg import block_diag

from copista.forms import Linear, Network

WIDTH = 16  # saved copies count on it


def split(whole: Network, classes: int) -> tuple[Network, Network | None]:
    """The copy's own network, and the side network for its last `classes` classes."""
    if not classes:
        return whole, None
    main, side = [], []
    for at, layer in enumerate(whole.layers):
        units = classes if at == len(whole.layers) - 1 else WIDTH
        first, second = (layer.weights[:-WIDTH], layer.weights[-WIDTH:]) if at else (layer.weights, layer.weights)
        main.append(Linear(first[:, :-units], layer.bias[:-units]))
        side.append(Linear(second[:, -units:], layer.bias[-units:]))
    return attrs.evolve(whole, layers=tuple(main)), attrs.evolve(whole, layers=tuple(side))


def joined(main: Network, side: Network) -> Network:
    """The one network that `split` takes apart."""
    layers = []
    for at, (first, second) in enumerate(zip(main.layers, side.layers, strict=True)):
        weights = block_diag(first.weights, second.weights) if at else np.hstack([first.weights, second.weights])
        layers.append(Linear(weights.astype(np.float32), np.append(first.bias, second.bias).astype(np.float32)))
    return attrs.evolve(main, layers=tuple(layers))


def extended(side: Network | None, main: Network, classes: int, rng: np.random.Generator) -> Network:
    """The side network, with an output for each of `classes`. A new output starts so low that it wins no row."""
    if side is None:
        inputs = len(main.layers[0].weights)
        # The later layers start by passing their input on, so that it learns as a shallow network does.
        hidden = [rng.normal(0, 0.3 * inputs**-0.5, (inputs, WIDTH)), *[np.eye(WIDTH)] * len(main.layers)]
        layers = [Linear(weights, np.zeros(WIDTH)) for weights in hidden[: len(main.layers) - 1]]
        side = attrs.evolve(main, layers=(*layers, Linear(np.zeros((WIDTH if layers else inputs, 0)), np.zeros(0))))
    output = side.layers[-1]
    new = (0, classes - len(output.bias))
    output = Linear(np.pad(output.weights, ((0, 0), new)), np.pad(output.bias, new, constant_values=-2))
    return attrs.evolve(side, layers=(*side.layers[:-1], output))
