from functools import partial

import numpy as np
import pytest

from copista.forms import Network
from copista_plugins.training.layers import Dense, InputProjection, RadialBasis

ACTIVATIONS = ["relu", "selu", "silu", "tanh"]
LAYERS = {
    **{name: partial(Dense, activation=name) for name in ACTIVATIONS},
    "radial basis": lambda matrix: RadialBasis(matrix[:-1].T, 0.2),
    "projection": lambda matrix: InputProjection(3),
}


@pytest.mark.parametrize("make", LAYERS.values(), ids=LAYERS)
def test_a_gradient_is_the_slope_of_the_loss(make):
    rng = np.random.default_rng(0)
    layer, inputs = make(rng.normal(size=(4, 5))), rng.normal(size=(20, 3))
    slopes = rng.normal(size=layer.forward(inputs).shape)
    layer.matrix = layer.matrix.astype(float)
    gradient = layer.gradient(inputs, layer.forward(inputs), slopes.copy(), 0)
    before, step = np.vdot(layer.forward(inputs), slopes), 1e-6 * rng.normal(size=gradient.shape)
    layer.matrix += step
    assert np.vdot(layer.forward(inputs), slopes) - before == pytest.approx(np.vdot(gradient, step), rel=1e-3)


def test_a_projection_folds_into_the_next_layer():
    rng = np.random.default_rng(0)
    projection, dense, inputs = (
        InputProjection(3),
        Dense(rng.normal(size=(4, 5)), activation=None),
        rng.normal(size=(20, 3)),
    )
    projection.matrix += rng.normal(size=(3, 3))
    assert projection.folded_into(dense.plain()).scores(inputs) == pytest.approx(
        dense.forward(projection.forward(inputs)), abs=1e-4
    )


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_layers_compute_what_their_plain_network_does(activation):
    rng = np.random.default_rng(0)
    hidden, last = (
        Dense(rng.normal(size=(4, 5)), activation=activation),
        Dense(rng.normal(size=(6, 2)), activation=None),
    )
    inputs = rng.normal(size=(20, 3))
    network = Network((hidden.plain(), last.plain()), activation)
    assert network.scores(inputs) == pytest.approx(last.forward(hidden.forward(inputs)))
