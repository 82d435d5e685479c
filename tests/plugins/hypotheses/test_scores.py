"""The families, and the race among them, when they learn from the original's scores."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.isotonic import IsotonicRegression
from sklearn.svm import SVC

import copista
from copista.forms import Linear, Network
from copista_plugins.hypotheses import score_nets

CUBE = copista.Space.from_dict({name: {"type": "real", "min": -1, "max": 1} for name in "abcd"})


def copy(function, space, budget=600, rule=None, **settings):
    oracle = {"name": "python", "model": function, **(rule or {})}
    settings = {"loop": {"name": "alternating", "rounds": 4}, "seed": 0, **settings}
    return copista.copy(oracle, space, budget=budget, threads=1, learn_from="scores", **settings)


def relative_error(model, function, rows):
    """The mean absolute error, as a share of a constant's."""
    theirs = np.asarray(function(rows))
    return np.abs(model.predict_scores(rows) - theirs).mean() / np.abs(theirs - theirs.mean(axis=0)).mean()


def linear(rows):
    """Of a column of every type."""
    total = rows.income.fillna(2e4) / 3e4 - rows.age / 40 + (rows.job == "cook") - 0.4 * rows.job.isna()
    total += rows.arrears.where(rows.arrears != 999, -3) / 6 + 0.5 * rows.owner
    return (total + (rows.since - pd.Timestamp("2022-01-01")).dt.days / 1000 - 2).to_numpy(float)


def curved(rows):
    return (np.sin(2 * rows.a) + rows.b * rows.c + (rows.d > 0.2)).to_numpy()


def three_classes(rows):
    return softmax(np.column_stack([curved(rows), 2 * rows.b, -rows.a]), axis=1)


EXACT = {
    "a number": lambda rows: 600 + 40 * linear(rows),
    "a probability": lambda rows: expit(linear(rows)),
    "two probabilities": lambda rows: softmax(np.outer(linear(rows), [0, 1]), axis=1),
    "three probabilities": lambda rows: softmax(np.column_stack([linear(rows), rows.age / 50, rows.owner]), axis=1),
    "a linear share": lambda rows: 0.3 + linear(rows) / 30,
}


@pytest.mark.parametrize("original", EXACT.values(), ids=EXACT)
def test_a_linear_original_is_solved_in_few_queries(loans, fresh, original):
    result = copy(original, loans, budget=50, rule={"argmax": True} if original(fresh(loans, 2)).ndim > 1 else None)
    assert result.details["family"] == "logistic"
    assert result.model.predict_scores(fresh(loans)) == pytest.approx(original(fresh(loans)), rel=1e-4, abs=1e-5)


def test_a_rare_level_gets_its_own_weight(fresh):
    shops = {"type": "categorical", "levels": list("pqr"), "weights": [5000, 5000, 1]}
    space = copista.Space.from_dict({"shop": shops, "x": {"type": "real", "min": 0, "max": 1, "missing": 1e-4}})

    def original(rows):
        return 10 * rows.x.fillna(3) + 5 * (rows.shop == "r")

    rows = pd.DataFrame({"shop": ["r", "p"], "x": [0.5, np.nan]})
    assert copy(original, space, budget=80).model.predict_scores(rows) == pytest.approx([10, 30], rel=1e-4)


def staircase(raw):
    rng = np.random.default_rng(0)
    known = rng.normal(0, 1.5, 2000)
    calibration = IsotonicRegression(out_of_bounds="clip").fit(known, rng.random(2000) < expit(known))
    return calibration.predict(raw)


AS_THEY_COME = {
    "two decimals": (lambda raw: expit(3 * raw).round(2), 0.003),
    "whole points, clipped": (lambda raw: np.clip(600 + 80 * raw, 560, 700).round(), 0.003),
    "a price": (lambda raw: 90 * np.exp(raw / 3), 0.001),
    "a smooth calibration": (lambda raw: expit(raw) ** 3, 0.005),
    "an isotonic calibration": (staircase, 0.04),
}


