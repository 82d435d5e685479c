import numpy as np
import pandas as pd
import pytest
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
