"""PMML files as a decision engine meets them: their model types, their reason codes and their fields."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import copista
from copista.forms import Encoder, Indicators, Link, Scaled, Trees

TWO = ("approve", "decline")
PROBABILITY = (1, Link("logistic"), (0.5,))
APPLICANTS = {
    "age": {"type": "integer", "min": 18, "max": 90, "missing": 0.1},
    "job": {"type": "categorical", "levels": ["<cook> & co", "vet"], "missing": 0.1},
    "owner": {"type": "boolean", "missing": 0.1},
}
ROWS = [
    {"age": 24.0, "job": "vet", "owner": True},
    {"age": 25.0, "job": "<cook> & co", "owner": False},
    {"age": None, "job": None, "owner": None},
]


@pytest.fixture
def card(maker):
    """Points towards "good": 30 from the age of 25, 20 for a vet, and 5 for an owner. It takes 30 to be good."""
    blocks = (Scaled(0, 25, keep_missing=True), Indicators(1, (1.0,)), Indicators(2, (1.0,)))
    stumps = Trees(
        feature=np.repeat([0, 1, 2], 3),
        threshold=np.repeat([-np.finfo(np.float32).tiny, 0.5, 0.5], 3).astype(np.float32),
        left=np.array([1, -1, -1, 4, -1, -1, 7, -1, -1]),
        right=np.array([2, -1, -1, 5, -1, -1, 8, -1, -1]),
        missing_left=np.ones(9, dtype=bool),
        values=np.outer([0, 0, 30, 0, 0, 20, 0, 0, 5], [1, 0]) / 16,
        roots=np.array([0, 3, 6]),
        outputs=np.zeros(3, dtype=int),
        bias=np.array([0, 29.5 / 16]),
        link="softmax",
    )
    return maker(columns=APPLICANTS, labels=("good", "bad")).model(Encoder(blocks), stumps)


@pytest.mark.parametrize(
    ("form", "settings", "types"),
    [
        ("linear", {"labels": TWO}, ["RegressionModel"]),
        ("linear", {"labels": TWO, "scores": PROBABILITY}, ["RegressionModel"]),
        ("linear", {}, ["MiningModel", "RegressionModel", "TreeModel"]),
        ("tree", {}, ["TreeModel"]),
        ("boosted", {"labels": TWO}, ["MiningModel", "TreeModel"]),
        ("rules", {}, ["RuleSetModel"]),
        ("card", {"labels": TWO}, ["Scorecard"]),
        ("card", {"labels": TWO, "scores": PROBABILITY}, ["Scorecard"]),
        ("card", {}, ["MiningModel", "Scorecard", "TreeModel"]),
    ],
)
@pytest.mark.parametrize("target", ["pmml", "pmml in JPMML"], indirect=True)
def test_each_form_is_its_own_model_type(export, maker, form, settings, types):
    exported = export(getattr(maker(columns=APPLICANTS, **settings), form)())
    root = ElementTree.parse(exported.path).getroot()
    models = [part.tag.split("}")[1] for part in root.iter() if "functionName" in part.attrib]
    assert (root.get("version"), list(dict.fromkeys(models))) == ("4.4", types)
    assert exported.agreement > 0.995


@pytest.mark.filterwarnings("ignore::copista.CopistaWarning")
def test_a_card_gives_its_points_and_ranks_its_reasons_by_points_lost(card, jpmml, tmp_path):
    path = card.export(tmp_path / "card.pmml").path
    assert 'operator="greaterOrEqual" value="25"' in path.read_text()
    in_pypmml = pytest.importorskip("pypmml").Model.load(str(path)).predict(pd.DataFrame(ROWS))
    for output in (in_pypmml, jpmml(path, ROWS)):
        assert output["prediction"].tolist() == card.predict(ROWS).tolist() == ["bad", "good", "bad"]
        assert output["points"].tolist() == [25, 30, 0]
        assert output["reason_1"].tolist() == ["age", "job", "age"]
        assert output["reason_2"].tolist()[1:] == ["owner", "job"]


def test_reasons_can_be_for_a_high_total(card, jpmml, tmp_path):
    output = jpmml(card.export(tmp_path / "card.pmml", reasons_for="high", check=False).path, ROWS[:2])
    assert output["reason_1"].tolist() == ["job", "age"]


def test_text_that_xml_cannot_hold_is_refused(maker, tmp_path):
    with pytest.raises(copista.InputError, match="control character"):
        maker(columns=APPLICANTS, labels=("a\x01", "b")).tree().export(tmp_path / "copy.pmml")


def test_without_java_the_file_is_called_unchecked(card, tmp_path, monkeypatch):
    pytest.importorskip("pypmml")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    with pytest.warns(copista.CopistaWarning, match="is unchecked: pypmml needs Java"):
        assert card.export(tmp_path / "card.pmml").runtime is None
