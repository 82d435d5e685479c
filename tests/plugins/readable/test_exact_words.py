"""Rule lists, trees and cards with exact thresholds print those thresholds as they are."""

import attrs
import numpy as np
import pandas as pd
import pytest

import copista
from copista.forms import Derived
from copista_plugins.readable.build import Builder, Fork
from copista_plugins.readable.conditions import Condition
from copista_plugins.readable.text.api import top_reasons

SPACE = copista.Space.from_dict(
    {
        "score": {"type": "integer", "min": 300, "max": 850, "special": [999]},
        "loan": {"type": "real", "min": 1e3, "max": 5e5},
        "value": {"type": "real", "min": 0, "max": 9e5, "missing": 0.1},
        "region": {"type": "categorical", "levels": ["north", "south", "east"]},
        "since": {"type": "date", "min": "2015-01-01", "max": "2024-12-31"},
    }
)
SCORE, LOAN, VALUE, REGION, SINCE, LTV = range(6)
BUILDER = Builder(SPACE, 3, (Derived("ltv", ("/", ("column", LOAN), ("column", VALUE)), 0, 2),))
LABELS = ("approve", "decline", "refer")
ROW = {"score": 700, "loan": 90_000.0, "value": 100_000.0, "region": "north", "since": "2018-01-01"}
RULES = [
    ([Condition(SCORE, "<", 580)], 1),
    ([Condition(LTV, ">=", 0.8, or_missing=True), Condition(REGION, "in", (0, 2))], 2),
    ([Condition(SCORE, ">", 600), Condition(VALUE, "missing"), Condition(SCORE, "!=", 999)], 2),
    ([Condition(LOAN, ">=", 20_000.5), Condition(LOAN, "<=", 30_000), Condition(SINCE, "<", 1577836800)], 1),
    ([Condition(VALUE, "<", 0.0, or_missing=True)], 1),
]


@pytest.fixture
def rule_list(model_of):
    return model_of(BUILDER.rule_list(RULES, 0), SPACE, LABELS)


def test_a_rule_list(rule_list, tmp_path):
    rule_list.save(tmp_path / "rules.copista")
    assert copista.load(tmp_path / "rules.copista").describe().splitlines() == [
        "A list of 5 rules. The first rule that holds for the row decides.",
        "ltv is loan / value.",
        "",
        '1. if score < 580 then "decline"',
        '2. if (ltv >= 0.8 or missing) and region in {"north", "east"} then "refer"',
        '3. if score > 600 except {999} and value is missing then "refer"',
        '4. if 20,000.5 <= loan <= 30,000 and since < 2020-01-01 then "decline"',
        '5. if value < 0 or missing then "decline"',
        '   otherwise "approve"',
    ]


def test_a_row_is_explained_by_the_rule_that_decided(rule_list):
    explanation = rule_list.explain(ROW)
    assert [(reason.column, reason.value, reason.condition) for reason in explanation.reasons] == [
        ("ltv", "0.9", "ltv >= 0.8 or missing"),
        ("region", '"north"', 'region in {"north", "east"}'),
    ]
    assert str(explanation).endswith("Rule 2 is the first that holds.")
    assert str(rule_list.explain(ROW | {"region": "south"})).endswith("No rule holds.")
    rows = pd.DataFrame([ROW, ROW | {"region": "south"}, ROW | {"score": 579}], index=list("abc"))
    assert top_reasons(rule_list, rows, 2).to_dict("split") == {
        "index": ["a", "b", "c"],
        "columns": ["reason_1", "reason_2"],
        "data": [["ltv", "region"], ["score", "region"], ["score", None]],
    }


def test_a_tree_mentions_missing_only_where_it_can_occur(model_of):
    tree = Fork(Condition(SCORE, "<", 580), 1, Fork(Condition(VALUE, "<=", 0.1), 2, 0))
    model = model_of(BUILDER.tree(tree), SPACE, LABELS)
    assert model.describe().splitlines()[2:] == [
        'score < 580  ->  "decline"',
        "score >= 580",
        '|   value <= 0.1  ->  "refer"',
        '|   value > 0.1 or missing  ->  "approve"',
    ]
    with pytest.raises(copista.InputError, match="no decision"):
        model.explain(ROW | {"score": np.nan})


def card(space, lines, cuts, bands):
    """As a fitted card is kept: band k scores k times the total, less the first k cuts."""
    slopes, bias = np.zeros(len(bands)), np.zeros(len(bands))
    slopes[bands], bias[bands] = np.arange(len(bands)), -np.cumsum([0, *(cut - 0.5 for cut in cuts)])
    builder = attrs.evolve(BUILDER, space=space, classes=len(bands), derived=BUILDER.derived * (space is SPACE))
    return builder.trees([Fork(condition, points * slopes, 0 * slopes) for condition, points in lines], bias, "softmax")


CARD = [
    (Condition(SCORE, ">=", 580), 10),
    (Condition(SCORE, ">=", 700), 15),
    (Condition(REGION, "in", (1,)), 7),
    (Condition(LTV, "<", 0.8), 40),
]


def test_a_card_with_bands_has_one_column_of_points(model_of):
    text = model_of(card(SPACE, CARD, [20, 50], [1, 2, 0]), SPACE, LABELS).describe()
    assert [" ".join(line.split()) for line in text.splitlines() if line][1:] == [
        'A total of 50 or more gives "approve", any other of 20 or more gives "refer", and any other gives "decline".',
        "ltv is loan / value.",
        "points",
        "score < 580 0",
        "580 <= score < 700 +10",
        "score >= 700 +25",
        'region in {"north", "east"} 0',
        'region = "south" +7',
        "ltv < 0.8 +40",
        "ltv >= 0.8 or missing 0",
    ]


def test_a_cards_reasons_are_ranked_by_the_points_lost(model_of):
    model = model_of(card(SPACE, CARD, [50], [1, 0]), SPACE, LABELS[:2])
    assert 'A total of 50 or more gives "approve"' in model.describe()
    explanation = model.explain(ROW | {"score": 600})
    assert explanation.label == "decline"
    assert [(reason.column, reason.points, reason.contribution) for reason in explanation.reasons] == [
        ("ltv", 0, 40),
        ("score", 10, 15),
        ("region", 0, 7),
    ]
    assert 'towards "decline" and away from "approve", from its least favourable line' in explanation.baseline


def test_one_long_line_does_not_widen_the_others(model_of):
    levels = [f"a level with the number {at}" for at in range(12)]
    space = copista.Space.from_dict(
        {"kind": {"type": "categorical", "levels": levels}, "x": {"type": "real", "min": 0, "max": 1}}
    )
    fitted = card(space, [(Condition(0, "in", tuple(range(6))), 3), (Condition(1, "<", 0.5), 4)], [5], [0, 1])
    assert len(model_of(fitted, space, LABELS[:2]).describe().splitlines()[-1]) < 30
