"""A default run gives each kind of short form back, with the original's own thresholds."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

import copista

UNIT = {"type": "real", "min": 0, "max": 100}


def rules_of(model):
    """Each rule as its set of conditions and its label."""
    lines = [line.partition(". if ")[2] for line in model.describe().splitlines() if ". if " in line]
    return {(frozenset(line.split(" then ")[0].split(" and ")), line.split(" then ")[1]) for line in lines}


def test_the_eight_rules_of_a_policy_come_back_in_five_thousand_queries(recovered_policy):
    expected = [
        (["age < 18"], "decline"),
        (["defaults >= 3"], "decline"),
        (["score < 580"], "decline"),
        (["loan / value > 0.95"], "decline"),
        (["income is missing"], "refer"),
        (['purpose in {"business", "debts"}', "loan > 200,000"], "refer"),
        (["loan / value > 0.8", "score < 700"], "refer"),
        (["income < 24,500", "age >= 67"], "refer"),
    ]
    assert rules_of(recovered_policy.model) == {(frozenset(ifs), f'"{then}"') for ifs, then in expected}
    assert recovered_policy.model.describe().endswith('otherwise "approve"')
    assert recovered_policy.queries < 5_000


def test_a_row_exactly_at_a_ratio_takes_the_originals_side(recovered_policy, policy):
    row = {"age": 40, "score": 650, "income": 50_000.0, "value": 100_000.0, "defaults": 0, "purpose": "home"}
    rows = pd.DataFrame([{**row, "loan": loan} for loan in (80_000.0, 80_000.01, 95_000.0, 95_000.01)])
    assert list(recovered_policy.model.predict(rows)) == list(policy(rows)) == ["approve", "refer", "refer", "decline"]


@settings(max_examples=4, derandomize=True, deadline=None)
@given(st.integers(50, 950), st.sampled_from(["<", "<=", ">", ">="]), st.integers(20, 80))
def test_a_threshold_comes_back_with_its_own_comparison(tenths, test, other):
    def original(rows):
        return np.where(rows.eval(f"x {test} {tenths / 10} and y > {other}"), "no", "yes")

    model = copista.copy(original, {"x": UNIT, "y": UNIT}, budget=2_000, seed=0, threads=1).model
    near = [np.nextafter(tenths / 10, 0), tenths / 10, np.nextafter(tenths / 10, 100)]
    rows = pd.DataFrame({"x": near, "y": 99.0})
    assert list(model.predict(rows)) == list(original(rows))
    assert model.size <= 3


def test_dates_special_codes_and_a_gap_between_dates(recover, disagreement):
    space = {
        "opened": {"type": "date", "min": "2018-01-01", "max": "2022-12-31"},
        "applied": {"type": "date", "min": "2021-01-01", "max": "2024-12-31"},
        "arrears": {"type": "integer", "min": 0, "max": 60, "special": [999], "missing": 0.1},
    }

    def original(rows):
        is_new = (rows.applied - rows.opened).dt.days < 180
        rules = [rows.arrears == 999, is_new, (rows.applied >= "2024-03-01") & (rows.arrears > 30)]
        return np.select(rules, ["refer", "decline", "decline"], "approve")

    model = recover(original, space).model
    assert disagreement(model, original) == 0
    for words in ("arrears = 999", "applied - opened < 180", "applied >= 2024-03-01", "arrears > 30"):
        assert words in model.describe()


def test_a_declared_column_is_used_under_its_name(recover, disagreement):
    columns = {name: {"type": "real", "min": 10, "max": 100} for name in ("loan", "debt", "value", "age")}
    space = copista.Space.from_dict(columns, derived={"ltv": "(loan + debt) / value"})

    def original(rows):
        return np.where(((rows.loan + rows.debt) / rows.value >= 2.5) | (rows.age < 21), "decline", "approve")

    model = recover(original, space, reference="correlated").model  # most of its points are approved
    assert rules_of(model) == {(frozenset([words]), '"decline"') for words in ("ltv >= 2.5", "age < 21")}
    assert disagreement(model, original) == 0


def test_a_rule_too_rare_for_plain_draws_is_found(recover):
    skewed = {"type": "real", "min": 0, "max": 1_000, "mean": 30, "std": 30}
    space = {"x": UNIT, "fines": skewed, "land": {"type": "categorical", "levels": ["a", "b"], "weights": [99, 1]}}

    def original(rows):
        return np.select([(rows.fines > 600) & (rows.land == "b"), rows.x < 30], ["block", "decline"], "approve")

    assert (frozenset(["fines > 600", 'land = "b"']), '"block"') in rules_of(recover(original, space).model)


def test_a_trained_tree_comes_back_no_larger(recover, disagreement):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(0, 100, (2_000, 4)), columns=list("abcd"))
    labels = np.digitize(table.a + table.b * (table.c > 50) + 0.5 * table.d, [70, 120])
    tree = DecisionTreeClassifier(max_leaf_nodes=12, random_state=0).fit(table, labels)
    result = recover(tree.predict, dict.fromkeys("abcd", UNIT), budget=5_000)
    assert result.details["evidence"]["confirmed"]
    assert result.model.size <= 12
    assert disagreement(result.model, tree.predict) < 0.001


@pytest.mark.parametrize("cut_offs", [[20], [10, 30]], ids=["one cut-off", "three bands"])
def test_a_points_card_comes_back_with_whole_points(cut_offs, recover, disagreement):
    jobs = {"type": "categorical", "levels": ["clerk", "cook", "nurse", "pilot"]}
    space = {"age": UNIT, "income": {**UNIT, "missing": 0.1}, "debt": UNIT, "years": UNIT, "noise": UNIT, "job": jobs}

    def original(rows):
        total = 7 * (rows.age >= 25) + 6 * (rows.age >= 60) + 12 * (rows.income > 40) - 5 * rows.income.isna()
        total += -9 * (rows.debt >= 70) + 4 * (rows.years >= 30) + 8 * (rows.years >= 55)
        return np.digitize(total + 10 * rows.job.isin(["nurse", "pilot"]), cut_offs)

    result = recover(original, space, budget=4_000)
    text = result.model.describe()
    assert result.details["evidence"]["form"] == "points card"
    assert disagreement(result.model, original) == 0
    assert text.startswith("A scorecard.")
    assert 'job in {"nurse", "pilot"}' in text
    assert "noise" not in text


@pytest.mark.parametrize("precision", [np.float64, np.float32])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_linear_model_comes_back_to_five_digits(classes, precision, recover):
    space = {**dict.fromkeys(["a", "b", "c", "noise"], UNIT), "owner": {"type": "boolean"}}
    weights = np.array([[0, 0.3, -0.2], [0, -0.2, 0.1], [0, 0.1, 0.2], [0, 0, 0], [0, 4, -3]])[:, :classes]

    def original(rows):
        return (rows.to_numpy(precision) @ weights.astype(precision) - precision([0, 11, 3][:classes])).argmax(axis=1)

    result = recover(original, space)
    model = result.model
    rows = model.space.decode(model.space.draw(200_000, np.random.default_rng(1)))
    assert result.details["evidence"]["form"] == "linear model"
    assert np.sum(model.predict(rows) != original(rows)) <= 2
    assert "noise" not in model.describe()


def test_constraints_are_kept_and_rejected_rows_are_passed_over(recover, recorded):
    space = copista.Space.from_dict({"x": UNIT, "y": UNIT, "z": UNIT}, ["x <= y"])

    def decide(rows):
        if (rows.z > 99.5).any():
            raise copista.plugin.RejectedError("z is too large")
        return np.where((rows.x > 40) & (rows.z < 55) | (rows.y < 20), "no", "yes")

    original = recorded(decide)
    model = recover(original, space, skip_rejected=True).model
    assert (original.rows.x <= original.rows.y).all()
    assert rules_of(model) == {(frozenset(["x > 40", "z < 55"]), '"no"'), (frozenset(["y < 20"]), '"no"')}


def test_a_threshold_at_a_special_value_inside_the_range_is_that_value(recover):
    space = {"balance": {"type": "real", "min": -50, "max": 50, "special": [0]}, "y": UNIT}
    model = recover(lambda rows: np.where((rows.balance > 0) & (rows.y < 70), "no", "yes"), space, budget=2_000).model
    assert rules_of(model) == {(frozenset(["balance > 0", "y < 70"]), '"no"')}


@pytest.mark.parametrize("seed", range(3))
def test_a_ratio_is_taken_the_way_up_that_the_original_has_it(seed):
    """At the threshold, rate / amount and amount / rate differ in their last digit."""
    columns = {
        "rate": {"type": "real", "min": 5, "max": 30},
        "amount": {"type": "integer", "min": 1_000, "max": 40_000},
    }

    def original(rows):
        return (rows.rate / rows.amount < 0.002) & (rows.amount < 30_000)

    model = copista.copy(original, columns, budget=5_000, seed=seed, threads=1).model
    amounts = np.arange(2_500, 15_000, 5)
    rows = pd.DataFrame({"rate": (amounts * 0.002).round(2), "amount": amounts})
    assert list(model.predict(rows)) == list(original(rows))
