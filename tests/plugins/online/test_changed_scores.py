"""Changes to a copy of scores, and to a rule list."""

import numpy as np
import pandas as pd
import pytest

import copista
from copista.forms import Cutoffs, Encoder, Fitted, FittedRegressor, Linear, Link, Rules, Scaled

SPACE = copista.Space.from_dict({"risk": {"type": "real", "min": 0, "max": 1}})
ROWS = pd.DataFrame({"risk": np.linspace(0, 1, 101)})
OUTCOMES = np.where(ROWS.risk > 0.305, "flag", "pass")
ENCODER = Encoder((Scaled(0),))


def model_of(copy, labels):
    return copista.Model(space=SPACE, copy=copy, labels=labels, fidelity=None, real_fidelity=None, provenance={})


def of_scores(cutoffs, labels, **link):
    form = Linear(np.array([[10.0]]), np.array([-8.0]))
    return model_of(FittedRegressor(ENCODER, form, link=Link("logistic", **link), cutoffs=cutoffs), labels)


@pytest.mark.parametrize(("cutoffs", "link"), [(Cutoffs((0.5,)), {}), (Cutoffs(), {"complement": True})])
@pytest.mark.parametrize("target", [{"recall": "equal"}, {"recall": {"pass": 1}}, {"costs": {"flag": 2}}])
def test_the_threshold_moves_and_the_scores_stay(cutoffs, link, target, tmp_path):
    model = of_scores(cutoffs, ("pass", "flag"), **link)
    scores = model.predict_scores(ROWS)
    model.set_operating_point(ROWS, OUTCOMES, **target)
    model.save(tmp_path / "moved.copista")
    model = copista.load(tmp_path / "moved.copista")
    assert model.predict(ROWS).tolist() == OUTCOMES.tolist()
    assert np.array_equal(model.predict_scores(ROWS), scores)


def test_what_cannot_be_done_is_refused_and_changes_nothing():
    model = of_scores(Cutoffs((0.1, 0.5)), ("pass", "refer", "flag"))
    with pytest.raises(copista.CopistaError, match="has 3 labels"):
        model.set_operating_point(ROWS, OUTCOMES, recall="equal")
    with pytest.raises(copista.CopistaError, match="learning from labels would spoil them"):
        model.partial_fit(ROWS, OUTCOMES)
    assert model.provenance == {}


def test_a_rule_list_is_too_coarse_for_another_operating_point():
    above = [np.array([value]) for value in (0, np.float32(0.5), True, False)]
    model = model_of(Fitted(ENCODER, Rules(*above, np.array([0, 1]), np.array([1, 0]), 2)), ("pass", "flag"))
    with pytest.warns(copista.CopistaWarning, match="too coarse"):
        recalls = model.set_operating_point(ROWS, OUTCOMES, recall={"flag": 0.8})
    assert (recalls["flag"].value, recalls["pass"].value) == (1, 0)
