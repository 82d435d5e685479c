import numpy as np
import pytest

from copista_plugins.hypotheses.layers import Bumps, Dense, Mixer

LAYERS = {"dense": Dense, "bumps": lambda matrix: Bumps(matrix[:-1].T, 0.2), "mixer": lambda matrix: Mixer(3)}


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


def test_a_mixer_folds_into_the_next_layer():
    rng = np.random.default_rng(0)
    mixer, dense, inputs = Mixer(3), Dense(rng.normal(size=(4, 5)), relu=False), rng.normal(size=(20, 3))
    mixer.matrix += rng.normal(size=(3, 3))
    assert mixer.folded_into(dense.plain()).scores(inputs) == pytest.approx(
        dense.forward(mixer.forward(inputs)), abs=1e-4
    )
