import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier

import copista
from copista.plugin import Distribution, Reference
from copista_plugins.samplers.correlations import LearnedCorrelations

SPACE = {name: {"type": "real", "min": -5, "max": 5, "mean": 0, "std": 1} for name in "abcdef"}


def blended(original, hypothesis):
    copy = copista.copy(original, SPACE, budget=3_000, seed=0, threads=1, hypothesis=hypothesis).model.copy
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


class PlainNormal(Reference, Distribution):
    """A stranger's reference, which makes its points from normal scores."""

    description = "from a normal distribution"

    def __init__(self):
        self.pools = []

    def build(self, evidence):
        return self

    def normal_scores(self, size, rng):
        return rng.standard_normal((size, len(SPACE)))

    def points(self, scores):
        return np.clip(scores, -5, 5)

    def rough_points(self, scores):
        self.pools.append(len(scores))
        return self.points(scores)

    def draw(self, size, rng):
        return self.points(self.normal_scores(size, rng))


def test_the_default_sampler_works_on_the_normal_scores_of_any_reference_that_has_them(network):
    reference, loop = PlainNormal(), {"name": "alternating", "rounds": 2}
    copista.copy(network, SPACE, budget=300, seed=0, threads=1, hypothesis="logistic", reference=reference, loop=loop)
    assert sum(reference.pools) > 300
