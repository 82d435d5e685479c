import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import copista
from copista.features import ask_labels
from copista.plugin import resolve

ROWS = pd.DataFrame({"x": np.linspace(0, 1, 101)})


def labels(**settings):
    with resolve("oracle", {"name": "python", **settings}).opened() as oracle:
        return ask_labels(oracle, ROWS, 30)


def test_a_threshold_gives_the_second_label_from_its_value_up():
    assert list(labels(model=lambda frame: frame["x"], threshold=0.5)) == [0] * 50 + [1] * 51
    assert list(labels(model=lambda frame: frame[["x"]], threshold=1, labels=["no", "yes"])) == ["no"] * 100 + ["yes"]


def test_argmax_takes_its_labels_from_a_frame():
    def scores(frame):
        return pd.DataFrame({"low": 0.305 - frame["x"], "mid": 0, "high": frame["x"] - 0.705})

    assert list(labels(model=scores, argmax=True)) == ["low"] * 31 + ["mid"] * 40 + ["high"] * 30


def test_a_pickle_is_cut_on_its_probabilities(tmp_path):
    model = LogisticRegression().fit(ROWS, np.where(ROWS["x"] > 0.5, "decline", "approve"))
    joblib.dump(model, tmp_path / "model.joblib")
    cut = labels(name="pickle", path=tmp_path / "model.joblib", threshold=0.7)
    assert np.array_equal(cut, np.where(model.predict_proba(ROWS)[:, 1] >= 0.7, "decline", "approve"))
    assert not np.array_equal(cut, model.predict(ROWS))


def test_a_model_without_probabilities_is_cut_on_its_margin():
    model = LinearSVC().fit(ROWS, np.where(ROWS["x"] > 0.5, 7, 3))
    assert np.array_equal(labels(model=model, threshold=0.5), np.where(model.decision_function(ROWS) >= 0.5, 7, 3))
    assert np.array_equal(labels(model=model, argmax=True), model.predict(ROWS))


@pytest.mark.parametrize(
    ("answer", "settings", "words"),
    [
        (lambda n: np.full(n, 0.5), {}, "looks like scores"),
        (lambda n: np.full(n, 0.5), {"argmax": True}, "set a threshold"),
        (lambda n: np.ones((n, 3)), {"threshold": 0.5}, "needs two classes"),
        (lambda n: np.ones((n, 3)), {"argmax": True, "labels": ["a", "b"]}, "has 2, and the original scores 3"),
        (lambda n: np.full(n, np.nan), {"threshold": 0.5}, "NaN"),
        (lambda n: np.ones(n + 1), {"threshold": 0.5}, "shape"),
        (lambda n: ["yes"] * n, {"threshold": 0.5}, "need scores"),
        (None, {"threshold": 0.5, "argmax": True}, "choose one"),
        (None, {"labels": ["a", "b"]}, "needs a threshold or argmax"),
        (None, {"threshold": 0.5, "labels": ["a", "b", "c"]}, "must be two"),
    ],
)
def test_scores_that_do_not_fit_the_settings_are_refused(answer, settings, words):
    with pytest.raises(copista.CopistaError, match=words):
        labels(model=lambda frame: answer(len(frame)), **settings)
