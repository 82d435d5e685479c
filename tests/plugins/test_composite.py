"""Whole systems: rules before a model, a card for each segment, and several outputs."""

import numpy as np
import pandas as pd
import pytest

import copista

SPACE = copista.Space.from_dict(
    {
        "age": {"type": "integer", "min": 16, "max": 90},
        "loan": {"type": "integer", "min": 1_000, "max": 50_000},
        "income": {"type": "integer", "min": 10_000, "max": 150_000},
        "score": {"type": "real", "min": 0, "max": 1},
        "home": {"type": "categorical", "levels": ["own", "rent", "other"]},
    }
)
ROWS = SPACE.decode(SPACE.draw(3_000, np.random.default_rng(5)))
OUTPUTS = {"decision": "label", "reasons": "set", "price": "number"}


def is_knocked_out(rows):
    return (rows.age < 25) | (rows.loan / rows.income > 0.6)


def gated(rows):
    margin = np.sin(5 * rows.score) + rows.income / 1e5 * np.cos(rows.age / 15) + 0.4 * (rows.home == "own")
    return np.where(is_knocked_out(rows) | (margin < 0), "decline", "approve")


def system(rows, least_age=25):
    flags = {"too young": rows.age < least_age, "low score": rows.score < 0.3}
    reasons = [[name for name in flags if flags[name].iloc[at]] for at in range(len(rows))]
    is_declined = flags["too young"] | flags["low score"]
    price = (50 + 0.01 * rows.loan * np.where(rows.home == "own", 1, 2)).round(2).mask(is_declined)
    return pd.DataFrame({"decision": np.where(is_declined, "decline", "approve"), "reasons": reasons, "price": price})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    copista.copy(system, SPACE, budget=12_000, outputs=OUTPUTS, seed=0, folder=(path := tmp_path_factory.mktemp("run")))
    return path


def test_rules_before_a_model_stay_exact():
    result = copista.copy(gated, SPACE, budget=12_000, seed=0, threads=1)
    assert set(result.model.predict(ROWS[is_knocked_out(ROWS)])) == {"decline"}
    assert all(words in result.model.describe() for words in ("age < 25", "loan / income > 0.6", "the model decides"))
    assert not result.model.readable
    assert result.parts["the rules"].value == 0
    assert [reason.column for reason in result.model.explain(ROWS[:1].assign(age=20, loan=1_000)).reasons] == ["age"]


def test_a_ratio_that_two_rules_share_has_one_name_and_no_note_is_repeated():
    def original(rows):
        ratio, is_owner = rows.loan / rows.income, rows.home == "own"
        margin = np.sin(5 * rows.score) + rows.income / 1e5 * np.cos(rows.age / 15)
        return np.select(
            [(ratio > 0.9) & ~is_owner, (ratio < 0.35) & is_owner], ["refer", "fast"], np.where(margin > 0, "yes", "no")
        )

    result = copista.copy(original, SPACE, budget=12_000, seed=0, threads=1)
    assert all(words in result.model.describe() for words in ("loan / income > 0.9", "loan / income < 0.35"))
    assert " ".join(str(result).split()).count("The search by structure gave up") == 1


def test_a_rule_may_need_a_value_to_be_present():
    arrears = {"type": "integer", "min": 0, "max": 12, "missing": 0.02}
    space = copista.Space.from_dict({**SPACE.to_dict(), "arrears": arrears})

    def original(rows):
        return np.where(rows.arrears.notna() & (rows.age >= 70), "refer", gated(rows))

    text = copista.copy(original, space, budget=12_000, seed=0, threads=1).model.describe()
    assert "arrears is not missing" in text


def test_a_smooth_models_pure_region_is_not_announced_as_a_rule():
    def original(rows):
        return np.sin(5 * rows.score) + rows.income / 1e5 * np.cos(rows.age / 15) > 0

    assert copista.copy(original, SPACE, budget=8_000, seed=0, threads=1).parts is None


@pytest.mark.parametrize("escapes", [False, True])
def test_a_single_rule_is_announced_only_if_no_rare_row_escapes_it(escapes):
    def original(rows):
        margin = np.sin(5 * rows.score) + rows.income / 1e5 * np.cos(rows.age / 15)
        is_rare = (rows.loan > 49_987) & (np.sin(1e4 * rows.score) > 0.5)
        return np.where(rows.home == "other", is_rare & (margin < -0.8) & escapes, margin > 0)

    result = copista.copy(original, SPACE, budget=30_000, seed=0, threads=1)
    assert (result.parts is None) == escapes


def test_a_card_with_a_sloping_line_comes_back_from_its_grades():
    def original(rows):
        points = 20 * (rows.age >= 30) + 15 * (rows.home == "own") + 10 * (rows.income > 60_000)
        points += 12 * (rows.age >= 55) + 0.0013 * np.clip(rows.loan - 10_000, 0, 30_000)
        return np.array(["C", "B", "A"])[np.searchsorted([30, 55], points, side="right")]

    model = copista.copy(original, SPACE, budget=15_000, seed=0, threads=1).model
    assert np.mean(model.predict(ROWS) != original(ROWS)) < 0.003
    assert ") * 0.0013" in model.describe()


