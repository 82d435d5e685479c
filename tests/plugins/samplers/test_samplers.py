import numpy as np
import pytest

import copista
from copista._registry.plugins import records

ROUNDS = {"name": "alternating", "rounds": 4}
SEEKERS = ["adaptive", "boundary", "bayesian", "jacobian", "uncertainty", "disagreement"]
SETTINGS = {"mixture": {"parts": ["uniform", "boundary"]}}
SVM = {"name": "rbf-svm", "c": 1e3}


def sent(quick, recorded, original, space, **settings):
    original = recorded(original)
    return quick(original, space, **settings), original.rows


@pytest.mark.parametrize("name", [record.name for record in records("sampler")])
def test_every_sampler_is_seeded_and_spends_its_budget_on_mixed_types(quick, recorded, lender, loans, name):
    settings = {"sampler": {"name": name, **SETTINGS.get(name, {})}, "loop": ROUNDS, "budget": 1_000}
    settings["rows"] = loans.decode(loans.draw(60, np.random.default_rng(0)))
    (result, rows), (_, again) = (sent(quick, recorded, lender, loans, **settings) for _ in range(2))
    assert rows.equals(again)
    assert result.queries > 980
    assert result.fidelity.error < result.fidelity.constant_error * 0.6


@pytest.mark.filterwarnings("ignore:THE ORIGINAL GAVE ONE")
@pytest.mark.parametrize("name", [*SEEKERS, "balanced"])
def test_a_class_that_cannot_be_found_ends_the_search(quick, square, name):
    assert quick(lambda rows: [0] * len(rows), square, sampler=name, loop=ROUNDS, budget=300).queries == 300


@pytest.mark.parametrize(("name", "mean", "std"), [("uniform", 50, 28.9), ("normal", 20.6, 9.4), ("reference", 20, 10)])
def test_plain_samplers_have_their_moments(quick, recorded, name, mean, std):
    space = {name: {"type": "real", "min": 0, "max": 100, "mean": 20, "std": 10} for name in "xy"}
    _, rows = sent(quick, recorded, lambda rows: rows.x > 20, space, sampler=name, budget=20_000)
    assert (rows.x[:18_000].mean(), rows.x[:18_000].std()) == pytest.approx((mean, std), rel=0.025)


def test_balanced_recovers_a_class_with_a_hundredth_of_the_volume(quick, recorded, square, fresh):
    def island(rows):
        return (rows.x - 0.4) ** 2 + (rows.y + 0.3) ** 2 < 0.04 / np.pi

    test = fresh(square, 100_000)
    plain, _ = sent(quick, recorded, island, square, sampler="uniform")
    balanced, rows = sent(quick, recorded, island, square, sampler={"name": "balanced", "base": "uniform"})
    assert island(rows).mean() > 0.35
    assert balanced.model.predict(test)[island(test)].mean() > 0.93
    errors = [np.mean(result.model.predict(test) != island(test)) for result in (plain, balanced)]
    assert errors[1] < errors[0] / 2


@pytest.mark.parametrize("name", SEEKERS)
def test_seekers_gather_at_the_boundary_and_beat_uniform_points(quick, recorded, disc, square, fresh, name):
    test = fresh(square, 40_000)
    errors, near = {}, {}
    for sampler in ("uniform", name):
        result, rows = sent(quick, recorded, disc, square, sampler=sampler, loop=ROUNDS, hypothesis=SVM)
        errors[sampler] = np.mean(result.model.predict(test) != disc(test))
        near[sampler] = np.mean(np.abs(np.hypot(rows.x, rows.y) - 0.5**0.5) < 0.05)
    assert near[name] > 2.2 * near["uniform"]
    assert errors[name] < 0.7 * errors["uniform"]


@pytest.mark.parametrize("name", ["boundary", "bayesian", "disagreement"])
def test_some_seekers_need_no_copy(quick, recorded, disc, square, name):
    _, rows = sent(quick, recorded, disc, square, sampler=name)
    assert np.mean(np.abs(np.hypot(rows.x, rows.y) - 0.5**0.5) < 0.05) > 0.25


def test_a_mixture_keeps_its_weights(quick, recorded):
    space = copista.Space.from_dict({"x": {"type": "real", "min": 0, "max": 1000, "mean": 1, "std": 0.1}})
    sampler = {"name": "mixture", "parts": ["normal", "uniform"], "weights": [3, 1]}
    _, rows = sent(quick, recorded, lambda rows: rows.x > 1, space, sampler=sampler)
    assert np.mean(rows.x[:1_780] > 3) == pytest.approx(0.25, abs=0.01)


def test_the_balanced_objective_finds_and_keeps_a_class_of_one_row_in_a_thousand(recorded, fresh):
    space = copista.Space.from_dict({name: {"type": "real", "min": 0, "max": 1} for name in "abcdef"})

    def fraud(rows):
        return (rows.a > 0.9) & (rows.b < 0.1) & (rows.c > 0.9)

    original, rows = recorded(fraud), fresh(space, 100_000)
    result = copista.copy(original, space, budget=4_000, seed=0, objective="balanced", hypothesis="boosted", threads=1)
    assert fraud(original.rows).mean() > 30 * fraud(rows).mean()
    assert np.sum(result.model.predict(rows) != fraud(rows)) < 0.15 * fraud(rows).sum()


def test_the_autoencoder_keeps_to_the_rows_manifold(quick, recorded):
    names, rng = list("abcdefgh"), np.random.default_rng(0)
    space = copista.Space.from_dict(
        {name: {"type": "real", "min": -4, "max": 4, "mean": 0, "std": 1} for name in names}
    )
    basis = np.linalg.qr(rng.normal(size=(8, 2)))[0]
    rows = space.decode(1.5 * rng.normal(size=(100, 2)) @ basis.T)

    def distance(sampler):
        points = sent(quick, recorded, lambda some: some.a > 0, space, sampler=sampler, rows=rows)[1].to_numpy()
        return np.median(np.linalg.norm(points - points @ basis @ basis.T, axis=1))

    assert distance("autoencoder") < distance("normal") / 4
