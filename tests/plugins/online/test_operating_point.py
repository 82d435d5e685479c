import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

import copista

FAMILIES = [
    "logistic",
    {"name": "mlp", "epochs": 5, "layers": [16]},
    "rbf-svm",
    {"name": "forest", "trees": 30},
    GaussianNB(),
]


def strict(rows):
    return np.where(rows.x + rows.y / 2 > 0.5, "bad", "good")


def observed(square, size):
    """Truly bad rows lie further than the original thinks, and the truth is noisy."""
    rng = np.random.default_rng(0)
    rows = square.decode(square.draw(size, rng))
    return rows, np.where(rows.x + rows.y / 2 + rng.normal(0, 0.15, len(rows)) > 0.42, "bad", "good")


@pytest.fixture
def outcomes(square):
    return observed(square, 4_000)


def recalls(model, rows, truth):
    return {label: np.mean(model.predict(rows)[truth == label] == label) for label in model.classes_}


@pytest.mark.parametrize("hypothesis", FAMILIES, ids=str)
def test_a_target_recall_is_just_met(quick, square, outcomes, hypothesis):
    model = quick(strict, square, hypothesis=hypothesis, budget=600).model
    assert recalls(model, *outcomes)["bad"] < 0.85
    said = model.set_operating_point(*outcomes, recall={"bad": 0.85})
    assert {label: score.value for label, score in said.items()} == recalls(model, *outcomes)
    assert 0.85 <= said["bad"].value < 0.89
    assert np.array_equal(model.classes_[model.predict_proba(outcomes[0]).argmax(axis=1)], model.predict(outcomes[0]))


def test_equal_recall_holds_on_other_rows_and_after_saving(quick, square, tmp_path):
    result, (rows, truth) = quick(strict, square, hypothesis="logistic"), observed(square, 20_000)
    result.model.set_operating_point(rows[:10_000], truth[:10_000], recall="equal")
    result.model.save(tmp_path / "copy.copista")
    model = copista.load(tmp_path / "copy.copista")
    assert np.ptp(list(recalls(model, rows[10_000:], truth[10_000:]).values())) < 0.03
    assert (model.fidelity, model.real_fidelity) == (None, None)
    assert model.provenance["changes"] == [{"by": "operating point", "rows": 10_000}]
    assert "has been changed" in str(result)


def test_equal_recall_of_three_classes(quick, square, fresh):
    model = quick(lambda rows: np.digitize(rows.x, [-0.2, 0.2]), square, hypothesis="logistic").model
    rows = fresh(square)
    truth = np.digitize(rows.x + np.random.default_rng(0).normal(0, 0.2, len(rows)), [-0.2, 0.2])
    assert np.ptp(list(recalls(model, rows, truth).values())) > 0.15
    model.set_operating_point(rows, truth.astype(str), recall="equal")  # as a file would spell them
    assert np.ptp(list(recalls(model, rows, truth).values())) < 0.02


def test_costs_give_the_cheapest_cut_off(quick, square, outcomes):
    model, (rows, truth) = quick(strict, square, hypothesis="logistic").model, outcomes
    stakes, risk = np.where(truth == "bad", 5, 1), model.fitted.scores(square.encode(rows))[:, ::-1].astype(float)
    risk = np.diff(risk, axis=1)[:, 0] * (1 if model.labels[0] == "bad" else -1)
    cheapest = min(stakes @ ((risk > cut) != (truth == "bad")) for cut in risk)
    model.set_operating_point(rows, truth, costs={"bad": 5})
    assert stakes @ (model.predict(rows) != truth) == pytest.approx(cheapest, abs=2)


def test_a_full_tree_is_said_to_be_too_coarse(quick, square, outcomes):
    with pytest.warns(copista.CopistaWarning, match="too coarse"):
        quick(strict, square).model.set_operating_point(*outcomes, recall={"bad": 0.9})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "give either recall"),
        ({"recall": "equal", "costs": {"bad": 2}}, "give either recall"),
        ({"recall": 0.9}, 'must be "equal" or'),
        ({"recall": {"Bad": 0.9}}, "no class 'Bad'"),
        ({"recall": {"bad": 90}}, "at most 1"),
        ({"costs": {"bad": float("nan")}}, "must be above 0"),
        ({"recall": "equal", "labels": ["bad"] * 4_000}, "none of"),
        ({"recall": "equal", "labels": ["bad", "fine"] * 2_000}, "no class 'fine'"),
        ({"recall": "equal", "labels": ["bad"]}, "4,?000"),
    ],
)
def test_a_fault_leaves_the_copy_as_it_was(quick, square, outcomes, settings, message):
    model = quick(strict, square, budget=200).model
    with pytest.raises(copista.InputError, match=message):
        model.set_operating_point(outcomes[0], **{"labels": outcomes[1], **settings})
    assert model.fidelity
