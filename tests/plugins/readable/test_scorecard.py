import re

import numpy as np
import pandas as pd
import pytest

import copista

LOANS = copista.Space.from_dict(
    {
        "income": {"type": "real", "min": 0, "max": 2e5, "missing": 0.1},
        "late": {"type": "integer", "min": 0, "max": 9, "special": [99], "special_shares": [0.1]},
        "job": {"type": "categorical", "levels": ["clerk", "cook", "nurse", "pilot", "smith"]},
        "owner": {"type": "boolean"},
        "noise": {"type": "real", "min": 0, "max": 1},
    }
)


def points(rows):
    income = np.where(rows.income.isna(), 35, 20 * (rows.income > 50_000) + 30 * (rows.income > 120_000))
    late = np.where(rows.late == 99, 15, 40 * (rows.late <= 3))
    return income + late + 25 * rows.job.isin(["cook", "pilot"]) + 12 * rows.owner


def bank(rows):
    return np.where(points(rows) > 66, "good", "bad")


def wavy(rows):
    return np.sin(rows.income.fillna(0) / 20_000) + rows.income.fillna(0) / 1e5 - rows.owner + 2 * rows.noise > 1.5


def lines(model):
    return dict(re.findall(r"^(\S.*?) {3,}(\S+)$", model.describe(), re.MULTILINE))


def test_it_finds_a_card_again(distil):
    result = distil(bank, LOANS, "scorecard")
    assert result.fidelity.error == 0
    assert {line.removesuffix(" or missing") for line in lines(result.model)} == {
        *("income <= 50,000", "50,000 < income <= 120,000", "income > 120,000", "income is missing"),
        *("late <= 3", "late > 3 except {99}", "late = 99"),
        *('job in {"cook", "pilot"}', 'job in {"clerk", "nurse", "smith"}'),
        *("owner = True", "owner = False"),
    }


def test_whole_points_and_the_cut_off_give_every_label(distil, tmp_path):
    distil(wavy, LOANS, "scorecard", max_lines=16).model.save(tmp_path / "card.copista")
    model, rows = copista.load(tmp_path / "card.copista"), LOANS.decode(LOANS.draw(80, np.random.default_rng(0)))
    cut = int(re.search(r"A total of (\d+) or more gives True", model.describe())[1])
    totals = np.array([sum(reason.points for reason in model.explain(row).reasons) for _, row in rows.iterrows()])
    assert 8 < model.size <= 16
    assert all(int(text) >= 0 for text in lines(model).values())
    assert (totals >= cut).tolist() == model.predict(rows).tolist()
    assert np.abs(model.predict_proba(rows)[:, 1] - wavy(rows)).mean() < 0.2
    assert model.predict_proba(rows)[np.abs(totals - cut).argmin()].max() < 0.9


def sweep(model, column, values):
    rows = pd.DataFrame({"income": 9e4, "late": 1, "job": "cook", "owner": False, "noise": 0.5, column: values})
    return np.diff(np.diff(np.log(model.predict_proba(rows)))[:, 0])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("labels", "way", "sign"), [(["no", "yes"], "increasing", 1), ([1, -1], "decreasing", -1)])
def test_monotone_columns_go_one_way_towards_the_later_label(distil, seed, labels, way, sign):
    def original(rows):
        return np.array(labels)[wavy(rows).to_numpy(int)]

    model = distil(original, LOANS, "scorecard", {"seed": seed}, monotone={"income": way, "owner": way}).model
    steps = sign * sweep(model, "income", np.linspace(0, 2e5, 500))
    assert steps.min() > -1e-9
    assert steps.max() > 0.1
    assert sign * sweep(model, "owner", [False, True]) > -1e-9


def test_a_free_column_may_go_both_ways(distil):
    steps = sweep(distil(wavy, LOANS, "scorecard").model, "income", np.linspace(0, 2e5, 500))
    assert steps.min() < -0.1 < 0.1 < steps.max()


def grades(rows):
    return np.array(["C", "B", "A"])[np.digitize(points(rows), [45, 80])]


def test_three_classes_have_a_column_of_points_each(distil):
    result = distil(grades, LOANS, "scorecard")
    assert result.fidelity.error < 0.03
    assert sorted(result.model.describe().splitlines()[3].split()) == ['"A"', '"B"', '"C"']


@pytest.mark.parametrize(
    ("monotone", "message"),
    [
        ({"incme": "increasing"}, 'no column "incme"'),
        ({"job": "increasing"}, '"job" have no order'),
        ({"income": "up"}, "monotone: must map"),
        (["income"], "monotone: must"),
        ({"noise": "increasing"}, 'no column "noise"'),
    ],
)
def test_a_wrong_monotone_costs_no_query(distil, recorded, monotone, message):
    with pytest.raises(copista.InputError, match=message):
        distil(original := recorded(bank), LOANS, "scorecard", {"exclude": ["noise"]}, monotone=monotone)
    assert original.queries == 0


def test_monotone_needs_two_classes(distil):
    with pytest.raises(copista.InputError, match="two classes"):
        distil(grades, LOANS, "scorecard", monotone={"income": "increasing"})
