"""The fast paths give the labels of the plain arrays, also at thresholds and near ties."""

import attrs
import numpy as np
import pytest
import xgboost

import copista
from copista.forms import Cutoffs, Encoder, Fitted, FittedRegressor, Link, Scaled, Trees
from copista_plugins.hypotheses.booster import Booster
from copista_plugins.serving import compiled
from copista_plugins.serving.leaf_masks import LeafMasks

TINY, LARGEST = float(np.finfo(np.float32).tiny), float(np.finfo(np.float32).max)
THRESHOLDS = np.array([0, -TINY, 0.1, -0.5, 1e-45, 2**24, LARGEST, np.inf], dtype=np.float32)
SPACE = copista.Space.from_dict({name: {"type": "real", "min": -1e39, "max": 1e39, "missing": 0.1} for name in "xyz"})


def ensemble(rng, outputs, count=100):
    """Trees of depth 2. Leaves of unlike sizes make float32 sums lose what decides many rows."""

    def tree():
        return Trees(
            feature=rng.integers(3, size=7),
            threshold=rng.choice(THRESHOLDS, 7),
            left=np.array([1, 3, 5, -1, -1, -1, -1]),
            right=np.array([2, 4, 6, -1, -1, -1, -1]),
            missing_left=rng.random(7) < 0.5,
            values=rng.normal(0, 1e-3, (7, 1)).astype(np.float32),
            roots=np.zeros(1, int),
            outputs=rng.choice(outputs, 1),
            bias=np.zeros(max(outputs) + 1),
            link="softmax",
        )

    first = tree()
    up, down = (attrs.evolve(first, values=np.full((7, 1), size, np.float32)) for size in (16, -16))
    return Trees.joined([up, *(tree() for _ in range(count)), down])


@pytest.mark.parametrize(
    ("outputs", "scores"),
    [
        ([1], None),
        ([0, 1, 2], None),
        ([0], {"link": Link("logistic", complement=True), "cutoffs": Cutoffs()}),
        ([0], {"link": Link(step=0.001), "cutoffs": Cutoffs((-0.01, 0.0))}),
        ([0, 1, 2], {"link": Link("softmax"), "cutoffs": Cutoffs()}),
    ],
)
@pytest.mark.parametrize("threads", [1, 2])
def test_every_label_stays_the_same(monkeypatch, outputs, scores, threads):
    monkeypatch.setattr(compiled, "_WORTH_TABLES", 0)
    monkeypatch.setattr(compiled, "_WORTH_COMPILING", 0)
    monkeypatch.setattr(compiled, "allowed_threads", lambda: threads)
    rng = np.random.default_rng(0)
    parts = Encoder(tuple(Scaled(at, keep_missing=True) for at in range(3))), ensemble(rng, outputs)
    copy = FittedRegressor(*parts, **scores) if scores else Fitted(*parts)
    near = THRESHOLDS[:-2]
    values = np.concatenate([near, np.nextafter(near, 1e9), np.nextafter(near, -1e9), [np.nan, 1e39, -1e39]])
    points = rng.choice(values, (3_000, 3))
    model = copista.Model(space=SPACE, copy=copy, labels=(0, 1, 2), fidelity=None, real_fidelity=None, provenance={})

    assert np.array_equal(model.predict(points), copy.predict(points))
    features = copy.encoder.encode(points)
    ours = (compiled._MASKS if threads == 1 else compiled._COMPILED)[copy.form]
    assert 0 < np.abs(ours.outputs(features) - copy.form.scores(features)).max() <= ours.error


@pytest.mark.parametrize("leaves", [1, 2, 32, 33])
def test_tables_hold_trees_of_any_shape_up_to_32_leaves(leaves):
    rng = np.random.default_rng(0)
    features = rng.integers(9, size=(2_000, 4)).astype(np.float32)
    features[rng.random(features.shape) < 0.1] = np.nan
    settings = {"max_leaves": leaves, "max_depth": 0, "grow_policy": "lossguide", "nthread": 1}
    matrix = xgboost.DMatrix(features, rng.normal(size=2_000), nthread=1)
    trees = Booster(Encoder(()), xgboost.train(settings, matrix, 70)).finished().form
    masks = LeafMasks.of(trees)
    assert (masks is None) == (leaves in (1, 33))
    assert masks is None or masks.outputs(features) == pytest.approx(trees.scores(features), abs=masks.error)
