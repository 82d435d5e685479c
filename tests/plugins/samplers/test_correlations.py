import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier

import copista
from copista_plugins.samplers.correlations import LearnedCorrelations

SPACE = {name: {"type": "real", "min": -5, "max": 5, "mean": 0, "std": 1} for name in "abcdef"}


def blended(original, hypothesis):
    copy = copista.copy(original, SPACE, budget=3_000, seed=0, threads=1, hypothesis=hypothesis).model._copy
    rng = np.random.default_rng(0)
    before = rng.standard_normal((20_000, len(SPACE)), np.float32)
    LearnedCorrelations(copy).blend(after := before.copy(), rng)
    return before, after


@pytest.fixture(scope="module")
def network():
    """Fitted to rows in which a follows d, and b runs against f."""
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(600, 6))
    rows[:, 3], rows[:, 5] = rows[:, 0], -rows[:, 1]
    model = MLPClassifier((30,), alpha=0.1, solver="lbfgs", max_iter=2000, random_state=0)
    model.fit(rows, rows[:, 0] * rows[:, 1] + rows[:, 2] * rows[:, 4] > 0)
    return lambda some: model.predict(some.to_numpy())


@pytest.mark.parametrize("hypothesis", ["relu-net", "rbf-net"])
def test_a_copy_of_a_network_shows_how_the_unseen_rows_vary_together(network, hypothesis):
    _, scores = blended(network, hypothesis)
    correlations = np.corrcoef(scores.T)
    assert correlations[0, 3] > 0.15
    assert correlations[1, 5] < -0.15
    assert abs(correlations[0, 2]) < 0.1
    assert scores.std(axis=0) == pytest.approx(1, abs=0.03)


def test_trees_leave_the_scores_alone(network):
    assert np.array_equal(*blended(network, "boosted"))


def test_the_default_sampler_follows_them(network, recorded):
    def correlation(sampler):
        original = recorded(network)
        copista.copy(original, SPACE, budget=3_000, seed=0, threads=1, hypothesis="relu-net", sampler=sampler)
        return original.rows.b.corr(original.rows.f)

    assert correlation("adaptive") < correlation("uncertainty") - 0.15