@pytest.mark.parametrize(("shape", "most"), AS_THEY_COME.values(), ids=AS_THEY_COME)
def test_a_linear_original_is_found_behind_the_shape_of_its_scores(loans, fresh, shape, most):
    def original(rows):
        return shape(linear(rows))

    model = copy(original, loans, budget=800, hypothesis="logistic").model
    assert relative_error(model, original, fresh(loans)) < most


def test_rounded_probabilities_of_many_classes_are_solved(fresh):
    def original(rows):
        return softmax(4 * rows.to_numpy(), axis=1).round(2)

    model = copy(original, CUBE, rule={"argmax": True}, hypothesis="logistic").model
    assert relative_error(model, original, fresh(CUBE)) < 0.003


FAMILIES = [
    ({"name": "tree"}, 0.5),
    ({"name": "forest", "trees": 10}, 0.35),
    ({"name": "boosted", "rounds": 200}, 0.2),
    ({"name": "gp-trees", "points": 3}, 0.15),
    ({"name": "relu-net", "width": 160, "second": 16, "effort": 0.5}, 0.2),
    ({"name": "rbf-net", "width": 32}, 0.25),
]


@pytest.mark.parametrize(("family", "most"), FAMILIES, ids=[family["name"] for family, _ in FAMILIES])
@pytest.mark.parametrize("original", [curved, three_classes])
def test_a_family_fits_scores_and_saves(fresh, tmp_path, family, most, original):
    rule = {"argmax": True} if original is three_classes else None
    model, rows = copy(original, CUBE, rule=rule, hypothesis=family, loop="single-pass").model, fresh(CUBE, 1000)
    assert relative_error(model, original, rows) < most
    model.save(tmp_path / "m.copista")
    assert np.array_equal(copista.load(tmp_path / "m.copista").predict_scores(rows), model.predict_scores(rows))


@pytest.mark.parametrize("family", ["auto", *(family for family, _ in FAMILIES)], ids=str)
def test_a_constant_score_is_copied(fresh, family):
    with pytest.warns(copista.CopistaWarning, match="ONE SCORE ONLY"):
        model = copy(lambda rows: np.full(len(rows), 7.5), CUBE, budget=40, hypothesis=family).model
    assert model.predict_scores(fresh(CUBE, 50)) == pytest.approx(7.5, abs=0.05)


def bumps(rows):
    return np.exp(-((rows - 0.4) ** 2).sum(axis=1)) - np.exp(-((rows + np.array([0.5, 0, -0.3, 0.2])) ** 2).sum(axis=1))


def steps(rows):
    return 2.1 * (rows.a > 0.3) * (rows.b < 0.1) + 1.3 * (rows.c < -0.5) + 0.7 * (rows.d > 0)


@pytest.mark.parametrize(
    ("original", "loop", "families"),
    [(bumps, {"name": "alternating", "rounds": 3}, {"rbf-net"}), (steps, "single-pass", {"boosted", "gp-trees"})],
)
def test_the_race_finds_the_originals_own_family(fresh, original, loop, families):
    result = copy(original, CUBE, budget=400, loop=loop)
    assert result.details["family"] in families
    assert relative_error(result.model, original, fresh(CUBE)) < 0.06


def test_a_network_with_more_weights_than_answers_is_copied_closer_with_the_process(fresh, monkeypatch):
    space = copista.Space.from_dict({f"x{at}": {"type": "real", "min": -1, "max": 1} for at in range(12)})
    rng = np.random.default_rng(0)
    first, last = rng.normal(size=(12, 100)), rng.normal(size=100)

    def network(rows):
        return np.maximum(rows.to_numpy() @ first, 0) @ last

    def error():
        loop = {"name": "alternating", "rounds": 1, "first": 0.94, "validation": 0.06}
        settings = {"loop": loop, "hypothesis": {"name": "relu-net", "width": 64}}
        models = [copy(network, space, 400, seed=seed, **settings).model for seed in range(4)]
        return np.mean([relative_error(model, network, fresh(space)) for model in models])

    with_process = error()
    monkeypatch.setattr(score_nets, "_MOST_FOR_PROCESS", 0)
    assert with_process < 0.95 * error()


