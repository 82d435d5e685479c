"""Originals that live in this Python."""

import pickle

import joblib
import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression

import copista


@pytest.fixture
def rows(square, fresh):
    return fresh(square, 300)


def agreement(result, rows):
    return np.mean(result.model.predict(rows).astype(bool) == (rows.x > 0))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [lambda rows: rows, lambda rows: rows[["y", "x"]], np.asarray])
@pytest.mark.parametrize("method", [False, True])
def test_a_model_gets_what_it_was_fitted_on(quick, square, rows, shape, method):
    model = LogisticRegression(C=100).fit(shape(rows), rows.x > 0)
    assert agreement(quick(model.predict if method else model, square), rows) > 0.97


@pytest.mark.parametrize("name", ["model.joblib", "MODEL.PKL", "model.joblib.gz"])
def test_a_file(quick, square, rows, tmp_path, name):
    joblib.dump(LogisticRegression(C=100).fit(rows, rows.x > 0), tmp_path / name)
    assert agreement(quick(tmp_path / name, square), rows) > 0.97


@pytest.mark.parametrize(("content", "cause"), [(b"no pickle", "cannot open"), (pickle.dumps({}), "holds a dict")])
def test_a_file_without_a_model(quick, square, tmp_path, content, cause):
    (tmp_path / "model.pkl").write_bytes(content)
    with pytest.raises(copista.CopistaError, match=cause):
        quick(str(tmp_path / "model.pkl"), square)


def test_an_attribute_of_a_module_in_the_working_folder(quick, square, rows, tmp_path, monkeypatch):
    (tmp_path / "legacy_rules.py").write_text("def decide(rows):\n    return rows.x > 0\n")
    monkeypatch.chdir(tmp_path)
    assert agreement(quick("legacy_rules:decide", square), rows) > 0.99
    with pytest.raises(copista.InputError, match='cannot import "legacy_rules:decied"'):
        quick("legacy_rules:decied", square)


def test_a_torch_module_is_asked_without_dropout_and_left_as_it_was(quick, square, rows):
    layer = torch.nn.Linear(2, 2, bias=False)
    layer.weight.data = torch.tensor([[-1.0, 0.0], [1.0, 0.0]])
    module = torch.nn.Sequential(torch.nn.Dropout(0.5), layer)
    assert agreement(quick(module, square), rows) > 0.99
    assert module.training
