import numpy as np
import pandas as pd
import pytest

import copista


@pytest.fixture
def model(quick, lender, loans):
    return quick(lender, loans).model


@pytest.mark.parametrize(
    "labels", [("approve", "decline"), (40, 3), (-1, 1), (True, False), ("01", "1"), (2.0, 5.0), (1, "a")]
)
def test_labels_come_back_as_the_original_gave_them(quick, square, tmp_path, labels):
    quick(lambda rows: [labels[int(x > 0)] for x in rows.x], square).model.save(tmp_path / "m.copista")
    model, rows = copista.load(tmp_path / "m.copista"), pd.DataFrame({"x": [-0.9, 0.9], "y": 0.0})
    got = model.predict(rows).tolist()
    assert [(type(label), label) for label in got] == [(type(label), label) for label in labels]
    assert model.classes_[model.predict_proba(rows).argmax(axis=1)].tolist() == got


def test_columns_match_by_name_and_no_row_depends_on_its_batch(model, loans, fresh):
    rows = fresh(loans, 40)
    expected = model.predict(rows).tolist()
    assert len(set(expected)) == 2
    assert model.predict(rows.iloc[:, ::-1].assign(extra=1)).tolist() == expected
    assert [model.predict(row)[0] for row in rows.to_dict("records")] == expected
    assert model.predict(rows.astype({"job": object}).astype({"job": "category"})).tolist() == expected


def test_missing_columns_are_named(model, loans, fresh):
    with pytest.raises(copista.InputError, match=r'(?s)no column "income". Did you mean "Income".*no column "age"'):
        model.predict(fresh(loans, 3).drop(columns="age").rename(columns={"income": "Income"}))


def test_rows_outside_the_space_follow_the_rule_and_are_counted(model, loans, fresh):
    rows = fresh(loans, 200).astype({"job": object})
    with pytest.warns(copista.CopistaWarning, match=r'200 of 200 rows had a level .* read as missing \("job"\)'):
        guessed = model.predict(rows.assign(job="pilot"), guess=True)
    assert np.array_equal(guessed, model.predict(rows.assign(job=None)))
    rows.loc[:2, "age"] = 130
    with pytest.warns(copista.CopistaWarning, match=r'^3 of 200 rows had a value outside .* \("age"\)'):
        model.predict(rows)


@pytest.mark.filterwarnings("error")
def test_rows_inside_the_space_raise_no_warning(model, loans, fresh):
    assert np.allclose(model.predict_proba(fresh(loans)).sum(axis=1), 1)


def test_no_rows_give_no_labels(model, loans, fresh):
    assert model.predict(fresh(loans)[:0]).shape == (0,)
    assert model.predict_proba(fresh(loans)[:0]).shape == (0, 2)


@pytest.mark.parametrize(
    ("column", "cut", "near"),
    [
        ({"type": "integer", "min": 2**30, "max": 2**30 + 40}, 2**30 + 20, [2**30 + 20, 2**30 + 21]),
        ({"type": "real", "min": 0, "max": 1e-9}, 5e-10, [4e-10, 6e-10]),
        (
            {"type": "date", "min": "2024-05-01T00:00:00", "max": "2024-05-01T00:00:40"},
            pd.Timestamp("2024-05-01 00:00:20"),
            pd.to_datetime(["2024-05-01 00:00:20", "2024-05-01 00:00:21"]),
        ),
    ],
)
def test_float32_loses_no_distinction(quick, column, cut, near):
    model = quick(lambda rows: rows.v > cut, {"v": column}).model
    assert model.predict(pd.DataFrame({"v": near})).tolist() == [False, True]


def test_a_path_is_not_taken_for_rows(model):
    with pytest.raises(copista.InputError, match="Read the file first"):
        model.predict("new.csv")


def test_saving_under_the_suffix_of_an_export_is_reported(model, tmp_path):
    with pytest.warns(copista.CopistaWarning, match="use export"):
        model.save(tmp_path / "loan.onnx")
