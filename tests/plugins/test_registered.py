"""Every registered component passes the check of its kind."""

import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from copista import testing
from copista._contracts.components import is_installed
from copista._registry.plugins import registry

CHECKS = {
    "sampler": testing.check_sampler,
    "hypothesis": testing.check_hypothesis,
    "capacity": testing.check_capacity_controller,
    "metric": testing.check_metric,
    "loop": testing.check_loop,
    "recoverer": testing.check_recoverer,
    "reference": lambda reference: testing.check_reference(reference, rows=True),
}
# Settings that have no default, and those that only shorten a long fit.
SETTINGS = {
    "mixture": {"parts": ["uniform", "boundary", "uncertainty"]},
    "sklearn": {"estimator": LogisticRegression()},
    "estimated-accuracy": {"original_accuracy": 0.9},
    "mlp": {"epochs": 4},
    **{name: {"points": 2000, "teacher": "logistic"} for name in ("large-tree", "small-tree", "scorecard", "rules")},
    "gp-trees": {"points": 1},
    "autoencoder": {"hidden": 8, "latent": 2},
}
RECORDS = [record for record, _ in registry().records if record.kind in (*CHECKS, "oracle")]
RECORDS = [record for record in RECORDS if record.name != "outputs"]  # the checks' originals have one output each


@pytest.fixture
def oracle_settings(tmp_path, square, fresh, quick, endpoint):
    """For each oracle, settings that reach one linear original."""
    rows = fresh(square, 100)
    model = LogisticRegression().fit(rows.to_numpy(), (rows.x > 0).astype(int))

    def saved(name, content):
        (tmp_path / name).write_bytes(content)
        return {"path": tmp_path / name}

    def served(respond):
        return {"url": endpoint(lambda request: respond(request.body)).url}

    def labels(matrix):
        return model.predict(np.array(matrix)).tolist()

    def copy():
        quick(model, square, budget=200).model.save(tmp_path / "model.copista")
        return {"path": tmp_path / "model.copista"}

    def onnx():
        from skl2onnx import to_onnx

        return saved("model.onnx", to_onnx(model, rows.to_numpy(np.float32)).SerializeToString())

    def booster():
        import xgboost

        return saved("model.ubj", xgboost.XGBClassifier(n_estimators=2).fit(rows, rows.x > 0).get_booster().save_raw())

    def excel():
        import openpyxl

        book = openpyxl.Workbook()
        book.active.append([0, 0, '=IF(A1 > 0, "high", "low")'])
        book.save(path := tmp_path / "model.xlsx")
        pytest.importorskip("formualizer").recalculate_xlsx_file(str(path))
        return {"path": path, "inputs": {"x": "A1", "y": "B1"}, "output": "C1"}

    def pmml():
        quick(model, square, budget=200).model.export(tmp_path / "model.pmml", check=False)
        return {"path": tmp_path / "model.pmml"}

    def torch():
        import torch

        return {"module": torch.nn.Linear(2, 2)}

    def infer(body):
        return {"outputs": [{"name": "label", "data": labels(np.transpose([one["data"] for one in body["inputs"]]))}]}

    return {
        "python": lambda: {"model": model},
        "pickle": lambda: saved("model.pkl", pickle.dumps(model)),
        "interpreter": lambda: {
            **saved("model.pkl", pickle.dumps(model)),
            "python": sys.executable,
            "inputs": "matrix",
        },
        "booster": booster,
        "copy": copy,
        "onnx": onnx,
        "torch": torch,
        "excel": excel,
        "pmml": pmml,
        "sql": lambda: {"expression": "x > 0"},
        "command": lambda: {"args": ["awk", "-F,", "NR > 1 { print ($1 > 0) }"]},
        "http": lambda: served(lambda body: labels(pd.DataFrame(body))),
        "mlflow": lambda: served(lambda body: {"predictions": labels(body["dataframe_split"]["data"])}),
        "kserve": lambda: served(infer),
    }


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: f"{record.kind}-{record.name}")
def test_it_passes_its_check(record, request, square):
    if not is_installed(record):
        pytest.skip(f"needs {record.install}")
    if record.kind == "oracle":
        settings = request.getfixturevalue("oracle_settings")[record.name]()
        testing.check_oracle({"name": record.name, **settings}, square)
    else:
        CHECKS[record.kind]({"name": record.name, **SETTINGS.get(record.name, {})})


@pytest.mark.parametrize(
    "record", [record for record in RECORDS if record.kind in ("sampler", "loop")], ids=lambda record: record.name
)
def test_samplers_and_loops_run_on_scores(record):
    CHECKS[record.kind]({"name": record.name, **SETTINGS.get(record.name, {})}, learn_from="scores")
