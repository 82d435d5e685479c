"""A batch has the dtypes and labels of the user's own table, and every oracle must take it."""

import datetime
import decimal
import json

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.tree import DecisionTreeClassifier

from copista.plugin import resolve
from copista_plugins.oracles.in_process.rebuilt import frame_of
from copista_plugins.oracles.interpreter_frames import described

NUMBERS = pd.DataFrame(
    {
        7: pd.array([1, None], "Int8"),
        ("sum", 1): pd.array([True, None], "boolean"),
        "small": np.array([0.5, np.nan], "float32"),
        "arrow": pd.array([2, None], "int64[pyarrow]"),
        "term": pd.Categorical([36, None], [36, 12], ordered=True),
        "money": [decimal.Decimal("1.25"), None],
    }
)
MOMENT = pd.Series(pd.to_datetime(["2024-07-01 09:30", None])).dt.tz_localize("Europe/Madrid")
ROWS = NUMBERS.assign(
    text=pd.array(["a", None], "string"),
    usual=pd.Series(["a", np.nan]),
    band=pd.cut([5, np.nan], [0, 10, 20]),
    month=pd.Categorical(pd.PeriodIndex(["2024-07", None], freq="M")),
    moment=MOMENT.dt.as_unit("s"),
    stamp=MOMENT.dt.tz_localize(None).astype("timestamp[us][pyarrow]"),
    day=pd.array([datetime.date(2024, 7, 1), None], "date32[pyarrow]"),
)
CELLS = [1, True, 0.5, 2, 36, 1.25, "a", "a", "(0, 10]", "2024-07"]
CELLS += ["2024-07-01T09:30:00+02:00", "2024-07-01T09:30:00", "2024-07-01"]
NAMES = [str(label) for label in ROWS]


def sent(endpoint, reply, **settings):
    server = endpoint(lambda _: reply)
    resolve("oracle", {"url": server.url, **settings}).predict(ROWS)
    return server.requests[0].body


def test_servers_get_plain_json(endpoint):
    objects = sent(endpoint, [0, 0], name="http")
    assert json.dumps(objects) == json.dumps([dict(zip(NAMES, CELLS, strict=True)), dict.fromkeys(NAMES)])
    split = sent(endpoint, {"predictions": [0, 0]}, name="mlflow")["dataframe_split"]
    assert split == {"columns": [7, *NAMES[1:]], "data": [CELLS, [None] * len(CELLS)]}
    tensors = sent(endpoint, {"outputs": [{"data": [0, 0]}]}, name="kserve")["inputs"]
    assert [tensor["data"] for tensor in tensors] == [[cell, None] for cell in CELLS]
    assert [tensor["datatype"] for tensor in tensors] == ["FP64"] * 6 + ["BYTES"] * 7


def test_a_program_gets_one_header_line():
    rows = NUMBERS.iloc[:, :3].set_axis(pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)]), axis=1)
    assert resolve("oracle", {"name": "command", "args": ["tail", "-n", "+2"]}).predict(rows) == ["1,True,0.5", ",,"]


def test_another_python_gets_the_same_frame():
    pd.testing.assert_frame_equal(frame_of(json.loads(json.dumps(described(ROWS)))), ROWS)


def test_a_matrix_has_nan_for_every_kind_of_missing_value():
    scores = resolve("oracle", torch.nn.Identity()).scoring().predict(NUMBERS)
    assert np.array_equal(scores, [CELLS[:6], [np.nan] * 6], equal_nan=True)


@pytest.mark.filterwarnings("error")
def test_a_model_fitted_on_an_array_gets_numbers():
    model = DecisionTreeClassifier().fit(np.array([CELLS[:5], [np.nan] * 5], float), ["full", "empty"])
    assert list(resolve("oracle", model).predict(NUMBERS.iloc[:, :5])) == ["full", "empty"]
