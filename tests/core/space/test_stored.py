"""Spaces that users have stored. No file under golden/ may ever be rewritten."""

import shutil
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import copista
from copista import Space

GOLDEN = Path(__file__).parent / "golden"
SETTINGS = {"seed": 0, "threads": 1, "loop": "single-pass", "hypothesis": "tree"}


def table():
    """The rows that the first release was given for golden/typed-rows. It recorded none of their dtypes."""
    at = np.arange(60)
    return pd.DataFrame(
        {
            "income": (at * 37 % 101 / 7).astype("float32"),
            "kids": pd.array(np.where(at % 9, at % 4, None), "Int8"),
            "owner": pd.array(np.where(at % 7, at % 2 == 0, None), "boolean"),
            "grade": pd.Categorical.from_codes(at % 3, ["low", "mid", "high"], ordered=True),
            "job": pd.Series(np.where(at % 5, "cook", "clerk"), dtype="string"),
            "unused": pd.Categorical([None] * 60, ["a", "b"]),
            7: (at % 11).astype("uint16"),
        }
    )


def original(rows):
    return np.where((rows.income > 6) & (rows.grade != "low"), "yes", "no")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(GOLDEN / "typed-rows", tmp_path / "run")


def test_a_folder_of_the_first_release_goes_on_under_the_space_that_its_rows_now_give(folder, recorded):
    before = copista.read_answers(folder)
    asked = recorded(original)
    result = copista.copy(asked, Space.from_table(table()), rows=table(), budget=300, folder=folder, **SETTINGS)
    assert len(before) > 150
    assert copista.read_answers(folder).label[: len(before)].equals(before.label)
    assert asked.queries < 300 - len(before) + 50, "only a few recorded rows are asked again, to check the original"
    assert asked.batches[-1].dtypes.equals(table().dtypes)
    assert result.fidelity.error < 0.1


def test_the_first_difference_in_meaning_is_named():
    space = Space.from_table(table())
    stored = tomllib.loads((GOLDEN / "typed-rows" / "journal-space.toml").read_text())
    assert stored["version"] == 1
    assert space._difference_from(stored) is None
    assert Space.from_dict(space.to_dict(), derived={"twice": "2 * income"})._difference_from(stored) is None

    other_order = table().assign(grade=table().grade.cat.reorder_categories(["mid", "low", "high"]))
    assert Space.from_table(other_order)._difference_from(stored) == 'the column "grade" differs'
    assert Space.from_table(table().drop(columns="job"))._difference_from(stored) == 'the column "job" differs'
    assert Space.from_table(table().iloc[:, ::-1])._difference_from(stored) == "the columns are in another order"
    assert space.constrained(["income > 1"])._difference_from(stored) == "the constraints differ"


def test_version_2_opens():
    space = Space.read(GOLDEN / "space-v2.toml")
    assert space.derived == {"income per child": "income / kids"}
    row = space.decode(np.array([[1.5, np.nan, 1, 2, 0, 0, 3]]))
    expected = {
        "income": pd.Series([1.5], dtype="float32"),
        "kids": pd.Series([None], dtype="Int8"),
        "owner": pd.Series([True], dtype="boolean"),
        "grade": pd.Categorical(["high"], ["low", "mid", "high"], ordered=True),
        "job": pd.Series(["clerk"], dtype="string[python]"),
        "band": pd.cut([5], [0, 10, 20]),
        7: pd.Series([3], dtype="uint16"),
    }
    pd.testing.assert_frame_equal(row, pd.DataFrame(expected))


def test_version_3_opens():
    space = Space.read(GOLDEN / "space-v3.toml")
    row = space.decode(np.array([[-1200.0, 17.5]]))
    assert row.to_dict("records") == [{"balance": "-$1,200", "rate": "17.50%"}]
