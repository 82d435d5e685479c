import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import copista
from copista import InputError, Space
from copista_plugins.tables.reading import read_table

pytestmark = pytest.mark.filterwarnings("ignore::copista.CopistaWarning")


@pytest.mark.parametrize(
    ("cells", "numbers", "picture"),
    [
        (["$1200", "$19", "-$7"], [1200, 19, -7], "$0"),
        (["$1,200", "$3,500", "$-7"], [1200, 3500, -7], "$-#,##0"),
        (["£1,200,000.50", "£0.00", None], [1_200_000.5, 0, np.nan], "£#,##0.00"),
        (["$5.00", "$12.00"], [5, 12], "$0.00"),
        (["17.35%", "5.00%", "-0.10%"], [17.35, 5, -0.1], "0.00%"),
        (["17,3 %", "5,0 %"], [17.3, 5], "0,0 %"),
        (["1.200,50 €", "7,00 €"], [1200.5, 7], "#.##0,00 €"),
        (["1.200 €", "35 €"], [1200, 35], "#.##0 €"),
        (["1 200,50 kr", "7,25 kr"], [1200.5, 7.25], "# ##0,00 kr"),
        (["CHF 1'200.50", "CHF 7.25"], [1200.5, 7.25], "CHF #'##0.00"),
        (["R$ 12", "R$ 7"], [12, 7], "R$ 0"),
    ],
)
@pytest.mark.parametrize("dtype", [None, object, "string"])
def test_amounts_are_numbers_and_reach_the_original_as_they_were_written(cells, numbers, picture, dtype, saved):
    table = pd.DataFrame({"a": pd.Series(cells * 30, dtype=dtype), "job": "cook"})
    space = Space.read(saved(Space.from_table(table).to_toml(), "space.toml"))
    assert space.to_dict()["a"]["format"] == picture
    points = space.encode(table)
    np.testing.assert_array_equal(points[:, 0], numbers * 30)
    pd.testing.assert_frame_equal(space.decode(points).fillna("none"), table.fillna("none"))

    path = saved(table.to_csv(index=False))
    assert Space.from_table(read_table(path)).to_dict()["a"]["format"] == picture
    np.testing.assert_array_equal(space.encode(read_table(path, space)), points)


def test_synthetic_amounts_have_the_tables_decimals_and_lose_nothing():
    space = Space.from_dict({"a": {"type": "real", "min": -5000, "max": 5000, "format": "$#,##0.00"}})
    points = space.draw(500, np.random.default_rng(0))
    assert space.decode(points).a.str.fullmatch(r"-?\$(\d,)?\d{1,3}\.\d\d").all()
    assert (space.encode(space.decode(points)) == points).all()
    assert space.decode(np.array([[0.125]])).a.tolist() == ["$0.125"]


def test_other_spellings_of_an_amount_are_read():
    space = Space.from_dict({"a": {"type": "real", "min": 0, "max": 9, "format": "$0"}})
    cells = ["($1,200.50)", " $ 7 ", "$1,20,000", "0", 3.5]
    assert space.encode({"a": cells})[:, 0].tolist() == [-1200.5, 7, 120_000, 0, 3.5]
    for cell in ("$1,20", "€7", "7%"):
        with pytest.raises(InputError, match="takes finite numbers"):
            space.encode({"a": [cell]})


@pytest.mark.parametrize("cells", [["$5", "€7"], ["$", "$$"], ["$0-$50", "$50+"], pd.Categorical(["$19", "$29"])])
def test_other_text_with_signs_stays_levels(cells):
    assert Space.from_table({"a": cells}).columns[0].type == "categorical"


def test_a_share_of_one_is_not_taken_for_a_percentage(saved):
    space = Space.from_dict({"rate": {"type": "real", "min": 5, "max": 30, "format": "0.00%"}})
    assert read_table(saved("rate,b\n17.35,x\n"), space).rate.tolist() == [17.35]
    with pytest.raises(InputError, match="a percentage or a share of 1"):
        read_table(saved("rate,b\n0.1735,x\n"), space)


def test_a_wrong_picture_is_refused():
    with pytest.raises(InputError, match="format: must be a picture"):
        Space.from_dict({"a": {"type": "real", "min": 0, "max": 9, "format": "%.2f"}})


def test_an_original_that_parses_its_text_is_copied(tmp_path):
    rows = pd.DataFrame({"rate": [f"{rate:.2f}%" for rate in np.random.default_rng(0).uniform(5, 30, 300)]})

    def original(rows):
        return rows.rate.str.rstrip("%").astype(float) > 17.35

    model = copista.copy(original, Space.from_table(rows), budget=400, hypothesis="tree", seed=0, threads=1).model
    model.save(tmp_path / "model.copista")
    assert np.mean(copista.load(tmp_path / "model.copista").predict(rows) == original(rows)) > 0.99


def test_an_original_that_takes_numbers_gets_numbers():
    numbers = pd.DataFrame(np.random.default_rng(0).integers(1, 5000, (400, 2)), columns=["debt", "rate"])
    original = LogisticRegression().fit(numbers, numbers.debt > numbers.rate)
    rows = pd.DataFrame({"debt": numbers.debt.map("${:,}".format), "rate": numbers.rate.map("{}%".format)})
    settings = {"budget": 900, "hypothesis": "logistic", "seed": 0, "threads": 1}
    with pytest.warns(copista.CopistaWarning, match='refuses text in "rate"'):
        result = copista.copy(original, Space.from_table(rows), test_rows=rows[:200], **settings)
    assert np.mean(result.model.predict(rows) == original.predict(numbers)) > 0.97
    assert result.real_fidelity.error < 0.03
    assert copista.compare(original, result.model, rows=rows).fidelity.error < 0.03


def test_an_original_that_fails_either_way_is_reported_as_it_failed_on_text():
    def original(rows):
        raise ValueError(f"cannot take {rows.a.iloc[0]}")

    with pytest.raises(copista.OracleError, match=r"cannot take \$"):
        copista.copy(original, Space.from_table({"a": ["$1", "$5"]}), budget=100, seed=0, threads=1)
