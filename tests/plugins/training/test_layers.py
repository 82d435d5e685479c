from functools import partial

import numpy as np
import pytest

from copista.forms import Network
from copista_plugins.training.layers import Dense, ProjectedDense, RadialBasis


def projected(matrix):
    layer = ProjectedDense(matrix)
    layer.projection += np.random.default_rng(1).normal(size=layer.projection.shape)
    return layer


ACTIVATIONS = ["relu", "selu", "silu", "tanh"]
LAYERS = {
    **{name: partial(Dense, activation=name) for name in ACTIVATIONS},
    "radial basis": lambda matrix: RadialBasis(matrix[:-1].T, 0.2),
    "projection": projected,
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


def test_a_projection_moves_down_the_slope_of_the_loss():
    rng = np.random.default_rng(0)
    layer, inputs, slopes = projected(rng.normal(size=(4, 5))), rng.normal(size=(20, 3)), rng.normal(size=(20, 5))
    before = np.vdot(outputs := layer.forward(inputs), slopes)
    layer.step(0 * layer.gradient(inputs, outputs, slopes.copy(), 0), 0.01)
    assert np.vdot(layer.forward(inputs), slopes) < before - 0.01
    assert np.maximum(layer.plain().scores(inputs), 0) == pytest.approx(layer.forward(inputs))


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
