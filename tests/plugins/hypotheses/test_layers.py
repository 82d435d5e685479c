import numpy as np
import pytest

from copista_plugins.hypotheses.layers import Bumps, Dense


@pytest.mark.parametrize("make", [Dense, lambda matrix: Bumps(matrix[:-1].T, 0.2)], ids=["dense", "bumps"])
def test_a_gradient_is_the_slope_of_the_loss(make):
    rng = np.random.default_rng(0)
    layer, inputs, slopes = make(rng.normal(size=(4, 5))), rng.normal(size=(20, 3)), rng.normal(size=(20, 5))
    layer.matrix = layer.matrix.astype(float)
    gradient = layer.gradient(inputs, layer.forward(inputs), slopes.copy(), 0)
    before, step = np.vdot(layer.forward(inputs), slopes), 1e-6 * rng.normal(size=gradient.shape)
    layer.matrix += step
    assert np.vdot(layer.forward(inputs), slopes) - before == pytest.approx(np.vdot(gradient, step), rel=1e-3)
