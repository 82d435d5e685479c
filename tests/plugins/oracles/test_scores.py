"""Every oracle can be asked for scores, and cut them into bands."""

import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from skl2onnx import to_onnx
from sklearn.linear_model import LinearRegression, LogisticRegression

import copista
from copista.features import ask_labels
from copista.plugin import resolve

ROWS = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (60, 2)), columns=["x", "y"])
CLASSIFIER = LogisticRegression().fit(ROWS, np.where(ROWS.x > ROWS.y, "decline", "approve"))
REGRESSOR = LinearRegression().fit(ROWS, 600 + 100 * ROWS.x)
BANDS = {"threshold": [0.2, 0.6], "labels": ["A", "B", "C"]}


def scores(oracle):
    with resolve("oracle", oracle).scoring().opened() as opened:
        return np.asarray(opened.predict(ROWS), dtype=float)


@pytest.fixture
def copy_scores(square):
    settings = {"budget": 200, "seed": 0, "threads": 1, "loop": "single-pass", "hypothesis": "logistic"}
    return lambda oracle: copista.copy(oracle, square, learn_from="scores", **settings).model


@pytest.mark.parametrize("model", [CLASSIFIER, REGRESSOR])
def test_objects_and_files_give_probabilities_or_numbers(tmp_path, model):
    expected = model.predict_proba(ROWS) if model is CLASSIFIER else model.predict(ROWS)
    (tmp_path / "model.pkl").write_bytes(pickle.dumps(model))
    (tmp_path / "model.onnx").write_bytes(to_onnx(model, ROWS.to_numpy(np.float32)).SerializeToString())
    for oracle in (model, tmp_path / "model.pkl", tmp_path / "model.onnx"):
        assert np.allclose(scores(oracle).squeeze(), expected, atol=1e-4)


def test_one_probability_is_that_of_the_second_class():
    model = SimpleNamespace(predict=None, predict_proba=lambda rows: rows.x.abs(), classes_=["no", "yes"])
    assert np.array_equal(scores(model), np.column_stack([1 - ROWS.x.abs(), ROWS.x.abs()]))


def test_a_torch_module_gives_its_outputs_as_they_are():
    assert np.allclose(scores(torch.nn.Identity()), ROWS)


def test_a_list_of_thresholds_makes_ordered_bands():
    with resolve("oracle", {"name": "python", "model": lambda rows: rows.x, **BANDS}).opened() as oracle:
        assert "".join(ask_labels(oracle, pd.DataFrame({"x": [0, 0.2, 0.59, 0.6, 1]}))) == "ABBCC"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"threshold": []}, "numbers that rise"),
        ({"threshold": [0.6, 0.2]}, "numbers that rise"),
        ({"threshold": [0.2, 0.2]}, "numbers that rise"),
        ({"threshold": [0.2, "high"]}, "finite number"),
        ({**BANDS, "labels": ["A", "B"]}, "must be 3, one more than the thresholds"),
    ],
)
def test_wrong_bands_are_refused(settings, words):
    with pytest.raises(copista.InputError, match=words):
        resolve("oracle", {"name": "python", "model": CLASSIFIER, **settings})


def test_an_oracle_says_whether_it_has_scores(tmp_path):
    assert resolve("oracle", CLASSIFIER).offers_scores
    assert not resolve("oracle", CLASSIFIER.predict).offers_scores
    for model, offers in ((CLASSIFIER, True), (len, False)):
        (tmp_path / "model.pkl").write_bytes(pickle.dumps(model))
        with (oracle := resolve("oracle", tmp_path / "model.pkl")).opened():
            assert oracle.offers_scores == offers


@pytest.mark.parametrize("rule", [{}, BANDS, {"model": REGRESSOR}])
def test_a_copy_of_scores_is_an_original_with_the_same_scores_and_rule(copy_scores, tmp_path, rule):
    first = copy_scores({"name": "python", "model": CLASSIFIER, **rule})
    first.save(tmp_path / "first.copista")
    assert np.allclose(scores(first), first.predict_scores(ROWS))
    second = copy_scores(tmp_path / "first.copista")
    assert second.labels == first.labels
    assert np.allclose(second.predict_scores(ROWS), first.predict_scores(ROWS), atol=1e-3)
    if first.labels:
        assert np.array_equal(second.predict(ROWS), first.predict(ROWS))


def test_a_program_gives_a_plain_number(copy_scores):
    model = copy_scores({"name": "command", "args": ["awk", "-F,", "NR > 1 { print 600 + 100 * $1 }"]})
    assert np.allclose(model.predict(ROWS), REGRESSOR.predict(ROWS), atol=0.01)
