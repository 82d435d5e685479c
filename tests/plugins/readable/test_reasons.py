"""Every copy has reasons. They are checked against Shapley values that can be worked out by hand."""

import attrs
import numpy as np
import pandas as pd
import pytest

import copista
from copista.forms import Cutoffs, Encoder, Fitted, FittedRegressor, Linear, Link, Network, Scaled
from copista.plugin import Copy
from copista_plugins.readable.build import Builder, Fork
from copista_plugins.readable.conditions import Condition
from copista_plugins.readable.text.api import top_reasons

SPACE = copista.Space.from_dict({name: {"type": "real", "min": 0, "max": 1} for name in "xyzw"})
ENCODER = Encoder(tuple(map(Scaled, range(4))))
ROW = {"x": 0.9, "y": 0.9, "z": 0.9, "w": 0.9}


def contributions(explanation):
    return {reason.column: reason.contribution for reason in explanation.reasons}


def test_an_ensemble(model_of):
    """8 [x > 0.5][y > 0.75] + 2 [z >= 0.5], against a constant 3."""
    low, high = np.zeros(2), np.array([0.0, 1.0])
    both = Fork(Condition(0, ">", 0.5), Fork(Condition(1, ">", 0.75), 8 * high, low), low)
    fitted = Builder(SPACE, 2).trees([both, Fork(Condition(2, ">=", 0.5), 2 * high, low)], np.array([3, 0]), "softmax")
    model = model_of(fitted, SPACE, ("no", "yes"))
    explanation = model.explain(ROW)
    assert not model.readable
    assert explanation.label == "yes"
    assert list(contributions(explanation)) == ["y", "x", "z"]
    assert contributions(explanation) == pytest.approx({"y": 4.5, "x": 2.5, "z": 1}, abs=0.15)
    assert 'towards "yes" and away from "no", from the average row' in str(explanation)
    assert list(contributions(model.explain(ROW | {"x": 0.5, "z": 0.5}))) == ["x"]


def test_a_network(model_of):
    """3x + y - z, through a hidden layer that passes it on."""
    output = Linear(np.array([[0, 3.0], [0, 1], [0, -1], [0, 0]]), np.zeros(2))
    model = model_of(Fitted(ENCODER, Network((Linear(np.eye(4), np.zeros(4)), output))), SPACE, (0, 1))
    assert contributions(model.explain(ROW)) == pytest.approx({"x": 1.2, "y": 0.4}, abs=1e-4)


def test_a_copy_that_gives_only_labels(model_of):
    class Corner(Copy):
        size = 1

        def predict(self, points):
            return ((points[:, 1] > 0.5) & (points[:, 3] > 0.75)).astype(int)

    assert list(contributions(model_of(Corner(), SPACE, ("no", "yes")).explain(ROW))) == ["w", "y"]


@pytest.mark.parametrize("hypothesis", ["logistic", "rbf-svm", "forest", {"name": "boosted", "rounds": 20}])
def test_the_reasons_of_many_rows_are_those_of_each(hypothesis):
    def original(rows):
        return np.select([rows.x > 0.7, rows.z > 0.7], ["by x", "by z"], "neither")

    settings = {"loop": "single-pass", "reference": "independent", "seed": 0, "threads": 1}
    model = copista.copy(original, SPACE, budget=500, hypothesis=hypothesis, **settings).model
    rows = pd.DataFrame([[0.95, 0.5, 0.3, 0.5], [0.3, 0.1, 0.95, 0.9]], columns=list("xyzw"))
    reasons = top_reasons(model, rows, 5)
    assert reasons.reason_1.tolist() == ["x", "z"]
    for (_, row), listed in zip(rows.iterrows(), reasons.to_numpy(), strict=True):
        pushing = [column for column, amount in contributions(model.explain(row)).items() if amount > 0]
        assert pushing == [column for column in listed if column]


def test_a_trees_top_reasons_lie_on_the_path(model_of):
    tree = Fork(Condition(0, ">", 0.5), 1, Fork(Condition(1, ">", 0.5), 1, 0))
    model = model_of(Builder(SPACE, 2).tree(tree), SPACE, (0, 1))
    assert top_reasons(model, [ROW], 2).to_numpy().tolist() == [["x", None]]
    assert top_reasons(model, pd.DataFrame([ROW])[:0]).shape == (0, 4)
    with pytest.raises(copista.InputError, match="from 1 to 100; got 0"):
        top_reasons(model, [ROW], 0)


PRICE = FittedRegressor(
    ENCODER,
    Linear(np.array([[100.0], [-40], [10], [0]]), np.array([500.0])),
    link=Link(step=1.0),
    cutoffs=Cutoffs((), decides=False),
)


def test_a_number_is_explained_as_high_or_low(model_of):
    model = model_of(PRICE, SPACE, ())
    high, low = model.explain(ROW), model.explain(ROW | {"x": 0.1})
    assert model.describe().splitlines()[1] == "The score is the total, rounded to the nearest 1."
    assert (high.label, low.label) == (563, 483)
    assert list(contributions(high).items())[:2] == [("x", pytest.approx(40)), ("z", pytest.approx(4))]
    assert list(contributions(low).items())[:2] == [("x", pytest.approx(40)), ("y", pytest.approx(16))]
    assert "With the +500 of every row, the total is 563" in str(high)
    assert "towards a lower score" in low.baseline


def test_the_lowest_band_is_explained_by_what_lowers_the_score(model_of):
    model = model_of(attrs.evolve(PRICE, cutoffs=Cutoffs((570, 600))), SPACE, ("C", "B", "A"))
    rule = 'A score of 600 or more gives "A", any other of 570 or more gives "B", and any other gives "C".'
    assert rule in model.describe()
    assert model.explain(ROW).label == "C"  # though its score is above the average
    assert model.explain(ROW).reasons[0].column == "y"
