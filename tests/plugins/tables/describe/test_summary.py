import datetime
import decimal

import numpy as np
import pandas as pd
import pytest

from copista import CopistaWarning, InputError, Space
from copista_plugins.tables.describe.summary import summarise
from copista_plugins.tables.reading import read_table

pytestmark = pytest.mark.filterwarnings("error")
DAYS = pd.Series(pd.date_range("2023-01-01", periods=60, freq="5D"))
TIMES = DAYS + pd.Timedelta("9h 30min 5s")


def describe(cells):
    return summarise(pd.DataFrame({"a": cells}))["a"]


@pytest.mark.parametrize(
    "cells",
    [
        [1.5, 2.5, None],
        [1, 2, 3],
        [1.0, 2.0, 3.0],
        [True, False],
        [True, False, np.nan],
        ["NA", "01", None],
        pd.Categorical(["b", "b"], ["c", "b"]),
        pd.Categorical([10, 2, None]),
        [7, 7],
        ["x", None],
        [np.nan, np.nan],
        DAYS,
        DAYS.dt.as_unit("ns"),
        DAYS.dt.date,
        DAYS.dt.strftime("%d/%m/%Y"),
        DAYS.dt.strftime("%b-%Y"),
        TIMES.dt.tz_localize("Europe/Madrid"),
        TIMES.dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
        TIMES.dt.strftime("%Y-%m-%d %H:%M:%S+05:30"),
    ],
)
def test_rows_reach_the_original_in_the_form_that_the_table_had(cells, tmp_path):
    table = pd.DataFrame({"a": cells})
    (tmp_path / "space.toml").write_text(Space.from_table(table).to_toml())
    space = Space.read(tmp_path / "space.toml")
    pd.testing.assert_frame_equal(space.decode(space.encode(table)), table)


