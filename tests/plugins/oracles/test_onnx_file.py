import numpy as np
import pandas as pd
import pytest
from onnx import TensorProto, helper
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType, Int64TensorType, StringTensorType
from sklearn.linear_model import LogisticRegression

import copista
from copista.features import ask_labels
from copista.plugin import resolve

ROWS = pd.DataFrame(np.random.default_rng(0).random((200, 2)), columns=["a", "b"])
MODEL = LogisticRegression().fit(ROWS.to_numpy(), np.where(ROWS["a"] > ROWS["b"], 7, 3))


def saved(folder, model, inputs, **options):
    (path := folder / "model.onnx").write_bytes(to_onnx(model, initial_types=inputs, **options).SerializeToString())
    return path


def labels(path, rows=ROWS, **settings):
    with resolve("oracle", {"name": "onnx", "path": path, **settings}).opened() as oracle:
        return ask_labels(oracle, rows)


def test_a_pipeline_with_an_input_for_each_column_is_copied(loans, assert_copies, tmp_path):
    model = loans.fitted(missing_text="")
    kinds = (FloatTensorType, Int64TensorType, StringTensorType, Int64TensorType)
    path = saved(tmp_path, model, [(name, kind([None, 1])) for name, kind in zip(loans.COLUMNS, kinds, strict=True)])
    assert_copies(path, lambda rows: model.predict(rows.astype({"job": object}).fillna({"job": ""})))


@pytest.mark.parametrize("batch", [None, 1])
@pytest.mark.parametrize("zipmap", [True, False])
def test_one_matrix_gives_labels_or_scores(tmp_path, batch, zipmap):
    path = saved(tmp_path, MODEL, [("X", FloatTensorType([batch, 2]))], options={"zipmap": zipmap})
    assert np.array_equal(labels(path), MODEL.predict(ROWS.to_numpy()))
    cut = labels(path, threshold=0.7, **{} if zipmap else {"labels": [3, 7]})
    assert np.array_equal(cut, np.where(MODEL.predict_proba(ROWS.to_numpy())[:, 1] >= 0.7, 7, 3))


def test_what_does_not_fit_the_file_is_named(tmp_path):
    path = saved(tmp_path, MODEL, [("X", Int64TensorType([None, 2]))])
    for rows, words in [(ROWS, "a fraction"), (ROWS[["a"]], "takes 2 columns"), (ROWS.assign(a="x"), "takes numbers")]:
        with pytest.raises(copista.OracleError, match=words):
            labels(path, rows)
    with pytest.raises(copista.OracleError, match="It has: output_label"):
        labels(path, output="score")
    path.write_text("no model")
    with pytest.raises(copista.OracleError, match="cannot open"):
        labels(path)


@pytest.mark.parametrize("shape", [["n", 2], ["n", "m"], [32, 2], [200, 2], [500, 2]])
def test_a_matrix_may_have_a_columns_name_and_a_fixed_number_of_rows(tmp_path, shape):
    graph = helper.make_graph(
        [helper.make_node("ArgMax", ["a"], ["label"], axis=1, keepdims=0)],
        "largest",
        [helper.make_tensor_value_info("a", TensorProto.DOUBLE, shape)],
        [helper.make_tensor_value_info("label", TensorProto.INT64, shape[:1])],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    (path := tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    assert np.array_equal(labels(path), ROWS.to_numpy().argmax(axis=1))


@pytest.mark.parametrize("written", [{}, {"format": "date"}, {"timezone": "Asia/Tokyo"}, {"format": "%d/%m/%Y"}])
def test_our_own_export_answers_as_its_copy_does(quick, fresh, tmp_path, written):
    since = {"type": "date", "min": "2020-01-01", "max": "2020-01-20", "missing": 0.1, **written}
    space = copista.Space.from_dict({"since": since, "kind": {"type": "categorical", "levels": ["a", True, 2.0]}})

    def original(rows):
        return (space.encode(rows)[:, 0] > 1.5787e9) ^ (space.encode(rows)[:, 1] == 1)

    model, rows = quick(original, space, budget=200).model, fresh(space, 200)
    model.export(tmp_path / "copy.onnx", check=False)
    assert np.array_equal(labels(tmp_path / "copy.onnx", rows), model.predict(rows))
    assert 0.2 < model.predict(rows).mean() < 0.8
