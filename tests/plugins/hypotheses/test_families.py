import warnings

import numpy as np
import pytest
import xgboost
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import copista
from copista.forms import Encoder, Scaled
from copista_plugins.hypotheses.booster import Booster
from copista_plugins.hypotheses.cart import plain

FAMILIES = [
    {"name": "tree"},
    {"name": "logistic"},
    {"name": "forest", "trees": 10},
    {"name": "boosted", "rounds": 30},
    {"name": "mlp", "layers": [16, 16], "activation": "selu", "epochs": 15},
    {"name": "mlp", "layers": [32], "activation": "tanh", "loss": "squared", "epochs": 15},
    {"name": "rbf-svm"},
    {"name": "relu-net", "width": 32},
    {"name": "rbf-net", "width": 32},
]
each_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family["name"])


@each_family
@pytest.mark.parametrize("classes", [2, 3])
def test_a_family_copies_mixed_types_and_saves(quick, lender, loans, fresh, tmp_path, family, classes):
    def original(rows):
        return np.where((rows.age < 30) & (classes == 3), "refer", lender(rows))

    rows, model = fresh(loans), quick(original, loans, hypothesis=family).model
    assert np.mean(model.predict(rows) != original(rows)) < 0.13
    model.save(tmp_path / "m.copista")
    assert np.array_equal(copista.load(tmp_path / "m.copista").predict_proba(rows), model.predict_proba(rows))


@each_family
def test_a_family_has_a_ladder(quick, lender, loans, family):
    def original(rows):
        return (lender(rows) == "approve") != rows.owner

    capacity = {"name": "tolerance", "epsilon": 1}
    result = quick(original, loans, budget=400, hypothesis=family, capacity=capacity, reference="correlated")
    unconstrained, simplest = sorted(result.ladder, key=lambda rung: rung.capacity is not None)
    assert simplest.training_error > unconstrained.training_error


@pytest.mark.parametrize("family", ["tree", "logistic", {"name": "boosted", "rounds": 30}], ids=str)
def test_a_column_of_many_levels(quick, fresh, family):
    levels = {"type": "categorical", "levels": list(range(400))}
    space = copista.Space.from_dict({"shop": levels, "x": {"type": "real", "min": 0, "max": 1}})

    def original(rows):
        return rows.shop.astype(int) % 3 / 4 + rows.x > 0.75

    model, rows = quick(original, space, budget=20_000, hypothesis=family).model, fresh(space)
    assert np.mean(model.predict(rows) != original(rows)) < 0.08


@pytest.mark.parametrize("estimator", [ExtraTreesClassifier(10), LinearSVC()], ids=str)
def test_a_scikit_learn_object_is_cloned_and_seeded(lender, loans, estimator):
    first, again = (copista.copy(lender, loans, budget=1_000, seed=0, hypothesis=estimator) for _ in range(2))
    assert first.fidelity == again.fidelity
    assert first.fidelity.error < 0.2
    assert first.model.size > 0
    assert not hasattr(estimator, "classes_")


def at_thresholds(form, features, rng):
    """Rows with a feature at a threshold, or at the float32 on either side of it."""
    splits = rng.choice(np.flatnonzero((form.left >= 0) & (np.abs(form.threshold) < 1e30)), len(features))
    values, rows = form.threshold[splits], features.copy()
    rows[np.arange(len(rows)), form.feature[splits]] = np.nextafter(
        values, values + rng.integers(-1, 2, len(rows), "i1")
    )
    return rows


@pytest.mark.parametrize("seed", range(4))
def test_plain_trees_decide_as_their_libraries_do(seed):
    rng, classes = np.random.default_rng(seed), 2 + seed % 2
    features = np.where(rng.random((600, 3)) < 0.1, np.nan, rng.normal(size=(600, 3))).astype(np.float32)
    labels = rng.integers(classes, size=600)

    tree = DecisionTreeClassifier(random_state=0).fit(features, labels)
    form = plain(tree.tree_, tree.tree_.value[:, 0])
    rows = at_thresholds(form, features, rng)
    assert np.array_equal(form.scores(rows).argmax(axis=1), tree.predict(rows))

    model = xgboost.XGBClassifier(n_estimators=8, base_score=0.5 if classes == 2 else 0).fit(features, labels)
    booster = Booster(Encoder(tuple(Scaled(at, keep_missing=True) for at in range(3))), model.get_booster())
    rows = at_thresholds(booster.finished().form, features, rng).astype(float)
    assert booster.finished().scores(rows) == pytest.approx(booster.scores(rows), abs=1e-5)


@pytest.mark.parametrize(("way", "sign"), [("increasing", 1), ("decreasing", -1)])
def test_boosted_trees_keep_a_column_monotone(quick, disc, square, fresh, way, sign):
    rows = fresh(square)

    def changes(**settings):
        model = quick(disc, square, hypothesis={"name": "boosted", "rounds": 30, **settings}).model
        return sign * (model.predict_proba(rows.assign(x=(rows.x + 1) / 2)) - model.predict_proba(rows))[:, 1]

    assert changes().min() < -0.5
    assert changes(monotone={"x": way}).min() > -1e-6
    assert changes(monotone={"x": way}).max() > 0.3


def test_boosting_ends_once_it_has_nothing_to_learn(quick):
    space = {"x": {"type": "integer", "min": 0, "max": 9}, "y": {"type": "real", "min": 0, "max": 1}}

    def trees(**family):
        settings = {"budget": 5_000, "loop": {"name": "alternating", "rounds": 1}, "sampler": "reference"}
        result = quick(lambda rows: rows.x > 3, space, hypothesis={"name": "boosted", **family}, **settings)
        assert result.fidelity.error < 0.01
        return len(result.model.fitted.form.roots)

    assert trees() < 100 == trees(rounds=100)


@pytest.mark.parametrize(
    "settings",
    [{}, {"hypothesis": "forest"}, {"hypothesis": ExtraTreesClassifier(2)}, {"sampler": "disagreement"}],
    ids=str,
)
def test_scikit_learn_does_not_warn_of_many_classes(quick, square, settings):
    with warnings.catch_warnings(record=True, action="always") as caught:
        quick(lambda rows: (1000 * rows.x).astype(int), square, budget=100, **settings)
    assert [warning.message for warning in caught if warning.category is not copista.CopistaWarning] == []


def test_a_final_network_standardises_a_bare_range_by_all_of_its_points(quick, recorded):
    original = recorded(lambda rows: rows.a + rows.b + rows.c > 30)
    space = {name: {"type": "real", "min": 0, "max": 500} for name in "abc"}
    model = quick(original, space, budget=600, loop="alternating", hypothesis="relu-net").model
    assert model.fitted.encoder.blocks[0].scale == pytest.approx(original.rows.a[:-70].std(), rel=0.25)
    assert model.fitted.encoder.blocks[0].scale < 0.7 * original.rows.a[:60].std()