@pytest.mark.parametrize("seed", range(20))
def test_a_summary_is_true_to_its_column_and_does_not_hold_it(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(10, 2000))
    cells = rng.lognormal(size=size) * 10.0 ** rng.integers(-9, 9) + rng.choice([0, 1e3])
    spec = describe(cells)
    marks = spec["quantiles"]
    assert (marks[0], marks[-1]) == (spec["min"], spec["max"]) == (cells.min(), cells.max())
    assert len(marks) <= min(101, size // 5 + 1)
    assert np.searchsorted(np.sort(cells), marks) / size == pytest.approx(np.linspace(0, 1, len(marks)), abs=2 / size)
    assert spec["std"] == pytest.approx(cells.std(), rel=1e-3)
    assert describe(rng.permutation(cells)) == spec


def test_a_frequent_value_is_a_point_mass():
    assert describe([0.0] * 800 + list(np.linspace(0.5, 9, 200)))["quantiles"].count(0) in (80, 81)


def test_levels_and_shares():
    expected = {"type": "categorical", "levels": ["a", "b"], "weights": [1, 2], "dtype": "plain", "missing": 0.25}
    assert describe(["b", "a", "b", None]) == expected


def test_nullable_and_decimal_columns():
    assert describe(pd.array([1, None, 3], "Int64"))["type"] == "integer"
    assert describe(pd.array([True, None, False], "boolean"))["mean"] == 0.5
    assert describe([decimal.Decimal("1.5"), decimal.Decimal("2")])["min"] == 1.5


@pytest.mark.parametrize(
    ("others", "codes"),
    [
        (range(28), [999]),
        (range(14), [96, 98]),
        (range(15, 900, 7), [-99]),
        (range(80), [-9, -8, -7]),
        (range(30), [-99, 999]),
        (range(-9000, 0, 100), [365243]),
        (range(120), [-999, -99]),
        ([0, 1, 2, 3, 4, 5, 6, 7, 9], [-9]),
        ([0, 1], [-9, 99]),
        (range(60), [-9999, -9, -8, -7, -1, 998, 999, 9999, 99999]),
        (range(-1, 6), [-9]),
        (range(-40, 45), [-999, 999]),
        (range(300, 851), [999]),
        (range(-5000, 5000, 17), [-999, 999]),
        (range(1, 6), [77, 88, 99]),
        (range(500, 50_000, 100), [999_999_997, 999_999_998, 999_999_999]),
        ([0.5 * at for at in range(80)], [999.9]),
    ],
)
def test_special_values(others, codes):
    cells = [*others, *codes * 10]
    spec = describe(cells)
    assert (spec["special"], spec["min"], spec["max"]) == (codes, others[0], others[-1])
    assert spec["special_shares"] == pytest.approx([10 / len(cells)] * len(codes), rel=1e-4)
    assert spec["mean"] == pytest.approx(np.mean(others), abs=0.1)


@pytest.mark.parametrize(
    "cells",
    [
        [*range(80), *[99] * 20],
        [*range(-2, 20)] * 5,
        [*range(20), *range(20), 999],
        [*range(-50, 50), *[-99] * 9],
        [-2, -1, 1, 2] * 9,
        [-1, 0, 1] * 9,
        [*range(199, 2000, 100)] * 9,
        [50, 60, 77, 88] * 9,
    ],
)
def test_an_ordinary_end_of_a_range_is_not_special(cells):
    assert "special" not in describe(cells)


@pytest.mark.parametrize(
    "cells",
    [
        [f"secret-{at}" for at in range(50)],
        [f"secret{at}@example.org" for at in range(3)],
        ["none"] * 50 + [f"a secret remark, number {at}" for at in range(50)],
        pd.Categorical([f"secret-{at}" for at in range(50)]),
    ],
)
def test_identifiers_and_free_text_are_named_and_not_kept(cells):
    with pytest.warns(CopistaWarning, match='free text: "a".*--drop'):
        assert "secret" not in str(describe(cells))


def test_row_numbers_are_named():
    with pytest.warns(CopistaWarning, match='row numbers: "a"'):
        assert describe(range(100))["type"] == "integer"


def test_many_repeated_levels_are_kept():
    codes = np.random.default_rng(0).integers(0, 3000, 6000)
    assert len(describe([f"town {code}" for code in codes])["levels"]) == len(set(codes))


def test_a_few_repeated_dates_stay_levels():
    assert describe(["Jan-2018", "Feb-2018"] * 5)["levels"] == ["Feb-2018", "Jan-2018"]


@pytest.mark.parametrize(
    ("cells", "kind", "note"),
    [
        (["01/02/2024", "03/04/2024"], "categorical", "day or the month first"),
        (["2024-01-02", "2024-01-03", "soon"], "categorical", 'holds "soon"'),
        (["3/25/2024", "3/4/2024"], "date", 'will get as "03/25/2024"'),
        ([1.5, 2.5, np.inf], "real", "1 infinite value"),
    ],
)
def test_a_doubt_is_said(cells, kind, note):
    with pytest.warns(CopistaWarning, match=note):
        assert describe(cells)["type"] == kind


@pytest.mark.parametrize(
    ("name", "first", "last", "pattern"),
    [
        ("date_of_birth", 1935, 1984, "%d-%b-%y"),
        ("dob", 1931, 2020, "%d/%m/%y"),
        ("a", 1935, 1984, "%m/%d/%y"),
        ("a", 1961, 2019, "%d.%m.%y"),
        ("a", 2018, 2031, "%d-%b-%y"),
        ("maturity", 2028, 2072, "%d-%b-%y"),
    ],
)
def test_two_digit_years_get_their_century(name, first, last, pattern, saved):
    days = pd.Series(pd.date_range(f"{first}-01-15", f"{last}-12-15", freq="47D"))
    table = pd.DataFrame({name: days.dt.strftime(pattern), "job": "cook"})
    with pytest.warns(CopistaWarning, match=f"read as {first} to {last}"):
        space = Space.from_table(table)
    points = space.encode(table.assign(**{name: days}))
    assert (space.encode(table) == points).all()
    assert (space.encode(read_table(saved(table.to_csv(index=False)), space)) == points).all()
    assert space.decode(points).equals(table)


@pytest.mark.parametrize(
    ("name", "values", "is_noted"),
    [
        ("opened", [44962, 44770, 44657, 45070, 44199], True),
        ("a", [44962.25, 44770.5, 44657, 45070, 44199], True),
        ("date_of_birth", [18264, 33000], True),
        ("BirthDate", [18264, None, 33000], True),
        ("salary", [18264, 44770, 44657, 45070, 61000], False),
        ("updates", [18264, 33000], False),
        ("date", [20240131, 20231201], False),
    ],
)
def test_numbers_that_may_be_a_spreadsheets_dates_get_a_note(recwarn, name, values, is_noted):
    assert summarise(pd.DataFrame({name: values}))[name]["min"] == np.nanmin(np.array(values, float))
    assert any("serial numbers" in str(note.message) for note in recwarn) == is_noted


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (pd.DataFrame({"a": []}), "no rows"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "more than one column"),
        (pd.DataFrame(np.zeros((1, 5001))), "limit is 5,000"),
        (pd.DataFrame({"a": [f"{at} town" for at in range(20_001)] * 2}), "1 to 20,000; got 20,001. Group them"),
        (pd.DataFrame({"a": [[1]], "b": [datetime.timedelta(1)]}), '(?s)"a": holds a list.*"b": holds a Timedelta'),
    ],
)
def test_what_cannot_be_described_is_refused(table, cause):
    with pytest.raises(InputError, match=cause):
        summarise(table)
