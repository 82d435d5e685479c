import numpy as np

from copista_plugins.training.optimisers import Soap


def test_a_step_stays_small_when_the_eigenvectors_change():
    gradients = [np.diag(np.arange(1.0, 7))] * 10 + [np.random.default_rng(5).normal(size=(6, 6))]
    optimiser = Soap((6, 6))
    assert max(np.abs(optimiser.direction(one.astype(np.float32))).max() for one in gradients) < 3