def test_rules_and_a_card_for_each_segment_come_back_whole(tmp_path):
    def original(rows):
        first = (
            20 * (rows.age >= 30) + 15 * (rows.score >= 0.4) + 10 * (rows.income > 60_000) + 12 * (rows.loan < 9_000)
        )
        second = 9 * (rows.age < 60) + 14 * (rows.score < 0.7) + 11 * (rows.income < 90_000) + 8 * (rows.loan >= 30_000)
        first += 7 * (rows.age >= 70) + 9 * (rows.score >= 0.8) + 6 * (rows.income > 120_000) + 5 * (rows.loan < 20_000)
        second += 5 * (rows.age < 45) + 6 * (rows.score < 0.2) + 7 * (rows.income < 40_000) + 4 * (rows.loan >= 42_000)
        behind = np.where(np.where(rows.home == "own", first >= 42, second >= 30), "approve", "decline")
        rules = [(rows.age < 21) & (rows.score < 0.5), rows.loan / rows.income > 0.6]
        return np.select(rules, ["decline", "refer"], behind)

    result = copista.copy(original, SPACE, budget=20_000, seed=0, threads=1)
    assert result.details["family"] == "rule list before a points card for each of two segments"
    assert list(result.model.predict(ROWS)) == list(original(ROWS))
    assert result.parts["the rules"].value == 0
    assert "loan / income > 0.6" in result.model.describe()
    result.model.save(tmp_path / "copy.copista")
    assert copista.load(tmp_path / "copy.copista").export(tmp_path / "copy.sql").agreement == 1


def test_a_table_that_counts_only_below_a_subtotal_comes_back_from_grades(tmp_path):
    space = copista.Space.from_dict({name: {"type": "integer", "min": 0, "max": 99} for name in "abcde"})

    def original(rows):
        points = {name: np.searchsorted([15, 30, 50, 65, 80], rows[name], side="right") for name in "abcde"}
        faults = points["a"] + 2 * points["b"] + points["c"]
        total = faults - points["d"] - 2 * points["e"] * (faults < 11)
        return np.array(list("ABCD"))[np.searchsorted([-2, 4, 11], total, side="right")]

    model = copista.copy(original, space, budget=20_000, seed=0, threads=1).model
    rows = space.decode(space.draw(3_000, np.random.default_rng(1)))
    assert list(model.predict(rows)) == list(original(rows))
    assert "subtotal" in model.describe()
    assert model.export(tmp_path / "copy.py").agreement == 1


def test_every_output_comes_back_in_one_frame(folder):
    given, wanted = copista.load(folder).predict(ROWS), system(ROWS)
    assert given.decision.tolist() == wanted.decision.tolist()
    assert list(map(set, given.reasons)) == list(map(set, wanted.reasons))
    assert np.allclose(given.price, wanted.price, equal_nan=True)


def test_a_finished_folder_gives_the_same_copy_without_paying_again(folder):
    asked = []
    result = copista.copy(
        lambda rows: asked.append(len(rows)) or system(rows), SPACE, budget=12_000, outputs=OUTPUTS, folder=folder
    )
    assert sum(asked) <= 32  # which checks that it is the same original
    assert result.outputs["price"].value == 0


def test_several_fields_without_the_setting_get_it_filled_in():
    with pytest.raises(
        copista.OracleError, match=r'outputs={"decision": "label", "reasons": "set", "price": "number"}'
    ):
        copista.copy(system, SPACE, budget=1_000)


def test_a_comparison_gives_a_figure_for_each_output(folder):
    def dearer(rows):
        return system(rows).assign(price=lambda given: given.price + (rows.home == "rent"))

    share = np.mean((ROWS.home == "rent") & system(ROWS).price.notna())
    logged = pd.concat([ROWS, dearer(ROWS)], axis=1)
    for first in (dearer, list(OUTPUTS), "decision,reasons,price"):
        comparison = copista.compare(first, copista.load(folder), rows=logged)
        assert {name: error.value for name, error in comparison.outputs.items()} == {
            "decision": 0,
            "reasons": 0,
            "price": share,
        }
        assert comparison.fidelity.error == share
    assert copista.compare(folder, dearer, budget=200).changed


def test_a_shadow_round_and_the_report_give_a_figure_for_each_output(tmp_path):
    copista.copy(system, SPACE, budget=3_000, outputs=OUTPUTS, seed=0, folder=tmp_path)
    log = system(ROWS).assign(reasons=system(ROWS, least_age=30).reasons)
    figures = copista.shadow(tmp_path, ROWS, log).to_dict()
    assert figures["on_log"]["outputs"]["reasons"]["value"] == pytest.approx(ROWS.age.between(25, 29).mean(), abs=0.003)
    assert set(copista.report(tmp_path)["validation"]["outputs"]) == set(OUTPUTS)
    assert "The error of <b><bdi>price" in (tmp_path / "report.html").read_text()