def test_the_votes_of_a_support_vector_machine_are_counted(fresh):
    rows = fresh(CUBE, 1200)
    machine = SVC().fit(rows[:200], np.digitize(curved(rows[:200]), [-0.3, 0.4, 1.1]))
    model = copy(
        machine.decision_function, CUBE, 800, {"argmax": True}, hypothesis={"name": "rbf-net", "width": 48}
    ).model
    errors = np.abs(model.predict_scores(rows) - machine.decision_function(rows)).max(axis=1)
    assert np.mean(errors < 0.05) > 0.85


def test_boosted_trees_keep_a_score_monotone(fresh):
    rows = fresh(CUBE, 500)

    def changes(**settings):
        model = copy(curved, CUBE, hypothesis={"name": "boosted", "rounds": 30, **settings}, loop="single-pass").model
        return model.predict_scores(rows.assign(b=(rows.b + 1) / 2)) - model.predict_scores(rows)

    assert changes().min() < -0.1
    assert changes(monotone={"b": "increasing"}).min() > -1e-6
    assert changes(monotone={"b": "increasing"}).max() > 0.1


def test_a_space_that_is_listed_whole_is_copied_exactly():
    digits = copista.Space.from_dict({name: {"type": "integer", "min": 0, "max": 9} for name in "ab"})
    rows = pd.DataFrame(np.ndindex(10, 10), columns=["a", "b"])
    model = copy(lambda rows: np.sin(rows.a * rows.b), digits, budget=200).model
    assert model.predict_scores(rows) == pytest.approx(np.sin(rows.a * rows.b), abs=1e-5)


@pytest.mark.parametrize(("family", "most"), [("logistic", 1e-4), ({"name": "boosted", "rounds": 40}, 0.3)], ids=str)
def test_a_column_of_many_levels(fresh, family, most):
    shops = {"type": "categorical", "levels": list(range(300))}
    space = copista.Space.from_dict({"shop": shops, "x": {"type": "real", "min": 0, "max": 1}})

    def original(rows):
        return rows.shop.astype(int) % 7 + 3 * rows.x

    assert relative_error(copy(original, space, 1500, hypothesis=family).model, original, fresh(space, 500)) < most


@pytest.mark.parametrize("size", [1, 2, 6])
def test_a_log_of_very_few_rows_gives_a_copy(fresh, size):
    rows = fresh(CUBE, size)
    with warnings.catch_warnings(action="ignore", category=copista.CopistaWarning):
        result = copista.copy(None, CUBE, budget=0, seed=0, rows=rows, answers=curved(rows), learn_from="scores")
    assert np.abs(result.model.predict_scores(rows) - curved(rows)).max() <= np.ptp(curved(rows)) + 1e-6


@pytest.mark.parametrize("unit", [2.0**-66, 2.0**66])
@pytest.mark.parametrize(
    "family", [{"name": "boosted", "rounds": 20}, "tree", {"name": "rbf-net", "width": 8}], ids=str
)
def test_the_unit_of_the_scores_does_not_matter(fresh, family, unit):
    def error(original):
        model = copy(original, CUBE, budget=200, hypothesis=family, loop="single-pass").model
        return relative_error(model, original, fresh(CUBE, 300))

    assert error(lambda rows: unit * curved(rows)) == pytest.approx(error(curved), rel=0.1)


@pytest.mark.parametrize("activation", ["relu", "tanh", "selu"])
def test_a_small_network_comes_back_at_about_its_own_size(activation):
    rng = np.random.default_rng(0)
    layers = Linear(rng.normal(0, 1.2, (4, 6)), rng.normal(0, 0.5, 6)), Linear(rng.normal(size=(6, 1)), np.zeros(1))
    network = Network(layers, activation)
    space = copista.Space.from_dict({name: {"type": "real", "min": -1, "max": 1} for name in "abcd"})
    settings = {"budget": 8_000, "seed": 0, "threads": 1, "loop": {"name": "alternating", "rounds": 2}}
    model = copista.copy(
        lambda rows: network.scores(rows.to_numpy())[:, 0], space, learn_from="scores", **settings
    ).model
    points = space.draw(2_000, rng)
    wanted = network.scores(points)[:, 0]
    assert np.abs(model.predict(space.decode(points)) - wanted).mean() < 0.01 * wanted.std()
    assert model.fitted.form.kind == "network"
    assert model.size < 6 * network.size
